"""Compares what two modules did with the same weights."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from grader.checking.toolkit.calls import compare_gradient, is_unchanged
from grader.checking.toolkit.forms import as_parts, as_tensor, expect
from grader.checking.toolkit.layouts import Place, Shape, places_of
from grader.checking.toolkit.matching import with_values
from grader.checking.toolkit.tolerance import largest, rtol_for
from grader.checking.toolkit.values import assert_close, is_close, paired_leaves
from grader.core.phrase import Message
from grader.core.wording.toolkit import Modules, Subject
from grader.worker.nested import arrays_in

_STANDARD_ERRORS = 6
_MODES = {"training": Subject.TRAINING(), "evaluation": Subject.EVALUATION()}


@dataclass(frozen=True)
class Comparison:
    """`right` and `seen` are replies of `module_probes.behaviour`."""

    name: str
    right: Any
    shapes: Mapping[str, Shape]
    their_shapes: Mapping[str, Shape]
    inputs: Any
    wrt: Sequence[int]
    rtol: float | None

    def outputs_agree(self, seen: Any, is_random: bool) -> bool:
        modes = ["evaluation"] if is_random else _MODES
        return all(
            is_close(seen[mode]["output"], self.right[mode]["output"], rtol=self.rtol)
            for mode in modes
        )

    def compare(self, seen: Any, places: Mapping[str, Place], is_random: bool) -> None:
        """With `is_random`, as with dropout, training mode is compared on average."""
        training, evaluation = seen["training"], seen["evaluation"]
        if is_random:
            what = Subject.OUTPUT(name=self.name, mode=_MODES["training"])
            paired_leaves(training["output"], self.right["training"]["output"], what, dtype=True)
        else:
            self._compare_pass(training, "training", places)
            self._compare_buffers(training["buffers"], training["buffers before"])
        if not _moved_buffers(self.right["evaluation"]):
            for key in _moved_buffers(evaluation):
                expect(False, Modules.BUFFER_MOVED(name=self.name, buffer=key))
        self._compare_pass(evaluation, "evaluation", places)
        if is_random:
            self._compare_samples(training["samples"])

    def _compare_samples(self, samples: Any) -> None:
        """The two draw other random numbers, so only their averages can be compared."""
        right = self.right["training"]["samples"]
        samples = as_tensor(samples, right.shape)
        expect(samples.std(1).any(), Modules.NOT_RANDOM(name=self.name))
        phrases = Modules.RANDOM_SIZE, Modules.RANDOM_SCATTER
        for got, wanted, phrase in zip(samples, right, phrases, strict=True):
            # The student's variance is capped, or wild outputs would widen their own tolerance.
            variance = wanted.var() + got.var().clamp(max=4 * wanted.var())
            error = (variance / len(wanted)).sqrt()
            allowed = _STANDARD_ERRORS * error + 1e-3 * wanted.mean().abs()
            is_alike = not wanted.isfinite().all() or (got.mean() - wanted.mean()).abs() <= allowed
            ratio = float(got.mean() / wanted.mean())
            expect(is_alike, phrase(name=self.name, ratio=ratio))

    def _compare_pass(self, seen: Any, mode: str, places: Mapping[str, Place]) -> None:
        right, where = self.right[mode], {"name": self.name, "mode": _MODES[mode]}
        assert_close(seen["output"], right["output"], Subject.OUTPUT(**where), rtol=self.rtol)
        if self._keeps_inputs(right):
            expect(self._keeps_inputs(seen), Modules.INPUT_CHANGED(name=self.name))
        second = Subject.SECOND_OUTPUT(**where)
        assert_close(seen["second output"], right["second output"], second, rtol=self.rtol)
        # A gradient that cancels, like that of a bias before a normalisation, is what rounding
        # leaves of terms as large as the other gradients.
        gradients = [right["gradients"], right["input gradients"]]
        noise = rtol_for(gradients) / 10 * largest(gradients)
        found = as_parts(seen["input gradients"], len(self.wrt))
        for index, got, wanted in zip(self.wrt, found, right["input gradients"], strict=True):
            if wanted is not None:
                phrase = Subject.INPUT_GRADIENT if index == 0 else Subject.OTHER_INPUT_GRADIENT
                self._compare_gradient(got, wanted, phrase(number=index + 1, **where), noise)
        expected = self._in_their_layout(
            dict(zip(self.shapes, right["gradients"], strict=True)), places
        )
        found = as_parts(seen["gradients"], len(expected))
        for got, (key, wanted) in zip(found, expected.items(), strict=True):
            what = Subject.PARAMETER_GRADIENT(parameter=key, **where)
            self._compare_gradient(got, wanted, what, noise)

    def _keeps_inputs(self, found: Any) -> bool:
        return is_unchanged(list(arrays_in(found["inputs"])), list(arrays_in(self.inputs)))

    def _compare_gradient(self, got: Any, wanted: Tensor, what: Message, noise: float) -> None:
        """Only one that differs goes into the report: a module has too many."""
        if not is_close(got, wanted, rtol=self.rtol, dtype=False, noise=noise):
            compare_gradient(got, wanted, what, rtol=self.rtol, noise=noise)

    def _in_their_layout(
        self, values: Mapping[str, Tensor], places: Mapping[str, Place]
    ) -> dict[str, Tensor]:
        """Values for the reference's parameters, as the student's. NaN where there are none."""
        dtype = next((value.dtype for value in values.values()), None)
        flat = torch.full((sum(place.size for place in places.values()),), np.nan, dtype=dtype)
        theirs = with_values(flat, {key: places[key] for key in values}, values)
        return {
            key: theirs[torch.from_numpy(own)] for key, own in places_of(self.their_shapes).items()
        }

    def _compare_buffers(self, buffers: Mapping[str, Any], before: Mapping[str, Any]) -> None:
        """Each statistic that the reference gathered. Masks, tables and counters are optional."""
        unused = _floats(buffers)
        missing = {}
        for key, wanted in _moved_buffers(self.right["training"]).items():
            same = [own for own in unused if self._holds(unused[own], wanted)]
            if same:
                has_graph = unused.pop(same[0]).requires_grad and not wanted.requires_grad
                expect(not has_graph, Modules.BUFFER_HAS_GRAPH(name=self.name, buffer=same[0]))
            else:
                missing[key] = wanted
        for key, wanted in missing.items():
            sized = [own for own in unused if unused[own].numel() == wanted.numel()]
            expect(sized, Modules.BUFFER_MISSING(name=self.name, buffer=key))
            start = self.right["training"]["buffers before"][key]
            alike = [own for own in sized if own in before and self._holds(before[own], start)]
            own = key if key in sized else (alike or sized)[0]
            got = unused[own].reshape(wanted.shape)
            assert_close(got, wanted, Subject.BUFFER(buffer=own, name=self.name), rtol=self.rtol)

    def _holds(self, buffer: Tensor, wanted: Tensor) -> bool:
        return is_close(buffer.ravel(), wanted.detach().ravel(), rtol=self.rtol, dtype=False)

    def compare_start(
        self, theirs: Mapping[str, Any], starts: Mapping[str, Tensor], places: Mapping[str, Place]
    ) -> None:
        """Without this, a gain that is added and a bias that multiplies would pass for each other.

        Beside random weights, a bias of zeros is a matter of taste.
        """
        if len(starts) < len(self.shapes):
            starts = {key: value for key, value in starts.items() if value.any()}
        for key, wanted in self._in_their_layout(starts, places).items():
            if not wanted.isnan().any():
                what = Subject.START(parameter=key, name=self.name)
                expect(key in theirs, Modules.RANDOM_START(what=what), expected=wanted)
                assert_close(as_tensor(theirs[key], what=what), wanted, what, dtype=False)


def _floats(buffers: Mapping[str, Any]) -> dict[str, Tensor]:
    return {
        key: buffer
        for key, buffer in buffers.items()
        if isinstance(buffer, Tensor) and buffer.is_floating_point()
    }


def _moved_buffers(passes: Any) -> dict[str, Tensor]:
    """Those that changed their values. One that was made or resized is a cache, such as a mask."""
    before = _floats(passes["buffers before"])
    return {
        key: buffer
        for key, buffer in _floats(passes["buffers"]).items()
        if key in before
        and buffer.shape == before[key].shape
        and not is_unchanged(buffer, before[key].detach())
    }
