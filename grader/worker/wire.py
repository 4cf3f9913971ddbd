"""Values as bounded plain data. Decoding builds containers and arrays, and runs nothing."""

import math
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
import torch

from grader.worker.channel import ProtocolError
from grader.worker.messages import MAX_ARRAY_BYTES, MAX_TREE_BYTES, Packed

MAX_DEPTH = 32
_MAX_AXES = 16
_MAX_INT_BITS = 1000  # so that any int can be made a float
_MAX_TRUSTED_BYTES = 2 << 30
_DTYPE_NAMES = "bool uint8 int8 int16 int32 int64 float16 float32 float64 complex64 complex128"
_NUMPY_DTYPES = {name: np.dtype(name) for name in _DTYPE_NAMES.split()}
_TORCH_DTYPES = {f"torch.{name}": getattr(torch, name) for name in [*_NUMPY_DTYPES, "bfloat16"]}
_DTYPE_TEXTS = {dtype: name for name, dtype in _TORCH_DTYPES.items()}
_COLLECTIONS = {"list": list, "tuple": tuple, "set": set, "frozenset": frozenset}
_BUILTIN_CONTAINERS = (list, tuple, dict, set, frozenset)
_DEVICES = ("cpu", "cuda", "mps")


@dataclass(frozen=True)
class Opaque:
    """Stands in for an object that is not data, such as a module or a generator."""

    type_name: str

    def __repr__(self) -> str:
        return f"<{self.type_name} object>"


@dataclass(frozen=True, eq=False)
class Shared:
    """A placeholder for something that both sides know by a name. See sharing.py.

    A value that holds any is decoded as a "message", whose state is a list of changes to shared
    data, and the value.
    """

    kind: str
    name: str
    state: Any
    refer: "Refer | None" = None  # for packing the state


# Is shown each array, container and object, and whether that is data. May give its placeholder.
Refer = Callable[[Any, bool], Shared | None]


class _WithFields(tuple[Any, ...]):
    """What a named tuple becomes."""

    __match_args__: Any = ()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self.__match_args__[: len(self)]:
            raise AttributeError(name)
        return self[self.__match_args__.index(name)]


_WithFields.__name__ = "tuple"


def with_parts(collection: Any, parts: list[Any]) -> Any:
    """A decoded list, tuple or set, with other parts."""
    if isinstance(collection, _WithFields):
        return _named_tuple(parts, collection.__match_args__)
    return type(collection)(parts)


class TooLarge(ValueError):
    pass


def origin_of(tensor: torch.Tensor) -> str | None:
    """The kind of device that a decoded tensor was on before it was sent."""
    return getattr(tensor, "origin", None)


def type_name_of(item: object) -> str:
    return re.sub(r"\W", "", type(item).__name__)[:80]


def is_plain_tensor(item: object) -> bool:
    return (
        isinstance(item, torch.Tensor)
        and item.dtype in _DTYPE_TEXTS
        and item.layout == torch.strided
        and not (item.is_meta or item.is_nested)
    )


def pack(value: object, *, refer: Refer | None = None, trusted: bool = False) -> Packed:
    """Encode `value`. What is not data becomes Opaque, unless `refer` has a placeholder for it.

    What is `trusted` comes from a check, and may be far larger than a reply.
    """
    encoder = _Encoder(trusted)
    tree = msgspec.msgpack.encode(encoder.encode(value, refer, 0))
    if len(tree) > encoder.max_tree:
        raise TooLarge("the result has too many parts")
    return Packed(tree, b"".join(encoder.arrays))


