"""How far reports and hints take a student, and what they leave behind."""

import re
import shutil
import subprocess
from contextlib import nullcontext
from types import SimpleNamespace

import pytest
from support import ROOT, mistaken_source, reference_source

from grader.course.course import load_course
from grader.student import grading
from grader.student.command_line import command_line
from grader.student.workspace import Workspace

STUB = "exercises/ex03_batched_training/ex03.py"


@pytest.fixture(scope="module")
def shared_judge(pristine_pool):
    """A real judge that starts once, and searches each answer once."""
    records = {}

    def grade(job, on_verdict):
        if repr(job) not in records:
            records[repr(job)] = pristine_pool.grade(job, on_verdict)
        return records[repr(job)]

    return SimpleNamespace(grade=grade)


@pytest.fixture
def say(run, workspace, shared_judge, monkeypatch):
    """What a command prints in the workspace."""
    monkeypatch.setattr(grading, "_judges", lambda *_: nullcontext(shared_judge))

    def say(*arguments, cwd=workspace):
        done = run(*arguments, cwd=cwd)
        assert done.exit_code in (0, 1, 2), done.output
        return done.output

    return say


def add_to_course(root, text):
    with (root / "exercises/course.yaml").open("a") as file:
        file.write(text)


def test_one_mistake_takes_one_screen(say, workspace):
    shutil.copy(ROOT / "examples/ex03_no_zero_grad.py", workspace / STUB)
    lines = say("ex03").splitlines()
    assert len(lines) < 24 and max(map(len, lines)) <= 80
    assert "train_x = tensor (" in "".join(lines)
    assert "`predict` gives one prediction" in say("ex03", "-v")


def test_a_hint_is_about_the_failure_and_not_about_what_passes(say, workspace):
    (workspace / STUB).write_text(mistaken_source("ex03", "zero-grad-missing"))
    for _ in range(5):
        told = " ".join(say("hint").split())
    assert "adds to `.grad`" in told and "That was the last hint" in told
    assert "Start with `predict`" not in told


def test_hints_start_again_when_the_failure_is_another(say, workspace):
    (workspace / STUB).write_text("def predict(x, weight, bias):\n    return x @ x\n")
    say("hint")
    assert "Hint 2 of" in say("hint")
    (workspace / STUB).write_text("def predict(x, weight, bias):\n    return x @ weight + bias\n")
    told = say("hint")
    assert "In `evaluate`" in told
    assert "Hint 2 of" not in told and "Start with `predict`" not in told


def test_a_hint_follows_the_last_file_where_there_is_no_working_copy(say, tmp_path):
    (tmp_path / "mine.py").write_text("def predict(x, weight, bias):\n    return x @ x\n")
    say("ex03", "mine.py", cwd=tmp_path)
    assert "Look at mine.py, line 2" in say("hint", "ex03", cwd=tmp_path)


def test_another_file_leaves_the_progress_alone(say, workspace):
    (workspace / "theirs.py").write_text(reference_source("ex03"))
    assert "8.5 / 8.5" in say("ex03", "theirs.py")
    assert "0 of 1 passed" in say("list")
    (workspace / STUB).write_text(reference_source("ex03"))
    say("ex03", STUB)
    assert "1 of 1 passed" in say("list")


def test_a_print_in_a_passing_answer_is_shown(say, workspace):
    talking = reference_source("ex03").replace("return x @", "print('rows', len(x)); return x @")
    (workspace / STUB).write_text(talking)
    assert re.search(r"Done!(?s:.*)rows \d", say("ex03"))
    assert re.search(r"rows \d", (workspace / "reports/ex03.html").read_text())


def test_an_untouched_stub_names_its_file_and_the_task(say, workspace):
    for report in (say("ex03"), (workspace / "reports/ex03.html").read_text()):
        assert STUB in report and "grade show ex03" in report


@pytest.mark.parametrize("shell", ["sh", "zsh"])
@pytest.mark.parametrize(
    "name", ["ex03.py", "my answer (1).py", "作业#1.py", "it's $5 *.py", "~=x"]
)
def test_an_offered_command_survives_being_pasted(shell, name):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    script = f"grade() {{ printf '%s\\n' \"$@\"; }}; {command_line('ex03', name)}"
    words = subprocess.check_output([shell, "-c", script], text=True).splitlines()
    assert words == ["ex03", name]


def test_the_rerun_line_holds_only_what_cmd_exe_reads_too(say, workspace):
    (workspace / "my answer.py").write_text(mistaken_source("ex03", "zero-grad-missing"))
    [command] = re.findall(r"rerun +(.*)", say("ex03", "my answer.py"))
    assert command == 'grade ex03 "my answer.py" --check test_later_steps'


def level(root):
    course = load_course(root)
    return Workspace(course).feedback(course.exercise("ex03"))


def test_the_built_in_course_is_for_practice_and_a_handout_may_be_for_marks(workspace):
    assert (level(ROOT), level(workspace)) == ("fix", "kind")
    add_to_course(workspace, "feedback: fix\n")
    assert level(workspace) == "fix"


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        ("{time_zone: UTC, deadline: 2999-01-01}", "kind"),
        ("{time_zone: UTC, deadline: 2001-01-01}", "fix"),
        ("{time_zone: UTC, deadline: some day}", "kind"),
        ("{time_zone: UTC, deadline: 2001-01-01, extensions: {ada: 2999-01-01}}", "kind"),
    ],
)
def test_no_fix_is_shown_until_every_deadline_has_passed(course, policy, expected):
    add_to_course(course, f"policy: {policy}\n")
    assert level(course) == expected


SLIP = reference_source("ex03").replace("x @ weight + bias", "x @ weight - bias")
FIXED = "weight + bias"


def test_hints_give_the_line_then_the_kind_of_change_then_the_fix(say, workspace):
    add_to_course(workspace, "feedback: fix\n")
    (workspace / STUB).write_text(SLIP)
    line, kind, fix = (say("hint") for _ in range(3))
    assert re.search(r"> 8 \| +return x @ weight - bias", line)
    assert "operator" not in line
    assert "operator" in kind and FIXED not in kind
    assert re.search(r"\+ +\| +return x @ weight \+ bias\n", fix)
    assert "That was the last hint" in fix


@pytest.mark.parametrize(
    ("setting", "gives_kind", "gives_fix"),
    [("feedback: line", False, False), ("", True, False), ("feedback: fix", True, True)],
)
def test_only_hints_and_json_go_past_the_line_and_no_further_than_the_course_allows(
    say, workspace, setting, gives_kind, gives_fix
):
    add_to_course(workspace, setting)
    (workspace / STUB).write_text(SLIP)
    hints = [say("hint") for _ in range(3)]
    for text in (hints[-1], say("ex03", "--json")):
        assert ("operator is wrong" in text, FIXED in text) == (gives_kind, gives_fix)
    shown = say("ex03", "-v", "--junit", "reports/junit.xml")
    kept = [path.read_text() for path in (workspace / "reports").rglob("*.*") if path.is_file()]
    assert len(kept) == 4
    for text in (shown, *kept):
        assert "operator is wrong" not in text and FIXED not in text
