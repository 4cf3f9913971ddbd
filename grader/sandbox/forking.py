"""Starts processes by asking the fork server."""

import contextlib
import socket
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import msgspec

from grader.errors import GraderFault
from grader.sandbox.process import Child, clean_environment, python_command

MAX_MESSAGE = 1 << 16
_GONE = "The process that starts workers has ended."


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
        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            server = subprocess.Popen(
                python_command("grader.sandbox.fork_server", str(theirs.fileno())),
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=clean_environment(),
                cwd="/",
                start_new_session=True,  # Ctrl-C must not stop it from cleaning up
            )
        return cls(ours, server)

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
            forked = Forked(problem=_GONE)
        if forked.problem:
            connection.close()
            leash.close()
            raise GraderFault(f"A process could not be started. {forked.problem}")

        def stop() -> int:
            with connection, leash:
                try:
                    leash.shutdown(socket.SHUT_WR)
                    return msgspec.msgpack.decode(leash.recv(MAX_MESSAGE), type=int)
                except (OSError, msgspec.DecodeError):
                    raise GraderFault(_GONE) from None

        return Child(forked.pid, connection, Path(forked.scratch), stop)

    def close(self) -> None:
        self._requests.close()
        if self._server:
            # It reads nothing while it imports, and has no children to clean up after by then.
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._server.communicate(timeout=10)
            self._server.kill()
            self._server.wait()
