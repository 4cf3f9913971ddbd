"""A module whose trainable parameters are set from one flat vector, in their registered order."""

from typing import Any

import torch
from torch import Tensor, nn

from grader.worker.nested import arrays_in, call_with, copy_of


class Loaded:
    def __init__(self, module: nn.Module, inputs: Any) -> None:
        """Moves the module to the device and dtype of its inputs."""
        tensors = [each for each in arrays_in(inputs) if isinstance(each, Tensor)]
        if tensors:
            module.to(tensors[0].device)
        if floats := [tensor for tensor in tensors if tensor.is_floating_point()]:
            module.to(floats[0].dtype)
        if any(isinstance(p, nn.UninitializedParameter) for p in module.parameters()):
            call_with(module.eval(), copy_of(inputs))
        self.module = module
        self.inputs = inputs
        self.parameters = {name: p for name, p in module.named_parameters() if p.requires_grad}
        self._first_buffers = {name: b.detach().clone() for name, b in self.buffers().items()}
        self._first_attributes = [
            (layer, name, copy_of(value))
            for layer in module.modules()
            for name, value in vars(layer).items()
            if _is_state(value) and not name.startswith("_") and name != "training"
        ]

    def buffers(self) -> dict[str, Tensor]:
        """Frozen parameters count too."""
        frozen = {name: p for name, p in self.module.named_parameters() if not p.requires_grad}
        return dict(self.module.named_buffers()) | frozen

    def load(self, values: Tensor) -> None:
        """Set the parameters, and put the buffers and plain attributes back as they were built."""
        sizes = [parameter.numel() for parameter in self.parameters.values()]
        for parameter, part in zip(
            self.parameters.values(), torch.split(values, sizes), strict=True
        ):
            parameter.data.copy_(part.reshape(parameter.shape))
        for name, buffer in self.buffers().items():
            if name in self._first_buffers:
                buffer.data = self._first_buffers[name].clone()
        for layer, name, value in self._first_attributes:
            if name in vars(layer):
                vars(layer)[name] = copy_of(value)

    def detach_buffers(self) -> None:
        for layer in self.module.modules():
            for name, buffer in list(layer.named_buffers(recurse=False)):
                setattr(layer, name, buffer.detach())

    def output(self, values: Tensor, training: bool) -> Any:
        self.load(values)
        self.module.train(training)
        with torch.no_grad():
            return copy_of(call_with(self.module, copy_of(self.inputs)))


def _is_state(value: Any) -> bool:
    """Whether it may be a running statistic or a counter."""
    if isinstance(value, Tensor):
        return not value.requires_grad
    return value is None or type(value) is int
