"""Objects that the judge and a worker both know by a name.

What is not data stays in the worker. What is data has a copy on each side, and each side tells the
other of its changes with the next message.
"""

import weakref
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from grader.worker.wire import Refer, Shared, pack, with_parts

ARRAYS = (torch.Tensor, np.ndarray)
CONTAINERS = (list, dict)


@dataclass
class _Entry:
    get: Callable[[], Any]  # None once a weakly held object is gone
    snapshot: object = None  # what the other side knows of it; None if it is not data


class Table:
    """One side's objects. With `weak`, only lists and dicts are kept alive by being in it."""

    def __init__(self, *, weak: bool) -> None:
        self._weak = weak
        self._entries: dict[str, _Entry] = {}
        self._names: dict[int, str] = {}

    def add(self, name: str, item: object, *, is_data: bool) -> None:
        is_weak = self._weak and not isinstance(item, CONTAINERS)
        get = weakref.ref(item) if is_weak else lambda: item
        self._entries[name] = _Entry(get, _snapshot(item) if is_data else None)
        self._names[id(item)] = name

    def get(self, name: str) -> Any:
        entry = self._entries.get(name)
        return entry.get() if entry else None

    def name_of(self, item: object) -> str | None:
        name = self._names.get(id(item))
        return name if name and self.get(name) is item else None

    def names(self) -> list[str]:
        return [name for name, entry in self._entries.items() if entry.get() is not None]

    def keep_only(self, names: set[str]) -> None:
        self._entries = {name: e for name, e in self._entries.items() if name in names}
        self._names = {address: name for address, name in self._names.items() if name in names}

    def changed(self) -> Iterator[Any]:
        """The data that has changed since the other side last heard of it."""
        for entry in list(self._entries.values()):
            item = entry.get()
            if item is not None and entry.snapshot and entry.snapshot != _snapshot(item):
                yield item

    def describe(self, name: str, item: Any, refer_within: Refer) -> Shared:
        """Data as it is now, for the other side. A list or dict shares the arrays within it."""
        self.add(name, item, is_data=True)
        if isinstance(item, CONTAINERS):
            return Shared("container", name, item.copy(), refer_within)
        return Shared("array", name, _state_of_array(item))

    def merge(self, shared: Shared, resolve: Callable[[Shared], Any]) -> Any:
        """This side's copy of what the other side described, brought up to date."""
        own = self.get(shared.name)
        if shared.kind == "container":
            new = substitute(shared.state, resolve)
            if not isinstance(new, CONTAINERS) or _holds_shared_container(shared.state):
                raise ValueError("not a container")
            own = new if own is None else update_container(own, new)
        else:
            own = _update_array(own, shared.state, in_place=not self._weak)
        self.add(shared.name, own, is_data=True)
        return own


def substitute(value: Any, replace: Callable[[Shared], Any]) -> Any:
    """A decoded value, with each placeholder in it replaced."""
    if isinstance(value, Shared):
        return replace(value)
    if isinstance(value, dict):
        return {substitute(k, replace): substitute(v, replace) for k, v in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        parts = [substitute(part, replace) for part in value]
        return with_parts(value, parts)
    return value


def _holds_shared_container(state: object) -> bool:
    """That could tie a value into a knot, which no check would get through."""
    kinds: list[str] = []
    substitute(state, lambda shared: kinds.append(shared.kind))
    return "container" in kinds


def _state_of_array(item: Any) -> tuple[Any, Any, bool]:
    if isinstance(item, torch.Tensor):
        return item, item.grad if item.is_leaf else None, isinstance(item, torch.nn.Parameter)
    return item, None, False


class _Identities(list[object]):
    """Equal only to a list of the very same objects."""

    def __eq__(self, other: Any) -> bool:
        return list(map(id, self)) == list(map(id, other))


def _snapshot(item: Any) -> object:
    if not isinstance(item, CONTAINERS):
        return pack(_state_of_array(item), trusted=True)
    members = _Identities()

    def by_identity(part: object, is_data: bool) -> Shared | None:
        if is_data and not isinstance(part, ARRAYS):
            return None
        members.append(part)
        return Shared("object", "", None)

    return pack(item, refer=by_identity, trusted=True), members


def _update_array(own: Any, state: Any, *, in_place: bool) -> Any:
    """Unless `in_place`, a tensor gets new memory: the old may be an input that the check keeps."""
    new, grad, is_parameter = state
    if isinstance(new, np.ndarray):
        if own is None:
            return new
        if not isinstance(own, np.ndarray) or own.shape != new.shape:
            raise ValueError("another array")
        if own.flags.writeable:
            own[...] = new
        return own
    if not (isinstance(new, torch.Tensor) and isinstance(grad, torch.Tensor | None)):
        raise ValueError("not a tensor")
    if own is None:
        own = torch.nn.Parameter(new.detach(), new.requires_grad) if is_parameter else new
        vars(own).update(vars(new))
    elif (own.shape, own.dtype) != (new.shape, new.dtype):
        own.grad, own.data = None, new.data
    elif in_place:
        own.data.copy_(new.data)  # through `data`, so that autograd does not take it for a change
    elif not torch.equal(own.data, new.data):
        own.data = new.data
    if own.is_leaf:
        own.requires_grad_(new.requires_grad)
        own.grad = grad
    return own


def update_container(own: Any, new: Any) -> Any:
    """Make `own` equal to `new`, keeping the lists and dicts within it where they are."""
    if isinstance(own, dict) and isinstance(new, dict):
        parts = {key: update_container(own.get(key), part) for key, part in new.items()}
        own.clear()
        for key, part in parts.items():
            own[key] = part
        return own
    if isinstance(own, list) and isinstance(new, list):
        kept = [update_container(old, part) for old, part in zip(own, new, strict=False)]
        own[:] = kept + new[len(kept) :]
        return own
    return new
