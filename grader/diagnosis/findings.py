"""Finds the faulty lines of a graded hand-in, by the best evidence that there is.

Only public checks count as evidence, so a finding says nothing about hidden inputs.
"""

import contextlib
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from grader.checking.outcome import WRONG, Outcome
from grader.core.record import Finding, Fix, Record
from grader.core.wording.findings import Change, Evidence, Slip
from grader.diagnosis.direct import DirectEvidence
from grader.diagnosis.repair.budget import OutOfBudget
from grader.diagnosis.repair.draft import placed
from grader.diagnosis.repair.repairer import Case, Fault, Repairer
from grader.diagnosis.revision import Clue, revised
from grader.diagnosis.standing import Standing, helpers_first, names_used
from grader.diagnosis.typing_slips import problem_findings
from grader.diagnosis.unblocked import passing_once_repaired
from grader.sandbox.forking import ServerGone
from grader.worker.program import Program

_RESERVE_FOR_OTHERS = 0.35  # of what is left, while other names wait for their search


def with_findings(record: Record, case: Case, *, search: bool) -> Record:
    """Without `search`, no code is run. The score stays as it is, whatever happens here."""
    try:
        return _with_findings(record, case, search)
    except ServerGone:
        raise
    except Exception as error:
        # Its text is left out, as it may come from a worker that has seen a right answer.
        note = Evidence.SEARCH_FAILED(error=type(error).__name__)
        return replace(record, notes=[*record.notes, note])


def _with_findings(record: Record, case: Case, search: bool) -> Record:
    shown = {check.id for check in record.checks if check.status in WRONG and not check.hidden}
    failures = [o for id, o in case.attempt.outcomes.items() if id in shown and o.subject]
    if not failures or record.status != "graded":
        return record
    program = case.attempt.program
    repairer = Repairer(case, {mistake.id for mistake in record.mistakes})
    if search:
        with repairer.bench, contextlib.suppress(OutOfBudget):
            _repair_all(repairer, program)
    direct = DirectEvidence(program, repairer)
    names = [*(o.subject or "" for o in failures), *(fault.name for fault in repairer.faults)]
    clues: list[Clue] = []
    for name in helpers_first(set(names), program):
        own = [outcome for outcome in failures if outcome.subject == name]
        faults = [fault for fault in repairer.faults if fault.name == name]
        clues += _clues_for(name, own, faults, direct, repairer.standing)
    unblocked = passing_once_repaired(record, case, repairer, clues) if search else {}
    return revised(record, clues, direct.blamed_lines(failures), unblocked)


def _repair_all(repairer: Repairer, program: Program) -> None:
    beyond_repair = {name for name, found in program.definitions.items() if found.problem}
    tried: set[str] = set()
    while names := _repairable(repairer.standing, program, beyond_repair, tried):
        name = names[0]
        others = [other for other in names[1:] if name not in program.definitions[other].calls]
        reserve = _RESERVE_FOR_OTHERS * max(repairer.budget.left, 0) if others else 0
        tried.add(name)
        if not repairer.repair(name, reserve):
            beyond_repair.add(name)


def _repairable(
    standing: Standing, program: Program, beyond_repair: set[str], tried: set[str]
) -> list[str]:
    names = set()
    for outcome in standing.values():
        used = names_used(outcome, program)
        if outcome.status in WRONG and outcome.subject and used.isdisjoint(beyond_repair):
            names.add(outcome.subject)
    return helpers_first(names - tried, program)


def _clues_for(
    name: str,
    failures: Sequence[Outcome],
    faults: Sequence[Fault],
    direct: DirectEvidence,
    repaired: Standing,
) -> Iterator[Clue]:
    ids = frozenset(outcome.check.id for outcome in failures)
    problem = direct.program.definitions[name].problem
    if problem and failures:
        for finding in problem_findings(problem, direct.program.sources):
            yield Clue(replace(finding, check=failures[0].check.id), name, ids)
    elif faults:
        yield from _of_repair(name, faults, direct.first_of(failures), direct, repaired)
    elif failures and any(repaired[id].failure for id in ids):
        found = direct.first_of(failures) or direct.wrong_value(failures[0])
        if found:
            yield Clue(found, name, frozenset([found.check]))


def _of_repair(
    name: str,
    faults: Sequence[Fault],
    seen: Finding | None,
    direct: DirectEvidence,
    repaired: Standing,
) -> Iterator[Clue]:
    """`seen` is what the failure itself showed. It gets the fix if that is for its line."""
    clues = []
    is_joined = False
    for fault in sorted(faults, key=lambda fault: (fault.part.number, fault.edit.start)):
        outcomes = fault.without_it.values()
        # Checks of other names fail with it too, if they share a helper.
        mended = [o for o in outcomes if o.status in WRONG and not repaired[o.check.id].failure]
        failing = [o.check.id for o in sorted(mended, key=lambda o: o.subject != name)]
        finding = _finding_of(fault, len(faults), direct)
        finding = replace(finding, check=next(iter(failing), ""))
        if seen and not is_joined and direct.covers(seen, finding.location):
            finding, is_joined = replace(seen, change=finding.change, fix=finding.fix), True
        clues.append(Clue(finding, name, frozenset(failing)))
    if seen and seen.evidence == "timeout" and not is_joined:
        yield Clue(seen, name, frozenset())
    yield from clues


def _finding_of(fault: Fault, count: int, direct: DirectEvidence) -> Finding:
    edit = placed(fault.part, fault.edit)
    if edit.swap == ("^", "**"):
        message = Slip.CARET()
    elif count > 1:
        message = Evidence.ONE_OF_SEVERAL(count=count, name=fault.name)
    elif edit.is_insertion:
        message = Evidence.MISSING(name=fault.name)
    elif edit.end > edit.start and edit.change not in (Change.PLACE, Change.INDENTATION):
        message = Evidence.CHANGE_BELOW(name=fault.name)
    else:
        message = Evidence.CHANGE(name=fault.name)
    return Finding(
        location=direct.locate((fault.part.span.source, edit.line)),
        evidence="repair",
        message=message,
        change=edit.change(),
        fix=Fix(edit.start, edit.end, edit.text),
    )
