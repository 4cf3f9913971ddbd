"""Which libraries to import before a worker starts.

A worker could import them itself, but each would pay again, and out of its time limit. The list is
fixed, since a submission must not choose what runs outside the sandbox.
"""

import importlib.util
import re
from collections.abc import Iterator
from functools import cache

from grader.course.exercise import Exercise
from grader.worker.program import Extent, Program

_OPTIMIZES = re.compile(r"\boptim\b|\bcompile\b")
_BY_PACKAGE = {
    "matplotlib": "matplotlib.pyplot",
    "pandas": "pandas",
    "pylab": "matplotlib.pyplot",
    "seaborn": "matplotlib.pyplot",
    "sklearn": "sklearn.model_selection",
}


def slow_imports(program: Program, exercise: Exercise, extent: Extent) -> Iterator[str]:
    yield from exercise.manifest.packages
    if _checks_optimize(exercise) or any(_OPTIMIZES.search(s.text) for s in program.sources):
        yield "grader.worker.optimizers"
    imported = {name for step in program.steps if step.runs_in(extent) for name in step.libraries}
    for package in sorted(imported):
        if package in _BY_PACKAGE and importlib.util.find_spec(package):
            yield _BY_PACKAGE[package]


@cache
def _checks_optimize(exercise: Exercise) -> bool:
    files = (path for path in (exercise.public_checks, exercise.hidden_checks) if path.is_file())
    return any(_OPTIMIZES.search(path.read_text("utf-8", "replace")) for path in files)
