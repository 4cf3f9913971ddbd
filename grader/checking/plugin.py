"""The pytest plugin that makes test functions into checks."""

import importlib.util
import sys
from collections import defaultdict
from collections.abc import Callable, Generator
from pathlib import Path
from typing import Any

import pytest

# The one private import: pytest has no public way to run an item again without reporting it.
from _pytest.runner import runtestprotocol

from grader.checking.attempt import Attempt
from grader.checking.check import MARKERS, Check, read_checks
from grader.checking.inputs import Inputs, derive_seed
from grader.checking.outcome import Outcome
from grader.checking.student import Code, Reference, Student
from grader.core.errors import AuthorError
from grader.course.exercise import Exercise, exercise_of_checks

_CHECK = pytest.StashKey[Check]()
_ATTEMPT = pytest.StashKey[Attempt]()


class ChecksPlugin:
    """With `attempt_for`, checks that pytest itself runs are run against what that returns."""

    def __init__(self, attempt_for: Callable[[Exercise], Attempt] | None = None) -> None:
        self.checks: dict[Exercise, list[Check]] = {}
        self.broken: dict[Exercise, AuthorError] = {}
        self._attempt_for = attempt_for
        self._item: pytest.Item | None = None  # asking for `request` would double a fixture's cost

    def run(self, attempt: Attempt, check: Check) -> Outcome:
        """Run one check quietly. Raises if the grader or the course is at fault."""
        check.item.stash[_ATTEMPT] = attempt
        try:
            runtestprotocol(check.item, log=False, nextitem=None)
        finally:
            del check.item.stash[_ATTEMPT]
        if attempt.fault:
            raise attempt.fault
        return attempt.outcomes[check.id]

    def _attempt(self, item: pytest.Item) -> Attempt:
        if _ATTEMPT in item.stash or self._attempt_for is None:
            return item.stash[_ATTEMPT]
        return self._attempt_for(item.stash[_CHECK].exercise)

    def pytest_configure(self, config: pytest.Config) -> None:
        for marker in MARKERS:
            config.addinivalue_line("markers", marker)

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        exercise = isinstance(collector, pytest.Module) and exercise_of_checks(collector.path)
        if exercise and collector.path.name == exercise.hidden_checks.name:
            _make_importable(exercise.public_checks)

    @pytest.hookimpl(wrapper=True)
    def pytest_collection_modifyitems(
        self, items: list[pytest.Item]
    ) -> Generator[None, None, None]:
        # Before -k deselects any, so that points are split the same way whatever is selected.
        owners = {path: exercise_of_checks(path) for path in {item.path for item in items}}
        by_exercise = defaultdict(list)
        for item in items:
            if isinstance(item, pytest.Function) and (exercise := owners[item.path]):
                by_exercise[exercise].append(item)
        for exercise, own in by_exercise.items():
            try:
                self.checks[exercise] = read_checks(exercise, own)
            except AuthorError as error:
                self.broken[exercise] = error
            for check in self.checks.get(exercise, ()):
                check.item.stash[_CHECK] = check
        return (yield)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        self._item = item
        if _CHECK in item.stash:
            self._attempt(item).begin(item.stash[_CHECK])

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_call(self, item: pytest.Item) -> None:
        # Not during setup, where pytest would report "to do" as an error in the check.
        if _CHECK in item.stash:
            self._attempt(item).require_prerequisites(item.stash[_CHECK])

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> pytest.TestReport | None:
        if _CHECK not in item.stash or not (call.excinfo or call.when == "call"):
            return None
        attempt = self._attempt(item)
        earlier_fault = attempt.fault
        outcome = attempt.end(item.stash[_CHECK], call.excinfo.value if call.excinfo else None)
        # Made here, as pytest's own report would hold frames of the grader and take long to build.
        verdict: Any = "passed"
        text: Any = None
        if attempt.fault is not earlier_fault:
            verdict, text = "failed", f"Not graded: {attempt.fault}"
        elif outcome.failure and outcome.status in ("blocked", "skipped"):
            verdict = "skipped"
            text = (str(item.path), (item.location[1] or 0) + 1, outcome.failure.message)
        elif outcome.failure:
            verdict = "failed"
            text = outcome.failure.message if _ATTEMPT in item.stash else _details(attempt, outcome)
        keywords: Any = dict.fromkeys(item.keywords, 1)
        phase: Any = call.when
        return pytest.TestReport(
            item.nodeid, item.location, keywords, verdict, text, phase, duration=call.duration
        )

    @pytest.fixture
    def student(self) -> Code:
        """The submission."""
        attempt, outcome = self._running("student")
        return Student(outcome, attempt.solution, attempt.running)

    @pytest.fixture
    def reference(self) -> Code:
        """The reference solution, by way of the answer key."""
        attempt, outcome = self._running("reference")
        return Reference(outcome, attempt.solution)

    @pytest.fixture
    def rng(self) -> Inputs:
        """Random inputs, seeded for this check."""
        attempt, outcome = self._running("rng")
        check = outcome.check
        return Inputs(derive_seed(attempt.solution.seed, check.exercise.id, check.id))

    @pytest.fixture
    def device(self) -> str:
        """The kind of device on which the code runs: cpu, cuda, mps or sim."""
        return self._running("device")[0].solution.workers.device

    def _running(self, fixture: str) -> tuple[Attempt, Outcome]:
        if not (self._item and _CHECK in self._item.stash):
            pytest.fail(f"`{fixture}` is for the checks of an exercise", pytrace=False)
        attempt = self._attempt(self._item)
        return attempt, attempt.outcomes[self._item.stash[_CHECK].id]


def _details(attempt: Attempt, outcome: Outcome) -> str:
    result = attempt.result(outcome)
    rows = {
        "tried": result.tried,
        **result.inputs,
        "expected": result.expected,
        "got": result.actual,
        "your code": f"{result.location}: {result.location.text}" if result.location else "",
        "printed": result.output,
    }
    lines = [f"  {label}: {text}" for label, text in rows.items() if text]
    return "\n".join([result.message, *lines, f"The check: {result.title}"])


def _make_importable(path: Path) -> None:
    """Let hidden checks import helpers from the public ones.

    Putting the folder on sys.path would do that too, but would also expose the working copy.
    """
    if getattr(sys.modules.get(path.stem), "__file__", None) == str(path):
        return
    spec = importlib.util.spec_from_file_location(path.stem, path)
    if spec and spec.loader:
        module = sys.modules[path.stem] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:  # reported when pytest collects that file itself
            del sys.modules[path.stem]
