"""What happened in one check, once it is over."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from grader.checking.check import Check
from grader.checking.display import brief, show
from grader.checking.failure import CheckFailed
from grader.core.phrase import NO_MESSAGE, Message, verbatim
from grader.core.record import CheckResult, CheckStatus, Figure, Location
from grader.worker.messages import Call

# The student's code ran, or was meant to, and the result was wrong.
WRONG = ("failed", "error", "timeout", "memory")


@dataclass(frozen=True)
class Outcome:
    check: Check
    failure: CheckFailed | None = None
    touched: frozenset[str] = frozenset()  # the required names that the check called
    tried: str = ""  # these two describe the last call
    inputs: Mapping[str, Any] = field(default_factory=dict)
    output: str = ""  # what the last call printed; for a pass, what all of them did
    calls: tuple[Call, ...] = ()  # the last that reached the code, after those that it rests on
    figures: tuple[Figure, ...] = ()
    data_methods: frozenset[str] = frozenset()  # see handle_guard.py
    close_calls: tuple[Message, ...] = ()
    tripped_over: Message = NO_MESSAGE  # an exception of the check's own, for its author

    @property
    def status(self) -> CheckStatus:
        return self.failure.status if self.failure else "passed"

    @property
    def hundredths(self) -> int:
        return round(self.check.hundredths * (self.failure.credit if self.failure else 1))

    @property
    def subject(self) -> str | None:
        """The name under test. Of several, it is the one that the manifest lists last."""
        names = reversed(self.check.exercise.signatures)
        return next((name for name in names if name in self.touched), None)

    def result(self, definition: Location | None) -> CheckResult:
        """`definition` is where the subject starts, for a failure with no line of its own."""
        details: dict[str, Any] = {}
        if self.failure and self.status in WRONG:
            details = {
                "tried": self.tried,
                "inputs": {name: show(value) for name, value in self.inputs.items()},
                "shapes": {name: brief(value) for name, value in self.inputs.items()},
                "expected": self.failure.expected,
                "actual": self.failure.actual,
                "location": self.failure.location or definition,
                "output": self.output,
            }
        elif self.status == "passed" and not self.check.hidden:
            details = {"output": self.output}
        return CheckResult(
            id=self.check.id,
            title=self.check.title,
            case=self.check.case,
            hidden=self.check.hidden,
            subject=self.subject or "",
            status=self.status,
            points=self.hundredths / 100,
            max_points=self.check.hundredths / 100,
            message=verbatim(self.failure.message) if self.failure else NO_MESSAGE,
            figures=list(self.figures) if self.status in ("passed", *WRONG) else [],
            **details,
        )
