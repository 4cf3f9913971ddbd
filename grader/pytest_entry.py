"""The pytest entry point. It loads in every pytest run, so it does nothing until it sees checks."""

from pathlib import Path

import pytest

_PLUGIN = "torch-grader-checks"


def pytest_addoption(parser: pytest.Parser) -> None:
    # Prefixed, since a plain --device or --seed would clash with other projects' options.
    group = parser.getgroup("torch-grader")
    group.addoption(
        "--grader-submission", metavar="PATH", help="what to check (default: the working copy)"
    )
    group.addoption("--grader-device", default="cpu", choices=["cpu", "cuda", "mps", "auto", "sim"])
    group.addoption("--grader-seed", default=0, type=int, help="the seed of the random inputs")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> None:
    plugins = parent.config.pluginmanager
    if file_path.parts[-3:-2] in (("exercises",), ("solutions",)) and not plugins.has_plugin(
        _PLUGIN
    ):
        from grader.course.exercise import exercise_of_checks

        if exercise_of_checks(file_path):
            from grader.sandbox.launch import new_launcher

            launcher = new_launcher(keep_warm=True)  # first, so that both import torch at once
            from grader.judging.plain_pytest import PlainPytest

            plugins.register(PlainPytest(parent.config, launcher), _PLUGIN)
