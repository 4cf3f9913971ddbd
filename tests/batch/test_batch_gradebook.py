"""What is graded again, and what outlives a failure."""

import csv
import shutil
import sqlite3

import pytest
from classes import (
    EX01,
    ReadingJudges,
    command,
    copy_course,
    pretend_batch,
    results,
    scoring,
    write,
)

from grader.classroom.gradebook import store
from grader.core.errors import UsageError

FILES = {"al/ex01.py": EX01, "al/ex03.py": scoring(7), "bo/ex03.py": scoring(5)}


@pytest.fixture
def download(tmp_path):
    return write(tmp_path / "in", FILES)


def sent(*arguments, **options):
    judges = ReadingJudges()
    pretend_batch(*arguments, judges=judges, **options)
    return judges.jobs


def test_only_what_changed_is_graded_again(tmp_path, download, out):
    course = copy_course(tmp_path / "course")
    [seed] = {job.seed for job in sent(download, out, course)}
    written = {path: path.stat().st_mtime_ns for path in out.rglob("*.html")}
    assert sent(download, out, course) == []
    assert written == {path: path.stat().st_mtime_ns for path in out.rglob("*.html")}

    write(download, {"al/ex03.py": scoring(9)})
    assert [(job.exercise[:4], job.seed) for job in sent(download, out, course)] == [("ex03", seed)]
    assert "ex03: 7 → 9" in (out / "index.html").read_text()
    assert (out / "feedback/bo.html").stat().st_mtime_ns == written[out / "feedback/bo.html"]

    for name in ("exercises/*/test_ex03.py", "solutions/*/ex03.py", "exercises/ex03*/*.yaml"):
        [path] = course.glob(name)
        path.write_text(path.read_text() + "\n# changed\n")
        assert [job.exercise[:4] for job in sent(download, out, course)] == ["ex03", "ex03"]
    assert [job.seed for job in sent(download, out, course, seed=5)] == [5] * 4
    assert sent(download, out, course) == []
    assert seed not in {job.seed for job in sent(download, tmp_path / "other", course)}


def test_faults_and_timeouts_are_tried_again_and_never_kept(tmp_path, out, course):
    files = {"al.py": scoring("fault"), "bo.py": scoring("slow"), "cy.py": scoring(3)}
    download = write(tmp_path / "in", files)
    assert [len(sent(download, out, course)) for _ in range(2)] == [5, 4]
    assert results(out)["al", "ex03"]["final_score"] is None
    assert "al,,,,10,,0,ungraded" in (out / "grades.csv").read_text()
    assert "/staff/" not in (out / "feedback/al.html").read_text()
    assert "/staff/" in (out / "staff/al.html").read_text()


def test_after_an_interrupted_regrade_no_old_score_passes_for_new(download, out, course):
    class Interrupted(ReadingJudges):
        def grade_all(self, jobs):
            yield next(super().grade_all(jobs))
            raise KeyboardInterrupt

    pretend_batch(download, out, course)
    with pytest.raises(KeyboardInterrupt):
        pretend_batch(download, out, course, judges=Interrupted(), seed=1)
    command("adjust", "al", "ex01", "--out", out, "--comment", "Good", "--reason", "Praise")
    assert [line["score"] for line in results(out).values()] == [10, None, None, None]
    assert len(sent(download, out, course)) == 3


def test_a_full_disk_loses_nothing(tmp_path, out, course, monkeypatch):
    download = write(tmp_path / "in", {f"s{n}.py": scoring(n / 10) for n in range(60)})
    keep, stored = store.Gradebook.store, []

    def store_until_full(book, *arguments):
        book._run("PRAGMA max_page_count = 1")  # SQLite takes it for the present size
        keep(book, *arguments)
        stored.append(arguments)

    with monkeypatch.context() as patch, pytest.raises(UsageError, match="disk is full"):
        patch.setattr(store.Gradebook, "store", store_until_full)
        pretend_batch(download, out, course)
    assert 0 < len(stored) == 60 - len(sent(download, out, course))
    assert len(results(out)) == 60


def test_a_student_who_is_gone_leaves_the_reports_but_not_the_gradebook(download, out, course):
    write(download, {"cy/ex03.py": scoring(1)})
    pretend_batch(download, out, course)
    command("adjust", "bo", "ex03", "--out", out, "--score", "6", "--reason", "Appeal")
    shutil.rmtree(download / "bo")
    assert {student for student, _ in pretend_batch(download, out, course)} == {"al", "cy"}
    assert not (out / "feedback/bo.html").exists()
    assert "not in this one: bo" in (out / "index.html").read_text()
    assert sent(write(download, FILES), out, course) == []
    assert results(out)["bo", "ex03"]["final_score"] == 6


def test_deleted_outputs_come_back_and_the_folder_may_lie_in_the_download(download, course):
    out = download / "graded"
    before = pretend_batch(download, out, course)
    shutil.rmtree(out / "feedback")
    (out / "results.jsonl").write_text("")
    assert pretend_batch(download, out, course) == before
    assert (out / "feedback/al.html").is_file()


def test_no_cell_of_grades_csv_is_a_formula(tmp_path, out, course):
    names = ["=1+1", "@x", "-2", "李伟", "a;=1", " +3"]
    pretend_batch(write(tmp_path / "in", {f"{n}/ex03.py": scoring(1) for n in names}), out, course)
    assert (out / "grades.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    with (out / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = {row["student"] for row in csv.DictReader(file)}
    assert cells == {"'=1+1", "'@x", "'-2", "李伟", "a;'=1", "' +3"}


def test_a_newer_or_damaged_gradebook_is_left_alone(download, out, course):
    pretend_batch(download, out, course)
    database = sqlite3.connect(out / store.FILE)
    database.execute("PRAGMA user_version = 99")
    database.close()
    with pytest.raises(UsageError, match="version 99"):
        pretend_batch(download, out, course)
    (out / store.FILE).write_text("Not a database. " * 100)
    with pytest.raises(UsageError, match="cannot be used"):
        pretend_batch(download, out, course)


def test_files_of_the_instructors_own_are_not_overwritten(download, out):
    write(out, {"grades.csv": "mine"})
    for folder, cause in [(out, "grades.csv of its own"), (download, "would write over")]:
        result = command("batch", download, "--out", folder)
        assert (result.exit_code, cause in result.output) == (2, True)
    assert (out / "grades.csv").read_text() == "mine"
