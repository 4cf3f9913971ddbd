"""Records as JUnit XML: a suite a record, a case a check."""

from collections import Counter
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from grader.core.record import CheckResult, Record
from grader.core.wording.report import Label
from grader.report import summary
from grader.report.text import format_points, printable, shorten

_TALLIES = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def render_junit(records: Sequence[Record]) -> bytes:
    root = Element("testsuites", name="torch-grader")
    names = _unique([record.exercise for record in records])
    for record, name in zip(records, names, strict=True):
        _add_suite(root, record, name)
    for group in (root, *root):
        for attribute, tag in _TALLIES.items():
            group.set(attribute, str(sum(1 for _ in group.iter(tag))))
    indent(root)
    document: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    return document + b"\n"


def _add_suite(root: Element, record: Record, name: str) -> None:
    suite = _add(root, "testsuite", name=name)
    properties = _add(suite, "properties")
    _add(properties, "property", name="status", value=record.status)
    for key, points in (("score", record.score), ("max_score", record.max_score)):
        if points is not None:
            _add(properties, "property", name=key, value=format_points(points))
    if record.status != "graded":
        case = _add(suite, "testcase", classname=name, name="The submission can be graded")
        reason = f"{summary.headline(record)} {shorten(record.message, 100, 8000)}".strip()
        _add(case, "error", reason, type=record.status, message=reason.partition("\n")[0])
    titles = _unique([f"{c.title} [{c.case}]" if c.case else c.title for c in record.checks])
    for check, title in zip(record.checks, titles, strict=True):
        case = _add(suite, "testcase", classname=name, name=title)
        message = shorten(check.message, 2, 300) or summary.STATUS_WORDS[check.status]()
        if check.status == "skipped":
            _add(case, "skipped", message=message)
        elif check.status != "passed":  # todo and blocked too: they lose points
            _add(case, "failure", _details(check, record), type=check.status, message=message)
    lines = [
        Label.SCORE(score=summary.score_text(record)),
        summary.headline(record),
        *summary.caveats(record),
        *(f"{Label.HELD()} {hold.message}" for hold in record.holds),
        *(Label.MISTAKE(name=mistake.message) for mistake in summary.distinct_mistakes(record)),
        *(f"{finding.location}: {finding.message}" for finding in record.findings),
        *(f"{Label.NOTE()} {note}" for note in record.notes),
    ]
    _add(suite, "system-out", "\n".join(lines))


def _details(check: CheckResult, record: Record) -> str:
    """All about a failure, since CI services show a case's text and little else."""
    earned = Label.HIDDEN_POINTS if check.hidden else Label.POINTS
    status = summary.STATUS_WORDS[check.status]()
    points, maximum = format_points(check.points), format_points(check.max_points)
    parts = [
        earned(status=status, points=points, maximum=maximum),
        summary.own_message(check, record),
        *(Label.MISTAKE(name=m.message) for m in record.mistakes if m.id == check.mistake),
        *(f"{f.location}: {f.message}" for f in record.findings if f.check == check.id),
        *(f"{fact.label}: {fact.text}" for fact in summary.facts(check)),
        f"{check.location}: {check.location.text.strip()}" if check.location else "",
    ]
    return "\n".join(shorten(part, 100, 8000) for part in parts if part)


def _add(parent: Element, tag: str, text: str = "", **attributes: str) -> Element:
    element = SubElement(parent, tag, {key: printable(value) for key, value in attributes.items()})
    element.text = printable(text)
    return element


def _unique(names: list[str]) -> list[str]:
    """Number repeated names, because GitLab collapses cases that share one."""
    uses: Counter[str] = Counter()
    unique = []
    for name in map(printable, names):
        while uses[name]:
            uses[name] += 1
            name = f"{name} ({uses[name]})"
        uses[name] = 1
        unique.append(name)
    return unique
