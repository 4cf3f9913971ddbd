"""Scores that rest on a guess or on the machine wait for a person."""

import pytest
from classes import (
    EX01,
    EX03,
    ReadingJudges,
    batch_command,
    command,
    export,
    finals,
    pretend_batch,
    results,
    scoring,
    uploaded,
    write,
)
from msgspec.structs import replace

from grader.classroom.export.gradescope.results import to_results
from grader.core.phrase import verbatim
from grader.core.record import Hold, Record

SHEET = "Student,ID,Section,ex03 (7)\nA,al,A,{}\nB,bo,A,{}\nC,cy,A,{}\nD,di,A,{}\n"
WORDS = {"al": "library:einops", "bo": "library:einops", "cy": "sandbox:", "di": 10}


@pytest.fixture
def summary(tmp_path, out, course):
    download = write(tmp_path / "in", {f"{name}.py": scoring(w) for name, w in WORDS.items()})
    return batch_command(download, "--out", out, "--course", course).output


def test_held_scores_are_grouped_and_reach_no_upload(summary, out):
    assert "2 students: einops is not installed here. Install it and run" in summary
    assert "al, ex03, 3.5 / 10. Held for einops." in summary
    assert "grade accept --cause library:einops" in (out / "index.html").read_text()
    line = results(out)["al", "ex03"]
    assert (line["score"], line["final_score"], line["held"]) == (3.5, None, "Held for einops.")
    assert results(out)["di", "ex03"]["held"] is None
    assert "No grade yet" in (out / "feedback/al.html").read_text()
    export("canvas", SHEET.format(*[""] * 4), out, "--zero-missing")
    assert uploaded(out, "canvas") == SHEET.format("", "", "", "10.00")


def test_accepting_by_cause_and_one_at_a_time(summary, out, course):
    assert "cy, ex03, 3.5 / 10" in command("accept", "--out", out).output
    assert command("accept", "di", "--out", out).exit_code == 2
    command("accept", "--cause", "library:einops", "--out", out)
    assert finals(out) == {"al": 3.5, "bo": 3.5, "cy": None, "di": 10}
    assert "held -> 3.5 of 10" in command("accept", "cy", "--out", out).output
    pretend_batch(None, out, course, seed=1)
    assert "Nothing is held" in command("accept", "--out", out).output
    assert "Held for" not in (out / "feedback/cy.html").read_text()


def test_an_acceptance_does_not_cover_new_work(summary, tmp_path, out, course):
    command("accept", "cy", "--out", out)
    pretend_batch(write(tmp_path / "in", {"cy.py": scoring("sandbox:") + "x = 1"}), out, course)
    assert finals(out)["cy"] is None


def test_an_installed_library_is_noticed(tmp_path, out, course, monkeypatch):
    libraries = write(tmp_path / "libraries", {"first/": ""})
    download = write(tmp_path / "in", {f"{name}.py": scoring(w) for name, w in WORDS.items()})
    monkeypatch.syspath_prepend(libraries)
    pretend_batch(download, out, course)
    judges = ReadingJudges()
    judges.installed.add("einops")
    write(libraries, {"einops/__init__.py": ""})
    pretend_batch(None, out, course, judges=judges)
    assert (len(judges.jobs), finals(out)["al"]) == (2, 10)


def test_work_under_other_names_beside_an_answer_is_held_and_shown(tmp_path, out, course):
    files = {"al/ex01.py": EX01, "al/mine.py": "def my_model(x):\n    return x < 1\n"}
    files |= {"bo/ex03.py": EX03, "cy/ex01.py": EX01}
    lines = pretend_batch(write(tmp_path / "in", files), out, course)
    assert "mine.py holds code" in lines["al", "ex03"]["held"]
    assert "return x &lt; 1" in (out / "staff/al.html").read_text()
    assert (lines["al", "ex01"]["held"], lines["cy", "ex03"]["held"]) == (None, None)


def test_a_file_that_fits_two_exercises_is_held(tmp_path, out, course):
    files = {"al/hw.py": "def predict(x): return x", "bo/ex03.py": EX03}
    lines = pretend_batch(write(tmp_path / "in", files), out, course, ["ex03", "ex05"])
    assert lines["al", "ex03"]["held"] == "hw.py could be for any of ex03, ex05."


def test_two_folders_of_one_student_are_held(tmp_path, out, course):
    (tmp_path / "r.csv").write_text("id,login,name\n1,al,Al Able\n2,bo,Bo Best\n")
    files = {"al/ex03.py": scoring(3), "1/ex03.py": scoring(9), "bo/ex03.py": scoring(5)}
    pretend_batch(write(tmp_path / "in", files), out, course, roster=tmp_path / "r.csv")
    assert finals(out) == {"1": None, "bo": 5}


def test_gradescope_says_when_a_score_is_provisional():
    record = Record(exercise="ex03", title="Title", status="graded", score=3.5, max_score=10)
    assert "provisional" not in to_results(record, None)["output"]
    held = to_results(replace(record, holds=[Hold("library", "x", verbatim("No x."))]), None)
    assert (held["extra_data"]["held"], "provisional" in held["output"]) == ("No x.", True)
