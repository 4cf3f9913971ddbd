"""Keeps the start of what student code prints, and drops the rest cheaply."""

import builtins
import io
import sys
import warnings
from typing import Any


class _Sink(io.RawIOBase):
    def __init__(self, limit: int) -> None:
        self.kept = bytearray()
        self.limit = limit

    @property
    def full(self) -> bool:
        return len(self.kept) > self.limit

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 1

    def close(self) -> None:
        """Stay open: a submission that closes stdout must not break later calls."""

    def write(self, data: Any) -> int:
        self.kept += data[: self.limit + 1 - len(self.kept)]
        return len(data)


class CapturedOutput:
    def __init__(self, limit_bytes: int) -> None:
        self._sink = _Sink(limit_bytes)
        self._real_print = print

    def begin(self) -> None:
        self._sink.kept.clear()
        self._stream = sys.stdout = sys.stderr = io.TextIOWrapper(
            self._sink,
            encoding="utf-8",
            errors="backslashreplace",
            write_through=True,
        )
        sys.stdin = io.StringIO()
        builtins.print = self._print
        warnings.resetwarnings()
        warnings.showwarning = self._show_warning

    def text(self) -> str:
        text = self._sink.kept[: self._sink.limit].decode(errors="replace")
        return f"{text}\n[the rest was dropped]" if self._sink.full else text

    def _print(self, *values: object, file: Any = None, **options: Any) -> None:
        # Formatting tensors is slow, and a print must never cost the time limit.
        if not (self._sink.full and (file or sys.stdout) is self._stream):
            self._real_print(*values, file=file, **options)

    def _show_warning(
        self, message: Warning | str, category: type[Warning], *_: Any, **__: Any
    ) -> None:
        self._sink.write(f"{category.__name__}: {message}\n".encode(errors="replace"))
