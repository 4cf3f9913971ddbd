"""Gets the practice key of each exercise: ready-made, cached, or else from the judges."""

import contextlib
import hashlib
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from grader.checking.answer_key.practice import decode_key, key_inputs
from grader.core.errors import GraderFault, UsageError
from grader.course.exercise import Exercise
from grader.course.files import write_whole
from grader.course.fingerprint import content_digest, fingerprint
from grader.judging.jobs import Job, user_cache_folder
from grader.judging.pool import JudgePool


def practice_keys(
    exercises: Sequence[Exercise], pool: JudgePool
) -> Iterator[tuple[Exercise, bytes]]:
    """In the order in which they are ready. An interrupted run leaves the finished ones cached."""
    missing = {}
    for exercise in exercises:
        stored = ready_made_file(exercise)
        stored = stored if stored.is_file() else _cache_file(exercise)
        try:
            decode_key(key := stored.read_bytes(), stored)
        except (OSError, UsageError):
            missing[exercise] = _cache_file(exercise)
        else:
            yield exercise, key
    with tempfile.TemporaryDirectory() as scratch:
        jobs = {
            e: Job(exercise=e.folder.name, submission=None, key_file=str(Path(scratch, e.id)))
            for e in reversed(missing)  # later exercises take longer, so they start first
        }
        for exercise, record in pool.grade_all(jobs.items()):
            if record.status == "ungraded":
                raise GraderFault(f"{exercise.id} has no practice key. {record.message}")
            key = Path(jobs[exercise].key_file).read_bytes()
            with contextlib.suppress(UsageError):  # a cache that cannot be written only costs time
                write_whole(missing[exercise], key)
            yield exercise, key


def ready_made_file(exercise: Exercise) -> Path:
    """Where a course can carry a key, to spare its users the wait. An edit changes the name."""
    name = f"{exercise.id}-{content_digest(exercise).hex()[:16]}.practice"
    return exercise.solution_folder.with_name("keys") / name


def _cache_file(exercise: Exercise) -> Path:
    name = hashlib.sha256(repr((fingerprint(exercise), key_inputs(exercise))).encode())
    return Path(user_cache_folder(), f"{exercise.id}-{name.hexdigest()[:32]}.practice")
