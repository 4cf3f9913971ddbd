"""Runs a training loop, the student's or the reference's, from a given start."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from grader.checking.experiment import prepare_experiment
from grader.checking.inputs import Inputs
from grader.checking.student import Code
from grader.checking.toolkit.forms import as_numbers, as_tensor
from grader.checking.toolkit.modules import random_values
from grader.checking.toolkit.values import compare_keys
from grader.core.wording.toolkit import Subject
from grader.worker.training_probe import run_loop


@dataclass(frozen=True)
class Run:
    histories: dict[str, list[float]]  # by what they hold, such as "loss"
    parameters: dict[Any, Tensor]  # each one flat
    data: Any  # as it was afterwards
    passes: list[dict[str, Any]]
    ending: str  # see Trace

    def training_passes(self, right: "Run") -> list[dict[str, Any]]:
        """Those that gave gradients. A loop that derives its own is known by its first input."""
        learnt = [each for each in self.passes if each["learnt"]]
        inputs = {each["input"] for each in right.passes if each["learnt"]}
        return learnt or [each for each in self.passes if each["input"] in inputs][:1]

    def held_out_passes(self, right: "Run") -> list[dict[str, Any]]:
        """Those on inputs that neither this run nor the reference's learnt from."""
        learnt = {each["input"] for each in (*self.passes, *right.passes) if each["learnt"]}
        others = [each for each in self.passes if each["input"] not in learnt]
        if any(each["learnt"] for each in self.passes):
            return others
        right_inputs = {each["input"] for each in right.passes}
        return [each for each in others if each["input"] in right_inputs]


class Loop:
    def __init__(
        self,
        name: str,
        data: Sequence[Any],
        labels: Sequence[str],
        call: Callable[..., Any] | None,
        model: Callable[..., nn.Module] | None,
        rng: Inputs,
    ) -> None:
        """`labels` name the data, the rate and the epochs in feedback."""
        self.name = name
        self.data = list(data)
        self.has_model = model is not None
        self._labels = labels
        self._adapter = prepare_experiment(call).pickled if call else None
        self._builder = prepare_experiment(model).pickled if model else None
        self._values = None
        if model:
            shapes = [tuple(p.shape) for p in model(*data).parameters() if p.requires_grad]
            self._values = torch.cat([random_values(rng, shape).ravel() for shape in shapes])

    def run(
        self,
        code: Code,
        lr: float,
        epochs: int,
        like: Run | None = None,
        *,
        watch: str = "",
        dtype: torch.dtype | None = None,
    ) -> Run:
        """The student's run must have the form of `like`, which is the reference's."""
        data = [_as_dtype(each, dtype) for each in self.data]
        floats = [each for each in data if isinstance(each, Tensor) and each.is_floating_point()]
        values = _as_dtype(self._values, floats[0].dtype if floats else dtype)
        arguments = dict(zip(self._labels, [*data, lr, epochs], strict=True))
        extras = self._adapter, self._builder, values, watch
        found = code.probe(run_loop, self.name, (), arguments, *extras)

        losses, parameters = found["losses"], found["parameters"]
        if not isinstance(losses, dict):
            losses = {Subject.LOSS(): losses}
        histories = {what: as_numbers(losses[what], Subject.HISTORY(what=what)) for what in losses}
        if like:
            compare_keys(histories, like.histories, Subject.RESULT_OF(name=self.name))
            compare_keys(parameters, like.parameters, Subject.PARAMETERS())
            for key, right in like.parameters.items():
                as_tensor(parameters[key], right.shape, what=Subject.PARAMETER(name=str(key)))
        return Run(histories, parameters, found["data"], found["passes"], found["ending"])


def _as_dtype(value: Any, dtype: torch.dtype | None) -> Any:
    if dtype and isinstance(value, Tensor) and value.is_floating_point():
        return value.to(dtype)
    return value
