"""Points, limits and faults, through real judges and workers."""

import psutil
import pytest
from tiny import RIGHT, SECRET, answer, doubling, statuses, write_course

from grader.core.errors import UsageError
from grader.core.student_view import for_student
from grader.judging.jobs import Job, Settings
from grader.judging.pool import JudgePool

WRONG = RIGHT.replace("2 * x", "3 * x")


def test_cases_share_their_points_exactly(judges):
    record = judges.grade(answer(RIGHT))
    assert (record.status, record.score, record.max_score) == ("graded", 5, 5)
    assert [check.points for check in record.checks[:3]] == [0.34, 0.33, 0.33]
    assert record.checks[0].title == "Doubles."


def test_a_failure_shows_its_facts_and_blocks_what_needs_it(judges):
    record = judges.grade(answer(WRONG, search=True))
    first = record.checks[0]
    assert first.inputs["x"] and first.expected and first.actual
    assert (first.location.source, first.location.line) == ("ex01.py", 5)
    assert statuses(record)["test_gradient"] == "blocked"
    assert (record.score, record.mistakes) == (3, [])


def test_an_exception_points_at_the_students_line(judges):
    check = judges.grade(answer(doubling("torch.ones(2) @ torch.ones(3)"))).checks[0]
    assert (check.status, check.location.line) == ("error", 5)
    assert "Traceback" not in check.message and "site-packages" not in check.message


def test_an_untouched_function_is_to_do(judges):
    record = judges.grade(answer(doubling("raise NotImplementedError")))
    assert statuses(record)["test_double"] == statuses(record)["test_gradient"] == "todo"
    assert record.score == 3


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("while True: pass", "timeout"),
        ("while True:\n    try: sum(range(10**12))\n    except BaseException: pass", "timeout"),
        ("import sys; sys.exit(0)", "error"),
        ("import os; os._exit(0)", "error"),
        ("import ctypes; ctypes.string_at(0)", "error"),
        ("double(x)", "error"),
        ("input()", "error"),
        ("kept = torch.ones(10**9)", "memory"),
        ("kept = bytearray(10**10)", "memory"),
    ],
)
def test_a_disaster_costs_only_its_own_check(judges, body, status):
    once = "if x.ndim == 2:\n" + "".join(f"    {line}\n" for line in body.splitlines())
    record = judges.grade(answer(doubling(once)))
    assert [check.status for check in record.checks[:3]] == ["passed", status, "passed"]
    assert (record.score, record.max_score) == (3.67, 5)


def test_prints_and_warnings_cost_nothing(judges):
    noisy = """
        import sys, warnings
        warnings.warn("old", DeprecationWarning)
        print("on stderr", file=sys.stderr)
        for _ in range(10_000):
            print(x, "." * 10_000)
        """
    assert judges.grade(answer(doubling(noisy))).score == 5


def test_a_seed_fixes_the_record(judges):
    source = doubling("print(torch.rand(1), object())").replace("2 * x", "x + torch.rand(1)")
    first, again, other = (judges.grade(answer(source, seed=seed)) for seed in (7, 7, 8))
    assert first == again
    assert first.checks[0].inputs != other.checks[0].inputs


def test_two_mistakes_are_each_named_once(judges):
    source = RIGHT.replace("2 * x", "x * x").replace("-x", "torch.minimum(x, -x)")
    names = [mistake.id for mistake in judges.grade(answer(source)).mistakes]
    assert names == ["squared", "magnitude"]


def test_a_hidden_check_shows_a_student_only_its_title_and_points(judges):
    leaky = RIGHT.replace("return -x", "print(x)\n    assert x.max() < 99, x\n    return -x")
    record = judges.grade(answer(leaky))
    assert b"31337" in record.to_json() and SECRET.encode() in record.to_json()
    shown = for_student(record)
    assert b"31337" not in shown.to_json() and SECRET.encode() not in shown.to_json()
    assert (shown.checks[-1].title, shown.checks[-1].points) == ("Negates a large number.", 0)


def test_the_record_says_when_hidden_checks_remain(judges):
    record = judges.grade(answer(RIGHT, hidden=False))
    assert (record.max_score, record.hidden_remain, record.all_passed) == (4, True, True)


def test_nothing_and_nonsense_keep_the_maximum(judges):
    missing = judges.grade(Job(exercise="ex01_tiny", submission=None))
    broken = judges.grade(answer("def double(x:\n"))
    assert (missing.status, missing.score, missing.max_score) == ("missing", 0, 5)
    assert (broken.status, broken.score, broken.max_score) == ("unreadable", 0, 5)
    assert "line 1" in broken.message


def test_a_broken_reference_leaves_the_student_ungraded(tmp_path):
    reference = write_course(tmp_path) / "solutions/ex01_tiny/ex01.py"
    reference.write_text(RIGHT.replace("-x", "-y"))
    with JudgePool(Settings(course_root=str(tmp_path))) as pool:
        record = pool.grade(answer(RIGHT))
    assert (record.status, record.score) == ("ungraded", None)
    assert "test_ex01.py, line" in record.message


def test_grading_goes_on_after_the_fork_server_is_killed(tiny_course):
    before = set(psutil.Process().children())
    with JudgePool(Settings(course_root=str(tiny_course))) as pool:
        assert pool.grade(answer(RIGHT)).score == 5
        [server] = set(psutil.Process().children()) - before
        server.kill()
        assert pool.grade(answer(RIGHT)).score == 5


def test_spawned_workers_give_the_same_record(tiny_course, judges, monkeypatch):
    job = answer(doubling("import os; x.ndim == 2 and os._exit(3)"))
    monkeypatch.setenv("GRADER_START_METHOD", "spawn")
    with JudgePool(Settings(course_root=str(tiny_course))) as pool:
        assert pool.grade(job) == judges.grade(job)


def test_an_unknown_start_method_is_refused(tiny_course, monkeypatch):
    monkeypatch.setenv("GRADER_START_METHOD", "thread")
    with pytest.raises(UsageError, match="GRADER_START_METHOD"):
        JudgePool(Settings(course_root=str(tiny_course)))
