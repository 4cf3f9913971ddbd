"""A gradebook only adds: late work, attempts, the remembered course, and grades that move."""

import json
import shutil
import zipfile

import pytest
from classes import (
    EX01,
    ReadingJudges,
    batch_command,
    command,
    copy_course,
    export,
    finals,
    pretend_batch,
    results,
    scoring,
    set_policy,
    uploaded,
    write,
)

from grader.classroom.export.gradescope.results import to_results
from grader.classroom.gradebook import ledger
from grader.core.phrase import verbatim
from grader.core.record import CheckResult, Finding, Fix, Location, Record, Source

POLICY = """\
policy:
  time_zone: America/New_York
  deadline: 2026-03-01 23:59
  late_penalty: {percent_per_day: 10}
"""
TIMED = {"pattern": "{student}_{time}_{file}", "time_zone": "America/New_York"}
ON_TIME, LATE_4, LATE_5, LATE_12 = (f"2026-03-{day:02}-12-00-00" for day in (1, 5, 6, 13))
SHEET = "Student,ID,SIS Login ID,Section,ex03 (7)\nAl A,1,al,A,{}\nBo B,2,bo,A,{}\nCy C,3,cy,A,{}\n"


@pytest.fixture
def course(tmp_path):
    return copy_course(tmp_path / "course", POLICY)


@pytest.fixture
def add(tmp_path, out, course):
    """Grades some files as a download of their own."""

    def add(files, **options):
        folder = tmp_path / f"submissions {len(list(tmp_path.iterdir()))}"
        return pretend_batch(write(folder, files), out, course, **options)

    return add


@pytest.fixture
def roster(tmp_path):
    (tmp_path / "roster.csv").write_text(SHEET.format("", "", ""))
    return tmp_path / "roster.csv"


def moves(out, student):
    return [(m["from"], m["to"], *m["causes"]) for m in results(out)[student, "ex03"]["moves"]]


def test_late_work_is_graded_alone_and_the_roster_is_remembered(add, out, roster):
    add({"al.py": scoring(7), "bo.py": scoring(8)}, roster=roster)
    judges = ReadingJudges()
    lines = add({"cy.py": scoring(9)}, judges=judges)
    assert (len(judges.jobs), lines["cy", "ex03"]["name"]) == (1, "Cy C")
    export("canvas", SHEET.format("", "", ""), out)
    assert uploaded(out, "canvas") == SHEET.format("7.00", "8.00", "9.00")


def test_work_by_mail_joins_the_students_own_and_an_old_download_does_not_undo_it(
    add, tmp_path, out, course, roster
):
    first = write(
        tmp_path / "in.zip", {"aal_1_11_ex03.py": scoring(2), "bbo_2_12_ex03.py": scoring(3)}
    )
    pretend_batch(first, out, course, roster=roster)
    command("adjust", "cy", "--out", out, "--comment", "Where is it?", "--reason", "Missing")
    add({"al/ex03.py": scoring(9), "cy/ex03.py": scoring(4)})
    pretend_batch(first.rename(tmp_path / "again.zip"), out, course)
    assert finals(out) == {"1": 9, "2": 3, "cy": 4}
    assert results(out)["cy", "ex03"]["adjustment"]["comment"] == "Where is it?"


def test_without_times_the_newest_counts(add, tmp_path, out, course):
    first = write(tmp_path / "first", {"al.py": scoring(7), "bo.py": scoring(8)})
    pretend_batch(first, out, course)
    add({"al.py": scoring(4)})
    assert "newer work counts" in batch_command(first, "--out", out).output
    assert finals(out)["al"] == 4
    for score in (5, 8):  # an edit, and its undoing
        pretend_batch(write(first, {"bo.py": scoring(score)}), out, course)
        assert finals(out)["bo"] == score


def test_newer_work_for_another_exercise_or_a_document_replaces_nothing(add, out):
    add({"al/ex03.py": scoring(7), "bo/ex03.py": scoring(8), "cy/ex03.py": scoring(9)})
    add(
        {"al/ex01.py": scoring(2, EX01), "bo/report.pdf": "%PDF", "cy/ex03.zip": "PK"},
        exercises=["ex01", "ex03"],
    )
    assert finals(out) == {"al": 7, "bo": 8, "cy": None}
    assert "newer hand-in" in results(out)["cy", "ex03"]["held"]


def test_a_download_for_one_exercise_leaves_the_others_alone(add, out):
    add({"al/ex01.py": scoring(7, EX01), "bo/ex01.py": scoring(8, EX01)})
    add(
        {"al/ex01.py": scoring(1, EX01), "al/ex03.py": scoring(9), "cy/ex01.py": scoring(2, EX01)},
        exercises=["ex03"],
    )
    assert finals(out, "ex01") == {"al": 7, "bo": 8, "cy": 2}


