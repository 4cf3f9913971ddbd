"""An exercise, and a runner that loads a Program the way the worker does."""

import json
import marshal
import sys
import types

import pytest
import yaml

from grader.core.submission import Submission
from grader.course.exercise import Exercise
from grader.loading.prepare import prepare


class Loaded:
    def __init__(self, program):
        self.program, self.notes, self.failed = program, "\n".join(program.notes), []
        self.ran = [step.location.text for step in program.steps]
        self.problems = {n: d.problem for n, d in program.definitions.items() if d.problem}
        modules = {name: types.ModuleType(name) for name in program.modules}
        for name, module in modules.items():
            module.__file__ = program.modules[name]
            assert module.__file__ in program.files
            parent, _, child = name.rpartition(".")
            if parent:
                setattr(modules[parent], child, module)
        self.modules = modules
        sys.modules.update(modules)
        for step in program.steps:
            try:
                exec(marshal.loads(step.code), vars(modules[step.module]))
            except Exception:
                self.failed.append(step.location.text)

    def __getattr__(self, name):
        return getattr(self.modules[self.program.module], name)


@pytest.fixture(scope="session")
def exercise_with(tmp_path_factory):
    def make(required=("f(x)",), forbidden=()):
        folder = tmp_path_factory.mktemp("course") / "ex03_sample"
        folder.mkdir()
        manifest = {"title": "Sample", "required": list(required), "forbidden": list(forbidden)}
        (folder / "exercise.yaml").write_text(yaml.safe_dump(manifest))
        return Exercise(folder)

    return make


@pytest.fixture
def load(exercise_with):
    """Prepare and run source text, a list of notebook cells, a dict of files or a Submission."""

    def encoded(content):
        if isinstance(content, list):
            cells = [
                {"cell_type": "code", "source": c} if isinstance(c, str) else c for c in content
            ]
            content = json.dumps({"cells": cells, "metadata": {}, "nbformat": 4})
        return content.encode() if isinstance(content, str) else content

    def run(given, **manifest):
        if not isinstance(given, dict | Submission):
            given = {"nb.ipynb" if isinstance(given, list) else "ex03.py": given}
        if isinstance(given, dict):
            given = Submission({name: encoded(content) for name, content in given.items()})
        return Loaded(prepare(given, exercise_with(**manifest)))

    yield run
    for name in [n for n in sys.modules if n.partition(".")[0] in ("student_answer", "submitted")]:
        del sys.modules[name]
