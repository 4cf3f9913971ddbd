"""What a check, or a fixture that serves several, has asked of the code while it runs."""

from collections import Counter
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from grader.checking.inputs import Inputs
from grader.core.phrase import Message
from grader.core.record import Figure
from grader.worker.messages import Call


@dataclass
class CallLog:
    id: str  # of the check or the fixture
    rng: Inputs | None = None  # made when it is first used
    touched: set[str] = field(default_factory=set)  # the required names that were called
    tried: str = ""  # these two describe the last call
    inputs: dict[str, Any] = field(default_factory=dict)
    outputs: list[str] = field(default_factory=list)  # what each call printed
    calls: tuple[Call, ...] = ()  # the last that reached the code, after those that it rests on
    reused_graph: bool = False
    figures: list[Figure] = field(default_factory=list)
    close_calls: list[Message] = field(default_factory=list)  # of thresholds, for the author
    _counts: Counter[str] = field(default_factory=Counter)

    def next_call_id(self, side: str) -> str:
        """The student's and the reference's calls are counted apart, so that they pair up."""
        number = self._counts[side]
        self._counts[side] += 1
        return f"{self.id}#{number}"

    def add(self, fixture: "CallLog") -> None:
        """Count what a fixture did as part of this check."""
        self.touched |= fixture.touched
        self.figures += fixture.figures
        self.close_calls += fixture.close_calls
        self.reused_graph |= fixture.reused_graph
        if fixture.touched:
            self.tried, self.inputs = fixture.tried, fixture.inputs
            self.outputs, self.calls = list(fixture.outputs), fixture.calls


# Lets the toolkit see the last inputs and add a figure, without being handed the check.
running: ContextVar[CallLog] = ContextVar("running")


def attach(figure: Figure) -> None:
    if log := running.get(None):
        log.figures.append(figure)
