"""The worker's end of handles: keeps what is not data, and does to it what a check asks."""

import contextlib
import io
import operator
import pickle
import random
from collections.abc import Callable, Iterator
from itertools import count
from types import ModuleType
from typing import Any

import numpy as np
import torch
from torch import Tensor

from grader.worker.messages import Call, Packed
from grader.worker.sharing import ARRAYS, CONTAINERS, Table, substitute
from grader.worker.wire import Shared, pack, type_name_of, unpack


class Graph:
    """The tensors that went into a call, and those that came out with a way back to them."""

    def __init__(self) -> None:
        self.inputs: list[Tensor] = []
        self.outputs: list[Tensor] = []


class Exchange:
    """One call: turns its arguments into objects, and its result into data."""

    def __init__(self, call: Call, table: Table, answer: ModuleType, device: torch.device) -> None:
        self._call = call
        self._terms = call.terms
        self._prefix = str(call.seed)  # the same on each run, and another for each call
        self._table = table
        self._answer = answer
        self._device = device
        self._numbers = count()
        self._graph = Graph()
        self._result: object = None

    def arguments(self) -> tuple[Any, Any]:
        value = unpack(self._call.arguments, self._device, trusted=True)
        if isinstance(value, Shared):
            _, value = substitute(value.state, self._resolve)
        if self._terms.alive is not None:
            self._table.keep_only(set(self._terms.alive))
        if self._terms.random_state:
            _set_random_state(self._terms.random_state)
        if self._terms.grad_enabled is not None:
            torch.set_grad_enabled(self._terms.grad_enabled)
        args, kwargs = value
        return args, kwargs

    def _resolve(self, shared: Shared) -> Any:
        if shared.kind == "object":
            return self._table.get(shared.name)
        if shared.kind == "required":
            return getattr(self._answer, shared.name)
        if shared.kind == "pickle":
            content, parts = shared.state
            return _Unpickler(content, substitute(parts, self._resolve)).load()
        if shared.kind == "input":
            tensor, is_leaf = substitute(shared.state, self._resolve)
            self._graph.inputs.append(tensor)
            return tensor if is_leaf else tensor.clone()  # only a leaf refuses changes in place
        return self._table.merge(shared, self._resolve)

    def result(self, value: object) -> Packed:
        self._result = value
        changes = [self._describe(item) for item in self._table.changed()]
        if changes:
            value = Shared("message", "", (changes, value), self._refer)
        return pack(value, refer=self._refer)

    def _refer(self, item: object, is_data: bool) -> Shared | None:
        if not is_data:
            return self._keep(item)
        if self._table.name_of(item):
            return self._describe(item)
        if isinstance(item, Tensor) and self._leads_back(item):
            self._graph.outputs.append(item)
            self._table.add(self._prefix, self._graph, is_data=False)
            return Shared("output", self._prefix, item)
        return self._describe(item) if self._is_to_be_shared(item) else None

    def _leads_back(self, tensor: Tensor) -> bool:
        if not (self._terms.keeps_graph and tensor.requires_grad):
            return False
        return not tensor.is_leaf or any(tensor is given for given in self._graph.inputs)

    def _is_to_be_shared(self, item: object) -> bool:
        if self._terms.shares == "attribute":
            is_whole_value = item is self._result and isinstance(item, CONTAINERS)
            return is_whole_value or isinstance(item, ARRAYS)
        return self._terms.shares == "parameters" and isinstance(item, torch.nn.Parameter)

    def _name(self, item: object) -> str:
        return self._table.name_of(item) or f"{self._prefix}.{next(self._numbers)}"

    def _keep(self, item: object) -> Shared:
        is_new = self._table.name_of(item) is None and self._terms.shares != "attribute"
        if is_new and isinstance(item, torch.nn.Module) and self._device.type != "cpu":
            item.to(self._device)  # where the tensors that it will be given arrive
        name = self._name(item)
        self._table.add(name, item, is_data=False)
        return Shared("object", name, (type_name_of(item), class_names(type(item))))

    def _describe(self, item: object) -> Shared:
        return self._table.describe(self._name(item), item, self._refer_within)

    def _refer_within(self, item: object, is_data: bool) -> Shared | None:
        if not is_data:
            return self._keep(item)
        return self._describe(item) if isinstance(item, ARRAYS) else None


def class_names(kind: type) -> list[str]:
    """It and its base classes, each as `module:name`."""
    return [f"{base.__module__}:{base.__name__}"[:200] for base in kind.__mro__[:-1]][:20]


class _Unpickler(pickle.Unpickler):
    """For what a check passes that is not data. Its tensors and handles travel beside it."""

    def __init__(self, content: bytes, parts: list[Any]) -> None:
        super().__init__(io.BytesIO(content))
        self._parts = parts

    def persistent_load(self, index: Any) -> Any:
        return self._parts[index]


def _set_random_state(pickled: bytes) -> None:
    of_python, of_numpy, torch_seed, of_torch = pickle.loads(pickled)
    random.setstate(of_python)
    np.random.set_state(of_numpy)
    torch.manual_seed(torch_seed)  # for the devices
    torch.set_rng_state(torch.from_numpy(of_torch))


def _step(iterator: Any) -> list[Any]:
    """The next item, in a list that is empty at the end."""
    try:
        return [next(iterator)]
    except StopIteration:
        return []


def _backward(graph: Graph, upstream: list[Tensor | None]) -> list[Tensor | None]:
    """The gradients of the call's inputs. Those of parameters add up here, as they always do."""
    earlier = [tensor.grad for tensor in graph.inputs]
    for tensor in graph.inputs:
        tensor.grad = None
    try:
        with torch.enable_grad():
            # Passing `upstream` to backward would import SymPy, which takes half a second.
            sums = [
                (output * grad.to(output).conj()).real.sum()
                for output, grad in zip(graph.outputs, upstream, strict=True)
                if grad is not None
            ]
        if sums:
            torch.autograd.backward(sums, retain_graph=True)
        # The same tensor may have been given twice, and must get its gradient once.
        last = {id(tensor): index for index, tensor in enumerate(graph.inputs)}
        return [t.grad if last[id(t)] == index else None for index, t in enumerate(graph.inputs)]
    finally:
        for tensor, grad in zip(graph.inputs, earlier, strict=True):
            tensor.grad = grad


_OPERATIONS: dict[str, Callable[..., Any]] = {
    "getattr": getattr,
    "setattr": setattr,
    "delattr": delattr,
    "iter": iter,
    "next": _step,
    "len": len,
    "str": str,
    "backward": _backward,
}


def operate(code: ModuleType, operation: str, operands: list[Any], keywords: dict[str, Any]) -> Any:
    """The experiment behind every use of a handle. Other operations are those of `operator`."""
    function = _OPERATIONS.get(operation) or getattr(operator, operation)
    return function(*operands, **keywords)


def read(code: ModuleType, name: str, args: object, kwargs: object) -> Any:
    """The experiment that gives what a required name stands for, without calling it."""
    return getattr(code, name)


@contextlib.contextmanager
def noting_names(code: ModuleType, taken: set[str]) -> Iterator[None]:
    """Note what is taken from `code`, for an experiment that builds names as it runs."""

    class Watched(ModuleType):
        def __getattribute__(self, name: str) -> Any:
            taken.add(name)
            return super().__getattribute__(name)

    code.__class__ = Watched
    try:
        yield
    finally:
        code.__class__ = ModuleType
