"""Converts between a device tensor and its host: a CPU tensor over the same memory.

The link is kept on the storage, so views, `.data` and `data_ptr()` need no code of their own.
"""

from functools import cache
from typing import Any

import torch

from .limits import SimulationLimit

NAME = "sim"
CPU = torch.device("cpu")

_private: Any = torch._C


@cache
def device() -> torch.device:
    return torch.device(NAME, 0)


def _storage_over(other: torch.UntypedStorage, where: torch.device) -> Any:
    return _private._construct_storage_from_data_pointer(other.data_ptr(), where, other.nbytes())


def device_storage(host: torch.UntypedStorage) -> Any:
    storage = _storage_over(host, device())
    storage.host = host  # Owns the memory; torch keeps attributes for as long as the storage.
    return storage


def to_host(tensor: torch.Tensor) -> torch.Tensor:
    storage = tensor.untyped_storage()
    memory = getattr(storage, "host", None)
    if memory is None:  # Unpickling makes a short-lived tensor from a bare pointer.
        memory = _storage_over(storage, CPU)
    host = torch.empty(0, dtype=tensor.dtype, device=CPU)
    try:
        host.set_(memory, tensor.storage_offset(), tensor.shape, tensor.stride())
    except RuntimeError as error:
        raise SimulationLimit("The simulated device cannot read this kind of tensor.") from error
    if tensor.is_conj():
        host = host.conj()
    return torch._neg_view(host) if tensor.is_neg() else host


def to_device(host: torch.Tensor) -> torch.Tensor:
    if host.layout != torch.strided or host.is_quantized or host.is_nested:
        raise SimulationLimit("The simulated device holds dense tensors only.")
    tensor: torch.Tensor = _private._acc.create_empty_tensor((0,), host.dtype)
    _point_at(tensor, host.resolve_conj() if host.is_conj() else host)
    return tensor


def follow(tensor: torch.Tensor, host: torch.Tensor) -> None:
    """Catch up with a kernel that has resized or moved the host."""
    if tensor.data_ptr() != host.data_ptr() or (
        tensor.shape != host.shape or tensor.stride() != host.stride()
    ):
        _point_at(tensor, host)


def _point_at(tensor: torch.Tensor, host: torch.Tensor) -> None:
    storage = device_storage(host.untyped_storage())
    # The CPU's kernel for set_ touches no element, so it serves any device.
    torch.ops.aten.set_.source_Storage_storage_offset._op_dk(
        _private.DispatchKey.CPU, tensor, storage, host.storage_offset(), host.shape, host.stride()
    )
