"""The parts of a program that can be edited, and the edits that have been made to them."""

import ast
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

from grader.diagnosis.edits.snippet import Edit, Function, Snippet, apply_edits, split_lines
from grader.worker.program import Program, Span

_LONGEST_PART = 20_000  # characters


@dataclass(frozen=True)
class Part:
    """A top-level definition or constant. Its edits count lines from its own first."""

    number: int
    module: str
    span: Span
    text: str


@lru_cache(128)
def parsed(text: str) -> Snippet:
    return Snippet(text)


def parts_of(program: Program) -> list[Part]:
    """Those that the required names rest on, in the order in which they run."""
    lines = {source.name: split_lines(source.text) for source in program.sources}
    spans = {span for definition in program.definitions.values() for span in definition.rests_on}
    own = {name for step in program.steps if step.kind != "library import" for name in step.binds}
    parts: list[Part] = []
    for step in program.steps:
        span = step.span
        if span in spans:
            spans.remove(span)
            text = "".join(lines[span.source][span.first - 1 : span.last])
            if _can_run_again(text, own):
                parts.append(Part(len(parts), step.module, span, text))
    return parts


def _can_run_again(text: str, own: set[str]) -> bool:
    """An assignment that uses any of the program's `own` names may do a lot of work."""
    try:
        statements = parsed(text).tree.body if len(text) < _LONGEST_PART else []
    except (SyntaxError, ValueError, RecursionError):
        return False
    match statements:
        case [ast.ClassDef()] | [ast.Assign(value=ast.Lambda())]:
            return True
        case [ast.Assign(value=value)]:
            return not any(isinstance(n, ast.Name) and n.id in own for n in ast.walk(value))
    return len(statements) == 1 and isinstance(statements[0], Function)


@dataclass(frozen=True)
class Draft:
    """The edits refer to the student's own text, and do not overlap."""

    edits: Mapping[Part, tuple[Edit, ...]] = field(default_factory=dict)

    def __iter__(self) -> Iterator[tuple[Part, Edit]]:
        return ((part, edit) for part, edits in self.edits.items() for edit in edits)

    def text_of(self, part: Part) -> str:
        return apply_edits(part.text, self.edits[part]) if part in self.edits else part.text

    def without(self, part: Part, edit: Edit) -> "Draft":
        return Draft({**self.edits, part: tuple(e for e in self.edits[part] if e is not edit)})

    def with_edits(self, part: Part, edits: Iterable[Edit]) -> "Draft":
        """`edits` refer to the text as this draft has it."""
        made = self.edits.get(part, ())
        for edit in sorted(edits, key=lambda edit: -edit.start):
            made = _merge(part.text, made, edit) if made else (edit,)
        return Draft({**self.edits, part: made})

    def sources(self, program: Program) -> dict[str, str]:
        """The whole text of each source that is edited."""
        edited = {}
        for source in program.sources:
            if edits := [placed(p, edit) for p, edit in self if p.span.source == source.name]:
                edited[source.name] = apply_edits(source.text, edits)
        return edited


def placed(part: Part, edit: Edit) -> Edit:
    """The edit with the line numbers of the whole source."""
    return shifted(edit, part.span.first - 1)


def shifted(edit: Edit, lines: int) -> Edit:
    return replace(edit, start=edit.start + lines, end=edit.end + lines, line=edit.line + lines)


def growth(edit: Edit) -> int:
    return edit.text.count("\n") - (edit.end - edit.start + 1)


def _merge(original: str, made: Sequence[Edit], new: Edit) -> tuple[Edit, ...]:
    """Add an edit of the edited text. It becomes one with those that it touches."""
    above: list[Edit] = []
    touched: list[Edit] = []
    below: list[Edit] = []
    start, end, shift = new.start, new.end, 0
    for old in made:
        old_start = old.start + shift
        shift += growth(old)
        old_end = old.end + shift
        # Two fixes must not start at one line, or the order of applying them would matter.
        if max(old_end + old.is_insertion, old_start) < new.start:
            above.append(old)
        elif old_start > max(new.end, new.start):
            below.append(old)
        else:
            touched.append(old)
            start, end = min(start, old_start), max(end, old_end)
    shift = sum(map(growth, above))
    if not touched:
        return (*above, shifted(new, -shift), *below)
    lines = split_lines(apply_edits(original, made))
    text = "".join([*lines[start - 1 : new.start - 1], new.text, *lines[new.end : end]])
    last = end - shift - sum(map(growth, touched))
    merged = replace(touched[0], start=start - shift, end=last, text=text, swap=None)
    return (*above, merged, *below)
