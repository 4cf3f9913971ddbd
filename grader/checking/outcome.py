"""What happened in one check."""

from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from grader.checking.check import Check
from grader.checking.display import show
from grader.checking.failure import CheckFailed
from grader.core.phrase import verbatim
from grader.core.record import CheckResult, CheckStatus, Figure, Location
from grader.worker.messages import Call

# The student's code ran, or was meant to, and the result was wrong.
WRONG = ("failed", "error", "timeout", "memory")


@dataclass
class Outcome:
    check: Check
    failure: CheckFailed | None = None
    touched: set[str] = field(default_factory=set)  # the required names that the check called
    tried: str = ""  # these three describe the last call
    inputs: dict[str, Any] = field(default_factory=dict)
    output: str = ""
    call: Call | None = None  # the last that reached the student's code
    reused_graph: bool = False
    figures: list[Figure] = field(default_factory=list)
    mistake: str | None = None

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
        failure = self.failure or CheckFailed("")
        details: dict[str, Any] = {}
        if self.status in WRONG:
            details = {
                "tried": self.tried,
                "inputs": {name: show(value) for name, value in self.inputs.items()},
                "expected": failure.expected,
                "actual": failure.actual,
                "location": failure.location or definition,
                "output": self.output,
                "mistake": self.mistake,
            }
        return CheckResult(
            id=self.check.id,
            title=self.check.title,
            case=self.check.case,
            hidden=self.check.hidden,
            status=self.status,
            points=self.hundredths / 100,
            max_points=self.check.hundredths / 100,
            message=verbatim(failure.message),
            figures=self.figures if self.status in ("passed", *WRONG) else [],
            **details,
        )


# Lets the toolkit attach figures without being handed the check.
running: ContextVar[Outcome] = ContextVar("running")


def attach(figure: Figure) -> None:
    if outcome := running.get(None):
        outcome.figures.append(figure)
