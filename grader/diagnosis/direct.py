"""Findings that need no repair: from an exception, a timeout, or a value that is wrong."""

import ast
from collections.abc import Sequence
from typing import Literal

from grader.checking.outcome import Outcome
from grader.core.phrase import Message, verbatim
from grader.core.record import Finding, Location
from grader.core.source.parse import locate
from grader.core.wording.findings import Evidence
from grader.diagnosis.edits.snippet import Loop, last_line
from grader.diagnosis.repair.draft import Part, parsed
from grader.diagnosis.repair.repairer import Repairer
from grader.diagnosis.standing import sound_names
from grader.diagnosis.typing_slips import slips_behind
from grader.diagnosis.values import first_wrong_value
from grader.worker.program import Program, Span

Frame = tuple[str, int]  # a source and a line


class DirectEvidence:
    """Its messages come from the hand-in's own run. The search's worker adds line numbers only."""

    def __init__(self, program: Program, repairer: Repairer) -> None:
        self.program = program
        self._sources = {source.name: source for source in program.sources}
        self._parts = repairer.bench.parts
        self._sights = repairer.first_sights
        self._leads = repairer.first_leads
        self._sound = sound_names(repairer.first_standing)

    def locate(self, frame: Frame) -> Location:
        return locate(self._sources[frame[0]], frame[1])

    def first_of(self, failures: Sequence[Outcome]) -> Finding | None:
        """What the earliest failure that shows a line shows."""
        for failed in failures:
            if found := self._slip(failed) or self._timeout(failed) or self._exception(failed):
                return found
        return None

    def covers(self, finding: Finding, place: Location) -> bool:
        """Whether `finding` is about that line, as a loop is about all of its own."""
        own = finding.location
        loop = finding.evidence == "timeout" and self._loop_around([(own.source, own.line)])
        return loop.holds(place.source, place.line) if loop else own == place

    def blamed_lines(self, failures: Sequence[Outcome]) -> dict[str, Location]:
        """For each check that ended in an exception or a timeout, the line to show with it."""
        found = (self._timeout(failed) or self._exception(failed) for failed in failures)
        return {finding.check: finding.location for finding in found if finding}

    def wrong_value(self, failed: Outcome) -> Finding | None:
        sight = self._sights.get(failed.check.id)
        lead = self._leads.get(failed.subject or "")
        if not (sight and lead and failed.status == "failed"):
            return None
        place = first_wrong_value(sight.departures, lead.effective)
        if place is None:
            return None
        part = self._parts[place[0]]
        frame = (part.span.source, part.span.first + place[1] - 1)
        if self._sound_name_at(frame):
            return None
        return self._finding(failed, frame, "values", Evidence.VALUE())

    def _finding(
        self,
        failed: Outcome,
        frame: Frame,
        evidence: Literal["exception", "timeout", "values"],
        message: Message,
    ) -> Finding:
        location = self.locate(frame)
        return Finding(location=location, evidence=evidence, message=message, check=failed.check.id)

    def _slip(self, failed: Outcome) -> Finding | None:
        definitions = self.program.definitions
        used = {span for name in failed.touched for span in definitions[name].rests_on}
        parts = [part for part in self._parts if part.span in used]
        for part, line, advice in slips_behind(failed, parts):
            frame = (part.span.source, part.span.first + line - 1)
            if not self._sound_name_at(frame):
                return self._finding(failed, frame, "exception", advice)
        return None

    def _frames_of(self, failed: Outcome) -> list[Frame]:
        frames = failed.failure.frames if failed.failure else ()
        return [frame for frame in frames if frame[0] in self._sources]

    def _exception(self, failed: Outcome) -> Finding | None:
        """Blames the innermost frame outside the functions that have passed their own checks."""
        if not (failed.failure and failed.status in ("error", "memory")):
            return None
        message = verbatim(failed.failure.message)
        blamed = None
        for frame in self._frames_of(failed):
            callee = self._sound_name_at(frame)
            if callee and blamed:
                message = Evidence.CALLED_FROM(callee=callee)
                break
            if not callee:
                blamed = frame
        place = failed.failure.location
        definition = self.program.definitions[failed.subject or ""]
        if message == definition.signature_problem:
            place = definition.location
        if not blamed and place and not self._sound_name_at((place.source, place.line)):
            blamed = (place.source, place.line)
        return self._finding(failed, blamed, "exception", message) if blamed else None

    def _timeout(self, failed: Outcome) -> Finding | None:
        if failed.status != "timeout":
            return None
        sight = self._sights.get(failed.check.id)
        frames = self._frames_of(failed)
        loop = self._loop_around(sight.reading.stayed_in if sight else [])
        for frame in reversed(frames):
            loop = loop or self._loop_around([frame])
        if loop:
            return self._finding(failed, loop[:2], "timeout", Evidence.ENDLESS_LOOP())
        return self._finding(failed, frames[-1], "timeout", Evidence.STUCK()) if frames else None

    def _sound_name_at(self, frame: Frame) -> str | None:
        for name, definition in self.program.definitions.items():
            if name in self._sound and definition.span and definition.span.holds(*frame):
                return name
        return None

    def _loop_around(self, frames: Sequence[Frame]) -> Span | None:
        """The smallest loop that holds all these lines."""
        loops = [loop for part in self._parts for loop in _loops_in(part)] if frames else []
        around = [loop for loop in loops if all(loop.holds(*frame) for frame in frames)]
        return min(around, key=lambda loop: loop.last - loop.first, default=None)


def _loops_in(part: Part) -> list[Span]:
    above = part.span.first - 1
    loops = [node for node in ast.walk(parsed(part.text).tree) if isinstance(node, Loop)]
    return [Span(part.span.source, n.lineno + above, last_line(n) + above) for n in loops]
