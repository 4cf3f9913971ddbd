"""The pytest plugin that makes test functions into checks."""

import contextlib
from collections import defaultdict
from collections.abc import Callable, Generator
from functools import partial
from pathlib import Path
from typing import Any

import pytest

# pytest has no public way to run an item again without reporting it, nor to end its fixtures.
from _pytest.runner import runtestprotocol

from grader.checking.attempt import Attempt
from grader.checking.check import MARKERS, Check, read_checks
from grader.checking.check_modules import CheckModules
from grader.checking.fixtures import Fixtures
from grader.checking.outcome import Outcome
from grader.core.errors import AuthorError
from grader.core.wording.checking import Pytest
from grader.course.exercise import Exercise, exercise_of_checks

_CHECK = pytest.StashKey[Check]()


class _FileOfChecks(pytest.Module):
    load: Callable[[], object]

    def _getobj(self) -> object:
        return self.load()


class ChecksPlugin:
    """With `attempt_for`, checks that pytest itself runs are run against what that returns."""

    def __init__(self, attempt_for: Callable[[Exercise], Attempt] | None = None) -> None:
        self.checks: dict[Exercise, list[Check]] = {}
        self.broken: dict[Exercise, AuthorError] = {}
        self._attempt_for = attempt_for
        self._attempt: Attempt | None = None  # the one to which the live fixtures belong
        self._item: Any = None  # the check that ran last
        self._is_quiet = False
        self._modules = CheckModules()

    def run(self, attempt: Attempt, check: Check) -> Outcome:
        """Run one check quietly. Raises if the grader or the course is at fault."""
        self._turn_to(attempt, check)
        self._is_quiet = True
        try:
            # With its parent as what comes next, only the check's own fixtures are ended.
            following: Any = check.item.parent
            runtestprotocol(check.item, log=False, nextitem=following)
        finally:
            self._is_quiet = False
        if attempt.fault:
            raise attempt.fault
        return attempt.outcomes[check.id]

    def finish(self, attempt: Attempt) -> None:
        """End the attempt's fixtures, and let its worker go."""
        if attempt is self._attempt:
            self._end_fixtures()
            self._attempt = None
        attempt.running.unload()

    def _turn_to(self, attempt: Attempt, check: Check) -> None:
        """A fixture of wider scope is never shared between two programs, or two workers."""
        attempt.prepare_for(check)
        goes_on = attempt is self._attempt and not attempt.has_stale_fixtures
        self._end_fixtures(keep_for=check.item if goes_on else None)
        self._attempt, self._item = attempt, check.item
        self._modules.turn_to(check.exercise, hidden=check.hidden)

    def _end_fixtures(self, keep_for: pytest.Item | None = None) -> None:
        if self._item:
            # Their checks have their verdicts, whatever happens now.
            with contextlib.suppress(Exception, BaseExceptionGroup, pytest.fail.Exception):
                self._item.session._setupstate.teardown_exact(keep_for)

    def _current(self) -> Attempt:
        if self._attempt is None:
            pytest.fail(Pytest.NOT_A_CHECK(), pytrace=False)
        return self._attempt

    def pytest_configure(self, config: pytest.Config) -> None:
        for marker in MARKERS:
            config.addinivalue_line("markers", marker)
        config.pluginmanager.register(Fixtures(self._current))
        config.add_cleanup(self._modules.close)

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makemodule(
        self, module_path: Path, parent: pytest.Collector
    ) -> pytest.Module | None:
        exercise = exercise_of_checks(module_path)
        if exercise is None:
            return None
        file = _FileOfChecks.from_parent(parent, path=module_path)
        file.load = partial(self._modules.import_checks, exercise, module_path)
        return file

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
        if _CHECK not in item.stash:
            self._attempt = None
            return
        check = item.stash[_CHECK]
        if self._attempt_for and not self._is_quiet:
            self._turn_to(self._attempt_for(check.exercise), check)
        self._current().begin(check)
        if self._is_quiet:  # before a fixture trains a model in vain
            self._current().require_prerequisites(check)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_teardown(self) -> Generator[None, None, None]:
        log = self._attempt and self._attempt.log
        try:
            return (yield)
        finally:
            if log:
                log.end()

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(
        self, fixturedef: pytest.FixtureDef[Any], request: Any
    ) -> Generator[None, object, object]:
        name, attempt = fixturedef.argname, self._attempt
        if attempt is None or fixturedef.scope == "function" or name in Fixtures.NAMES:
            return (yield)
        request.addfinalizer(lambda: attempt.end_fixture(name))
        # Each file has its own inputs, so that public checks tell nothing about hidden ones.
        is_local = fixturedef.scope in ("module", "class")
        scope = request.node.name if is_local else fixturedef.func.__module__
        with attempt.in_fixture(name, f"{scope}::{name}[{request.param_index}]"):
            return (yield)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_call(self, item: pytest.Item) -> None:
        # Not during setup, where pytest would report "to do" as an error in the check.
        if _CHECK in item.stash and not self._is_quiet:
            self._current().require_prerequisites(item.stash[_CHECK])

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> pytest.TestReport | None:
        if _CHECK not in item.stash:
            return None
        error = _error_of(item, call)
        verdict: Any = "passed"
        text: Any = None
        if error or call.when == "call":
            verdict, text = self._conclude(item, error)
        elif not self._is_quiet:
            return None
        # Made here, as pytest's own report would hold frames of the grader and take long to build.
        keywords: Any = {} if self._is_quiet else dict.fromkeys(item.keywords, 1)
        phase: Any = call.when
        return pytest.TestReport(
            item.nodeid, item.location, keywords, verdict, text, phase, duration=call.duration
        )

    def _conclude(self, item: pytest.Item, error: BaseException | None) -> tuple[str, object]:
        """End the check. Gives the verdict and the text for pytest's report."""
        attempt = self._current()
        earlier_fault = attempt.fault
        outcome = attempt.end(item.stash[_CHECK], error)
        if attempt.fault and attempt.fault is not earlier_fault:
            return "failed", str(Pytest.NOT_GRADED(reason=attempt.fault.message))
        if outcome.failure is None:
            return "passed", None
        if outcome.status in ("blocked", "skipped"):
            return "skipped", (str(item.path), (item.location[1] or 0) + 1, str(outcome.failure))
        return "failed", "" if self._is_quiet else _details(attempt, outcome)


def _error_of(item: pytest.Item, call: pytest.CallInfo[None]) -> BaseException | None:
    """A unittest class does not raise its failures. pytest collects them on the item."""
    collected = vars(item).pop("_excinfo", None)
    excinfo = collected[0] if collected else call.excinfo
    return excinfo.value if excinfo else None


def _details(attempt: Attempt, outcome: Outcome) -> str:
    result = attempt.result(outcome)
    rows = {
        Pytest.TRIED(): result.tried,
        **result.inputs,
        Pytest.EXPECTED(): result.expected,
        Pytest.GOT(): result.actual,
        Pytest.YOUR_CODE(): f"{result.location}: {result.location.text}" if result.location else "",
        Pytest.PRINTED(): result.output,
    }
    lines = [f"  {label}: {text}" for label, text in rows.items() if text]
    return "\n".join([result.message, *lines, Pytest.THE_CHECK(title=result.title)])
