"""What a judge is asked, and under which settings. Importing this does not import torch."""

from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from grader.core.errors import Unreadable
from grader.core.phrase import NO_MESSAGE, Message
from grader.core.record import Record
from grader.core.submission import Submission
from grader.course.exercise import Exercise

DEVICES = ("cpu", "cuda", "mps", "auto", "sim")
PRACTICE_SEED = 0


class Settings(Struct, frozen=True, kw_only=True):
    course_root: str
    device: str = "cpu"
    sandbox: Literal["required", "if available", "off"] = "if available"
    cache_folder: str | None = None  # where answer keys are kept; None keeps them in memory
    private: tuple[str, ...] = ()  # hidden from workers even if it lies among the libraries
    stand_by: bool = False  # start the next worker between jobs, for when someone waits for each


class Job(Struct, frozen=True, kw_only=True, tag=True):
    """Grade one submission for one exercise."""

    exercise: str  # the name of its folder
    submission: Submission | None  # None if nothing was handed in, or it could not be read
    unreadable: Message = NO_MESSAGE  # why it could not be read
    seed: int = PRACTICE_SEED  # below 2**63
    hidden: bool = True  # whether hidden checks run
    # Set if it is the reference with this one name changed. It then needs no fresh worker, and
    # only the checks that run that name.
    varies: str = ""
    is_reference: bool = False  # or made from it, so that it gets the files that lie beside it
    stop_at_failure: bool = False  # for when it only matters whether everything passes
    only: str = ""  # the name of the one check to run, after those that it needs
    replay_file: str = ""  # where to write the first failing call, for the debugger
    close_calls: bool = False  # add a note on each comparison that passed only narrowly
    search: bool = True  # whether to spend time on finding the faulty lines
    verdict_first: bool = False  # send the record before that search as well


class KeyJob(Struct, frozen=True, kw_only=True, tag=True):
    """Make the practice key of one exercise."""

    exercise: str  # the name of its folder
    # For a quick comparison with an earlier key: the only pairs of variant and check to try.
    sample: frozenset[tuple[str, str]] | None = None


class Started(Struct, tag=True):
    device: str  # "auto" resolved
    isolation: Literal["sandbox", "limits"]


class Graded(Struct, tag=True):
    record: Record
    is_final: bool = True  # False while its findings are still being searched for


class KeyMade(Struct, tag=True):
    content: bytes


class Refused(Struct, tag=True):
    """A judge could not start or go on. `usage` tells a wrong call from a grader fault."""

    message: Message
    usage: bool


def job_for(exercise: Exercise, path: Path | None, **fields: Any) -> Job:
    """The job for what lies at `path`. A file that cannot be read still gets its record."""
    from grader.intake.read import read_submission  # by now a judge is starting

    submission, unreadable = None, NO_MESSAGE
    try:
        submission = read_submission(path) if path else None
    except Unreadable as error:
        unreadable = error.message
    return Job(
        exercise=exercise.folder.name, submission=submission, unreadable=unreadable, **fields
    )
