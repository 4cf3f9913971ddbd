"""The answer key: what the reference returns, and how each known mistake fails."""

import contextlib
import hashlib
import os
import tempfile
from pathlib import Path

import msgspec

from grader.checking.failure import Symptom
from grader.core.codec import from_msgpack, to_msgpack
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
        self._checksum = b""
        if cache_folder:
            name = hashlib.sha256(repr((fingerprint(exercise), seed, device)).encode())
            self._path = cache_folder / f"{exercise.id}-{name.hexdigest()[:32]}.key"
            self._merge_stored(self._path)

    def _merge_stored(self, path: Path) -> None:
        """Take over what other judges have found. A key that is damaged is computed again."""
        with contextlib.suppress(OSError, msgspec.DecodeError, UnicodeDecodeError):
            with path.open("rb") as file:
                if (checksum := file.read(32)) == self._checksum:
                    return
                data = file.read()
            if checksum == hashlib.sha256(data).digest():
                self._checksum = checksum
                stored = from_msgpack(data, Entries)
                self.entries.answers = stored.answers | self.entries.answers
                for label, symptoms in stored.symptoms.items():
                    self.entries.symptoms[label] = symptoms | self.entries.symptoms.get(label, {})

    def save(self) -> None:
        if self._path:
            self._merge_stored(self._path)
        if not (self._path and self.changed):
            return
        self.changed = False
        data = to_msgpack(self.entries)
        with contextlib.suppress(OSError):  # a cache that cannot be written only costs time
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=self._path.parent, delete=False) as file:
                self._checksum = hashlib.sha256(data).digest()
                file.write(self._checksum + data)
            os.replace(file.name, self._path)
