"""Where answer keys are kept: in a cache, or ready-made in a course."""

import contextlib
import hashlib
from pathlib import Path

from grader.checking.answer_key.key import AnswerKey, decode_key, encode_key
from grader.core.errors import UsageError
from grader.course.exercise import Exercise
from grader.course.files import write_whole
from grader.course.fingerprint import content_digest, fingerprint


class KeyFile:
    """A place for one key. A file that is damaged or cannot be written only costs time."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._stamp_when_seen: object = None

    def read(self) -> AnswerKey | None:
        try:
            self._stamp_when_seen = self._stamp()
            return decode_key(self.path.read_bytes(), self.path)
        except (OSError, UsageError):
            return None

    def read_if_changed(self) -> AnswerKey | None:
        """Other judges add to the same file."""
        with contextlib.suppress(OSError):
            if self._stamp() != self._stamp_when_seen:
                return self.read()
        return None

    def write(self, key: AnswerKey) -> None:
        with contextlib.suppress(OSError, UsageError):
            write_whole(self.path, encode_key(key, compress=False))
            self._stamp_when_seen = self._stamp()

    def _stamp(self) -> object:
        status = self.path.stat()
        return status.st_ino, status.st_mtime_ns, status.st_size


def cached_key(folder: Path, exercise: Exercise, *made_for: object) -> KeyFile:
    """Any change to the exercise, the grader or torch leads to another file."""
    digest = hashlib.sha256(repr((fingerprint(exercise), made_for)).encode()).hexdigest()
    return KeyFile(folder / f"{exercise.id}-{digest[:32]}.key")


def ready_made_key(exercise: Exercise) -> KeyFile:
    """Where a course can carry a practice key, to spare its users the wait."""
    name = f"{exercise.id}-{content_digest(exercise).hex()[:16]}.practice"
    return KeyFile(exercise.solution_folder.with_name("keys") / name)
