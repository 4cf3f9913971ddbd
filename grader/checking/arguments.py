"""Packs the arguments of a call: data as copies, handles by name, and the rest pickled."""

import io
import pickle
from collections.abc import Callable
from enum import Enum, auto
from itertools import count
from types import GeneratorType
from typing import Any

import cloudpickle
import torch
from torch import Tensor

from grader.checking.handles import Handle, RequiredName
from grader.core.errors import AuthorError
from grader.core.wording.checking import Author
from grader.worker.messages import Packed
from grader.worker.sharing import ARRAYS, Table
from grader.worker.wire import Shared, TooLarge, is_plain_tensor, pack


class Sharing(Enum):
    """Which of the check's values the code can change. Of all others, it gets copies."""

    NOTHING = auto()
    PARAMETERS = auto()
    # For a call that may make an optimizer. If it makes no object, its changes are ignored.
    LEARNABLE = auto()
    EVERYTHING = auto()


class Arguments:
    def __init__(
        self,
        table: Table,
        prefix: str,
        sharing: Sharing,
        name_of_handle: Callable[[Handle], str],
        *,
        keeps_graph: bool,
    ) -> None:
        self.inputs: list[Tensor] = []  # those that want a gradient
        self.newly_shared: dict[str, Any] = {}
        self.has_objects = False  # something among them is not data
        self._table = table
        self._names = (f"{prefix}:{number}" for number in count())
        self._sharing = sharing
        self._name_of_handle = name_of_handle
        self._keeps_graph = keeps_graph

    def pack(self, args: tuple[Any, ...], kwargs: dict[str, Any], own: list[Any]) -> Packed:
        """`own` are the values that the check wrote, as opposed to the lists that carry them."""
        self._own = own
        try:
            changes = [self._describe(item) for item in self._table.changed()]
            value: object = (args, kwargs)
            if changes:
                value = Shared("message", "", (changes, value), self._refer)
            return pack(value, refer=self._refer, trusted=True)
        except (TypeError, TooLarge, RecursionError) as error:
            raise AuthorError(Author.CANNOT_SEND(reason=str(error))) from error

    def _refer(self, item: object, is_data: bool) -> Shared | None:
        if not is_data:
            return self._not_data(item)
        if isinstance(item, tuple):  # the usual case, and never shared
            return None
        shared = self._describe(item) if self._is_shared(item) else None
        if self._keeps_graph and isinstance(item, Tensor) and item.requires_grad:
            self.inputs.append(item)
            return Shared("input", "", (shared or item, item.is_leaf))
        return shared

    def _is_shared(self, item: object) -> bool:
        if self._table.name_of(item):
            return True
        if self._sharing is Sharing.NOTHING or (isinstance(item, Tensor) and not item.is_leaf):
            return False
        if self._sharing is Sharing.EVERYTHING:
            is_own_container = isinstance(item, list | dict) and any(item is x for x in self._own)
            return is_own_container or isinstance(item, ARRAYS)
        if self._sharing is Sharing.LEARNABLE:
            return isinstance(item, Tensor) and item.requires_grad
        return isinstance(item, torch.nn.Parameter)

    def _describe(self, item: object) -> Shared:
        name = self._table.name_of(item)
        if name is None:
            name = next(self._names)
            self.newly_shared[name] = item
        return self._table.describe(name, item, self._refer_within)

    def _refer_within(self, item: object, is_data: bool) -> Shared | None:
        if not is_data:
            return self._not_data(item)
        if isinstance(item, Tensor) and not item.is_leaf:
            return self._refer(item, is_data)
        return self._describe(item) if isinstance(item, ARRAYS) else None

    def _not_data(self, item: object) -> Shared:
        self.has_objects = True
        if isinstance(item, Handle):
            return Shared("object", self._name_of_handle(item), None)
        if isinstance(item, RequiredName):
            return Shared("required", item.__name__, None)
        return Shared("pickle", type(item).__name__, _pickled(item), self._refer)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Leaves out tensors and handles, so that they reach the right device or object."""

    def __init__(self, file: io.BytesIO, is_beside: Callable[[object], bool]) -> None:
        super().__init__(file)
        self.parts: list[object] = []
        self._indexes: dict[int, int] = {}
        self._is_beside = is_beside

    def persistent_id(self, item: object) -> int | None:
        if not self._is_beside(item):
            return None
        if id(item) not in self._indexes:
            self._indexes[id(item)] = len(self.parts)
            self.parts.append(item)
        return self._indexes[id(item)]


def _pickled(item: object) -> tuple[bytes, list[object]]:
    def is_beside(part: object) -> bool:
        return isinstance(part, Handle | RequiredName) or is_plain_tensor(part)

    if isinstance(item, GeneratorType):  # such as `model.parameters()`
        item = iter(list(item))
    file = io.BytesIO()
    pickler = _Pickler(file, is_beside)
    try:
        pickler.dump(item)
    except (pickle.PicklingError, AttributeError, RuntimeError) as error:
        raise TypeError(error) from error
    return file.getvalue(), pickler.parts
