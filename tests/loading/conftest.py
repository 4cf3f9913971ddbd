"""A course whose exercises are written on demand. Each wants its required names to map 1 to 2."""

import itertools
import json

import pytest
import yaml

from grader.core.submission import Submission
from grader.course.exercise import Exercise
from grader.intake.choose import choose_answer
from grader.judging.jobs import Job, Settings
from grader.judging.pool import JudgePool
from grader.loading.prepare import prepare

CHECK = '''
@pytest.mark.points(1)
def test_{name}(student):
    """`{name}(1)` is 2."""
    assert_close(student.{name}(1), 2)
'''


@pytest.fixture(scope="session")
def course(tmp_path_factory):
    root = tmp_path_factory.mktemp("course")
    (root / "exercises").mkdir()
    (root / "exercises/course.yaml").write_text("format: 1\ntitle: Samples\n")
    return root


@pytest.fixture(scope="session")
def exercise_with(course):
    made, numbers = {}, itertools.count(3)

    def make(required=("f(x)",), forbidden=(), cpu_seconds=1):
        manifest = {"title": "Sample", "required": list(required), "forbidden": list(forbidden)}
        text = yaml.safe_dump(manifest | {"limits": {"cpu_seconds": cpu_seconds}})
        if text not in made:
            exercise = made[text] = Exercise(course / "exercises" / f"ex{next(numbers):02}_sample")
            exercise.folder.mkdir()
            exercise.solution_folder.mkdir(parents=True)
            (exercise.folder / "exercise.yaml").write_text(text)
            names = list(exercise.signatures)
            checks = "".join(CHECK.format(name=name) for name in names)
            exercise.public_checks.write_text(
                f"import pytest\nfrom grader import assert_close\n{checks}"
            )
            exercise.reference.write_text("".join(f"def {n}(x): return x + 1\n" for n in names))
        return made[text]

    return make


def submission_of(given):
    """From source text, a list of notebook cells, or a dict of files whose first is the answer."""
    if not isinstance(given, dict):
        given = {"nb.ipynb" if isinstance(given, list) else "ex03.py": given}
    files = {}
    for name, content in given.items():
        if isinstance(content, list):
            cells = [{"source": c} if isinstance(c, str) else c for c in content]
            content = json.dumps({"cells": cells, "metadata": {}, "nbformat": 4})
        files[name] = content.encode() if isinstance(content, str) else content
    return Submission(files, next(iter(files)))


@pytest.fixture(scope="session")
def program_of(exercise_with):
    def make(given, **manifest):
        exercise = exercise_with(**manifest)
        return prepare(choose_answer(submission_of(given), exercise), exercise)

    return make


@pytest.fixture(scope="session")
def graded(course, exercise_with, cache_folder):
    """Grades in a real judge. With `choose`, it is left open which file is the answer."""
    with JudgePool(Settings(course_root=str(course), cache_folder=str(cache_folder))) as pool:

        def grade(given, choose=False, **manifest):
            submission = submission_of(given)
            if choose:
                submission = Submission(submission.files)
            folder = exercise_with(**manifest).folder
            return pool.grade(Job(exercise=folder.name, submission=submission))

        yield grade
