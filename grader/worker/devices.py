"""Makes a device ready for checks."""

import os

import torch


class DeviceMissing(Exception):
    pass


def activate(name: str, memory_mb: int) -> torch.device:
    if name == "auto":
        fallback = "mps" if torch.backends.mps.is_available() else "cpu"
        name = "cuda" if torch.cuda.is_available() else fallback
    if name == "cuda":
        return _activate_cuda(memory_mb)
    # Code that picks a GPU whenever there is one must score the same on every machine.
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    if name == "mps":
        if not torch.backends.mps.is_available():
            raise DeviceMissing("torch finds no Apple GPU on this machine")
    else:
        torch.backends.mps.is_available = torch.mps.is_available = _never  # type: ignore[assignment]
    if name == "sim":
        from grader.worker import simulated

        try:
            return simulated.activate()
        except RuntimeError as error:
            raise DeviceMissing(str(error)) from error
    return torch.device(name)


def _never() -> bool:
    return False


def _activate_cuda(memory_mb: int) -> torch.device:
    if not torch.backends.cuda.is_built():  # type: ignore[no-untyped-call]
        raise DeviceMissing(f"this torch ({torch.__version__}) was built without CUDA")
    if not torch.cuda.is_available():
        raise DeviceMissing("torch finds no CUDA GPU on this machine")
    os.environ["CUBLAS_WORKSPACE_CONFIG"] = ":4096:8"  # deterministic products need it
    torch.backends.cuda.matmul.allow_tf32 = False
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = False
    torch.use_deterministic_algorithms(True, warn_only=True)
    device = torch.device("cuda", torch.cuda.current_device())
    # A cap for each worker keeps one submission from starving the others on the same GPU.
    total = torch.cuda.get_device_properties(device).total_memory
    torch.cuda.set_per_process_memory_fraction(min(1.0, (memory_mb << 20) / total), device)
    # Load the libraries now, so that the first check is not charged for it.
    probe = torch.ones(2, 2, device=device, requires_grad=True)
    torch.autograd.backward((probe @ probe).sum())
    return device
