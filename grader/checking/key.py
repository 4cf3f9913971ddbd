"""The answer key: what the reference returns, and how each known mistake fails."""

import contextlib
import hashlib
import os
import tempfile
from pathlib import Path

import msgspec

from grader.checking.failure import Symptom
from grader.course.exercise import Exercise
from grader.course.fingerprint import fingerprint
from grader.worker.messages import Packed


class Answer(msgspec.Struct, frozen=True):
    question: bytes  # a digest of the arguments
    value: Packed


class Entries(msgspec.Struct):
    answers: dict[str, Answer] = {}  # by check and call
    symptoms: dict[str, dict[str, Symptom | None]] = {}  # by variant and check; None is a pass


class AnswerKey:
    """For one exercise, seed and device. Entries are added as they are first needed."""

    def __init__(self, exercise: Exercise, seed: int, device: str, cache_folder: Path | None):
        self.entries = Entries()
        self.changed = False
        self._path = None
        if cache_folder:
            name = hashlib.sha256(repr((fingerprint(exercise), seed, device)).encode())
            self._path = cache_folder / f"{exercise.id}-{name.hexdigest()[:32]}.key"
            # A key that is absent or damaged is computed again.
            with contextlib.suppress(OSError, msgspec.DecodeError, UnicodeDecodeError):
                data = self._path.read_bytes()
                if data[:32] == hashlib.sha256(data[32:]).digest():
                    self.entries = msgspec.msgpack.decode(data[32:], type=Entries)

    def save(self) -> None:
        if not (self._path and self.changed):
            return
        self.changed = False
        data = msgspec.msgpack.encode(self.entries)
        with contextlib.suppress(OSError):  # a cache that cannot be written only costs time
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=self._path.parent, delete=False) as file:
                file.write(hashlib.sha256(data).digest() + data)
            os.replace(file.name, self._path)
