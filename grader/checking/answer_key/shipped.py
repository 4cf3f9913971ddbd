"""Answering for the reference from a practice key, and noting the answers that go into one."""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np
import torch

from grader.checking.answer_key.practice import (
    RESTORE,
    Answers,
    Question,
    ShippedAnswer,
    read_practice_key,
)
from grader.checking.answer_key.solution import Solution
from grader.core.errors import GraderFault, UsageError
from grader.course.exercise import Exercise
from grader.course.mistakes import Catalogue
from grader.sandbox.worker import WorkerSettings
from grader.worker.messages import Packed
from grader.worker.wire import origin_of, unpack

SIMULATED = "sim"
_SAMPLE_OF_ARRAY, _SAMPLE_OF_CALL = 16, 128
_UNFORESEEN = (
    "the practice key has no answer for this. Either another version of the grader made it, or "
    f"what the check asks of the reference depends on the machine or on your code. {RESTORE}"
)


def open_solution(
    exercise: Exercise, seed: int, workers: WorkerSettings, cache: Path | None
) -> Solution:
    if exercise.is_handout:
        return ShippedSolution(exercise, seed, workers)
    return Solution(exercise, seed, workers, cache)


class ShippedSolution(Solution):
    def __init__(self, exercise: Exercise, seed: int, workers: WorkerSettings) -> None:
        super().__init__(exercise, seed, workers, None)
        self._practice = read_practice_key(exercise)
        if seed != self._practice.seed:
            raise UsageError(
                f"This copy of the course has answers for the practice seed, "
                f"{self._practice.seed}, only. Seed {seed} needs the course with its solutions."
            )
        self.key.entries.symptoms = self._practice.symptoms
        self._catalogue = self._practice.catalogue()

    def catalogue(self) -> Catalogue:
        return self._catalogue

    @property
    def source(self) -> str:
        raise GraderFault(f"A check failed, but {_UNFORESEEN}")

    def answer(self, call_id: str, experiment: bytes, arguments: Packed, seed: int) -> Any:
        device = self.workers.device
        question = _question(arguments, device)
        if device != "cpu" and (known := _find(self._practice.device_answers, call_id, question)):
            return _moved(unpack(known.value), SIMULATED, device)
        if known := _find(self._practice.answers, call_id, question):
            # Without an answer from the simulated device, it is unknown where tensors belong.
            return _moved(unpack(known.value), "cpu", device if device == "cpu" else None)
        raise GraderFault(_UNFORESEEN)


class RecordingSolution(Solution):
    """Has no cache, so that `recorded` holds nothing from a hidden check."""

    def __init__(self, exercise: Exercise, seed: int, workers: WorkerSettings) -> None:
        super().__init__(exercise, seed, workers, None)
        self.recorded: Answers = {}
        # The calls whose answers say where a tensor is, ready to be asked on another device.
        self.placed: list[tuple[str, bytes, Packed, int]] = []

    def answer(self, call_id: str, experiment: bytes, arguments: Packed, seed: int) -> Any:
        value = super().answer(call_id, experiment, arguments, seed)
        question = _question(arguments, self.workers.device)
        if not _find(self.recorded, call_id, question):
            packed = self.key.entries.answers[call_id].value
            self.recorded.setdefault(call_id, []).append(ShippedAnswer(question, packed))
            if b"cpu" in packed.tree:
                self.placed.append((call_id, experiment, arguments, seed))
        return value


def _question(arguments: Packed, device: str) -> Question:
    form: list[object] = []
    numbers: list[float] = []

    def walk(item: Any) -> None:
        if isinstance(item, torch.Tensor | np.ndarray):
            form.append((str(item.dtype), tuple(item.shape)))
            numbers.extend(n.real for n in _sample(item.reshape(-1), _SAMPLE_OF_ARRAY).tolist())
        elif isinstance(item, list | tuple | dict):
            form.append(len(item))
            for part in item.items() if isinstance(item, dict) else item:
                walk(part)
        elif isinstance(item, int | float):
            numbers.append(item)
        elif isinstance(item, str):  # it may be the `device` fixture, or the text of a data file
            form.append(None if item in (device, "cpu") else item.splitlines())

    walk(unpack(arguments))
    sample = [float(number) for number in _sample(numbers, _SAMPLE_OF_CALL)]
    return Question(hashlib.sha256(ascii(form).encode()).digest()[:8], sample)


def _sample(values: Any, count: int) -> Any:
    return values[:: len(values) // count + 1]


def _find(answers: Answers, call_id: str, asked: Question) -> ShippedAnswer | None:
    for answer in answers.get(call_id, ()):
        known = answer.question
        if (known.form, len(known.numbers)) == (asked.form, len(asked.numbers)) and np.allclose(
            known.numbers, asked.numbers, rtol=1e-3, atol=1e-4, equal_nan=True
        ):
            return answer
    return None


def _moved(value: Any, old: str, new: str | None) -> Any:
    """`value` as if it had come from the device `new` instead of `old`."""
    if isinstance(value, torch.Tensor) and origin_of(value) == old:
        value = value.float() if new == "mps" and value.dtype == torch.float64 else value
        vars(value)["origin"] = new
    elif isinstance(value, str) and new and value in (old, f"{old}:0"):
        return value.replace(old, new)
    elif isinstance(value, dict):
        return {key: _moved(part, old, new) for key, part in value.items()}
    elif isinstance(value, list | tuple):
        return type(value)(_moved(part, old, new) for part in value)
    return value