class _Encoder:
    def __init__(self, trusted: bool) -> None:
        self.arrays: list[Any] = []
        self.max_tree = _MAX_TRUSTED_BYTES if trusted else MAX_TREE_BYTES
        self._max_arrays = _MAX_TRUSTED_BYTES if trusted else MAX_ARRAY_BYTES
        self._subject = "the arguments hold" if trusted else "the result holds"
        self._array_bytes = 0
        self._nodes = 0

    def encode(self, item: Any, refer: Refer | None, depth: int) -> Any:
        self._nodes += 1
        if self._nodes > self.max_tree or depth > MAX_DEPTH:
            raise TooLarge("the result has too many parts, or is nested too deeply")
        if item is None or type(item) in (float, bool, bytes):
            return item
        if isinstance(item, str):
            return item.encode(errors="replace").decode()
        if isinstance(item, int) and abs(item) < 2**63:
            return int(item)
        if isinstance(item, _BUILTIN_CONTAINERS):
            encode = self._container
        elif is_plain_tensor(item) or _is_plain_array(item):
            encode = self._array
        elif isinstance(item, Mapping):  # late, since it is the slowest test
            encode = self._container
        else:
            return self._other(item, refer, depth)
        if refer and (shared := refer(item, True)):
            return self._other(shared, None, depth)
        return encode(item, refer, depth + 1)

    def _other(self, item: Any, refer: Refer | None, depth: int) -> Any:
        if isinstance(item, Shared):
            return ["shared", item.kind, item.name, self.encode(item.state, item.refer, depth + 1)]
        if isinstance(item, np.generic) and item.dtype.name in _NUMPY_DTYPES:
            return self.encode(item.item(), refer, depth)
        if node := _constant(item):
            return node
        if isinstance(item, float):
            return float(item)
        if refer and (shared := refer(item, False)):
            return self._other(shared, None, depth)
        return ["opaque", type_name_of(item)]

    def _container(self, item: Any, refer: Refer | None, depth: int) -> Any:
        if isinstance(item, list):
            return ["list", [self.encode(part, refer, depth) for part in item]]
        if isinstance(item, tuple):
            parts = [self.encode(part, refer, depth) for part in item]
            fields = getattr(item, "__match_args__", None)
            return ["tuple", parts, list(map(str, fields))] if fields else ["tuple", parts]
        if isinstance(item, set | frozenset):
            kind = "set" if isinstance(item, set) else "frozenset"
            in_order = sorted(item, key=repr)  # a set's own order differs between processes
            return [kind, [self.encode(part, refer, depth) for part in in_order]]
        return ["dict", [self.encode(part, refer, depth) for pair in item.items() for part in pair]]

    def _array(self, item: Any, refer: Refer | None, depth: int) -> Any:
        offset = self._array_bytes
        self._array_bytes += math.prod(item.shape) * item.dtype.itemsize
        if self._array_bytes > self._max_arrays:
            raise TooLarge(f"{self._subject} more than {self._max_arrays >> 20} MB of numbers")
        if isinstance(item, np.ndarray):
            self._store(item.astype(_NUMPY_DTYPES[item.dtype.name], copy=False))
            return ["array", item.dtype.name, list(item.shape), offset]
        plain = item.detach().cpu()
        if plain.dtype == torch.bfloat16:  # which NumPy lacks
            plain = plain.view(torch.int16)
        self._store(plain.numpy(force=True))
        details = [item.requires_grad, item.device.type]
        return ["tensor", _DTYPE_TEXTS[item.dtype], list(item.shape), offset, *details]

    def _store(self, array: np.ndarray[Any, Any]) -> None:
        """Without a copy, since it may be a whole data set."""
        self.arrays.append(np.ascontiguousarray(array).reshape(-1).view(np.uint8))


def _is_plain_array(item: object) -> bool:
    return isinstance(item, np.ndarray) and item.dtype.name in _NUMPY_DTYPES


def _constant(item: object) -> list[Any] | None:
    if isinstance(item, int) and item.bit_length() <= _MAX_INT_BITS:
        return ["int", hex(item)]
    if isinstance(item, complex):
        return ["complex", item.real, item.imag]
    if isinstance(item, torch.dtype) and str(item) in _TORCH_DTYPES:
        return ["dtype", str(item)]
    if isinstance(item, torch.device) and item.type in _DEVICES:
        return ["device", item.type, item.index]
    return None


