"""Deadlines, penalties, extensions and adjustments."""

import pytest
from classes import command, copy_course, pretend_batch, results, scoring, set_policy, write

from grader.classroom.gradebook.ledger import rules_of
from grader.core.errors import UsageError
from grader.course.course import load_course

POLICY = """\
policy:
  time_zone: America/New_York
  deadline: 2026-03-01 23:59:00
  late_penalty: {percent_per_day: 10%, max_percent: 30}
  extensions:
    0123: {ex3: 2026-03-05}
    nobody: 2026-03-05
"""
TIMES = {
    "sharp": "2026-03-02 04:59:00.000000 UTC",
    "second": "2026-03-02 04:59:01.000000 UTC",
    "two_days": "2026-03-03 00:00:00 -0500",
    "month": "2026-04-01 00:00:00 UTC",
    "0123": "2026-03-06 04:00:00 UTC",
    "garbled": "yesterday",
}


@pytest.fixture
def course(tmp_path):
    return copy_course(tmp_path / "course", POLICY)


@pytest.fixture
def download(tmp_path):
    files = {f"{name}/ex03/hw.py": scoring(8.25) for name in TIMES}
    files |= {f"{name}/ex03/timestamp.txt": text for name, text in TIMES.items()}
    return write(tmp_path / "submitted", files)


def finals(lines):
    return {student: line["final_score"] for (student, _), line in lines.items()}


def test_penalties_follow_the_policy_and_raw_scores_stay(download, out, course):
    lines = pretend_batch(download, out, course)
    assert finals(lines) == dict(zip(TIMES, [8.25, 7.43, 6.6, 5.78, 8.25, 8.25], strict=True))
    assert {line["score"] for line in lines.values()} == {8.25}
    assert lines["garbled", "ex03"]["timing"] == "unknown"

    set_policy(course, POLICY.replace("10%", "20"))
    assert finals(pretend_batch(download, out, course))["second"] == 6.6
    report = (out / "index.html").read_text()
    assert "match no student: nobody" in report
    assert "gives no time for 1" in report
    assert "1.65 points off" in (out / "feedback/second.html").read_text()


def test_a_late_mark_alone_costs_nothing_and_is_flagged(tmp_path, out, course):
    path = write(tmp_path / "in.zip", {"al_LATE_1_11_ex03.py": scoring(8)})
    [line] = pretend_batch(path, out, course).values()
    assert (line["timing"], line["final_score"]) == ("marked late", 8)
    assert "marked late" in (out / "grades.csv").read_text()


@pytest.mark.parametrize(
    "deadline",
    [
        "2026-03-01 23:00",
        "2026-03-01T15:00:00Z",
        "2026-03-01 10:00 -05:00",
        "2026-03-01 23:00 UTC+8",
        "2026-03-01 16:00 Europe/Berlin",
        "March 1, 2026 11pm",
        "2026/3/1 23:00 CST",
        "1 March 2026 23:00",
        "Sunday, March 1st, 2026 at 11:00 PM",
        "20260301T230000",
        "2026年3月1日 23:00",
    ],
)
def test_deadlines_as_people_write_them(course, deadline):
    set_policy(course, f"policy:\n  time_zone: asia/shanghai\n  deadline: {deadline}")
    deadline = rules_of(load_course(course)).deadlines["ex03"]
    assert f"{deadline:%Y-%m-%d %H:%M %Z}" == "2026-03-01 15:00 UTC"


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        ("{deadline: 2026-03-01 23:59:00}", "no time zone"),
        ("{deadline: 01/03/2026 10:00 UTC}", "several dates"),
        ("{deadline: March 1 10:00 UTC}", "several dates"),
        ("{deadline: March 2026 10:31 UTC}", "several dates"),
        ("{deadline: 1.3.26 10:00 UTC}", "several dates"),
        ("{deadline: 10:00 UTC 01/03/2026}", "several dates"),
        ("{carry_forward: 50}", "such as 0.5 or 50%"),
        ("{attempts: first}", "neither best nor last"),
        ("{deadline: 2026-02-30}", "not a date"),
        ("{deadline: 2026-03-01 10:00 CST}", "several zones"),
        ("{deadline: 2026-03-08 02:30, time_zone: America/New_York}", "clocks change"),
        ("{deadline: 2026-03-01, time_zone: EST}", "not a time zone"),
        ("{deadline: {ex99: 2026-03-01}}", "no exercise 'ex99'"),
        ("{late_penalty: {percent_per_day: 10}}", "needs a `deadline`"),
        ("{deadline: 2026-03-01 10:00Z, late_penalty: {percent_per_day: -5}}", "from 0 to 100"),
        ("{dedline: 2026-03-01}", "unknown key `dedline`"),
    ],
)
def test_a_doubtful_policy_is_refused(course, policy, cause):
    set_policy(course, f"policy: {policy}")
    with pytest.raises(UsageError, match=f"course.yaml.*{cause}"):
        rules_of(load_course(course))


def test_an_adjustment_survives_a_regrade_and_keeps_its_reason_private(download, out, course):
    pretend_batch(download, out, course)
    adjust = ("adjust", "month", "--out", out, "--reason", "in hospital")
    assert "5.78 -> 9 of 10" in command(*adjust, "--score", "9").output
    assert command(*adjust, "--comment", "Get <b>well</b>").exit_code == 0

    write(download, {"month/ex03/hw.py": scoring(4)})
    line = pretend_batch(download, out, course)["month", "ex03"]
    assert (line["score"], line["final_score"], line["late_penalty"]) == (4, 9, 0)
    assert "adjusted, then regraded" in (out / "grades.csv").read_text()
    feedback = (out / "feedback/month.html").read_text()
    assert "Get &lt;b&gt;well" in feedback
    assert "hospital" not in feedback
    assert "hospital" in (out / "staff/month.html").read_text()

    command(*adjust, "--clear")
    assert finals(results(out))["month"] == 2.8


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["sharp", "--score", "80"], "from 0 to 10"),
        (["sharp", "--score", "nan"], "from 0 to 10"),
        (["sharp"], "--score, --comment"),
        (["sharp", "ex01", "--score", "1"], "ex01 was not graded"),
        (["zed", "--score", "1"], "no student 'zed'"),
    ],
)
def test_a_bad_adjustment_changes_nothing(download, out, course, arguments, cause):
    before = pretend_batch(download, out, course)
    result = command("adjust", *arguments, "--out", out, "--reason", "appeal")
    assert (result.exit_code, cause in result.output) == (2, True)
    assert results(out) == before
