"""Repeats one call into a submission under pdb. It runs unconfined, on the user's terminal."""

import builtins
import contextlib
import linecache
import pdb
import sys
import traceback
from bdb import BdbQuit
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from types import FrameType, TracebackType
from typing import Any

import msgspec

from grader.worker import devices
from grader.worker.main import move_in
from grader.worker.messages import Call, Replay
from grader.worker.runner import Runner


class _Debugger(pdb.Pdb):
    """Steps through the student's own lines only, which have no file on disk to be read from."""

    def __init__(self, sources: dict[str, str]) -> None:
        super().__init__()
        self._sources = sources
        for name, text in sources.items():
            linecache.cache[name] = (len(text), None, text.splitlines(keepends=True), name)

    def is_own(self, frame: FrameType) -> bool:
        return frame.f_code.co_filename in self._sources

    def canonic(self, filename: str) -> str:
        return filename if filename in self._sources else super().canonic(filename)

    def stop_here(self, frame: FrameType) -> bool:
        return self.is_own(frame) and super().stop_here(frame)

    def get_stack(
        self, f: FrameType | None, t: TracebackType | None
    ) -> tuple[list[tuple[FrameType, int]], int]:
        stack, index = super().get_stack(f, t)
        own = [entry for entry in stack if self.is_own(entry[0])]
        return (own, own.index(stack[index])) if stack[index] in own else (stack, index)

    def stop_on_entry(self, frame: FrameType, event: str, _: Any) -> None:
        if event == "call" and self.is_own(frame):
            sys.setprofile(None)
            self.set_trace(frame)

    def examine(self, error: BaseException) -> None:
        """Open the innermost of the student's frames that `error` passed through."""
        own = None
        for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
            if self.is_own(frame):
                own = TracebackType(own, frame, frame.f_lasti, line)
        print(*traceback.format_exception_only(error), sep="", end="")
        if own:
            self.reset()
            self.interaction(None, own)


@contextlib.contextmanager
def _own_streams() -> Iterator[None]:
    """Take the terminal back after the top level, whose input is empty and output is dropped."""
    before = sys.stdin, sys.stdout, sys.stderr, builtins.print, sys.breakpointhook
    sys.breakpointhook = lambda *args, **kwargs: None
    try:
        yield
    finally:
        sys.stdin, sys.stdout, sys.stderr, builtins.print, sys.breakpointhook = before


def _load(runner: Runner, replay: Replay) -> None:
    with _own_streams():
        runner.load(replay.load, lambda index: None)


def _repeat(runner: Runner, call: Call) -> None:
    with _own_streams(), contextlib.suppress(Exception):  # the check may have expected it
        exchange = runner.begin(call)
        exchange.result(runner.run(call, exchange))


def _up_to_own_code(runner: Runner, replay: Replay, debugger: _Debugger) -> list[Call]:
    """Leave out last calls such as `model.eval()`, in which there is no line to stop at."""
    calls = [*replay.earlier, replay.call]
    if replay.raises or not replay.earlier:
        return calls
    _load(runner, replay)
    count = len(calls)

    def note(number: int, frame: FrameType, event: str, argument: object) -> None:
        nonlocal count
        if debugger.is_own(frame):
            count = number

    for number, call in enumerate(calls, 1):
        sys.setprofile(partial(note, number))
        _repeat(runner, call)
        sys.setprofile(None)
    return calls[:count]


def debug(replay: Replay) -> None:
    move_in(replay.setup)
    runner = Runner(replay.setup, devices.activate(replay.setup.device, replay.setup.memory_mb))
    debugger = _Debugger(replay.sources)
    *earlier, last = _up_to_own_code(runner, replay, debugger)
    _load(runner, replay)
    for call in earlier:
        _repeat(runner, call)
    print(f"Debugging {replay.check}. Try `args`, `next`, `p x.shape`, `list` and `quit`.")
    exchange = runner.begin(last)
    try:
        try:
            sys.setprofile(None if replay.raises else debugger.stop_on_entry)
            value = runner.run(last, exchange)
        finally:
            sys.setprofile(None)
            sys.settrace(None)
    except BdbQuit:
        return
    except BaseException as error:
        debugger.examine(error)
    else:
        print(f"The check receives: {value!r}")


if __name__ == "__main__":
    debug(msgspec.msgpack.decode(Path(sys.argv[1]).read_bytes(), type=Replay))
