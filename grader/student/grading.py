"""Grading on the student's own machine."""

import importlib
import threading
from pathlib import Path
from typing import Any

from grader.core.record import Record
from grader.course.course import Course
from grader.course.exercise import Exercise
from grader.judging.jobs import Settings, job_for, user_cache_folder
from grader.judging.pool import JudgePool


def settings_for(course: Course, device: str, no_sandbox: bool) -> Settings:
    return Settings(
        course_root=str(course.root),
        device=device,
        sandbox="off" if no_sandbox else "if available",
        cache_folder=user_cache_folder(),
    )


def grade_files(
    settings: Settings, paths: dict[Exercise, Path | None], judges: int = 1, **job_fields: Any
) -> list[Record]:
    """The whole records, in the order of `paths`. Pass them through `for_student` to show them."""
    with JudgePool(settings, judges, keep_warm=True) as pool:
        pool.start()
        jobs = [job_for(exercise, path, **job_fields) for exercise, path in paths.items()]
        # Late enough not to hold up the first job.
        loading = threading.Timer(0.002, _load_views)
        loading.start()
        finished = dict(pool.grade_all(enumerate(jobs)))
    loading.join()
    return [finished[index] for index in sorted(finished)]


def _load_views() -> None:
    """Loading them takes about as long as grading does, so it happens while the judge works."""
    importlib.import_module("grader.report.terminal")
    importlib.import_module("grader.report.html").warm_up()
