"""What a check, or a fixture that serves several, has asked of the code while it runs."""

from collections import Counter
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from grader.checking.answer_key.questions import Request
from grader.checking.inputs import Inputs
from grader.core.phrase import Message
from grader.core.record import Figure

_STEPS_SHOWN = 4
_MAX_OUTPUT = 300_000


@dataclass
class CallLog:
    id: str  # of the check or the fixture
    rng: Inputs | None = None  # made when it is first used
    touched: set[str] = field(default_factory=set)  # the required names that were called
    steps: list[str] = field(default_factory=list)  # the last call, then those to objects
    inputs: dict[str, Any] = field(default_factory=dict)
    outputs: list[str] = field(default_factory=list)  # what each call printed
    request: Request | None = None  # the last that reached the code
    has_called: bool = False
    fatal: BaseException | None = (
        None  # such as a timeout, which fails a check even if it is caught
    )
    data_methods: set[str] = field(default_factory=set)  # see handle_guard.py
    has_objects: bool = False  # it left some in a worker
    at_end: list[Callable[[], object]] = field(default_factory=list)
    reused_graph: bool = False
    figures: list[Figure] = field(default_factory=list)
    close_calls: list[Message] = field(default_factory=list)  # of thresholds, for the author
    _counts: Counter[tuple[str, str]] = field(default_factory=Counter)

    def next_call_id(self, side: str, operation: str) -> str:
        """The student's and the reference's calls are counted apart, so that they pair up."""
        number = self._counts[side, operation]
        self._counts[side, operation] += 1
        return f"{self.id}#{operation}{number}"

    def begin_call(self, tried: str, inputs: dict[str, Any]) -> None:
        self.steps, self.inputs = [tried], inputs
        self.outputs.append("")

    def continue_call(self, tried: str, inputs: dict[str, Any]) -> None:
        """For a call to an object, which is told together with what led up to it."""
        self.steps = [*self.steps, tried][-_STEPS_SHOWN:]
        self.inputs = inputs or self.inputs

    @property
    def tried(self) -> str:
        return "; ".join(filter(None, self.steps))

    def note_output(self, text: str) -> None:
        if self.outputs:
            self.outputs[-1] = (self.outputs[-1] + text)[:_MAX_OUTPUT]

    def end(self) -> None:
        while self.at_end:
            self.at_end.pop()()

    def add(self, fixture: "CallLog") -> None:
        """Count what a fixture did as part of this check."""
        self.touched |= fixture.touched
        self.figures += fixture.figures
        self.close_calls += fixture.close_calls
        self.reused_graph |= fixture.reused_graph
        self.data_methods |= fixture.data_methods
        self.fatal = self.fatal or fixture.fatal
        if fixture.has_called:
            self.has_called = True
            self.steps, self.inputs = fixture.steps, fixture.inputs
            self.outputs, self.request = list(fixture.outputs), fixture.request


# Lets the toolkit see the last inputs and add a figure, without being handed the check.
running: ContextVar[CallLog] = ContextVar("running")


def attach(figure: Figure) -> None:
    if log := running.get(None):
        log.figures.append(figure)
