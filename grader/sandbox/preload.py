"""Which libraries to import before a worker starts.

A worker could import them itself, but each would pay again, and out of its time limit. The list is
fixed, since a submission must not choose what runs outside the sandbox.
"""

import importlib.util
import re
from collections.abc import Iterator
from functools import cache

from grader.course.exercise import Exercise
from grader.worker.program import Program

_OPTIMIZES = re.compile(r"\boptim\b|\bcompile\b")
_BY_PACKAGE = {
    "matplotlib": "matplotlib.pyplot",
    "pandas": "pandas",
    "pylab": "matplotlib.pyplot",
    "seaborn": "matplotlib.pyplot",
    "sklearn": "sklearn.model_selection",
}


def slow_imports(program: Program, exercise: Exercise) -> Iterator[str]:
    yield from exercise.manifest.packages
    if _checks_optimize(exercise) or any(_OPTIMIZES.search(s.text) for s in program.sources):
        yield "grader.worker.optimizers"
    for package in sorted({name.partition(".")[0] for name in program.imports}):
        if package in _BY_PACKAGE and importlib.util.find_spec(package):
            yield _BY_PACKAGE[package]


@cache
def _checks_optimize(exercise: Exercise) -> bool:
    files = (path for path in (exercise.public_checks, exercise.hidden_checks) if path.is_file())
    return any(_OPTIMIZES.search(path.read_text("utf-8", "replace")) for path in files)
