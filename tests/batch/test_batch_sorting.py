"""Which exercises a student's files count for."""

import pytest
from classes import EX01, EX03, ReadingJudges, pretend_batch, write
from support import exercise, reference_source
from tiny import notebook

from grader.core.errors import UsageError

EX05 = reference_source("ex05")
STUB01, STUB03 = (exercise(name).stub.read_text() for name in ("ex01", "ex03"))
ALL = {"other/ex01.py": EX01, "other/ex03.py": EX03, "other/ex05.py": EX05}
G, M, U = "graded", "missing", "unreadable"
CASES = {
    "one of three": ({"ex03.py": EX03}, (M, G, M)),
    "by what it defines": ({"hw.py": EX03, "作业.ipynb": notebook(EX01)}, (G, G, M)),
    "two in one file": ({"hw.py": EX01 + EX03}, (G, G, M)),
    "named for the wrong one": ({"ex01.py": EX03}, (M, G, M)),
    "the whole workspace": (
        {
            "exercises/ex01_losses/ex01.py": STUB01,
            "exercises/ex01_losses/test_ex01.py": exercise("ex01").public_checks.read_text(),
            "exercises/ex03_batched_training/ex03.py": EX03,
            "reports/ex05.html": "",
        },
        (M, G, M),
    ),
    "nothing but a stub": ({"ex03.py": STUB03}, (M, G, M)),
    "a shared name, in a stub's company": (
        {"hw.py": STUB03.replace("raise NotImplementedError", "return x", 1)},
        (M, G, M),
    ),
    "a helper with another exercise's name": ({"ex03.py": EX03 + "def mse_loss(): 1/0"}, (M, G, M)),
    "a syntax error": ({"hw.py": EX03 + "def ("}, (M, G, M)),
    "every name misspelt": ({"ex01.py": EX01, "ex03.py": "def predikt(): return 1"}, (G, G, M)),
    "a broken scratch file": ({"ex03.py": EX03, "scratch.py": "def ("}, (M, G, M)),
    "a bad zip beside good work": ({"ex01.py": EX01, "ex03.zip": "PK"}, (G, U, M)),
    "a bad zip that could be anything": ({"work.zip": "PK"}, (U, U, U)),
    "a document for one exercise": ({"Exercise 3.pdf": "%PDF"}, (M, G, M)),
}


@pytest.fixture(scope="module")
def statuses(tmp_path_factory, course):
    folder = tmp_path_factory.mktemp("sorting")
    files = {f"{case}/{n}": c for case, (own, _) in CASES.items() for n, c in own.items()}
    lines = pretend_batch(write(folder / "in", files | ALL), folder / "out", course)
    return {key: line["status"] for key, line in lines.items()}


@pytest.mark.parametrize("case", CASES)
def test_what_reaches_a_judge(statuses, case):
    assert tuple(statuses[case, name] for name in ("ex01", "ex03", "ex05")) == CASES[case][1]


def test_only_what_someone_worked_on_is_graded(tmp_path, out, course):
    files = {"al/hw.py": EX03 + "def mse_loss(): 1/0", "al/ex01.py": STUB01, "bo/ex03.py": EX03}
    assert {e for _, e in pretend_batch(write(tmp_path / "in", files), out, course)} == {"ex03"}


def test_with_one_exercise_asked_for(tmp_path, out, course):
    files = {"al/hw.py": EX05, "bo/hw.py": "def predict(): return 1", "cy/hw.py": "def fit(): 1/0"}
    lines = pretend_batch(write(tmp_path / "in", files), out, course, ["ex3"])
    assert [line["status"] for line in lines.values()] == [M, G, G]
    assert "hw.py" in lines["al", "ex03"]["message"]


def test_another_exercises_file_comes_along_only_if_imported(tmp_path, out, course):
    files = {"al/ex01.py": EX01, "al/ex03.py": "from ex01 import mse_loss\n" + EX03, "al/d.csv": ""}
    judges = ReadingJudges()
    pretend_batch(write(tmp_path / "in", files), out, course, judges=judges)
    sent = [sorted(job.submission.files) for job in judges.jobs]
    assert sent == [["d.csv", "ex01.py"], ["d.csv", "ex01.py", "ex03.py"]]


def test_a_download_that_shows_no_exercise_is_refused(tmp_path, out, course):
    with pytest.raises(UsageError, match="--exercise"):
        pretend_batch(write(tmp_path / "in", {"al.py": "x = 1", "bo.py": ""}), out, course)
