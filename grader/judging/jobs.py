"""What a judge is asked, and under which settings. Importing this does not import torch."""

import os
from pathlib import Path
from typing import Any, Literal

import platformdirs
from msgspec import Struct

from grader.core.errors import Unreadable
from grader.core.record import Record
from grader.core.submission import Submission
from grader.course.exercise import Exercise

DEVICES = ("cpu", "cuda", "mps", "auto", "sim")
PRACTICE_SEED = 0
CACHE_VARIABLE = "GRADER_CACHE_DIR"


class Settings(Struct, frozen=True, kw_only=True):
    course_root: str
    device: str = "cpu"
    sandbox: Literal["required", "if available", "off"] = "if available"
    cache_folder: str | None = None  # where answer keys are kept; None keeps them in memory
    private: tuple[str, ...] = ()  # hidden from workers even if it lies among the libraries
    stand_by: bool = False  # start the next worker between jobs, for when someone waits for each


class Job(Struct, frozen=True, kw_only=True):
    exercise: str  # the name of its folder
    submission: Submission | None  # None if nothing was handed in, or it could not be read
    unreadable: str = ""  # why it could not be read
    seed: int = PRACTICE_SEED  # below 2**63
    hidden: bool = True  # whether hidden checks run
    # Set if it is the reference with this one name changed. It then needs no fresh worker, and
    # only the checks that run that name.
    varies: str = ""
    stop_at_failure: bool = False  # for when it only matters whether everything passes
    only: str = ""  # the name of the one check to run, after those that it needs
    replay_file: str = ""  # where to write the first failing call, for the debugger
    key_file: str = ""  # where to write the exercise's practice key, instead of grading


class Started(Struct, tag=True):
    device: str  # "auto" resolved
    isolation: Literal["sandbox", "limits"]


class Graded(Struct, tag=True):
    record: Record


class Refused(Struct, tag=True):
    """A judge could not start or go on. `usage` tells a wrong call from a grader fault."""

    message: str
    usage: bool


def user_cache_folder() -> str:
    folder = os.environ.get(CACHE_VARIABLE) or platformdirs.user_cache_dir("torch-grader")
    return str(Path(folder).resolve())


def job_for(exercise: Exercise, path: Path | None, **fields: Any) -> Job:
    """The job for what lies at `path`. A file that cannot be read still gets its record."""
    from grader.intake.read import read_submission  # by now a judge is starting

    submission, unreadable = None, ""
    try:
        submission = read_submission(path) if path else None
    except Unreadable as error:
        unreadable = str(error)
    return Job(
        exercise=exercise.folder.name, submission=submission, unreadable=unreadable, **fields
    )
