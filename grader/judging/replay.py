"""Writes down the call on which a submission failed, for the debugger to repeat."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from grader.checking.attempt import Attempt
from grader.checking.check import Check
from grader.checking.outcome import WRONG
from grader.sandbox.worker import setup_for
from grader.worker.messages import Replay


def write_replay(attempt: Attempt, preferred: Sequence[Check], path: Path) -> None:
    """Takes the first public check that went wrong in a call. If there is none, writes nothing."""
    ids = {check.id for check in preferred}
    outcomes = sorted(attempt.outcomes.values(), key=lambda outcome: outcome.check.id not in ids)
    wrong = [o for o in outcomes if o.calls and o.status in WRONG and not o.check.hidden]
    if not wrong:
        return
    outcome = wrong[0]
    assert outcome.failure is not None
    running, limits = attempt.running, outcome.check.exercise.manifest.limits
    replay = Replay(
        check=outcome.check.id,
        setup=setup_for(attempt.solution.workers, limits, running.program.files),
        sources={source.name: source.text for source in running.program.sources},
        load=running.top_level.request(),
        earlier=list(outcome.calls[:-1]),
        call=outcome.calls[-1],
        raises=outcome.status == "error" and outcome.failure.location is not None,
    )
    path.write_bytes(msgspec.msgpack.encode(replay))
