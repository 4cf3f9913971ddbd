"""Tests, on the values that a program really has, that its skipped statements cannot matter."""

import argparse
import dataclasses
import enum
import inspect
import pathlib
import re
import sys
from collections.abc import Collection, Iterable
from functools import partial
from types import BuiltinFunctionType, FunctionType, ModuleType, NoneType, SimpleNamespace
from typing import Any

import numpy as np
import torch

from grader.worker.program import Assumptions, Mention

_CONSTANTS = (
    *(NoneType, int, float, complex, str, bytes, range, enum.Enum, re.Pattern, pathlib.PurePath),
    *(np.generic, np.dtype, torch.dtype, torch.device),
)
_TYPE_MODULES = ("typing", "collections.abc")


class ValueInspector:
    def __init__(self, assumptions: Assumptions, own_modules: Collection[str]) -> None:
        self._assumptions = assumptions
        self._own_modules = own_modules

    def variables_are_safe(self, module: ModuleType, names: Collection[str]) -> bool:
        """Whether what skipped code does with these variables leaves their values as they are."""
        variables = vars(module)
        return all(
            self._is_safe(variables[mention.path[0]], mention)
            for mention in self._assumptions.mentions
            if not mention.is_library and mention.path[0] in names and mention.path[0] in variables
        )

    def libraries_are_safe(self) -> bool:
        mentions = (mention for mention in self._assumptions.mentions if mention.is_library)
        return all(self._is_safe(sys.modules.get(m.path[0]), m) for m in mentions)

    def _is_safe(self, value: Any, mention: Mention) -> bool:
        for attribute in mention.path[1:]:
            if _is_constant(value) or isinstance(value, type):
                break
            if not isinstance(value, ModuleType) and attribute not in getattr(
                value, "__dict__", ()
            ):
                return False  # a method or a property, which can do anything to its object
            from_library = isinstance(value, ModuleType) and value.__name__ not in self._own_modules
            value = vars(value).get(attribute)
            if from_library and mention.how == "called" and attribute == mention.path[-1]:
                return True
        if mention.how == "read" and (items := _items_of_plain_container(value)) is not None:
            return all(self._can_be_handed_on(item) for item in items)
        if mention.how == "passed" or self._hands_itself_on(value):
            return self._can_be_handed_on(value)
        return _is_fixed_layer(value) or self._is_stateless(value, set())

    def _can_be_handed_on(self, value: object) -> bool:
        """Functions, classes and modules take attributes from whoever is handed them."""
        if _is_constant(value):
            return True
        for name in self._assumptions.stored_attributes:
            # Every training loop sets these, as in `weight.grad = None`.
            is_of_tensors = inspect.isdatadescriptor(getattr(torch.Tensor, name, None))
            if not is_of_tensors or hasattr(value, name):
                return False
        return self._is_stateless(value, set())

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
            has_own_metaclass = type(value).__module__ in self._own_modules
            return None if has_own_metaclass else self._members(value)
        if isinstance(value, FunctionType):
            return self._parts_of_function(value)
        if isinstance(value, BuiltinFunctionType):
            return [value.__self__]
        is_plain = isinstance(value, ModuleType | np.ufunc) or inspect.isdatadescriptor(value)
        return [] if is_plain else None

    def _parts_of_function(self, function: FunctionType) -> list[object]:
        if function.__globals__.get("__name__") not in self._own_modules:
            return [vars(function).get("__wrapped__")]
        return [
            *(function.__defaults__ or ()),
            *(function.__kwdefaults__ or {}).values(),
            *vars(function).values(),
            *(cell.cell_contents for cell in function.__closure__ or ()),
        ]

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
    return isinstance(value, _CONSTANTS) or type(value).__module__ in _TYPE_MODULES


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
