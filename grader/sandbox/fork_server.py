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
import pkgutil
import selectors
import socket
import sys
import tempfile
import traceback
from collections.abc import Callable
from typing import NoReturn

import msgspec

from grader.sandbox import daemon
from grader.sandbox.forking import MAX_MESSAGE, Forked, ForkingLauncher, ForkRequest
from grader.sandbox.process import (
    SCRATCH_PREFIX,
    die_with_parent,
    kill_group,
    remove_scratch,
    run_entry,
)


class _Server:
    """Serves until its last client is gone or, with a `listener`, until it has been idle."""

    def __init__(self, client: socket.socket, listener: socket.socket | None, stamp: bytes) -> None:
        self._listener = listener
        self._stamp = stamp
        self._children: dict[socket.socket, Forked] = {}
        self._selector = selectors.PollSelector()
        self._watch(client, self._answer_request)
        if listener:
            self._watch(listener, self._accept)

    def serve(self) -> None:
        while watched := self._selector.get_map():
            is_idle = self._listener is not None and len(watched) == 1
            events = self._selector.select(daemon.IDLE_SECONDS if is_idle else None)
            if not events:
                return
            # One at a time, since a handler can close other sockets. The newest are leashes, so
            # children are stopped before more are started.
            key, _ = events[-1]
            key.data(key.fileobj)

    def _watch(self, source: socket.socket, handler: Callable[[socket.socket], None]) -> None:
        self._selector.register(source, selectors.EVENT_READ, handler)

    def _drop(self, source: socket.socket) -> None:
        self._selector.unregister(source)
        source.close()

    def _accept(self, listener: socket.socket) -> None:
        client, _ = listener.accept()
        if daemon.peer(client) is None:
            client.close()
        else:
            self._watch(client, self._greet)

    def _greet(self, client: socket.socket) -> None:
        with contextlib.suppress(OSError):
            greeting = client.recv(daemon.MAX_GREETING)
            if greeting == self._stamp:
                client.send(daemon.WELCOME)
                self._selector.modify(client, selectors.EVENT_READ, self._answer_request)
                return
            if greeting and self._listener:  # out of date: make way for a new server
                self._drop(self._listener)
                self._listener = None
        self._drop(client)

    def _answer_request(self, client: socket.socket) -> None:
        message = b""
        with contextlib.suppress(ConnectionError):
            message, descriptors, _, _ = socket.recv_fds(client, MAX_MESSAGE, 3)
        if not message:
            self._drop(client)
            return
        request = msgspec.msgpack.decode(message, type=ForkRequest)
        leash = socket.socket(fileno=descriptors.pop(0))
        try:
            forked = self._children[leash] = _fork(request, descriptors)
            self._watch(leash, self._stop)
        except Exception as error:
            forked = Forked(problem="".join(traceback.format_exception_only(error))[:1000].strip())
        for descriptor in descriptors:
            os.close(descriptor)
        with contextlib.suppress(OSError):
            leash.send(msgspec.msgpack.encode(forked))

    def _stop(self, leash: socket.socket) -> None:
        child = self._children.pop(leash)
        self._selector.unregister(leash)
        kill_group(child.pid)
        status = os.waitstatus_to_exitcode(os.waitpid(child.pid, 0)[1])
        remove_scratch(child.scratch)
        with leash, contextlib.suppress(OSError):
            leash.send(msgspec.msgpack.encode(status))


def _fork(request: ForkRequest, descriptors: list[int]) -> Forked:
    for name in request.preload:
        importlib.import_module(name)
    pkgutil.resolve_name(request.entry)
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


def _main(client: str, listener: str = "", stamp: str = "") -> None:
    gc.disable()  # importing torch makes no garbage worth the search
    importlib.import_module("grader.worker.main")  # while the client is still getting ready
    listening = socket.socket(fileno=int(listener)) if listener else None
    _Server(socket.socket(fileno=int(client)), listening, bytes.fromhex(stamp)).serve()
    os._exit(0)


if __name__ == "__main__":
    _main(*sys.argv[1:])
