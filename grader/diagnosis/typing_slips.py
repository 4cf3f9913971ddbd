"""Findings for typing slips, which the source and the exception show without any search."""

import ast
import re
import unicodedata
from collections.abc import Iterator, Sequence

from grader.checking.outcome import Outcome
from grader.core.phrase import Message, verbatim
from grader.core.record import Finding, Fix, Location, Source
from grader.core.source.magics import translate
from grader.core.source.parse import locate
from grader.core.wording.findings import Change, Slip
from grader.core.wording.loading import Loading
from grader.diagnosis.edits.names import attributes_like, library_attributes, special_method_for
from grader.diagnosis.edits.scope import parameters_of, variable_name
from grader.diagnosis.edits.snippet import Function, own_expressions, split_lines
from grader.diagnosis.repair.draft import Part, parsed
from grader.worker.program import Problem

_MAX_LINES = 20
# Those that Unicode does not itself count as forms of a plain character.
_LOOKALIKES = dict(zip("“”‘’【】。、−–—×÷", "\"\"''[].,---*/", strict=True))
_TEXT_OR_ODD_CHARACTER = re.compile(
    r"""(?s:\"\"\".*?\"\"\"|'''.*?''')|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\#.*"""
    r"""|(?P<odd>[^\w\x00-\x7f])"""
)
_NO_ATTRIBUTE = re.compile(r"AttributeError: .* has no attribute '(\w+)'")


def syntax_findings(source: Source, location: Location, error: Message) -> list[Finding]:
    """For a source that Python cannot read. `error` is what Python said of `location`."""
    odd = [found for found in _TEXT_OR_ODD_CHARACTER.finditer(source.text) if _plain(found["odd"])]
    first_of_line: dict[int, re.Match[str]] = {}
    for found in odd[:1000]:
        first_of_line.setdefault(source.text.count("\n", 0, found.start()) + 1, found)
    if location.line not in first_of_line:
        return [Finding(location=location, evidence="exception", message=error)]
    mended = split_lines(_with_plain_characters(source.text))
    findings = []
    for line, found in list(first_of_line.items())[:_MAX_LINES]:
        typed, meant = found["odd"], _plain(found["odd"])
        message = Slip.WIDE_CHARACTER(typed=typed, meant=meant)
        if meant == " ":
            message = Slip.WIDE_SPACE(code=f"U+{ord(typed):04X}")
        column = found.start() - source.text.rfind("\n", 0, found.start())
        finding = Finding(
            location=locate(source, line, column),
            evidence="exception",
            message=message,
            change=Change.CHARACTER(),
            fix=Fix(line, line, mended[line - 1]),
        )
        findings.append(finding)
    return findings


def _plain(character: str | None) -> str:
    """The character of an English keyboard that was meant, if there is one."""
    if not character:
        return ""
    plain = _LOOKALIKES.get(character) or unicodedata.normalize("NFKC", character)
    return plain if len(plain) == 1 and plain.isascii() else ""


def _with_plain_characters(text: str) -> str:
    """A wide space stands for as many plain ones as make the indentation fit."""
    versions = []
    for width in (2, 1, 4):

        def replacement(found: re.Match[str], width: int = width) -> str:
            plain = _plain(found["odd"]) or found[0]
            line_so_far = text[text.rfind("\n", 0, found.start()) + 1 : found.start()]
            return plain * width if plain == " " and not line_so_far.strip() else plain

        versions.append(_TEXT_OR_ODD_CHARACTER.sub(replacement, text))
    return next(filter(_is_python, versions), versions[0])


def _is_python(text: str) -> bool:
    try:
        ast.parse(translate(text))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def problem_findings(problem: Problem, sources: Sequence[Source]) -> list[Finding]:
    """For a required name that cannot be called, because of how it is written."""
    place, message = problem.location, problem.message
    source = next((each for each in sources if place and each.name == place.source), None)
    if not (place and source) or problem.kind not in ("syntax", "misplaced"):
        return []
    if problem.kind == "syntax":
        return syntax_findings(source, place, verbatim(str(message.parameters["error"])))
    if message.phrase is not Loading.MISSPELT:
        return [Finding(location=place, evidence="exception", message=message)]
    typed = re.compile(rf"(?<![\w.]){re.escape(str(message.parameters['found']))}\b")
    findings = [
        Finding(
            location=locate(each, number),
            evidence="exception",
            message=message,
            change=Change.SPELLING(),
            fix=Fix(number, number, typed.sub(str(message.parameters["name"]), line)),
        )
        for each in sources
        for number, line in enumerate(split_lines(each.text), 1)
        if typed.search(line.partition("#")[0])
    ]
    findings.sort(key=lambda finding: finding.location != locate(source, place.line))
    return findings[:_MAX_LINES]


def slips_behind(failed: Outcome, parts: Sequence[Part]) -> Iterator[tuple[Part, int, Message]]:
    """Advice, with the line of a part that it is about. `parts` are those that the check ran."""
    assert failed.failure is not None
    signatures = failed.check.exercise.signatures
    frames = failed.failure.frames if failed.status == "error" else ()
    for part in parts:
        snippet = parsed(part.text)
        raised_at = [
            line - part.span.first + 1
            for source, line in frames[-1:]
            if part.span.holds(source, line)
        ]
        for node in snippet.statements:
            holder = snippet.parents[node]
            if isinstance(node, Function) and isinstance(holder, ast.ClassDef):
                meant = special_method_for(node.name)
                if meant and all(getattr(other, "name", "") != meant for other in holder.body):
                    yield part, node.lineno, Slip.SPECIAL_METHOD(typed=node.name, meant=meant)
            elif isinstance(node, Function) and holder is snippet.tree and node.name in signatures:
                own, task = parameters_of(node), signatures[node.name]
                if own != list(task.parameters) and sorted(own) == sorted(task.parameters):
                    yield part, node.lineno, Slip.PARAMETER_ORDER(signature=task.text)
            for expression in own_expressions(node):
                advice = expression.lineno in raised_at and _advice_on(expression, failed)
                if advice:
                    yield part, expression.lineno, advice


def missing_attribute(failed: Outcome) -> str:
    """The name that an AttributeError is about."""
    found = failed.failure and _NO_ATTRIBUTE.match(failed.failure.symptom.raised)
    return found[1] if found else ""


def _advice_on(node: ast.expr, failed: Outcome) -> Message | None:
    assert failed.failure is not None
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitXor):
        return Slip.CARET() if re.search(r"\^|xor", failed.failure.symptom.raised) else None
    if not isinstance(node, ast.Attribute) or node.attr != missing_attribute(failed):
        return None
    if variable_name(node) or node.attr in library_attributes():
        return None
    meant = attributes_like(node.attr)
    return Slip.MISSPELT(typed=node.attr, meant=meant[0]) if meant else None
