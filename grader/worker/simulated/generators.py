"""Random generators for the device. They draw the CPU's numbers."""

from typing import Any

import torch

from .memory import NAME, device

CpuGenerator: Any = torch.Generator

# Keyed by address, since a kernel is handed a new Python object for the same generator.
# The values keep each address from being used again.
_on_device: dict[int, torch.Generator] = {}


class _AnyGenerator(type(CpuGenerator)):  # type: ignore[misc]
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, CpuGenerator)


class Generator(CpuGenerator, metaclass=_AnyGenerator):  # type: ignore[misc]
    """Stands in for torch.Generator, which a backend written in Python cannot extend."""

    def __new__(cls, device: Any = None) -> Any:
        kind = "cpu" if device is None else torch.device(device).type
        if kind == "cuda":
            torch.cuda.init()  # type: ignore[no-untyped-call]  # Refuses, and says why.
        if kind != NAME:
            return CpuGenerator(device)
        generator = super().__new__(cls)
        _on_device[generator._cdata] = generator
        return generator

    @property
    def device(self) -> torch.device:
        return device()

    def clone_state(self) -> Any:
        return Generator(NAME).set_state(self.get_state())

    def __reduce__(self) -> tuple[Any, ...]:
        return Generator, (NAME,), super().__reduce__()[2]


def check_generator(generator: Any, expected: str) -> None:
    if generator is None:
        return
    found = NAME if generator._cdata in _on_device else "cpu"
    if found != expected:
        raise RuntimeError(
            f"Expected a '{expected}' device type for generator but found '{found}'. "
            "A generator draws on its own device only: give torch.Generator(...) and the "
            "call that uses it the same device=."
        )