@pytest.mark.parametrize("later", [{"ex03.py": scoring(10)}, {"report.pdf": "%PDF"}])
@pytest.mark.parametrize("in_one_download", [True, False])
def test_the_best_attempt_counts_unless_the_policy_says_last(
    add, out, course, later, in_one_download
):
    first = {f"al_{ON_TIME}_ex03.py": scoring(10)}
    second = {f"al_{LATE_12}_{name}": text for name, text in later.items()}
    for files in [first | second] if in_one_download else [first, second]:
        add(files, **TIMED)
    assert finals(out) == {"al": 10}
    set_policy(course, f"{POLICY}  attempts: last")
    judges = ReadingJudges()
    line = pretend_batch(None, out, course, judges=judges)["al", "ex03"]
    assert (line["final_score"], line["days_late"], judges.jobs) == (0, 12, [])
    assert moves(out, "al") == [("10", "0", "policy changed")]


def test_a_held_attempt_stands_in_the_way_only_if_it_could_be_the_best(add, out):
    files = {f"{name}_{LATE_4}_ex03.py": scoring("library:einops") for name in ("al", "bo")}
    add(files | {f"al_{ON_TIME}_ex03.py": scoring(6), f"bo_{ON_TIME}_ex03.py": scoring(5)}, **TIMED)
    assert finals(out) == {"al": 6, "bo": None}
    command("accept", "bo", "--out", out)
    assert finals(out) == {"al": 6, "bo": 5}


def test_a_forgotten_time_zone_can_be_given_later(add, out, course):
    files = {f"al_{ON_TIME}_ex03.py": scoring(9), f"al_{LATE_4}_ex03.py": scoring(10)}
    assert add(files, pattern=TIMED["pattern"])["al", "ex03"]["timing"] == "unknown"
    pretend_batch(None, out, course, time_zone="America/New_York")
    assert finals(out) == {"al": 9}


def test_the_deadlines_minute_is_on_time(add, out):
    times = {"al": "2026-03-01-23-59-30", "bo": "2026-03-02-00-00-00"}
    add({f"{name}_{time}_ex03.py": scoring(10) for name, time in times.items()}, **TIMED)
    assert finals(out) == {"al": 10, "bo": 9}


def test_ids_that_differ_in_case_are_one_student(add):
    lines = add({"Aable_ex01.py": EX01, "aable_ex03.py": scoring(4), "bo_ex03.py": scoring(1)})
    assert [lines["Aable", e]["final_score"] for e in ("ex01", "ex03")] == [10, 4]
    assert len(add({"AABLE.py": scoring(5)})) == 4


def test_late_work_gets_inputs_that_no_feedback_page_shows(add, out, course):
    judges = ReadingJudges()
    add({"al.py": scoring(7), "bo.py": scoring(8)}, judges=judges)
    add({"cy.py": scoring(9), "bo.py": scoring(8)}, judges=judges)
    add({"al.py": scoring(10)}, judges=judges)
    first, same, late, resubmitted = (job.seed for job in judges.jobs)
    assert first == same
    assert len({first, late, resubmitted}) == 3
    assert [int(line["seed"]) for line in results(out).values()] == [resubmitted, first, late]
    assert str(late) not in (out / "feedback/cy.html").read_text()


def test_the_course_is_remembered_until_another_is_named(tmp_path, out, course, monkeypatch):
    download = write(tmp_path / "in", {f"al_{LATE_4}_ex03.py": scoring(10)})
    arguments = (download, "--out", out)
    monkeypatch.chdir(course)
    batch_command(*arguments, "--pattern", TIMED["pattern"], "--time-zone", "America/New_York")
    other = copy_course(tmp_path / "other")
    for folder in (tmp_path, other):
        monkeypatch.chdir(folder)
        assert "0 graded now" in batch_command(*arguments).output
        assert finals(out) == {"al": 6}
    summary = batch_command(*arguments, "--course", other).output
    assert "al, ex03: 6 -> 10 (policy changed, another course)" in summary
    shutil.rmtree(course)
    assert batch_command(*arguments).exit_code == 0


def test_the_builtin_course_is_found_in_a_new_installation(add, tmp_path, out, course, monkeypatch):
    monkeypatch.setattr(ledger, "builtin_root", lambda: course)
    add({"al.py": scoring(7), "bo.py": scoring(8)})
    moved = course.rename(tmp_path / "new")
    monkeypatch.setattr(ledger, "builtin_root", lambda: moved)
    assert "7 -> 9" in command("adjust", "al", "--out", out, "--score", "9", "--reason", "x").output


def test_moves_are_of_the_final_grade_and_stay_until_an_export(add, out, course):
    set_policy(course, f"{POLICY}  attempts: last")
    add({f"al_{ON_TIME}_ex03.py": scoring(5.5), f"bo_{ON_TIME}_ex03.py": scoring(10)}, **TIMED)
    add({f"al_{LATE_5}_ex03.py": scoring(10), f"bo_{LATE_4}_ex03.py": scoring(10)}, **TIMED)
    add({f"cy_{ON_TIME}_ex03.py": scoring(1)}, **TIMED)
    summary = batch_command("--out", out).output
    assert "al, ex03: 5.5 -> 5 (another hand-in)" in summary
    assert "bo, ex03: 10 -> 6 (another hand-in)" in summary
    assert "10 → 6" in (out / "index.html").read_text()

    export("canvas", SHEET.format("", "", ""), out)
    assert "10 → 6" not in (out / "index.html").read_text()
    assert "moved" not in batch_command("--out", out).output
    assert "10 → 6" in (out / "staff/bo.html").read_text()
    assert (out / "canvas-upload.csv").exists()


