"""Notes the calls that an exercise forbids, as the student's code makes them."""

import ast
import builtins
import sys
import traceback
from collections.abc import Callable, Collection, Iterable, Iterator
from fnmatch import fnmatchcase
from functools import lru_cache, partial, update_wrapper
from types import BuiltinFunctionType, FunctionType, MethodDescriptorType, MethodType
from typing import Any

import numpy as np
import torch

from grader.worker.call_marks import ON_CALL, ON_HANDING_ON, mark_calls
from grader.worker.messages import MAX_FRAMES, MAX_SIGHTINGS, ForbiddenCall, Rule

_NATIVE_HOMES = {"torch._C._nn": "torch.nn.functional"}
Breaches = tuple[tuple[int, str], ...]  # each rule's index, with the name that it forbids


class CallWatch:
    """The top level may call anything. What it builds that way counts once a check calls it."""

    def __init__(
        self, rules: list[Rule], modules: Collection[str], sources: Collection[str]
    ) -> None:
        self.is_checking = False
        self._rules = rules
        self._own_modules = modules
        self._sources = sources
        self._seen: dict[ForbiddenCall, None] = {}
        self._built: dict[int, tuple[object, Breaches]] = {}  # the object keeps its id taken
        self._breaches_of_names = lru_cache(maxsize=None)(self._match)
        self._names_of_library_object = lru_cache(maxsize=4096)(_public_names)
        setattr(builtins, ON_CALL, self._on_call)
        setattr(builtins, ON_HANDING_ON, self._on_handing_on)

    def take_seen(self) -> list[ForbiddenCall]:
        seen, self._seen = list(self._seen), {}
        return seen

    def breaches(self, callee: object, spelt: str = "") -> Breaches:
        while isinstance(callee, partial):
            callee = vars(callee).get("__wrapped__", callee.func)
        found = self._breaches_of_names(self._names_of(callee, spelt))
        if found or not self._built:
            return found
        owner = callee.__self__ if isinstance(callee, MethodType) else callee
        parts = list(owner.modules()) if isinstance(owner, torch.nn.Module) else [owner]
        return next((self._built[id(part)][1] for part in parts if id(part) in self._built), ())

    def _on_call(self, callee: Any, spelt: str) -> Any:
        if callee is eval or callee is exec:
            return partial(_run_marked, callee)
        breaches = self.breaches(callee, spelt)
        if breaches and not self.is_checking:
            return partial(self._build, callee, breaches)
        if breaches and len(self._seen) < MAX_SIGHTINGS:
            self._note(breaches)
        return callee

    def _on_handing_on(self, value: object) -> object:
        """A forbidden function is replaced by one that tells when it is called."""
        if not (isinstance(value, FunctionType | BuiltinFunctionType) and self.breaches(value)):
            return value

        def watched(*args: Any, **kwargs: Any) -> Any:
            return self._on_call(value, "")(*args, **kwargs)

        return update_wrapper(partial(watched), value)

    def _note(self, breaches: Breaches) -> None:
        stack = traceback.walk_stack(sys._getframe())
        places = [(frame.f_code.co_filename, line) for frame, line in stack]
        frames = tuple(place for place in places if place[0] in self._sources)[:MAX_FRAMES]
        for rule, name in breaches:
            self._seen[ForbiddenCall(rule, name, frames)] = None

    def _build(self, callee: Any, breaches: Breaches, /, *args: Any, **kwargs: Any) -> Any:
        built = callee(*args, **kwargs)
        is_tool = callable(built) or isinstance(callee, type)
        if is_tool and not isinstance(built, torch.Tensor):
            self._built[id(built)] = built, breaches
        return built

    def _names_of(self, callee: object, spelt: str) -> tuple[str, ...]:
        """The dotted names by which rules may know `callee`. The student's own code has none."""
        if isinstance(callee, BuiltinFunctionType | MethodType | MethodDescriptorType):
            owner = getattr(callee, "__objclass__", None) or type(getattr(callee, "__self__", None))
            if issubclass(owner, torch._C.TensorBase):
                return f"torch.Tensor.{callee.__name__}", f"torch.{callee.__name__}"
            if issubclass(owner, np.ndarray):
                return f"numpy.ndarray.{callee.__name__}", f"numpy.{callee.__name__}"
        if isinstance(callee, FunctionType) and callee.__code__.co_filename in self._sources:
            return ()  # whatever name `functools.wraps` gave it
        if getattr(callee, "__module__", None) in self._own_modules:
            bases = _library_bases(callee, self._own_modules) if isinstance(callee, type) else ()
            return tuple(name for base in bases for name in self._names_of_library_object(base))
        names = (spelt,) if spelt and _is_at(spelt, callee) else ()
        if isinstance(callee, FunctionType | BuiltinFunctionType | np.ufunc | type):
            return names + self._names_of_library_object(callee)
        return names

    def _match(self, names: tuple[str, ...]) -> Breaches:
        breaches = []
        for index, rule in enumerate(self._rules):
            forbidden = [name for name in names if _covers(rule.names, name)]
            if forbidden and not any(_covers(rule.allowed, name) for name in names):
                breaches.append((index, forbidden[0]))
        return tuple(breaches)


def _covers(patterns: Iterable[str], name: str) -> bool:
    return any(fnmatchcase(name, p) or fnmatchcase(name, f"{p}.*") for p in patterns)


def _is_at(dotted: str, callee: object) -> bool:
    """Whether a spelling means what it seems to, and is no local variable of that name."""
    package, *attributes = dotted.split(".")
    found: object = sys.modules.get(package)
    for attribute in attributes:
        found = getattr(found, attribute, None)
    return found is callee or (isinstance(callee, MethodType) and found == callee)


def _public_names(callee: Any) -> tuple[str, ...]:
    """Its shortest name: `torch.no_grad`, and not `torch.autograd.grad_mode.no_grad`."""
    name = callee.__name__
    module = getattr(callee, "__module__", None) or type(callee).__module__
    parts = _NATIVE_HOMES.get(module, module).split(".")
    for length in range(1, len(parts) + 1):
        home = ".".join(parts[:length])
        if getattr(sys.modules.get(home), "__dict__", {}).get(name) is callee:
            return (f"{home}.{name}",)
    return (f"{module}.{getattr(callee, '__qualname__', name)}",)


def _library_bases(own: type, own_modules: Collection[str]) -> Iterator[type]:
    for base in own.__bases__:
        if base.__module__ in own_modules:
            yield from _library_bases(base, own_modules)
        else:
            yield base


def _run_marked(
    run: Callable[..., Any], code: Any, names: Any = None, local_names: Any = None
) -> Any:
    """`eval` or `exec`, with the calls in its text marked like any others."""
    if names is None:
        caller = sys._getframe(1)
        names = caller.f_globals
        local_names = caller.f_locals if local_names is None else local_names
    if isinstance(code, str) and "__builtins__" in names and ON_CALL in _builtins_of(names):
        tree: Any = ast.parse(code.lstrip(" \t") if run is eval else code, "<string>", run.__name__)
        mark_calls(tree, lambda path: ())
        code = compile(tree, "<string>", run.__name__)
    return run(code, names, local_names)


def _builtins_of(names: dict[str, Any]) -> Collection[str]:
    found = names["__builtins__"]
    return found if isinstance(found, dict) else dir(found)
