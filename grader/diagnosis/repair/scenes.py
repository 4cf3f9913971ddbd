"""Watches a failing check, to learn which lines it reaches and which of them look wrong."""

import ast
import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import takewhile

from grader.checking.outcome import Outcome
from grader.diagnosis.edits.scope import Surroundings, imports_of
from grader.diagnosis.edits.snippet import Snippet, split_lines
from grader.diagnosis.repair.bench import Bench
from grader.diagnosis.repair.draft import Draft, Part, parsed
from grader.diagnosis.repair.ranking import Scene
from grader.diagnosis.standing import Standing
from grader.diagnosis.typing_slips import missing_attribute
from grader.diagnosis.values import Departure, departures
from grader.worker.program import Program
from grader.worker.search import Reading
from grader.worker.values import Note

_RAISED_HERE = 1.5
_ON_THE_WAY_TO_IT = 0.8
_FIRST_WRONG_VALUE = 1.2
_WRONG_VALUE = 0.5
_SHARED = 1.5


@dataclass(frozen=True)
class Sight:
    """What one run of a failing check showed."""

    fails: bool
    reading: Reading
    snippets: Mapping[int, Snippet]  # by the number of the part
    departures: list[Departure]


def look(
    bench: Bench, draft: Draft, failed: Outcome, before: Standing, right: list[float]
) -> Sight:
    """`right` are the digests of right answers' values in that check."""
    outcome, reading = bench.watch(draft, failed.check, before)
    snippets = {part.number: parsed(draft.text_of(part)) for part in bench.parts}
    found = departures(reading.notes, snippets, right) if right else []
    return Sight(bool(outcome.failure), reading, snippets, found)


def scenes_of(bench: Bench, sight: Sight, failed: Outcome, sound: set[str]) -> list[Scene]:
    """One for each part that the check rests on. The names in `sound` pass their own checks."""
    definitions = bench.program.definitions
    used = {span for name in failed.touched for span in definitions[name].rests_on}
    used -= {definitions[name].span for name in sound}
    shared = {span for name in sound for span in definitions[name].rests_on}
    scenes = []
    for part in bench.parts:
        if part.span in used:
            snippet = sight.snippets[part.number]
            notes = [note for note in sight.reading.notes if note.statement == part.number]
            around = _surroundings(bench, part, snippet, notes, failed)
            reached = set(_lines_in(part, snippet, sight.reading.reached))
            suspicion = _suspicion(part, snippet, sight, failed)
            handicap = _SHARED if part.span in shared else 0
            scenes.append(Scene(part, snippet, around, reached, suspicion, handicap))
    return scenes


def _lines_in(part: Part, snippet: Snippet, places: list[tuple[str, int]]) -> list[int]:
    lines = [line - part.span.first + 1 for source, line in places if source == part.span.source]
    return [line for line in lines if 1 <= line <= len(snippet.lines)]


def _suspicion(part: Part, snippet: Snippet, sight: Sight, failed: Outcome) -> dict[int, float]:
    found: dict[int, float] = {}
    computed = list(takewhile(lambda each: each.is_arithmetic, sight.departures))
    for departure in computed:
        found |= {line: _WRONG_VALUE for number, line in departure.lines if number == part.number}
    if computed and computed[0].place[0] == part.number:
        found[computed[0].place[1]] = _FIRST_WRONG_VALUE
    found |= dict.fromkeys(_lines_in(part, snippet, sight.reading.stayed_in), _WRONG_VALUE)
    frames = list(failed.failure.frames) if failed.failure else []
    found |= dict.fromkeys(_lines_in(part, snippet, frames), _ON_THE_WAY_TO_IT)
    found |= dict.fromkeys(_lines_in(part, snippet, frames[-1:]), _RAISED_HERE)
    return found


def _surroundings(
    bench: Bench, part: Part, snippet: Snippet, notes: list[Note], failed: Outcome
) -> Surroundings:
    program = bench.program
    imports = imports_of(_imports_in(program, part.module)) | imports_of(snippet.tree)
    names = {name for step in program.steps if step.module == part.module for name in step.binds}
    signatures = bench.solution.exercise.signatures
    return Surroundings(
        names=frozenset({*names, *imports}),
        imports=imports,
        kinds={note.span: note.kind for note in reversed(notes)},
        traits={note.span: note.traits for note in reversed(notes)},
        words=frozenset(re.findall(r"\w+", " ".join(source.text for source in program.sources))),
        missing_attribute=missing_attribute(failed),
        signatures={name: signature.parameters for name, signature in signatures.items()},
        uses_tensors=bench.uses_tensors,
    )


def _imports_in(program: Program, module: str) -> ast.Module:
    lines = {source.name: split_lines(source.text) for source in program.sources}
    found: list[ast.stmt] = []
    for step in program.steps:
        if step.module == module and step.kind == "library import":
            source, first, last = step.span
            try:
                found += parsed("".join(lines[source][first - 1 : last])).tree.body
            except SyntaxError:  # it shares its line with something that only IPython reads
                continue
    return ast.Module(found, [])
