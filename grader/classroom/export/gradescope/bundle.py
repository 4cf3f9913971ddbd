"""The zip to upload. It carries the grader's own source, so nothing of it comes from an index."""

import io
import json
import re
import secrets
import sys
import zipfile
from importlib import metadata
from pathlib import Path

import msgspec

from grader.classroom.export.gradescope.autograder import Configuration
from grader.classroom.export.gradescope.results import UNGRADED
from grader.core.errors import UsageError
from grader.course.bundle import course_files
from grader.course.course import Course
from grader.course.exercise import Exercise

_HERE = Path(__file__).resolve().parent
_PACKAGE = _HERE.parents[2]
_SCRIPTS = ("setup.sh", "run_autograder")
_SECONDS_TO_SPARE = 20


def build_bundle(course: Course, exercise: Exercise, *, sandbox: bool, minutes: int) -> bytes:
    if not exercise.reference.is_file():
        raise UsageError(f"{exercise.reference} is missing. Export from the instructor's course.")
    seconds = minutes * 60 - _SECONDS_TO_SPARE
    configuration = Configuration(exercise.id, secrets.token_hex(16), sandbox, seconds)
    files = {
        **{name: (_HERE / name).read_bytes().replace(b"\r\n", b"\n") for name in _SCRIPTS},
        "grader.json": msgspec.json.encode(configuration),
        "ungraded.json": msgspec.json.encode(UNGRADED),
        "python-version": "{}.{}\n".format(*sys.version_info).encode(),
        "package/pyproject.toml": _project(exercise).encode(),
        **{f"course/{name}": data for name, data in course_files(course, [exercise]).items()},
    }
    for path in sorted(_PACKAGE.rglob("*")):
        relative = path.relative_to(_PACKAGE)
        if path.is_file() and not {"builtin", "__pycache__"} & set(relative.parts):
            files[f"package/grader/{relative.as_posix()}"] = path.read_bytes()
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in files.items():
            member = zipfile.ZipInfo(name)
            member.create_system = 3  # Unix, so that the mode counts
            member.external_attr = (0o100755 if name in _SCRIPTS else 0o100644) << 16
            archive.writestr(member, data, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def _project(exercise: Exercise) -> str:
    """The grader's needs and the exercise's, with the torch that the course was proved on."""
    needs = [need for need in metadata.requires("torch-grader") or () if "extra ==" not in need]
    providers = metadata.packages_distributions() if exercise.manifest.packages else {}
    pinned = {"torch"}
    for package in exercise.manifest.packages:
        if (top := package.partition(".")[0]) not in sys.stdlib_module_names:
            if top not in providers:
                raise UsageError(f"{exercise.id} needs `{top}`, which is not installed here.")
            pinned.update(providers[top])
    needs += [f"{name}=={re.sub(r'[+].*', '', metadata.version(name))}" for name in sorted(pinned)]
    return f"""\
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"

[project]
name = "torch-grader"
version = "{metadata.version("torch-grader")}"
dependencies = {json.dumps(needs, indent=4)}

[tool.hatch.build.targets.wheel]
packages = ["grader"]
"""
