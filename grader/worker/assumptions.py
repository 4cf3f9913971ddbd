"""Tests, on the values that a program really has, that its skipped statements cannot matter."""

import argparse
import dataclasses
import enum
import inspect
import pathlib
import re
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import partial
from types import BuiltinFunctionType, FunctionType, ModuleType, NoneType, SimpleNamespace
from typing import Any

import numpy as np
import torch

from grader.worker.program import Assumptions, Mention

_PYTHON_CONSTANTS = (NoneType, int, float, complex, str, bytes, range, re.Pattern, pathlib.PurePath)
_CONSTANTS = (*_PYTHON_CONSTANTS, np.generic, np.dtype, torch.dtype, torch.device)
_TYPE_MODULES = ("typing", "collections.abc")
_ANYTHING = object()  # stands for code that can do anything to its object, and so is never safe


class ValueInspector:
    def __init__(self, assumptions: Assumptions, own_modules: Collection[str]) -> None:
        self._own_modules = own_modules
        self._of_libraries = [mention for mention in assumptions.mentions if mention.is_library]
        self._of_variables: dict[str, list[Mention]] = defaultdict(list)
        for mention in assumptions.mentions:
            if not mention.is_library:
                self._of_variables[mention.path[0]].append(mention)
        # Every training loop sets those of tensors, as in `weight.grad = None`.
        stored = assumptions.stored_attributes
        self._stored_on_tensors = [name for name in stored if _is_of_tensors(name)]
        self._stores_on_others = len(stored) > len(self._stored_on_tensors)

    def variables_are_safe(self, module: ModuleType, names: Collection[str]) -> bool:
        """Whether what skipped code does with these variables leaves their values as they are."""
        variables = vars(module)
        return self._are_safe(
            (variables[name], mention)
            for name in variables.keys() & names
            for mention in self._of_variables.get(name, ())
        )

    def libraries_are_safe(self) -> bool:
        return self._are_safe((sys.modules.get(m.path[0]), m) for m in self._of_libraries)

    def _are_safe(self, mentioned: Iterable[tuple[Any, Mention]]) -> bool:
        """Many mentions may lead to one large value, which is looked at once for each use."""
        values = {}
        for start, mention in mentioned:
            value = self._follow(start, mention)
            values[id(value), mention.how] = value
        return all(self._bears(value, how) for (_, how), value in values.items())

    def _follow(self, value: Any, mention: Mention) -> object:
        """The value that the use of a dotted name comes down to."""
        is_called = mention.how == "called"
        for attribute in mention.path[1:]:
            if _is_constant(value):
                break
            if isinstance(value, type):
                if is_called and hasattr(type(value), attribute):
                    return _ANYTHING  # a method of its metaclass
                break
            is_module = isinstance(value, ModuleType)
            if not is_module and attribute not in getattr(value, "__dict__", ()):
                return _ANYTHING  # a method or a property
            from_library = is_module and value.__name__ not in self._own_modules
            if from_library and is_called and attribute == mention.path[-1]:
                return None  # what a library's function sets is found in the source
            value = vars(value).get(attribute)
        return value

    def _bears(self, value: object, how: str) -> bool:
        if how == "read":
            items = _items_of_plain_container(value)
            if items is not None:
                return all(map(self._can_be_handed_on, items))
        if how == "passed" or self._hands_itself_on(value):
            return self._can_be_handed_on(value)
        return _is_fixed_layer(value) or self._is_stateless(value, set())

    def _can_be_handed_on(self, value: object) -> bool:
        return not self._may_get_attribute(value) and self._is_stateless(value, set())

    def _may_get_attribute(self, value: object) -> bool:
        """Functions, classes and modules take attributes from whoever is handed them."""
        if _is_constant(value):
            return False
        return self._stores_on_others or any(hasattr(value, n) for n in self._stored_on_tensors)

    def _hands_itself_on(self, value: object) -> bool:
        members = self._members(value) if isinstance(value, type) else ()
        return any(isinstance(member, classmethod) for member in members)

    def _is_stateless(self, value: Any, seen: set[int]) -> bool:
        """Whether it is code that holds nothing which a call could change."""
        if _is_constant(value) or id(value) in seen:
            return True
        seen.add(id(value))
        parts = self._parts(value)
        return parts is not None and all(self._is_stateless(part, seen) for part in parts)

    def _parts(self, value: Any) -> Iterable[object] | None:
        """What a piece of code holds. None if `value` is no code."""
        if isinstance(value, tuple):
            return value
        if isinstance(value, partial):
            return [value.func, *value.args, *value.keywords.values()]
        if isinstance(value, staticmethod | classmethod):
            return [value.__func__]
        if isinstance(value, property):
            return [value.fget, value.fset]
        if isinstance(value, type):
            return self._parts_of_class(value)
        if isinstance(value, FunctionType):
            return self._parts_of_function(value)
        if isinstance(value, BuiltinFunctionType):
            return [value.__self__]
        is_plain = isinstance(value, ModuleType | np.ufunc) or inspect.isdatadescriptor(value)
        return [] if is_plain else None

    def _parts_of_class(self, kind: type) -> list[object] | None:
        members = self._members(kind)
        inner_classes = [member for member in members if isinstance(member, type)]
        if type(kind).__module__ in self._own_modules:
            return None
        return None if any(map(self._may_get_attribute, inner_classes)) else members

    def _parts_of_function(self, function: FunctionType) -> list[object] | None:
        cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        own_class = cells.pop("__class__", None)  # for `super()`
        enclosed = [cell.cell_contents for cell in cells.values()]
        if function.__globals__.get("__name__") not in self._own_modules:
            # A library's decorator may keep a table for the function that it made.
            tables = [value for value in enclosed if isinstance(value, dict | list | set)]
            return None if tables else [vars(function).get("__wrapped__")]
        held = [*enclosed, *vars(function).values(), *(function.__defaults__ or ())]
        held += (function.__kwdefaults__ or {}).values()
        if any(map(self._may_get_attribute, held)):
            return None
        return [*held, own_class.cell_contents] if own_class else held

    def _members(self, kind: type) -> list[object]:
        """Of the student's own classes among its bases, without Python's book-keeping."""
        return [
            member
            for base in kind.__mro__
            if base.__module__ in self._own_modules
            for name, member in vars(base).items()
            if isinstance(member, FunctionType | classmethod | staticmethod)
            or not name.startswith(("__", "_abc_"))
        ]


def _is_constant(value: object) -> bool:
    if isinstance(value, tuple | frozenset):
        return all(map(_is_constant, value))
    if isinstance(value, enum.Enum):
        return _is_constant(value.value)
    return isinstance(value, _CONSTANTS) or type(value).__module__ in _TYPE_MODULES


def _is_of_tensors(attribute: str) -> bool:
    return inspect.isdatadescriptor(getattr(torch.Tensor, attribute, None))


def _items_of_plain_container(value: Any) -> list[object] | None:
    """What can be read out of a container that reading leaves as it is. None for anything else."""
    if type(value) is dict:
        return [*value.keys(), *value.values()]
    if type(value) in (list, set):
        return list(value)
    is_record = isinstance(value, argparse.Namespace | SimpleNamespace)
    if is_record or dataclasses.is_dataclass(type(value)):
        return _items_of_plain_container(getattr(value, "__dict__", None))
    return None


def _is_fixed_layer(value: object) -> bool:
    """One of torch's own with nothing to learn or to count, such as `nn.MSELoss()`."""
    if not type(value).__module__.startswith("torch.nn.modules."):
        return False
    filled = [part for part in vars(value).values() if not isinstance(part, dict | set) or part]
    return all(map(_is_constant, filled))
