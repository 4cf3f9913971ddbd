"""Grading on the student's own machine."""

import importlib
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from grader.core.cache import user_cache_folder
from grader.core.record import Record
from grader.course.course import Course
from grader.course.exercise import Exercise
from grader.judging.jobs import Settings, job_for
from grader.judging.pool import JudgePool


def settings_for(course: Course, device: str, no_sandbox: bool) -> Settings:
    return Settings(
        course_root=str(course.root),
        device=device,
        sandbox="off" if no_sandbox else "if available",
        cache_folder=user_cache_folder(),
    )


def grade_file(
    settings: Settings,
    exercise: Exercise,
    path: Path,
    on_verdict: Callable[[Record], None] | None = None,
    **job_fields: Any,
) -> Record:
    """The whole record, which is for `for_student` to cut down.

    `on_verdict` gets the record early, if a search for the faulty line follows.
    """
    with _judges(settings, 1) as pool:
        job = job_for(exercise, path, **job_fields)
        with _loading_views():
            return pool.grade(job, on_verdict)


def grade_files(
    settings: Settings, paths: dict[Exercise, Path | None], judges: int, **job_fields: Any
) -> list[Record]:
    """The whole records, in the order of `paths`."""
    with _judges(settings, judges) as pool:
        jobs = [job_for(exercise, path, **job_fields) for exercise, path in paths.items()]
        with _loading_views():
            finished = dict(pool.grade_all(enumerate(jobs)))
    return [finished[index] for index in sorted(finished)]


@contextmanager
def _judges(settings: Settings, size: int) -> Iterator[JudgePool]:
    with JudgePool(settings, size, keep_warm=True) as pool:
        pool.start()  # it gets ready while the files are read
        yield pool


@contextmanager
def _loading_views() -> Iterator[None]:
    """Loading them takes about as long as grading does, so it happens while the judge works."""
    loading = threading.Timer(0.002, _load_views)  # late enough not to hold up the first job
    loading.start()
    yield
    loading.join()


def _load_views() -> None:
    importlib.import_module("grader.report.terminal")
    importlib.import_module("grader.report.html").warm_up()