def test_a_comment_keeps_the_flag_and_the_first_reason(add, out):
    add({"al.py": scoring(5), "bo.py": scoring(1)})
    command("adjust", "al", "--out", out, "--score", "8", "--reason", "Appeal upheld")
    add({"al.py": scoring(9)})
    command("adjust", "al", "--out", out, "--comment", "Well done", "--reason", "Praise")
    adjustment = results(out)["al", "ex03"]["adjustment"]
    assert [adjustment[k] for k in ("score", "reason", "comment")] == [
        8,
        "Appeal upheld",
        "Well done",
    ]
    assert "adjusted, then regraded" in (out / "grades.csv").read_text()
    assert "Praise" in (out / "staff/al.html").read_text()


def test_the_feedback_page_leads_with_the_grade_and_its_dates(add, out, course, page):
    set_policy(course, f"{POLICY}  extensions: {{al: 2026-03-03 17:00}}")
    add({f"al_{LATE_4}_ex03.py": scoring(10), f"bo_{LATE_4}_ex03.py": scoring(10)}, **TIMED)
    command("adjust", "bo", "--out", out, "--score", "9", "--reason", "Ill")
    page.goto((out / "feedback/al.html").as_uri())
    assert page.locator(".score").inner_text() == "Grade 8 / 10"
    assert page.locator(".explanation li").all_inner_texts() == [
        "Due 2026-03-01 23:59 EST.",
        "Your extension: until 2026-03-03 17:00 EST.",
        "Handed in 2026-03-05 12:00 EST.",
        "The checks gave 10 / 10.",
        "2 days late.",
        "The late penalty is 20%: 2 points off.",
    ]
    page.goto((out / "feedback/bo.html").as_uri())
    assert page.locator(".score b").inner_text() == "9"


def with_a_repair():
    common = {"title": "Check", "hidden": False, "points": 0.0}
    checks = [
        CheckResult(id="a", status="failed", max_points=3.0, message=verbatim("Wrong."), **common),
        CheckResult(id="b", status="blocked", max_points=6.0, passes_once_repaired=True, **common),
    ]
    finding = Finding(
        location=Location("ex03.py", 1, "y = x - b"),
        evidence="repair",
        message=verbatim("A change here helps."),
        check="a",
        fix=Fix(1, 1, "y = x + repaired\n"),
    )
    return Record(
        exercise="ex03",
        title="Title",
        status="graded",
        score=1.0,
        max_score=10.0,
        checks=checks,
        findings=[finding],
        sources=[Source("ex03.py", "y = x - b\n")],
    )


def test_carry_forward_is_shown_to_the_staff_and_given_on_request(add, out, course):
    judges = ReadingJudges({"sign": with_a_repair()})
    line = add({f"al_{LATE_4}_ex03.py": scoring("sign")}, judges=judges, **TIMED)["al", "ex03"]
    assert (line["final_score"], line["blocked_points"]) == (0.6, 6)
    assert "checks worth 6 points" in (out / "index.html").read_text()
    for share in ("0.5", "50%"):
        set_policy(course, f"{POLICY}  carry_forward: {share}")
        line = pretend_batch(None, out, course)["al", "ex03"]
        assert (line["score"], line["carried_forward"], line["final_score"]) == (1, 3, 2.4)


@pytest.mark.parametrize(
    ("settings", "is_shown"),
    [
        ("", False),
        (POLICY, True),
        (POLICY.replace("2026", "2226"), False),
        (f"{POLICY}  extensions: {{bo: 2226-01-01}}", False),
        (f"{POLICY}feedback: line", False),
        ("feedback: fix", True),
    ],
)
def test_no_fix_reaches_a_student_before_the_deadline(add, out, course, settings, is_shown):
    set_policy(course, settings)
    add({"aal_1_11_ex03.py": scoring("sign")}, judges=ReadingJudges({"sign": with_a_repair()}))
    export("canvas", SHEET.format("", "", ""), out)
    assert ("repaired" in (out / "feedback/1.html").read_text()) == is_shown
    assert "repaired" in (out / "staff/1.html").read_text()
    with zipfile.ZipFile(out / "canvas-feedback.zip") as archive:
        assert is_shown or b"repaired" not in archive.read("aal_1_11_feedback.py")


def test_gradescope_shows_a_fix_only_if_the_course_says_so():
    assert "ex03.py, line 1" in to_results(with_a_repair(), None)["output"]
    assert "repaired" not in json.dumps(to_results(with_a_repair(), None))
    assert "repaired" in to_results(with_a_repair(), "fix")["output"]
