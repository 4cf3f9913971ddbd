"""Recognises a call to the reference on another machine, where its numbers round differently."""

import hashlib
from typing import Any

import numpy as np
import torch

from grader.checking.answer_key.key import Answer, Answers, Question
from grader.worker.messages import Packed
from grader.worker.wire import unpack

_SAMPLE_OF_ARRAY, _SAMPLE_OF_CALL = 16, 128


def question_of(arguments: Packed, device: str) -> Question:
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
    return Question(form=hashlib.sha256(ascii(form).encode()).digest()[:8], numbers=sample)


def _sample(values: Any, count: int) -> Any:
    return values[:: len(values) // count + 1]


def find_answer(answers: Answers, call_id: str, asked: Question) -> Answer | None:
    for answer in answers.get(call_id, ()):
        if _is_alike(answer.question, asked):
            return answer
    return None


def _is_alike(known: Question, asked: Question) -> bool:
    if known.form != asked.form or len(known.numbers) != len(asked.numbers):
        return False
    return np.allclose(known.numbers, asked.numbers, rtol=1e-3, atol=1e-4, equal_nan=True)
