"""The experiment behind `assert_training`. It runs in the worker."""

import contextlib
import pickle
from collections.abc import Callable, Sequence
from functools import partial
from types import ModuleType
from typing import Any

import torch
from torch import Tensor, nn

from grader.worker.loaded_module import Loaded
from grader.worker.nested import arrays_in
from grader.worker.trace import Trace


def run_loop(
    code: ModuleType,
    name: str,
    args: Sequence[Any],
    arguments: dict[str, Any],
    adapter: bytes | None,
    builder: bytes | None,
    values: Tensor | None,
    watch: str,
) -> dict[str, Any]:
    """Train once. `arguments` are the data, the rate and the number of epochs, in that order.

    `adapter` and `builder` are functions of the check. `watch` is "modes", "updates" or empty.
    """
    *data, lr, epochs = arguments.values()
    train = partial(pickle.loads(adapter), code) if adapter else getattr(code, name)
    found: dict[str, Any] = {"passes": []}
    with Trace() if watch == "updates" else contextlib.nullcontext() as trace:
        if builder is None or values is None:
            found["losses"], parameters = train(*data, lr, epochs)
        else:
            loaded = Loaded(pickle.loads(builder)(*data), (values,))
            loaded.load(values)
            if watch == "modes":
                _note_passes(loaded.module.eval(), found["passes"])
            found["losses"] = train(loaded.module, *data, lr, epochs)
            parameters = dict(loaded.module.named_parameters())
    if not isinstance(parameters, dict):
        parameters = dict(enumerate(parameters))
    found["parameters"] = {key: _flat(value) for key, value in parameters.items()}
    return found | {"data": data, "ending": trace.ending.name if trace else ""}


def _flat(value: Any) -> Tensor:
    """A loop that makes its own parameters may return them as numbers, arrays or tensors."""
    dtype = torch.float64 if isinstance(value, float) else None
    return torch.as_tensor(value, dtype=dtype).detach().cpu().flatten()


def _note_passes(model: nn.Module, passes: list[dict[str, Any]]) -> None:
    """A hook would miss `model.forward(x)`, and a wrapper would hide the model's attributes."""
    forward: Callable[..., Any] = type(model).forward

    def noted(self: nn.Module, *args: Any, **kwargs: Any) -> Any:
        tensors = [each for each in arrays_in((args, kwargs)) if isinstance(each, Tensor)]
        note = {
            # Sorted, so that shuffled rows are still the same input.
            "input": hash(tuple(tensors[0].flatten().sort().values.tolist())) if tensors else 0,
            "training": self.training,
            "graph": False,
            "learnt": False,
        }
        passes.append(note)
        output = forward(self, *args, **kwargs)
        for part in arrays_in(output):
            if isinstance(part, Tensor) and part.requires_grad:
                note["graph"] = True
                part.register_hook(lambda _: note.update(learnt=True))  # type: ignore[no-untyped-call]
        return output

    model.__class__ = type(type(model).__name__, (type(model),), {"forward": noted})
