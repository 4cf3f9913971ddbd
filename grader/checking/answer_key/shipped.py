"""Answers for the reference from a practice key, in a student's copy of a course."""

from pathlib import Path
from typing import Any

import torch

from grader.checking.answer_key.practice import catalogue_of, read_practice_key
from grader.checking.answer_key.questions import Request, find_answer, question_of
from grader.checking.answer_key.solution import Solution
from grader.core.errors import GraderFault, UsageError
from grader.core.wording.checking import Key
from grader.course.exercise import Exercise
from grader.course.mistakes import Catalogue
from grader.sandbox.worker import WorkerSettings
from grader.worker.wire import Shared, origin_of, unpack, with_parts

SIMULATED = "sim"


def open_solution(
    exercise: Exercise, seed: int, workers: WorkerSettings, cache: Path | None
) -> Solution:
    if exercise.is_handout:
        return ShippedSolution(exercise, seed, workers)
    return Solution(exercise, seed, workers, cache)


class ShippedSolution(Solution):
    def __init__(self, exercise: Exercise, seed: int, workers: WorkerSettings) -> None:
        super().__init__(exercise, seed, workers, None)
        self.key = read_practice_key(exercise)
        if seed != self.key.seed:
            raise UsageError(Key.OTHER_SEED(practice=self.key.seed, seed=seed))
        self._catalogue = catalogue_of(self.key)

    def catalogue(self) -> Catalogue:
        return self._catalogue

    @property
    def source(self) -> str:
        raise GraderFault(Key.UNFORESEEN())

    def _value_of(self, request: Request) -> Any:
        device = self.workers.device
        question = question_of(request.call.arguments, device)
        if device != "cpu":
            known = find_answer(self.key.device_answers, request.id, question)
            if known:
                return _moved(unpack(known.value), SIMULATED, device)
        known = find_answer(self.key.answers, request.id, question)
        if known is None:
            raise GraderFault(Key.UNFORESEEN())
        # Without an answer from the simulated device, it is unknown where tensors belong.
        return _moved(unpack(known.value), "cpu", device if device == "cpu" else None)


def _moved(value: Any, old: str, new: str | None) -> Any:
    """`value` as if it had come from the device `new` instead of `old`."""
    if isinstance(value, torch.Tensor) and origin_of(value) == old:
        value = value.float() if new == "mps" and value.dtype == torch.float64 else value
        vars(value)["origin"] = new
    elif isinstance(value, str) and new and value in (old, f"{old}:0"):
        return value.replace(old, new)
    elif isinstance(value, Shared):
        return Shared(value.kind, value.name, _moved(value.state, old, new))
    elif isinstance(value, dict):
        return {key: _moved(part, old, new) for key, part in value.items()}
    elif isinstance(value, list | tuple):
        return with_parts(value, [_moved(part, old, new) for part in value])
    return value
