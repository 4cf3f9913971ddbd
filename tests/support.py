"""What tests in several folders share."""

import runpy
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import psutil

from grader.core.submission import Submission
from grader.course.course import load_course
from grader.course.mistakes import load_catalogue
from grader.judging.jobs import Job

ROOT = Path(__file__).resolve().parent.parent
GRADE = str(Path(sys.executable).with_name("grade"))


def exercise(name):
    return load_course(ROOT).exercise(name)


def reference_source(name):
    return exercise(name).reference.read_text(encoding="utf-8")


def reference(name):
    """The reference solution, run in this process."""
    return SimpleNamespace(**runpy.run_path(str(exercise(name).reference)))


def mistaken_source(name, mistake):
    """The reference with the first known variant of `mistake`."""
    known = next(v for v in load_catalogue(exercise(name)).variants if v.mistake.id == mistake)
    return known.variant.apply(reference_source(name))


def job(name, source, **fields):
    """A job for a built-in exercise. `source` is the answer's text, or a dict of files."""
    fields.setdefault("search", False)  # the search for the faulty line takes seconds
    files = source if isinstance(source, dict) else {f"{name}.py": source}
    encoded = {n: c.encode() if isinstance(c, str) else c for n, c in files.items()}
    return Job(exercise=exercise(name).folder.name, submission=Submission(encoded), **fields)


def grade(*arguments, cwd, **options):
    """Run the real command."""
    command = [GRADE, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, **options)


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)
