"""Prepares a check's experiment for the trip to a worker."""

import dis
import inspect
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from grader.checking.check_modules import is_check_code
from grader.core.errors import AuthorError
from grader.core.wording.checking import Author
from grader.worker import probes, trace

_WORKER_TOOLS = (probes.__name__, trace.__name__)
_cache: dict[tuple[CodeType, str, str], "Experiment"] = {}


@dataclass(frozen=True)
class Experiment:
    pickled: bytes
    attributes: frozenset[str]  # what it takes from the code under test
    looks_up_names: bool  # it calls getattr, so a string among its arguments may be a name
    parameters: tuple[str, ...]  # after the first, which is the code under test
    description: str


def prepare_experiment(function: Callable[..., Any]) -> Experiment:
    if not isinstance(function, FunctionType) or not function.__code__.co_argcount:
        raise AuthorError(Author.NOT_AN_EXPERIMENT())
    # Equal code objects from two files can mean different helpers.
    defaults = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    identity = (function.__code__, function.__code__.co_filename, repr(defaults))
    cacheable = not function.__closure__ and all(map(_is_setting, defaults))
    if cacheable and identity in _cache:
        return _cache[identity]
    subject, *parameters = inspect.signature(function).parameters
    functions = list(_own_functions(function, set()))
    instructions = [step for each in functions for step in _instructions(each.__code__)]
    experiment = Experiment(
        pickled=cloudpickle.dumps(function),
        attributes=frozenset(
            step.argval
            for before, step in pairwise(instructions)
            if step.opname in ("LOAD_ATTR", "LOAD_METHOD") and _last_name(before) == subject
        ),
        looks_up_names=any(step.argval == "getattr" for step in instructions),
        parameters=tuple(parameters),
        description=" ".join((function.__doc__ or "").split()),
    )
    if cacheable:
        _cache[identity] = experiment
    return experiment


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from (step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _last_name(step: dis.Instruction) -> object:
    # From Python 3.13 on, one instruction can load two variables.
    return step.argval[-1] if isinstance(step.argval, tuple) and step.argval else step.argval


def _own_functions(item: Any, seen: set[int]) -> Iterator[FunctionType]:
    """The functions of the check files that `item` reaches. They travel by value."""
    module = sys.modules.get(item.__module__)
    if id(item) in seen or (module and not is_check_code(module)):
        return
    seen.add(id(item))
    if module:
        cloudpickle.register_pickle_by_value(module)
    if isinstance(item, type):
        reached = [*item.__bases__, *filter(inspect.isfunction, vars(item).values())]
    else:
        yield item
        reached = [value for name, value in _outside_values(item) if _is_code(name, value)]
    for value in reached:
        yield from _own_functions(value, seen)


def _outside_values(function: FunctionType) -> Iterator[tuple[str, object]]:
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        yield name, cell.cell_contents
    for step in _instructions(function.__code__):
        is_global = step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and not step.argval.startswith("__")
        if is_global and step.argval in function.__globals__:
            yield step.argval, function.__globals__[step.argval]
    for name, parameter in inspect.signature(function).parameters.items():
        if not _is_setting(parameter.default):
            yield name, parameter.default


def _is_setting(default: object) -> bool:
    return isinstance(default, int | float | str | None) or repr(default) == "()"


def _is_code(name: str, value: object) -> bool:
    """Whether to look inside `value`. Data is refused: it could carry an answer to the worker."""
    if isinstance(value, ModuleType) and is_check_code(value):
        raise AuthorError(Author.WHOLE_MODULE(name=name))
    if isinstance(value, ModuleType) or inspect.isbuiltin(value):
        return False
    if not isinstance(value, FunctionType | type):
        raise AuthorError(Author.OUTSIDE_VALUE(name=name))
    if value.__module__.startswith("grader.") and value.__module__ not in _WORKER_TOOLS:
        raise AuthorError(Author.JUDGE_ONLY(name=name))
    return True
