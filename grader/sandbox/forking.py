"""Starts processes by asking the fork server."""

import contextlib
import socket
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import msgspec

from grader.core.errors import GraderFault
from grader.sandbox import daemon
from grader.sandbox.process import Child, clean_environment, python_command, remove_scratch

MAX_MESSAGE = 1 << 16
_CLEAN_UP_SECONDS = 2


class ServerGone(GraderFault):
    def __str__(self) -> str:
        return "The process that starts workers has ended."


class ForkRequest(msgspec.Struct):
    entry: str
    preload: list[str]


class Forked(msgspec.Struct):
    pid: int = 0
    scratch: str = ""
    problem: str = ""


class ForkingLauncher:
    def __init__(
        self, requests: socket.socket, server: subprocess.Popen[bytes] | None = None
    ) -> None:
        self._requests = requests
        self._server = server

    @classmethod
    def with_new_server(cls) -> Self:
        return cls(*_start_server(None, b""))

    @classmethod
    def with_daemon(cls) -> Self:
        stamp = daemon.stamp()
        if connection := daemon.connect(stamp):
            return cls(connection)
        if (listener := daemon.claim_address()) is None:
            return cls.with_new_server()
        with listener:
            connection, server = _start_server(listener, stamp)
        server.returncode = 0  # it is meant to outlive this process, so Popen need not warn
        return cls(connection)

    def start(self, entry: str, preload: Sequence[str] = (), *, trusted: bool = False) -> Child:
        connection, far_connection = socket.socketpair()
        leash, far_leash = socket.socketpair(type=socket.SOCK_SEQPACKET)
        sent = [far_leash, far_connection, *([self._requests] if trusted else [])]
        request = msgspec.msgpack.encode(ForkRequest(entry, list(preload)))
        try:
            with far_connection, far_leash:
                socket.send_fds(self._requests, [request], [item.fileno() for item in sent])
            forked = msgspec.msgpack.decode(leash.recv(MAX_MESSAGE), type=Forked)
        except (OSError, msgspec.DecodeError):
            forked = None
        if forked is None or forked.problem:
            connection.close()
            leash.close()
            if forked is None:
                raise ServerGone
            raise GraderFault(f"A process could not be started. {forked.problem}")

        def stop() -> int:
            with connection, leash:
                try:
                    leash.shutdown(socket.SHUT_WR)
                    return msgspec.msgpack.decode(leash.recv(MAX_MESSAGE), type=int)
                except (OSError, msgspec.DecodeError):
                    remove_scratch(forked.scratch)  # the child died with the server
                    raise ServerGone from None

        def discard() -> None:
            leash.close()
            connection.close()

        return Child(forked.pid, connection, Path(forked.scratch), stop, discard)

    def close(self) -> None:
        self._requests.close()
        if self._server:
            # It is slow only while it imports, and then it has no children to clean up after.
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._server.wait(_CLEAN_UP_SECONDS)


def _start_server(
    listener: socket.socket | None, stamp: bytes
) -> tuple[socket.socket, subprocess.Popen[bytes]]:
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    descriptors = [item.fileno() for item in (theirs, listener) if item]
    arguments = [*map(str, descriptors), *([stamp.hex()] if listener else [])]
    with theirs:
        return ours, subprocess.Popen(
            python_command("grader.sandbox.fork_server", *arguments),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            # Whoever reads the command's errors waits for every process that could write some.
            stderr=subprocess.DEVNULL if listener else None,
            pass_fds=descriptors,
            env=clean_environment(),
            cwd="/",
            start_new_session=True,  # Ctrl-C must not stop it from cleaning up
        )
