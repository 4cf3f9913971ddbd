"""Registers the device with torch. It cannot be undone, so it belongs in a worker."""

from contextlib import nullcontext
from functools import cache
from types import ModuleType
from typing import Any, NoReturn

import torch
from torch.utils import backend_registration

from . import kernels
from .generators import Generator
from .memory import NAME, device, device_storage

_torch: Any = torch


@cache
def activate() -> torch.device:
    """Add the simulated device to this process, and return it."""
    set_up = getattr(backend_registration, "_setup_privateuseone_for_python_backend", None)
    if set_up is None:
        raise RuntimeError(
            f"torch {torch.__version__} cannot simulate a device, since it has no backends "
            "written in Python. Upgrade torch, or use --device cpu"
        )
    set_up(NAME, _device_module())
    # Kernels are removed when their library is collected.
    _torch.sim.library = _torch.library.Library("aten", "IMPL")
    kernels.register(_torch.sim.library)
    _stand_in_for_missing_hooks()
    _torch.cuda._lazy_init = _refuse_cuda
    # `if x.is_cuda: x = x.cpu()` is right on a GPU, so it has to be right here.
    _torch.Tensor.is_cuda = _torch.Tensor.is_sim
    # The optimizers' multi-tensor versions round differently from those that the CPU uses.
    _torch.optim.Optimizer.step.__globals__["_get_foreach_kernels_supported_devices"] = list
    # Handing each backward pass to a device thread would only cost time.
    torch.autograd.set_multithreading_enabled(False)
    return device()


def _stand_in_for_missing_hooks() -> None:
    """A backend written in Python has no generator, no allocator and no streams."""
    _torch.Generator = Generator
    _torch.UntypedStorage.__new__ = staticmethod(_new_storage)
    _torch.UntypedStorage.new = lambda storage: type(storage)(device=storage.device)
    _torch._C._accelerator_isAllocatorInitialized = lambda: False
    _torch._C._accelerator_resetPeakStats = lambda index: None
    _torch._C._accelerator_synchronizeDevice = lambda index: None


def _device_module() -> ModuleType:
    """`torch.sim`, the counterpart of `torch.cuda`. Its random stream is the CPU's."""
    module = ModuleType(f"torch.{NAME}")
    vars(module).update(
        is_available=lambda: True,
        is_initialized=lambda: True,
        device_count=lambda: 1,
        current_device=lambda: 0,
        device=nullcontext,
        synchronize=lambda device=None: None,
        get_amp_supported_dtype=list,
        _is_in_bad_fork=lambda: False,
        manual_seed_all=lambda seed: None,
        get_rng_state=lambda device=None: torch.get_rng_state(),
        set_rng_state=lambda state, device=None: torch.set_rng_state(state),
    )
    return module


def _new_storage(cls: type, *args: Any, **kwargs: Any) -> Any:
    """Allocate for deepcopy and torch.load, which would otherwise crash the process."""
    allocate = _torch._C.StorageBase.__new__
    if torch.device(kwargs.get("device") or "cpu").type == NAME:
        return device_storage(allocate(cls, *args))
    return allocate(cls, *args, **kwargs)


def _refuse_cuda() -> NoReturn:
    raise RuntimeError(
        "CUDA is named outright here, so this code fails on any other device. Use the device "
        "of the arguments instead, as in .to(x.device) or device=x.device."
    )
