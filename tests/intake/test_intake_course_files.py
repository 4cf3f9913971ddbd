"""The one listing of a course's files, as fingerprints, bundles and a standing judge use it."""

import shutil

import pytest
from support import ROOT

from grader.course import fingerprint
from grader.course.bundle import course_files
from grader.course.course import load_course
from grader.course.files import read_tree
from grader.course.fingerprint import content_digest
from grader.course.install import install
from grader.student.standing_judge import course_stamp

EX01 = "exercises/ex01_losses"


@pytest.fixture
def course(tmp_path):
    for part in ("exercises", "solutions"):
        unwanted = shutil.ignore_patterns("ex0[02-9]_*", "ex1?_*", "keys")
        shutil.copytree(ROOT / part, tmp_path / "course" / part, ignore=unwanted)
    return load_course(tmp_path / "course")


def put(root, name, content=b"x = 1\n"):
    (root / name).parent.mkdir(parents=True, exist_ok=True)
    (root / name).write_bytes(content)


def state(course):
    [exercise] = course.exercises
    return content_digest(exercise), course_stamp(exercise), course_files(course, [exercise])


def test_leftovers_and_line_endings_make_no_difference(course):
    before = state(course)
    for name in (".DS_Store", "test_ex01.py~", "data/Thumbs.db", "Untitled.ipynb"):
        put(course.root, f"{EX01}/{name}")
    put(course.root, "solutions/._families.py")
    (course.root / EX01 / "gone").symlink_to("nowhere")
    assert state(course) == before
    for path in [*course.root.rglob("*.py"), *course.root.rglob("*.yaml")]:
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert state(course)[0] == before[0]


@pytest.mark.parametrize(
    "name",
    [
        *(f"{EX01}/data/a.csv", f"{EX01}/provided/layers.py", "exercises/common.py"),
        *("solutions/tools/__init__.py", "solutions/ex01_losses/model.pt"),
    ],
)
def test_all_that_grading_reads_counts(course, tmp_path, name):
    (tmp_path / "datasets").mkdir()
    (course.root / EX01 / "data").symlink_to(tmp_path / "datasets")
    digest, stamp, _ = state(course)
    put(course.root, name)
    new_digest, new_stamp, bundle = state(course)
    assert new_digest != digest
    assert new_stamp != stamp
    assert name in bundle
    for path, content in bundle.items():
        put(tmp_path / "unpacked", path, content)
    assert state(load_course(tmp_path / "unpacked"))[0] == new_digest


def test_a_students_own_files_do_not_count(course, tmp_path):
    install(read_tree(course.root, "exercises"), tmp_path / "copy", builtin=False)
    copy = load_course(tmp_path / "copy")
    before = state(copy)
    for name in (f"{EX01}/helper.py", f"{EX01}/runs/model.pt", "exercises/mine.py"):
        put(copy.root, name)
    assert state(copy) == before
    put(copy.root, f"{EX01}/test_ex01.py")
    assert state(copy)[0] != before[0]


def test_a_large_file_is_read_again_only_once_it_has_changed(tmp_path, monkeypatch):
    monkeypatch.setenv("GRADER_CACHE_DIR", str(tmp_path / "cache"))
    path = tmp_path / "big.csv"
    path.write_bytes(b"12,3\r\n" * 2**20)
    digest = fingerprint.file_digest(path)
    with monkeypatch.context() as unable_to_read:
        unable_to_read.delattr(fingerprint, "_hash")
        assert fingerprint.file_digest(path) == digest
    path.write_bytes(b"12,3\n" * 2**20)
    assert fingerprint.file_digest(path) == digest
    path.write_bytes(b"12,4\n" * 2**20 + b"\n")
    assert fingerprint.file_digest(path) != digest
