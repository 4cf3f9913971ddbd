"""Reads the checks of an exercise when its first job comes, and keeps them."""

import importlib.util
import traceback

import pytest

from grader.checking.answer_key.practice import read_practice_key
from grader.checking.check import Check, verify_prerequisites
from grader.checking.plugin import ChecksPlugin
from grader.core.errors import AuthorError, UsageError
from grader.core.phrase import Message
from grader.core.wording.checking import Author
from grader.course.exercise import MANIFEST, Exercise


class Collector:
    def __init__(self, session: pytest.Session, plugin: ChecksPlugin) -> None:
        self._session = session
        self._plugin = plugin
        self._import_errors: list[Message] = []
        session.config.pluginmanager.register(self)

    def checks(self, exercise: Exercise) -> list[Check]:
        """The public checks, then the hidden ones. Raises AuthorError if they cannot be read."""
        if exercise not in self._plugin.checks and exercise not in self._plugin.broken:
            _require_packages(exercise)
            if exercise.is_handout:  # before an edited file of checks is imported
                read_practice_key(exercise)
            try:
                self._collect(exercise)
            except AuthorError as error:
                self._plugin.broken[exercise] = error
        if exercise in self._plugin.broken:
            raise AuthorError(self._plugin.broken[exercise].message)
        return self._plugin.checks[exercise]

    def _collect(self, exercise: Exercise) -> None:
        public = exercise.public_checks
        if not public.is_file():
            raise AuthorError(Author.NO_FILE(path=str(public)))
        files = [str(path) for path in (public, exercise.hidden_checks) if path.is_file()]
        self._import_errors.clear()
        self._session.perform_collect(files)
        if self._import_errors:
            raise AuthorError(self._import_errors[0])
        if exercise in self._plugin.broken:
            return
        checks = self._plugin.checks.setdefault(exercise, [])
        # In a student's copy, all of the checks may be hidden ones.
        if not checks and not exercise.is_handout:
            raise AuthorError(Author.NO_CHECKS(path=str(public)))
        verify_prerequisites(checks)

    def pytest_exception_interact(
        self, node: pytest.Item | pytest.Collector, call: pytest.CallInfo[object]
    ) -> None:
        """Called when a file of checks cannot be imported."""
        if not isinstance(node, pytest.Collector):
            return
        assert call.excinfo is not None
        error = call.excinfo.value
        if isinstance(error, pytest.Collector.CollectError):
            error = error.__cause__ or error
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(node.path)]
        line = lines[-1] if lines else getattr(error, "lineno", None)
        place = f"{node.path}, line {line}" if line else str(node.path)
        text = " ".join(str(error).split())
        self._import_errors.append(Author.RAISED(place=place, kind=type(error).__name__, text=text))


def _require_packages(exercise: Exercise) -> None:
    for package in exercise.manifest.packages:
        name = package.partition(".")[0]
        if importlib.util.find_spec(name) is None:
            raise UsageError(Author.NO_PACKAGE(path=str(exercise.folder / MANIFEST), name=name))
