"""Tells the student which lines were not run."""

from collections import defaultdict
from collections.abc import Container, Iterable

from grader.core.phrase import Message, Phrase
from grader.core.wording.loading import Loading
from grader.loading.modules import Modules
from grader.loading.statement import Statement

_MAX_NOTES = 8  # of one kind
_MAX_RANGES = 8  # in one note

Ranges = dict[str, list[tuple[int, int]]]  # first and last lines, by the name of a Source


def bounded(notes: Iterable[Message], rest: Phrase = Loading.MORE_NOTES) -> list[Message]:
    unique = list(dict.fromkeys(notes))
    if len(unique) <= _MAX_NOTES + 1:
        return unique
    return [*unique[:_MAX_NOTES], rest(count=len(unique) - _MAX_NOTES)]


def magic_notes(modules: Modules) -> list[Message]:
    ranges: Ranges = defaultdict(list)
    for module in modules.loaded:
        for source, line in module.parsed.magics:
            earlier = ranges[source.name]
            first = earlier.pop()[0] if earlier and earlier[-1][1] == line - 1 else line
            earlier.append((first, line))
    return _range_notes(ranges, Loading.SKIPPED_MAGIC, Loading.SKIPPED_MAGICS)


def skip_notes(statements: Iterable[Statement], skipped: Container[Statement]) -> list[Message]:
    """Leaving out an import, a definition or a constant is not worth a note."""
    ranges: Ranges = defaultdict(list)
    continues = False  # nothing ran since the last range
    for statement in statements:
        if statement not in skipped or statement.is_definition:
            continues = False
        elif statement.does_work:
            node, earlier = statement.node, ranges[statement.source.name]
            first = earlier.pop()[0] if earlier and continues else node.lineno
            earlier.append((first, node.end_lineno or node.lineno))
            continues = True
    return _range_notes(ranges, Loading.SKIPPED_LINE, Loading.SKIPPED_LINES)


def _range_notes(ranges: Ranges, one_line: Phrase, many_lines: Phrase) -> list[Message]:
    notes = []
    for source, found in ranges.items():
        spans = [str(first) if first >= last else f"{first}-{last}" for first, last in found]
        if len(spans) > _MAX_RANGES:
            spans = [*spans[: _MAX_RANGES - 1], "...", spans[-1]]
        lines = ", ".join(spans)
        phrase = one_line if lines.isdigit() else many_lines
        notes.append(phrase(source=source, lines=lines))
    return bounded(notes, Loading.SKIPPED_MORE)
