"""Grades every known answer of a course. Another Python runs it as a script, for its torch."""

import contextlib
import json
import os
import sys
from pathlib import Path

from grader.core.submission import Submission
from grader.course.course import load_course
from grader.course.mistakes import load_catalogue
from grader.judging.jobs import Job, Settings
from grader.judging.pool import JudgePool


def judges(root, size=1, **settings):
    return JudgePool(Settings(course_root=str(root), **settings), size)


def job_of(exercise, source, **fields):
    fields.setdefault("search", False)  # the search for the faulty line takes seconds
    answer = Submission({exercise.stub.name: source.encode()}, exercise.stub.name)
    return Job(exercise=exercise.folder.name, submission=answer, hidden=False, **fields)


def known_answers(exercise):
    paths = [exercise.reference, *exercise.alternatives]
    answers = {path.name: path.read_text(encoding="utf-8") for path in paths}
    for known in load_catalogue(exercise).variants:
        answers[known.label] = known.variant.apply(answers[exercise.reference.name])
    return answers | {"the stub": exercise.stub.read_text(encoding="utf-8")}


def verdicts(course, pool, answers=known_answers):
    """For each answer to the full `course`, what `pool` makes of it."""
    runs = [
        [(f"{e.id}: {label}", job_of(e, source)) for label, source in answers(e).items()]
        for e in load_course(course).exercises
    ]
    with contextlib.closing(pool.grade_runs(runs)) as records:
        return {
            label: {
                "status": [record.status, record.message],
                "score": [record.score, record.max_score, record.hidden_remain],
                "checks": {check.id: check.status for check in record.checks},
                "mistakes": {mistake.id: mistake.message for mistake in record.mistakes},
            }
            for label, record in records
        }


if __name__ == "__main__":
    import torch

    with judges(sys.argv[2], os.cpu_count()) as pool:
        print(json.dumps([torch.__version__, verdicts(Path(sys.argv[1]), pool)]))
