"""Finds the checks that a fault only blocked, and that the repaired code passes."""

from collections import defaultdict
from collections.abc import Sequence

from grader.checking.outcome import WRONG, Outcome
from grader.checking.selection import with_prerequisites
from grader.core.record import Fix, Record
from grader.diagnosis.edits.snippet import apply_edits
from grader.diagnosis.repair.repairer import Case, Fault, Repairer
from grader.diagnosis.repair.trial import Trial
from grader.diagnosis.revision import Clue
from grader.diagnosis.standing import names_used
from grader.worker.program import Program


def passing_once_repaired(
    record: Record, case: Case, repairer: Repairer, clues: Sequence[Clue]
) -> dict[str, str]:
    """Their ids, each with the repaired name that it ran, if any. Only this runs hidden checks."""
    mended = [clue.name for clue in clues if clue.finding.fix]
    attempt = case.attempt
    held_up: dict[str, str] = {}
    for result in record.checks if mended else ():
        outcome = attempt.outcomes[result.id]
        used = names_used(outcome, attempt.program) - {outcome.subject}
        cause = next((name for name in mended if name in used), "")
        if result.status == "blocked" or (result.status in WRONG and cause):
            held_up[result.id] = cause
    # The search has tried the public checks, but not with the fixes of typing slips.
    standing = repairer.standing if set(mended) == {f.name for f in repairer.faults} else {}
    untried = [attempt.outcomes[id].check for id in held_up if id not in standing]
    if untried:
        wanted = with_prerequisites(untried, [o.check for o in attempt.outcomes.values()])
        program = case.edited(_with_fixes(attempt.program, clues))
        # Marks may rest on this, so the exercise's own limits hold, and not the search's.
        with Trial(case.plugin, attempt.solution, program, attempt.running, None) as trial:
            standing = trial.run([check for check in wanted if check.id not in standing], standing)
    return {
        id: cause
        for id, cause in held_up.items()
        if not standing[id].failure
        and not any(_shows(standing[id], fault) for fault in repairer.faults)
    }


def _with_fixes(program: Program, clues: Sequence[Clue]) -> dict[str, str]:
    fixes: dict[str, set[Fix]] = defaultdict(set)
    for finding in (clue.finding for clue in clues):
        if finding.fix:
            fixes[finding.location.source].add(finding.fix)
    return {s.name: apply_edits(s.text, fixes[s.name]) for s in program.sources if s.name in fixes}


def _shows(outcome: Outcome, fault: Fault) -> bool:
    """Whether the check would fail, and not just wait, if `fault` were the only one."""
    check = outcome.check
    if outcome.subject != fault.name:
        return False
    if not check.hidden:
        return fault.without_it[check.id].status in WRONG
    unmet = {earlier.check.name for earlier in fault.without_it.values() if earlier.failure}
    return unmet.isdisjoint(check.needs)
