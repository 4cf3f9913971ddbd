"""What is graded again, and what outlives a failure."""

import csv
import shutil
import sqlite3
from contextlib import closing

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

from grader.classroom.gradebook import opening, store
from grader.core.errors import UsageError
from grader.core.record import Record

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
    assert [job.exercise[:4] for job in sent(download, out, course)] == ["ex03"]
    assert "ex03: 7 → 9 (another hand-in)" in (out / "index.html").read_text()
    assert (out / "feedback/bo.html").stat().st_mtime_ns == written[out / "feedback/bo.html"]

    for name in ("exercises/*/test_ex03.py", "solutions/*/ex03.py", "exercises/ex03*/*.yaml"):
        [path] = course.glob(name)
        path.write_text(path.read_text() + "\n# changed\n")
        assert [job.exercise[:4] for job in sent(download, out, course)] == ["ex03", "ex03"]
    seeds = [job.seed for job in sent(download, out, course, seed=5)]
    assert (len(seeds), seeds.count(5)) == (4, 3)  # al's later ex03 has one that follows from it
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
    right = Record(exercise="ex03", title="Title", status="graded", score=10, max_score=10)
    pretend_batch(None, out, course, judges=ReadingJudges({"fault": right, "slow": right}))
    assert [line["final_score"] for line in results(out).values()] == [10, 10, 3]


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
    keep, stored = store.Gradebook.add_result, []

    def store_until_full(book, *arguments):
        book._run("PRAGMA max_page_count = 1")  # SQLite takes it for the present size
        stored.append(keep(book, *arguments))
        return stored[-1]

    with monkeypatch.context() as patch, pytest.raises(UsageError, match="disk is full"):
        patch.setattr(store.Gradebook, "add_result", store_until_full)
        pretend_batch(download, out, course)
    assert 0 < len(stored) == 60 - len(sent(download, out, course))
    assert len(results(out)) == 60


def test_a_student_who_is_gone_is_regraded_from_the_stored_files(download, out, course):
    write(download, {"cy/ex03.py": scoring(1)})
    pretend_batch(download, out, course)
    command("adjust", "bo", "ex03", "--out", out, "--score", "6", "--reason", "Appeal")
    shutil.rmtree(download / "bo")
    assert len(sent(download, out, course, seed=1)) == 6
    shutil.rmtree(download)
    assert len(sent(None, out, course, seed=2)) == 6
    line = results(out)["bo", "ex03"]
    assert (line["score"], line["final_score"]) == (5, 6)

    written = command("export", "files", "al", "ex03", "--out", out, "--to", download)
    assert "--staff --seed 2 " in written.output
    assert (download / "ex03.py").read_text() == FILES["al/ex03.py"]
    assert (
        "not empty"
        in command("export", "files", "al", "ex03", "--out", out, "--to", download).output
    )


def test_files_are_stored_once_and_nothing_can_be_taken_out(tmp_path, out, course):
    data = "x" * 1_000_000
    files = {
        f"s{n}/{name}": text
        for n in range(9)
        for name, text in [("ex03.py", scoring(n)), ("d.csv", data)]
    }
    pretend_batch(write(tmp_path / "in", files), out, course)
    assert (out / opening.FILE).stat().st_size < 2 * len(data)
    with closing(sqlite3.connect(out / opening.FILE)) as database:
        for change in ("DELETE FROM events", "UPDATE contents SET data = ''"):
            with pytest.raises(sqlite3.IntegrityError, match="only adds"):
                database.execute(change)
        database.execute("INSERT INTO events VALUES (NULL, '', 's1', 'mark', '{}')")
        database.commit()
    assert sent(None, out, course) == []  # a kind of event that it does not know is passed over


def test_other_commands_work_while_a_batch_writes(download, out, course):
    class Watched(ReadingJudges):
        def grade_all(self, jobs):
            for graded in super().grade_all(jobs):
                yield graded
                if len(self.jobs) == 2:
                    adjust = ("al", "ex03", "--out", out, "--score", "8", "--reason", "Appeal")
                    assert "7 -> 8" in command("adjust", *adjust).output
                    assert results(out)["bo", "ex03"]["status"] == "ungraded"
                    assert "already running" in command("batch", "--out", out).output

    lines = pretend_batch(download, out, course, judges=Watched())
    assert [line["final_score"] for line in lines.values()] == [10, 8, 0, 5]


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
    database = sqlite3.connect(out / opening.FILE)
    database.execute("PRAGMA user_version = 99")
    database.close()
    with pytest.raises(UsageError, match="version 99"):
        pretend_batch(download, out, course)
    (out / opening.FILE).write_text("Not a database. " * 100)
    with pytest.raises(UsageError, match="cannot be used"):
        pretend_batch(download, out, course)


def test_files_of_the_instructors_own_are_not_overwritten(download, out):
    write(out, {"grades.csv": "mine"})
    for folder, cause in [(out, "grades.csv of its own"), (download, "would write over")]:
        result = command("batch", download, "--out", folder)
        assert (result.exit_code, cause in result.output) == (2, True)
    assert (out / "grades.csv").read_text() == "mine"


def test_an_exercise_named_like_a_column_of_grades_csv_gets_its_own(tmp_path, out):
    course = copy_course(tmp_path / "course")
    for folder in list(course.glob("*/ex03_*")):
        (folder / "ex03.py").rename(folder / "attention.py")
        folder.rename(folder.with_name("attention"))
    files = {"al/attention.py": scoring(7), "bo/attention.py": scoring(5)}
    download = write(tmp_path / "in", files)
    record = Record(exercise="attention", title="Title", status="graded", score=7, max_score=10)
    pretend_batch(download, out, course, judges=ReadingJudges({"7": record, "5": record}))
    with (out / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        row = next(csv.DictReader(file))
    assert (row["attention score"], row["attention"]) == ("7", "")
