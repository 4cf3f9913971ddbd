"""How the first words of a command line are read."""

import json

import pytest
from click.testing import CliRunner
from support import reference_source

from grader.cli.main import main


def grade(*words):
    return CliRunner().invoke(main, list(map(str, words)))


@pytest.mark.parametrize(
    ("line", "usage"),
    [
        ("help", "grade [OPTIONS] COMMAND"),
        ("help all", "grade all"),
        ("help ex03", "grade EXERCISE"),
        ("-j 2 all --help", "grade all"),
        ("-j2 --json --seed=1 all --help", "grade all"),
        ("--out list batch --help", "grade batch"),
        ("--check list ex03 --help", "grade EXERCISE"),
        ("ex03 all --help", "grade EXERCISE"),
    ],
)
def test_the_command_is_found_wherever_the_options_stand(line, usage):
    result = grade(*line.split())
    assert result.exit_code == 0
    assert result.output.startswith(f"Usage: {usage}")


def test_a_file_alone_is_graded_for_the_exercise_that_it_answers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "homework.py").write_text(reference_source("ex01"))
    record = json.loads(grade("--json", "homework.py").stdout)
    assert (record["exercise"], record["score"]) == ("ex01", 10)


def test_a_file_that_shows_no_exercise_is_asked_about(tmp_path):
    (tmp_path / "a.py").write_text("x = 1")
    result = grade(tmp_path / "a.py")
    assert result.exit_code == 2
    assert "Which exercise" in result.output
