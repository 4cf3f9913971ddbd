"""The device's kernels: check the arguments as CUDA does, then run the CPU's kernel."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import torch

from .generators import CpuGenerator, check_generator
from .memory import CPU, NAME, follow, to_device, to_host

Kernel = Callable[..., Any]

_private: Any = torch._C

# These touch no element, so the CPU's kernel takes device tensors as they are.
_METADATA_ONLY = {
    "_reshape_alias",
    "as_strided",
    "is_set_to",
    "set_.source_Storage",
    "set_.source_Storage_storage_offset",
    "set_.source_Tensor",
    "unfold",
    "view",
    "view_as_complex",
    "view_as_real",
}
# torch builds these from other operations, in a way that is slow or asks for a C++ backend.
_RUN_WHOLE = {"clone", "convolution", "convolution_backward", "mean", "sum"}
# Arguments that may stay on the CPU.
_ON_EITHER_DEVICE = {
    "copy_": {"self", "src"},
    "index": {"indices"},
    "_index_put_impl_": {"indices"},
    "_ctc_loss": {"targets"},
    "_ctc_loss_backward": {"targets"},
}
_CPU_DRAWS = (
    "rand.generator",
    "randn.generator",
    "randint.generator",
    "randint.low_generator",
    "randperm.generator",
)


def register(library: torch.library.Library) -> None:
    with_cpu_kernel = {
        name.removeprefix("aten::")
        for name in _private._dispatch_get_registrations_for_dispatch_key("CPU")
        if name.startswith("aten::")
    }
    kernels: dict[str, Kernel] = {
        name: partial(_run, name) for name in with_cpu_kernel | _RUN_WHOLE | {"copy_"}
    }
    kernels |= {name: partial(_run_as, "CPU", name) for name in _METADATA_ONLY}
    kernels["_to_copy"] = _to_copy
    kernels["_efficientzerotensor"] = torch.zeros
    # Library.impl inspects each operation, which is too slow for a thousand in every worker.
    add = library.m.impl  # type: ignore[union-attr]
    for name, kernel in kernels.items():
        add(name, "PrivateUse1", kernel, False)
    # Lets `.data = ...`, and with it Module.to, move a parameter and keep its identity.
    for key in ("PrivateUse1", "AutogradPrivateUse1"):
        add("_has_compatible_shallow_copy_type", key, _both_dense, False)
    for name in _CPU_DRAWS:
        add(name, "CPU", partial(_draw_on_cpu, name), False)
    add("_pin_memory", "CPU", lambda tensor, device=None: tensor.clone(), False)
    add("is_pinned", "CPU", lambda tensor, device=None: False, False)


@cache
def _overload(name: str) -> Any:
    packet, _, overload = name.partition(".")
    return getattr(getattr(torch.ops.aten, packet), overload or "default")


def _run_as(key: str, name: str, /, *args: Any, **kwargs: Any) -> Any:
    return _overload(name)._op_dk(getattr(_private.DispatchKey, key), *args, **kwargs)


def _draw_on_cpu(name: str, /, *args: Any, **kwargs: Any) -> Any:
    check_generator(kwargs.get("generator"), "cpu")
    return _run_as("CompositeExplicitAutograd", name, *args, **kwargs)


def _both_dense(tensor: torch.Tensor, other: torch.Tensor) -> bool:
    return all(t.layout == torch.strided and not t.is_meta for t in (tensor, other))


def _to_copy(tensor: torch.Tensor, **options: Any) -> Any:
    # A non-blocking copy would ask for pinned memory.
    options["non_blocking"] = False
    return _run_as("CompositeExplicitAutograd", "_to_copy", tensor, **options)


def _check_indices(tensor: torch.Tensor, indices: list[torch.Tensor | None]) -> None:
    if tensor.is_cpu and any(index is not None and not index.is_cpu for index in indices):
        raise RuntimeError(
            "indices should be either on cpu or on the same device as the indexed tensor "
            "(cpu). Move the indices with .cpu(), or the tensor to the indices' device."
        )


def _run(name: str, /, *args: Any, **kwargs: Any) -> Any:
    return _operation(name).run(args, kwargs)


class _Operation:
    def __init__(self, name: str) -> None:
        self.overload = _overload(name)
        self.name = name.partition(".")[0]
        arguments = self.overload._schema.arguments
        self.names = [argument.name for argument in arguments]
        self.written = {a.name for a in arguments if a.alias_info and a.alias_info.is_write}
        self.on_either_device = _ON_EITHER_DEVICE.get(self.name, set())
        # A number that torch had wrapped as a tensor reaches Python as a bare number again.
        takes_numbers = _private._should_allow_numbers_as_tensors(self.name)
        self.tensors_only = {
            a.name for a in arguments if str(a.type) == "Tensor" and not takes_numbers
        }

    def run(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if "indices" in self.on_either_device:
            _check_indices(*args[:2])
        call = _Call(self)
        args = tuple(map(call.unwrap, self.names, args))
        kwargs = {name: call.unwrap(name, value) for name, value in kwargs.items()}
        result = call.function(*args, **kwargs)
        for tensor, host in call.written:
            follow(tensor, host)
        return call.wrap(result)


_operation = cache(_Operation)


class _Call:
    """Carries one call's arguments to the host, and its results back."""

    def __init__(self, operation: _Operation) -> None:
        self.operation = operation
        self.function: Kernel = operation.overload._op
        self.written: list[tuple[torch.Tensor, torch.Tensor]] = []

    def unwrap(self, name: str, value: Any) -> Any:
        if isinstance(value, torch.Tensor):
            host = self._admit(name, value) if value.is_cpu else to_host(value)
            if name in self.operation.written:
                self.written.append((value, host))
            return host
        if isinstance(value, list):
            return [self.unwrap(name, item) for item in value]
        if isinstance(value, torch.device):
            return CPU
        if isinstance(value, CpuGenerator):
            check_generator(value, NAME)
        elif value is not None and name in self.operation.tensors_only:
            self.function = self.operation.overload.overloadpacket
        return value

    def _admit(self, name: str, cpu_tensor: torch.Tensor) -> torch.Tensor:
        read_as_number = cpu_tensor.dim() == 0 and name not in self.operation.written
        if read_as_number or name in self.operation.on_either_device:
            return cpu_tensor
        raise RuntimeError(
            "Expected all tensors to be on the same device, but found at least two devices, "
            f"{NAME}:0 and cpu! Make new tensors with device=x.device, or move tensors and "
            "modules with .to(x.device), where x is a tensor that you were given."
        )

    def wrap(self, result: Any) -> Any:
        if isinstance(result, torch.Tensor):
            for tensor, host in self.written:
                if result is host:
                    return tensor
            return to_device(result)
        if isinstance(result, list | tuple):
            return type(result)(map(self.wrap, result))
        return result
