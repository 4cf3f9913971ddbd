"""Length-prefixed messages over a socket."""

import socket
from collections.abc import Callable

_HEADER = 4
_CHUNK = 1 << 20
POLL_SECONDS = 0.02


class ProtocolError(Exception):
    """The other side sent something that is not a valid message."""


class Channel:
    """With `watch`, no transfer blocks for long without calling it, so it can end the wait."""

    def __init__(self, connection: socket.socket, watch: Callable[[], None] | None = None) -> None:
        self._connection = connection
        self._watch = watch or (lambda: None)
        connection.settimeout(POLL_SECONDS if watch else None)

    def fileno(self) -> int:
        return self._connection.fileno()

    def send(self, message: bytes) -> None:
        header = len(message).to_bytes(_HEADER)
        if len(message) <= _CHUNK:
            self._write(header + message)
        else:  # too large to copy for the sake of one system call
            self._write(header)
            self._write(message)

    def _write(self, data: bytes) -> None:
        unsent = memoryview(data)
        while unsent:
            self._watch()
            try:
                unsent = unsent[self._connection.send(unsent) :]
            except TimeoutError:
                continue
            except ConnectionError as error:
                raise EOFError from error

    def receive(self, limit: int | None = None) -> bytearray:
        size = int.from_bytes(self._read(_HEADER))
        if limit is not None and size > limit:
            raise ProtocolError(f"a message of {size} bytes")
        return self._read(size)

    def _read(self, size: int) -> bytearray:
        data = bytearray()
        while len(data) < size:
            self._watch()
            try:
                chunk = self._connection.recv(min(size - len(data), _CHUNK))
            except TimeoutError:
                continue
            except ConnectionError as error:
                raise EOFError from error
            if not chunk:
                raise EOFError
            data += chunk
        return data
