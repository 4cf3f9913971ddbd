"""Runs experiments on edited code, bounded by counted steps, for the search for a repair."""

import __future__

import ast
import math
import pickle
import sys
from collections.abc import Callable
from functools import lru_cache
from types import CodeType, FrameType, ModuleType
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from grader.worker.values import HOOK, MAX_NOTES, Note, Notebook, instrument

_SHARE_OF_A_REPEAT = 1 / 32

Count = Annotated[int, Meta(ge=0)]


class Patch(Struct, frozen=True):
    """The text that a top-level statement is to have."""

    number: int  # tells the statements apart
    module: str
    source: str
    first_line: int
    text: str
    notes_values: bool


class Orders(Struct, frozen=True):
    run: int  # changes with each run of a check
    patches: list[Patch]
    modules: list[str]
    sources: frozenset[str]
    max_lines: int  # for the whole run


class Reading(Struct):
    """What was counted and seen during one run of a check."""

    lines: Count = 0
    library_calls: Count = 0
    reached: list[tuple[str, int]] = []  # sources and lines
    notes: Annotated[list[Note], Meta(max_length=MAX_NOTES)] = []
    stayed_in: list[tuple[str, int]] = []  # the lines that it kept to when its steps ran out


class OutOfSteps(BaseException):
    """Not an Exception, so that `except Exception` lets it through."""


class _Meter:
    """Counts the program's own lines, and its calls of libraries."""

    def __init__(self) -> None:
        self.lines = 0.0
        self.library_calls = 0
        self.run = -1
        self.last_seen: dict[tuple[CodeType, int], float] = {}
        self.stayed_in: list[tuple[str, int]] = []
        self._sources: frozenset[str] = frozenset()
        self._halfway = self._limit = self._last_line = 0

    def begin_call(self, orders: Orders) -> None:
        if orders.run != self.run:
            self.run, self.last_seen, self.stayed_in = orders.run, {}, []
            self.lines = self.library_calls = 0
            _notebook.clear()
        self._sources = orders.sources
        self._halfway = orders.max_lines // 2
        self._limit = orders.max_lines

    def on_call(self, frame: FrameType, event: str, argument: object) -> Any:
        if frame.f_code.co_filename in self._sources:
            return self._on_event
        self.library_calls += 1
        return None

    def _on_event(self, frame: FrameType, event: str, argument: object) -> Any:
        if event != "line":
            return self._on_event
        line = frame.f_lineno
        # A comprehension comes back to its line for each item, and does little each time.
        self.lines += _SHARE_OF_A_REPEAT if line == self._last_line else 1
        self._last_line = line
        self.last_seen[frame.f_code, line] = self.lines
        if self.lines > self._limit:
            self._note_where_it_stayed(frame)
            raise OutOfSteps
        return self._on_event

    def _note_where_it_stayed(self, frame: FrameType | None) -> None:
        """That is in the outermost frame which still moves. Those outside it only wait."""
        recent = [place for place, step in self.last_seen.items() if step > self._halfway]
        while frame:
            own = [(code.co_filename, line) for code, line in recent if code is frame.f_code]
            self.stayed_in = own or self.stayed_in
            frame = frame.f_back


_meter = _Meter()
_notebook = Notebook()


def metered(
    orders: Orders, experiment: bytes, code: ModuleType, /, *args: Any, **kwargs: Any
) -> Any:
    """Run an experiment on the code as `orders` would have it."""
    function: Callable[..., Any] = pickle.loads(experiment)
    _meter.begin_call(orders)
    _install(orders, vars(code).setdefault("__patches__", {}))
    sys.settrace(_meter.on_call)
    try:
        return function(code, *args, **kwargs)
    finally:
        sys.settrace(None)


def reading(run: int, is_detailed: bool, code: ModuleType) -> bytes:
    """What a run of a check showed, which is nothing if it made no call."""
    found = (
        Reading(math.ceil(_meter.lines), _meter.library_calls) if run == _meter.run else Reading()
    )
    if is_detailed and run == _meter.run:
        found.reached = sorted({(code.co_filename, line) for code, line in _meter.last_seen})
        found.notes, found.stayed_in = _notebook.notes, _meter.stayed_in
    return msgspec.msgpack.encode(found)


def _install(orders: Orders, installed: dict[int, Patch]) -> None:
    a_class_is_new = False  # what follows may derive from it, or add to it
    for patch in orders.patches:
        if installed.get(patch.number) == patch and not a_class_is_new:
            continue
        installed.pop(patch.number, None)
        namespace = vars(sys.modules[patch.module])
        namespace[HOOK] = _notebook.note
        before = dict(namespace)
        exec(_compile(patch), namespace)
        for name, old in before.items():
            if callable(old) and namespace.get(name, old) is not old:
                _rebind(old, namespace[name], orders.modules)
                a_class_is_new |= isinstance(old, type)
        installed[patch.number] = patch


@lru_cache(64)
def _compile(patch: Patch) -> CodeType:
    text = "\n" * (patch.first_line - 1) + patch.text
    code: str | ast.Module = text
    if patch.notes_values:
        code = instrument(ast.parse(text), patch.number, patch.first_line)
    flags = __future__.annotations.compiler_flag
    compiled: CodeType = compile(code, patch.source, "exec", flags, dont_inherit=True)
    return compiled


def _rebind(old: object, new: object, modules: list[str]) -> None:
    """Give a new definition to whatever imported the old one, or gave it another name."""
    for module in filter(None, map(sys.modules.get, modules)):
        namespace = vars(module)
        namespace.update({name: new for name, held in namespace.items() if held is old})
