"""Sorts a record's failures by their cause, so that every view tells each cause once."""

import re
from collections.abc import Hashable
from dataclasses import dataclass, field

from grader.core.phrase import NO_MESSAGE
from grader.core.record import CheckResult, Figure, Finding, Location, NamedMistake, Record
from grader.report.summary import FAILURES, distinct_mistakes, function_of

_DEFINITION = re.compile(r"\s*(def|async def|class)\s")


@dataclass
class Problem:
    """One thing for the student to mend: what is known of its cause, and the checks it fails."""

    finding: Finding | None = None
    mistake: NamedMistake | None = None
    checks: list[CheckResult] = field(default_factory=list)

    @property
    def check(self) -> CheckResult | None:
        """The check that shows it best."""
        return self.checks[0] if self.checks else None

    @property
    def line(self) -> Location | None:
        """The faulty line, if there is evidence for one. The start of a function is none."""
        if self.finding:
            return self.finding.location
        lines = (p for p in self._places() if p.column or not _DEFINITION.match(p.text))
        return next(lines, None)

    @property
    def place(self) -> Location | None:
        """The faulty line, or else where the function starts."""
        return self.line or next(iter(self._places()), None)

    @property
    def evidence(self) -> str:
        """What is said of the faulty line, unless the named mistake says the same."""
        if self.finding:
            is_said = self.mistake and self.mistake.message == self.finding.message
            return "" if is_said else self.finding.message
        if self.check and self.line and not self.mistake:
            return self.check.message
        return ""

    @property
    def symptom(self) -> str:
        """What the check says, unless the cause says the same."""
        said = (self.evidence, self.mistake.message if self.mistake else "")
        if not self.check or self.check.message in said:
            return ""
        return self.check.message

    @property
    def figure(self) -> Figure | None:
        return next((figure for check in self.checks for figure in check.figures), None)

    @property
    def variations(self) -> list[CheckResult]:
        """The further checks that each fail in a new way, with the first one's cases ahead.

        Once the cause is known, what other checks make of it tells nothing new.
        """
        if not self.check:
            return []
        cases = [check for check in self.checks if function_of(check) == function_of(self.check)]
        is_syntax_error = self.line and self.line.column
        others = [] if self.finding or self.mistake or is_syntax_error else self.checks
        by_way: dict[Hashable, CheckResult] = {}
        for check in (*cases, *others):
            by_way.setdefault(_way_of_failing(check), check)
        return list(by_way.values())[1:]

    def _places(self) -> list[Location]:
        return [known.location for known in (self.mistake, self.check) if known and known.location]


def problems_of(record: Record) -> list[Problem]:
    """Findings come first, then named mistakes without a line, then what nothing explains."""
    mistakes = {mistake.id: mistake for mistake in distinct_mistakes(record)}
    name_by_check = {check.id: check.mistake for check in record.checks}
    problems = []
    for finding in record.findings:
        name = finding.mistake or name_by_check.get(finding.check) or ""
        problems.append(Problem(finding, mistakes.pop(name, None)))
    problems += [Problem(mistake=mistake) for mistake in mistakes.values()]
    failures = [check for check in record.checks if check.status in FAILURES]
    # The check that a finding names leads its problem.
    named = {finding.check for finding in record.findings}
    for check in sorted(failures, key=lambda check: check.id not in named):
        problem = _problem_behind(check, problems)
        if problem:
            problem.checks.append(check)
        elif has_details(check) or not problems:
            problems.append(Problem(checks=[check]))
    # A fault whose check is still blocked has nothing to show for itself yet.
    return sorted(problems, key=lambda problem: not problem.checks)


def has_details(check: CheckResult) -> bool:
    """False for a hidden check as a student sees it."""
    return not check.hidden or any((check.message, check.expected, check.actual, check.location))


def _problem_behind(check: CheckResult, problems: list[Problem]) -> Problem | None:
    if not has_details(check):
        return next((p for p in problems if p.check and not has_details(p.check)), None)
    located = [(problem, problem.finding) for problem in problems if problem.finding]
    candidates = [
        *(p for p, finding in located if finding.check == check.id),
        *(p for p in problems if p.mistake and p.mistake.id == check.mistake),
        *(p for p in problems if p.mistake and p.mistake.message == check.message),
        *(p for p, finding in located if _same_line(finding.location, check.location)),
        *(p for p in problems if any(_are_related(check, other) for other in p.checks)),
        *(p for p, finding in located if not finding.check and not p.checks),
        # Repairs make every public check pass, so they account for every failure.
        *(p for p, finding in located if finding.evidence == "repair" and not check.hidden),
    ]
    return next(iter(candidates), None)


def _are_related(first: CheckResult, second: CheckResult) -> bool:
    if first.subject and first.subject == second.subject:
        return True
    if first.message and first.message == second.message:
        return True
    same_function = function_of(first) == function_of(second)
    return same_function or _same_line(first.location, second.location)


def _same_line(first: Location | None, second: Location | None) -> bool:
    return bool(first and second and (first.source, first.line) == (second.source, second.line))


def _way_of_failing(check: CheckResult) -> Hashable:
    """Two wrong results are alike if only the numbers in one sentence of the grader's differ."""
    if not has_details(check):
        return check.title
    phrase = getattr(check.message, "phrase", NO_MESSAGE.phrase)
    if check.status == "failed" and phrase is not NO_MESSAGE.phrase:
        return phrase
    return check.status, str(check.message)