def unpack(packed: Packed, device: torch.device | None = None, *, trusted: bool = False) -> Any:
    """Decode a value that may be forged. Anything malformed raises ProtocolError."""
    is_large = len(packed.tree) > MAX_TREE_BYTES or len(packed.arrays) > MAX_ARRAY_BYTES
    if is_large and not trusted:
        raise ProtocolError("an oversized value")
    decoder = _Decoder(packed.arrays, device, sys.maxsize if trusted else MAX_ARRAY_BYTES)
    try:
        value = decoder.decode(msgspec.msgpack.decode(packed.tree), 0)
    except (msgspec.DecodeError, ValueError, TypeError, KeyError, RuntimeError, OverflowError) as e:
        raise ProtocolError("a malformed value") from e
    is_message = isinstance(value, Shared) and value.kind == "message"
    return Shared("message", "", ([], value)) if decoder.has_shared and not is_message else value


class _Decoder:
    def __init__(self, arrays: bytes, device: torch.device | None, max_entries: int) -> None:
        self.has_shared = False
        self._arrays = memoryview(arrays)
        self._device = device
        self._max_entries = max_entries
        self._used = 0

    def decode(self, node: Any, depth: int) -> Any:
        if node is None or type(node) in (float, int, bool, str, bytes):
            return node
        if depth > MAX_DEPTH:
            raise ValueError("nested too deeply")
        match node:
            case ["list" | "tuple" | "set" | "frozenset" as kind, list(parts)]:
                return _COLLECTIONS[kind](self.decode(part, depth + 1) for part in parts)
            case ["dict", list(parts)]:
                flat = [self.decode(part, depth + 1) for part in parts]
                return dict(zip(flat[::2], flat[1::2], strict=True))
            case ["tensor", str(name), list(shape), int(offset), bool(tracked), str(origin)]:
                tensor = self._tensor(_TORCH_DTYPES[name], shape, offset, origin)
                return tensor.requires_grad_(tracked)
            case ["array", str(name), list(shape), int(offset)]:
                dtype = _NUMPY_DTYPES[name]
                data = self._take(shape, dtype.itemsize, offset)
                return np.frombuffer(data, dtype).reshape(shape).copy()
            case ["tuple", list(parts), list(fields)]:
                return _named_tuple([self.decode(part, depth + 1) for part in parts], fields)
            case ["shared", str(kind), str(name), state]:
                self.has_shared = True
                return Shared(kind, name, self.decode(state, depth + 1))
        return _decode_constant(node)

    def _take(self, shape: list[Any], item_size: int, offset: int) -> memoryview:
        if len(shape) > _MAX_AXES or not all(type(n) is int and n >= 0 for n in shape):
            raise ValueError("bad shape")
        # Bytes are used once, and empty arrays have modest axes: a small reply stays small.
        end = self._used + math.prod(shape) * item_size
        nominal = math.prod(n or 1 for n in shape)
        if offset != self._used or end > len(self._arrays) or nominal > self._max_entries:
            raise ValueError("bad array extent")
        self._used = end
        return self._arrays[offset:end]

    def _tensor(self, dtype: Any, shape: list[Any], offset: int, origin: str) -> torch.Tensor:
        data = self._take(shape, dtype.itemsize, offset)
        tensor = torch.empty(0 if data else shape, dtype=dtype, device="cpu")
        if data:  # one copy, into memory of its own which can be resized
            storage = torch.UntypedStorage.from_buffer(data, dtype=torch.uint8)
            tensor.set_(storage, 0, shape)  # type: ignore[call-overload]  # the stride is optional
        if self._device is None:
            vars(tensor)["origin"] = origin[:20]
            return tensor
        if self._device.type == "mps" and dtype == torch.float64:  # which it lacks
            tensor = tensor.float()
        return tensor.to(self._device)


def _named_tuple(parts: list[Any], fields: Iterable[Any]) -> _WithFields:
    value = _WithFields(parts)
    vars(value)["__match_args__"] = tuple(map(str, fields))
    return value


def _decode_constant(node: Any) -> Any:
    match node:
        case ["opaque", str(name)]:
            return Opaque(name[:80])
        case ["int", str(digits)] if len(digits) <= _MAX_INT_BITS // 4 + len("-0x"):
            return int(digits, 16)
        case ["complex", float(real), float(imaginary)]:
            return complex(real, imaginary)
        case ["dtype", str(name)]:
            return _TORCH_DTYPES[name]
        case ["device", str(kind), int() | None as index] if kind in _DEVICES:
            return torch.device(kind if index is None else f"{kind}:{index}")
    raise ValueError("unknown node")
