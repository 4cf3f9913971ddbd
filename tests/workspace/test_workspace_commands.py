"""The commands that a student uses from day to day."""

import json
import re
import shlex

import pytest
from support import exercise, grade, job, mistaken_source, reference_source

from grader.core.errors import UsageError
from grader.course.course import load_course

STUB = "exercises/ex03_batched_training/ex03.py"


def test_a_failure_gives_the_command_that_reruns_it_and_list_follows(run, workspace):
    (workspace / STUB).write_text(mistaken_source("ex03", "zero-grad-missing"))
    assert "0 of 1 passed" in run("list", cwd=workspace).output
    [command] = re.findall(r"rerun +(.*)", run("ex03", cwd=workspace).output)
    assert re.search(r"> +ex03 +Batched training +5 / 8.5 +in progress\s", list_of(run, workspace))

    (workspace / STUB).write_text(reference_source("ex03"))
    done = run(*shlex.split(command)[1:], "--json", cwd=workspace)
    ran = [check["id"] for check in json.loads(done.stdout)["checks"]]
    assert (done.exit_code, ran) == (0, ["test_first_loss", "test_later_steps"])
    assert "5 / 8.5  in progress, edited since" in list_of(run, workspace)


def list_of(run, workspace):
    return run("list", cwd=workspace).output


def test_checks_are_picked_by_name_or_case(pristine_pool):
    def ran(name):
        record = pristine_pool.grade(job("ex03", reference_source("ex03"), only=name))
        return [check.id for check in record.checks]

    assert ran("Predict") == ["test_predict[several rows]", "test_predict[one row]"]
    assert ran("test_predict[one row]") == ["test_predict[one row]"]
    with pytest.raises(UsageError, match="Did you mean test_stopping"):
        ran("test_stoping")


def test_pdb_stops_at_the_start_of_a_function_with_a_wrong_result(workspace):
    (workspace / STUB).write_text(mistaken_source("ex03", "sum-not-mean"))
    typed = "p tuple(y.shape) == (len(x), 1)\nstep\nstep\nstep\nwhere\ncontinue\n"
    done = grade("ex03", "--check", "test_evaluate", "--pdb", cwd=workspace, input=typed)
    stops = re.findall(r"> (\S+)\(\d+\)(\w+)\(\)", done.stdout)
    assert (stops[0], stops[-1]) == (("ex03.py", "evaluate"), ("ex03.py", "predict"))
    assert "(Pdb) True" in done.stdout
    assert "runner.py" not in done.stdout
    # The debugger's call is the one that the report shows.
    got, received = re.search(r"got +(\S+)(?s:.*)receives: (\S+)", done.stdout).groups()
    assert float(received) == pytest.approx(float(got), rel=1e-5)
    assert done.returncode == 1


def test_pdb_opens_the_line_that_raised(workspace):
    (workspace / STUB).write_text("def predict(x, weight, bias):\n    z = 7\n    return x @ x\n")
    done = grade("ex03", "--pdb", cwd=workspace, input="p z\nquit\n")
    assert "> ex03.py(3)predict()\n-> return x @ x\n(Pdb) 7\n" in done.stdout


def test_no_hidden_call_is_written_down_for_the_debugger(pool, tmp_path):
    source = reference_source("ex03").replace("> target", ">= target")
    record = pool.grade(job("ex03", source, replay_file=str(tmp_path / "replay")))
    assert {check.hidden for check in record.checks if check.status != "passed"} == {True}
    assert not (tmp_path / "replay").exists()


def test_hints_come_one_at_a_time(run, workspace):
    count = len(exercise("ex03").manifest.hints)
    told = [run("hint", *["ex3"][: n % 2], cwd=workspace).output for n in range(count + 1)]
    assert [text.count("Hint ") for text in told] == [*range(1, count + 1), count]
    assert "That was the last hint" in told[-1]


def test_show_prints_the_task_as_text(run, workspace):
    task = load_course(workspace).exercise("ex03").task
    task.write_text("# Title\n[bold]\x1b[2J\n")
    assert run("show", "EX03", cwd=workspace).output == "# Title\n[bold]\\x1b[2J\n"


@pytest.mark.parametrize(
    ("words", "advice"),
    [("hint xe03", "ex03?"), ("show batched_training", "ex03?"), ("wacth", "`grade watch`?")],
)
def test_a_mistyped_name_gets_a_suggestion(run, pristine, words, advice):
    done = run(*words.split(), cwd=pristine)
    assert done.exit_code == 2
    assert f"Did you mean {advice}" in done.output


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("grade e", ["ex03", "export"]),
        ("grade hint ", ["ex03"]),
        ("grade validate e", ["ex03"]),
        ("grade ex03 --pd", ["--pdb"]),
        ("grade ex03 --check test_first", ["test_first_loss", "test_first_step"]),
    ],
)
def test_completion(run, pristine, line, offered):
    env = {
        "_GRADE_COMPLETE": "bash_complete",
        "COMP_WORDS": line,
        "COMP_CWORD": f"{line.count(' ')}",
    }
    assert run(cwd=pristine, env=env).output.split() == [f"plain,{word}" for word in offered]
