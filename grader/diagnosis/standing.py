"""What the outcomes of a program's checks say about its required names."""

from collections.abc import Iterable, Mapping

from grader.checking.outcome import WRONG, Outcome
from grader.worker.program import Program

Standing = Mapping[str, Outcome]  # how a program fares, by check id


def passed(standing: Standing) -> set[str]:
    return {id for id, outcome in standing.items() if not outcome.failure}


def sound_names(standing: Standing) -> set[str]:
    """The required names that have passed a check, and failed none."""
    outcomes = standing.values()
    failing = {outcome.subject for outcome in outcomes if outcome.status in (*WRONG, "todo")}
    return {o.subject for o in outcomes if o.subject and not o.failure} - failing


def names_used(outcome: Outcome, program: Program) -> frozenset[str]:
    """The required names that a check ran, directly or not, or failed for want of."""
    definitions = program.definitions
    used = outcome.touched.union(*(definitions[name].calls for name in outcome.touched))
    raised = outcome.failure and outcome.failure.raised
    if raised and raised.missing_name in definitions:
        return used | {raised.missing_name}
    return used


def helpers_first(names: Iterable[str], program: Program) -> list[str]:
    """Each name after those that it calls. Names that cannot be called at all lead."""
    definitions = program.definitions
    wanted = set(names)
    listed = [name for name in definitions if name in wanted]
    # `calls` is transitive, so a caller has more of them than its helpers have.
    return sorted(listed, key=lambda n: (not definitions[n].problem, len(definitions[n].calls)))
