"""Grades the one submission in Gradescope's container. What it prints is for the staff."""

import os
import signal
import sys
from pathlib import Path

import msgspec
from msgspec.structs import replace
from rich.console import Console

from grader.classroom.export.gradescope.results import to_results
from grader.classroom.gradebook.store import digest
from grader.core.codec import to_worded_json
from grader.course.course import load_course
from grader.judging.jobs import Settings, job_for
from grader.judging.pool import JudgePool
from grader.report.terminal import print_record


class Configuration(msgspec.Struct):
    exercise: str
    secret: str
    sandbox: bool
    seconds: int


def run(root: Path) -> None:
    source = root / "source"
    configuration = msgspec.json.decode((source / "grader.json").read_bytes(), type=Configuration)
    signal.alarm(configuration.seconds)  # past its own limit, Gradescope discards any result
    course = load_course(source / "course")
    exercise = course.exercise(configuration.exercise)
    job = job_for(exercise, root / "submission")
    # Feedback shows expected values. They are of no use in the next try, which gets other inputs.
    seed = int(digest(configuration.secret, job.submission)[:15], 16)
    settings = Settings(
        course_root=str(exercise.course_root),
        sandbox="required" if configuration.sandbox else "off",
        private=(str(source), str(root / "results"), str(root / "submission")),
    )
    with JudgePool(settings) as pool:
        record = pool.grade(replace(job, seed=seed))
    draft = root / "results" / "draft.json"
    draft.write_bytes(to_worded_json(to_results(record, course.manifest.feedback)))
    os.replace(draft, draft.with_name("results.json"))
    print_record(record, Console())


if __name__ == "__main__":
    run(Path(sys.argv[1]).resolve())
