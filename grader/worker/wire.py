"""Values as bounded plain data. Decoding builds containers and arrays, and runs nothing."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
import torch

from grader.worker.channel import ProtocolError
from grader.worker.messages import MAX_ARRAY_BYTES, MAX_TREE_BYTES, Packed

MAX_DEPTH = 32
_MAX_AXES = 16
_DTYPE_NAMES = "bool uint8 int8 int16 int32 int64 float16 float32 float64 complex64 complex128"
_NUMPY_DTYPES = {name: np.dtype(name) for name in _DTYPE_NAMES.split()}
_TORCH_DTYPES = {f"torch.{name}": getattr(torch, name) for name in [*_NUMPY_DTYPES, "bfloat16"]}
_SEQUENCES = {"list": list, "tuple": tuple}


@dataclass(frozen=True)
class Opaque:
    """Stands in for an object that is not data, such as a module or a generator."""

    type_name: str

    def __repr__(self) -> str:
        return f"<{self.type_name} object>"


class TooLarge(ValueError):
    pass


def origin_of(tensor: torch.Tensor) -> str | None:
    """The kind of device that a decoded tensor was on before it was sent."""
    return getattr(tensor, "origin", None)


def pack(value: object, *, data_only: bool = False) -> Packed:
    """Encode `value`. What is not data becomes Opaque, or a TypeError with `data_only`."""
    arrays = bytearray()
    nodes = 0

    def store(size: int) -> int:
        if len(arrays) + size > MAX_ARRAY_BYTES:
            raise TooLarge(f"the result holds more than {MAX_ARRAY_BYTES >> 20} MB of numbers")
        return len(arrays)

    def encode(item: Any, depth: int) -> Any:
        nonlocal nodes
        nodes += 1
        if nodes > MAX_TREE_BYTES or depth > MAX_DEPTH:
            raise TooLarge("the result has too many parts, or is nested too deeply")
        if item is None or type(item) in (float, bool, bytes):
            return item
        if isinstance(item, np.generic) and item.dtype.name in _NUMPY_DTYPES:
            return encode(item.item(), depth)
        if isinstance(item, str):
            return item.encode(errors="replace").decode()
        if isinstance(item, int) and abs(item) < 2**63:
            return int(item)
        if isinstance(item, float):
            return float(item)
        if isinstance(item, list | tuple):
            kind = "list" if isinstance(item, list) else "tuple"
            return [kind, [encode(part, depth + 1) for part in item]]
        if isinstance(item, torch.Tensor) and _is_plain(item):
            offset = store(item.numel() * item.element_size())
            arrays.extend(_tensor_bytes(item))
            details = [item.requires_grad, item.device.type]
            return ["tensor", str(item.dtype), list(item.shape), offset, *details]
        if isinstance(item, np.ndarray) and item.dtype.name in _NUMPY_DTYPES:
            offset = store(item.nbytes)
            arrays.extend(item.astype(_NUMPY_DTYPES[item.dtype.name], copy=False).tobytes())
            return ["array", item.dtype.name, list(item.shape), offset]
        if isinstance(item, Mapping):  # last, since it is the slowest test
            return ["dict", [encode(part, depth + 1) for pair in item.items() for part in pair]]
        if data_only:
            raise TypeError(f"a {type(item).__name__} is not plain data")
        return ["opaque", re.sub(r"\W", "", type(item).__name__)[:80]]

    tree = msgspec.msgpack.encode(encode(value, 0))
    if len(tree) > MAX_TREE_BYTES:
        raise TooLarge("the result has too many parts")
    return Packed(tree, bytes(arrays))


def _is_plain(tensor: torch.Tensor) -> bool:
    return (
        str(tensor.dtype) in _TORCH_DTYPES
        and tensor.layout == torch.strided
        and not (tensor.is_meta or tensor.is_nested)
    )


def _tensor_bytes(tensor: torch.Tensor) -> bytes:
    plain = tensor.detach().cpu()
    if plain.dtype == torch.bfloat16:  # which NumPy lacks
        plain = plain.view(torch.int16)
    return plain.numpy(force=True).tobytes()


def unpack(packed: Packed, device: torch.device | None = None) -> Any:
    """Decode a value that may be forged. Anything malformed raises ProtocolError."""
    if len(packed.tree) > MAX_TREE_BYTES or len(packed.arrays) > MAX_ARRAY_BYTES:
        raise ProtocolError("an oversized value")
    used = 0

    def take(shape: list[Any], item_size: int, offset: int) -> bytearray:
        nonlocal used
        if len(shape) > _MAX_AXES or not all(type(n) is int and n >= 0 for n in shape):
            raise ValueError("bad shape")
        # Bytes are used once, and empty arrays have modest axes: a small reply stays small.
        end = used + math.prod(shape) * item_size
        nominal = math.prod(n or 1 for n in shape)
        if offset != used or end > len(packed.arrays) or nominal > MAX_ARRAY_BYTES:
            raise ValueError("bad array extent")
        used = end
        return bytearray(packed.arrays[offset:end])

    def decode(node: Any, depth: int) -> Any:
        if node is None or type(node) in (float, int, bool, str, bytes):
            return node
        if depth > MAX_DEPTH:
            raise ValueError("nested too deeply")
        match node:
            case ["list" | "tuple" as kind, list(parts)]:
                return _SEQUENCES[kind](decode(part, depth + 1) for part in parts)
            case ["dict", list(parts)]:
                flat = [decode(part, depth + 1) for part in parts]
                return dict(zip(flat[::2], flat[1::2], strict=True))
            case ["tensor", str(name), list(shape), int(offset), bool(tracked), str(origin)]:
                dtype = _TORCH_DTYPES[name]
                data = take(shape, dtype.itemsize, offset)
                values = (
                    torch.frombuffer(data, dtype=dtype) if data else torch.empty(0, dtype=dtype)
                )
                tensor = values.view(shape).clone()  # with memory of its own, which can be resized
                if device is not None:
                    if device.type == "mps" and dtype == torch.float64:  # which it lacks
                        tensor = tensor.float()
                    return tensor.to(device).requires_grad_(tracked)
                vars(tensor)["origin"] = origin[:20]
                return tensor.requires_grad_(tracked)
            case ["array", str(name), list(shape), int(offset)]:
                kind = _NUMPY_DTYPES[name]
                return np.frombuffer(take(shape, kind.itemsize, offset), kind).reshape(shape)
            case ["opaque", str(name)]:
                return Opaque(name[:80])
        raise ValueError("unknown node")

    try:
        return decode(msgspec.msgpack.decode(packed.tree), 0)
    except (msgspec.DecodeError, ValueError, TypeError, KeyError, RuntimeError, OverflowError) as e:
        raise ProtocolError("a malformed value") from e
