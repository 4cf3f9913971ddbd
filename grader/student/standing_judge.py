"""A judge that stays up while someone works, and is replaced when the course changes under it."""

import contextlib
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from grader.core.record import Record
from grader.course.exercise import Exercise
from grader.course.files import graded_files
from grader.judging.jobs import Job, Settings
from grader.judging.pool import JudgePool

Stamp = list[tuple[Path, int, int]]


class StandingJudge:
    def __init__(self, settings: Settings) -> None:
        self.settings = replace(settings, stand_by=True)
        self._stack = contextlib.ExitStack()
        self._pool: JudgePool | None = None
        self._stamps: dict[Exercise, Stamp] = {}

    def start(self) -> JudgePool:
        """Raises UsageError if the settings cannot be met."""
        if self._pool is None:
            self._pool = self._stack.enter_context(JudgePool(self.settings))
        self._pool.environment()
        return self._pool

    def grade(
        self, exercise: Exercise, job: Job, on_verdict: Callable[[Record], None] | None = None
    ) -> Record:
        # A judge reads an exercise's checks and key once.
        stamp = course_stamp(exercise)
        if self._stamps.get(exercise, stamp) != stamp:
            self.close()
        self._stamps[exercise] = stamp
        try:
            return self.start().grade(job, on_verdict)
        except KeyboardInterrupt:
            self.close()  # the interrupt reaches the judge's processes too
            raise

    def close(self) -> None:
        self._pool = None
        self._stamps.clear()
        self._stack.close()


def course_stamp(exercise: Exercise) -> Stamp:
    """Changes with every file that grading reads, other than the answer."""
    stamp = []
    for path in graded_files(exercise):
        with contextlib.suppress(OSError):  # an editor may be replacing it just now
            status = path.stat()
            stamp.append((path, status.st_mtime_ns, status.st_size))
    return stamp
