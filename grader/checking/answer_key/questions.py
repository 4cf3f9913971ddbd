"""Recognises a call to the reference: exactly, or on a machine where numbers round differently."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec
import numpy as np
import torch

from grader.checking.answer_key.key import Answer, Answers, Question
from grader.worker.messages import Call, Packed
from grader.worker.wire import Shared, unpack

_SAMPLE_OF_ARRAY, _SAMPLE_OF_CALL = 16, 128


@dataclass(eq=False)
class Request:
    id: str  # the check, and which of its calls this is
    call: Call
    previous: "Request | None" = None  # set if it works on what earlier calls left in the worker

    @cached_property
    def digest(self) -> bytes:
        """Of all that its answer depends on."""
        call = self.call
        digest = hashlib.sha256(call.arguments.tree)
        digest.update(call.arguments.arrays)
        digest.update(msgspec.msgpack.encode(msgspec.structs.replace(call.terms, alive=None)))
        digest.update(self.id.encode(errors="replace"))
        if self.previous:
            digest.update(self.previous.digest)
        return digest.digest()

    def since(self, done: bytes = b"") -> list["Request"]:
        """What has to run, this one last, in a worker whose last request had the digest `done`."""
        requests = [self]
        while (previous := requests[-1].previous) and not (done and previous.digest == done):
            requests.append(previous)
        return requests[::-1]

    def calls(self) -> tuple[Call, ...]:
        return tuple(request.call for request in self.since())


def question_of(arguments: Packed, device: str) -> Question:
    form: list[object] = []
    numbers: list[float] = []

    def walk(item: Any) -> None:
        if isinstance(item, Shared):
            walk(_what_counts(item))
        elif isinstance(item, torch.Tensor | np.ndarray):
            form.append((str(item.dtype), tuple(item.shape)))
            numbers.extend(n.real for n in _sample(item.reshape(-1), _SAMPLE_OF_ARRAY).tolist())
        elif isinstance(item, list | tuple | dict):
            form.append(len(item))
            for part in item.items() if isinstance(item, dict) else item:
                walk(part)
        elif isinstance(item, torch.dtype):
            form.append(str(item))
        elif isinstance(item, int | float):
            numbers.append(item)
        elif isinstance(item, str):  # it may be the `device` fixture, or the text of a data file
            form.append(None if item in (device, "cpu") else item.splitlines())

    walk(unpack(arguments, trusted=True))
    sample = [float(number) for number in _sample(numbers, _SAMPLE_OF_CALL)]
    return Question(form=hashlib.sha256(ascii(form).encode()).digest()[:8], numbers=sample)


def _what_counts(shared: Shared) -> Any:
    """Data counts the same whether it is shared or copied."""
    if shared.kind == "message":
        changes, value = shared.state
        return (changes, value) if changes else value
    if shared.kind in ("array", "input"):
        return shared.state[0]
    return shared.state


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
