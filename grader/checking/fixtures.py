"""The fixtures that checks ask for."""

from collections.abc import Callable
from typing import Any

import pytest

from grader.checking.attempt import Attempt
from grader.checking.inputs import Inputs
from grader.checking.student import Code


class _CurrentInputs(Inputs):
    """Draws from the stream of whichever check or fixture is running."""

    def __init__(self, current: Callable[[], Attempt]) -> None:
        self._current = current

    def __getattr__(self, name: str) -> Any:
        return getattr(self._current().rng, name)


class Fixtures:
    """Each follows the running check. So it can have the widest scope, and serve any fixture."""

    NAMES = ("student", "reference", "rng", "device")

    def __init__(self, current: Callable[[], Attempt]) -> None:
        self._current = current

    @pytest.fixture(scope="session")
    def student(self) -> Code:
        """The submission."""
        return Code(lambda: self._current().student)

    @pytest.fixture(scope="session")
    def reference(self) -> Code:
        """The reference solution, by way of the answer key."""
        return Code(lambda: self._current().reference)

    @pytest.fixture(scope="session")
    def rng(self) -> Inputs:
        """Random inputs, seeded for the check or fixture that draws them."""
        return _CurrentInputs(self._current)

    @pytest.fixture(scope="session")
    def device(self) -> str:
        """The kind of device on which the code runs: cpu, cuda, mps or sim."""
        return self._current().solution.workers.device
