"""Gets the practice key of each exercise: ready-made, cached, or else from the judges."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from grader.checking.answer_key.key import decode_key, encode_key
from grader.checking.answer_key.practice import key_inputs
from grader.checking.answer_key.store import KeyFile, cached_key, ready_made_key
from grader.core.cache import user_cache_folder
from grader.course.exercise import Exercise
from grader.judging.jobs import KeyJob
from grader.judging.pool import JudgePool


def practice_keys(
    exercises: Sequence[Exercise], pool: JudgePool
) -> Iterator[tuple[Exercise, bytes]]:
    """In the order in which they are ready. An interrupted run leaves the finished ones cached."""
    missing = []
    for exercise in exercises:
        ready_made = ready_made_key(exercise)
        if ready_made.read():
            yield exercise, ready_made.path.read_bytes()
        elif cached := _cached(exercise).read():
            yield exercise, encode_key(cached)
        else:
            missing.append(exercise)
    for exercise, content in new_practice_keys(missing, pool):
        _cached(exercise).write(decode_key(content, exercise.practice_key))
        yield exercise, content


def new_practice_keys(
    exercises: Sequence[Exercise], pool: JudgePool
) -> Iterator[tuple[Exercise, bytes]]:
    # Later exercises take longer, so they start first.
    return pool.make_keys((e, KeyJob(exercise=e.folder.name)) for e in reversed(exercises))


def _cached(exercise: Exercise) -> KeyFile:
    return cached_key(Path(user_cache_folder()), exercise, key_inputs(exercise))
