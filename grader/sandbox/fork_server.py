"""A process that imports the libraries once, and forks a child on each request (Linux).

Every worker inherits its memory, so it holds libraries only: no course, seed or submission ever
passes through it. It does no tensor work either, since a fork after that can hang.

A request carries two sockets. One becomes the child's connection. The other is a leash: when its
far end closes, because the requester is done or dead, the child is killed and its folder removed.
"""

import contextlib
import gc
import importlib
import os
import selectors
import socket
import sys
import tempfile
import traceback
from typing import NoReturn

import msgspec

from grader.sandbox.forking import MAX_MESSAGE, Forked, ForkingLauncher, ForkRequest
from grader.sandbox.process import (
    SCRATCH_PREFIX,
    die_with_parent,
    kill_group,
    remove_scratch,
    run_entry,
)


class _Server:
    def __init__(self, requests: socket.socket) -> None:
        self._requests = requests
        self._children: dict[socket.socket, Forked] = {}
        self._selector = selectors.PollSelector()

    def serve(self) -> None:
        owner = sys.stdin  # never written to; it closes when the owner ends, however that happens
        for source in (owner, self._requests):
            self._selector.register(source, selectors.EVENT_READ, source)
        try:
            while True:
                for key, _ in self._selector.select():
                    if key.data is owner:
                        return
                    if key.data is not self._requests:
                        self._stop(key.data)
                    elif not self._answer_request():
                        return
        finally:
            for child in self._children.values():
                kill_group(child.pid)
            for leash in list(self._children):
                self._stop(leash)

    def _answer_request(self) -> bool:
        message, descriptors, _, _ = socket.recv_fds(self._requests, MAX_MESSAGE, 3)
        if not message:
            return False
        request = msgspec.msgpack.decode(message, type=ForkRequest)
        leash = socket.socket(fileno=descriptors.pop(0))
        try:
            forked = self._children[leash] = _fork(request, descriptors)
            self._selector.register(leash, selectors.EVENT_READ, leash)
        except Exception as error:
            forked = Forked(problem="".join(traceback.format_exception_only(error))[:1000].strip())
        for descriptor in descriptors:
            os.close(descriptor)
        with contextlib.suppress(OSError):
            leash.send(msgspec.msgpack.encode(forked))
        return True

    def _stop(self, leash: socket.socket) -> None:
        child = self._children.pop(leash)
        self._selector.unregister(leash)
        kill_group(child.pid)
        status = os.waitstatus_to_exitcode(os.waitpid(child.pid, 0)[1])
        remove_scratch(child.scratch)
        with leash, contextlib.suppress(OSError):
            leash.send(msgspec.msgpack.encode(status))


def _fork(request: ForkRequest, descriptors: list[int]) -> Forked:
    for name in (*request.preload, request.entry.partition(":")[0]):
        importlib.import_module(name)
    # Otherwise a child's first collection would touch, and so copy, every inherited page.
    gc.freeze()
    scratch = os.path.realpath(tempfile.mkdtemp(prefix=SCRATCH_PREFIX))
    pid = os.fork()
    if pid == 0:
        try:
            _become_child(request.entry, descriptors, scratch)
        finally:
            os._exit(1)
    return Forked(pid, scratch)


def _become_child(entry: str, descriptors: list[int], scratch: str) -> NoReturn:
    os.setsid()
    die_with_parent()
    os.chdir(scratch)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    first = 3
    for kept in sorted(descriptors):
        os.closerange(first, kept)
        first = kept + 1
    os.closerange(first, os.sysconf("SC_OPEN_MAX"))
    gc.enable()
    connection, *shared = (socket.socket(fileno=descriptor) for descriptor in descriptors)
    run_entry(entry, connection, *map(ForkingLauncher, shared))


if __name__ == "__main__":
    gc.disable()  # importing torch makes no garbage worth the search
    _Server(socket.socket(fileno=int(sys.argv[1]))).serve()
    os._exit(0)
