"""A worker's life: be set up, lock itself in, then answer requests until the judge hangs up."""

import contextlib
import os
import socket
import sys
import tempfile
from pathlib import Path

import msgspec

from grader.worker import devices, scratch, surroundings
from grader.worker import probes as probes  # loaded now: this folder is unreadable later
from grader.worker import search as search
from grader.worker import simulated as simulated
from grader.worker import trace as trace
from grader.worker.channel import Channel
from grader.worker.messages import Call, Entering, Ready, Request, Setup
from grader.worker.runner import Runner

if sys.platform == "linux":
    from grader.worker import confine

    confine.prepare()  # on import, and so once in the fork server, as are the decoders

_decode_setup = msgspec.msgpack.Decoder(Setup).decode
_decode_request = msgspec.msgpack.Decoder(Request).decode


def serve(connection: socket.socket) -> None:
    with contextlib.suppress(EOFError):  # which can come at any time, even before the set-up
        _serve(Channel(connection))


def _serve(channel: Channel) -> None:
    setup: Setup = _decode_setup(channel.receive())
    try:
        move_in(setup)
    except OSError as error:
        if error.errno not in scratch.DISK_FULL:
            raise
        channel.send(msgspec.msgpack.encode(Ready(setup.device, "", "", is_disk_full=True)))
        return
    sandbox_problem = "it was not asked for"
    if sys.platform == "linux" and setup.confinement:
        # Before the device is opened: Landlock binds only threads that start after it.
        sandbox_problem = confine.restrict_files(setup.confinement, setup.device)
    try:
        device = devices.activate(setup.device, setup.memory_mb)
    except devices.DeviceMissing as error:
        channel.send(msgspec.msgpack.encode(Ready(setup.device, str(error), sandbox_problem)))
        return
    if sys.platform == "linux":
        confine.limit_resources(setup, device.type)
        sandbox_problem = sandbox_problem or confine.restrict_system_calls(device.type)
    runner = Runner(setup, device)
    surroundings.ignore_breakpoints()
    # The grader's log is not the student's to write to.
    os.dup2(1, 2)
    resolved = device.type if setup.device == "auto" else setup.device
    channel.send(msgspec.msgpack.encode(Ready(resolved, "", sandbox_problem)))
    own_pid = os.getpid()

    def send(message: object) -> None:
        if os.getpid() != own_pid:  # a copy that unconfined student code forked
            os._exit(0)
        channel.send(msgspec.msgpack.encode(message))

    while True:
        request: Request = _decode_request(channel.receive())
        if isinstance(request, Call):
            send(runner.answer(request))
        else:
            send(runner.load(request, lambda index: send(Entering(index))))


def move_in(setup: Setup) -> None:
    folder = Path.cwd()
    for name in ("HOME", "TMPDIR", "TEMP", "TMP"):
        os.environ[name] = str(folder)
    tempfile.tempdir = None
    sys.dont_write_bytecode = True
    scratch.fill(folder, setup.files)
    scratch.link(folder, setup.links)  # last, so that no file is written through a link
