"""The instructor's side of grading one exercise with one seed."""

import hashlib
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from grader.checking.answer_key.key import Answer, AnswerKey
from grader.core.errors import AuthorError, GraderFault, Unreadable, UsageError
from grader.core.submission import Submission
from grader.course.exercise import Exercise
from grader.course.mistakes import Catalogue, load_catalogue
from grader.loading.prepare import prepare
from grader.sandbox.running_program import RunningProgram
from grader.sandbox.watchdog import Stopped
from grader.sandbox.worker import WorkerSettings
from grader.worker.messages import Packed, Raised
from grader.worker.program import Program
from grader.worker.wire import unpack

_catalogue = cache(load_catalogue)


class Solution:
    """Answers for the reference from the key, and runs it only for what the key lacks."""

    def __init__(
        self, exercise: Exercise, seed: int, workers: WorkerSettings, cache: Path | None
    ) -> None:
        if not (exercise.reference.is_file() or exercise.is_handout):
            raise UsageError(f"{exercise.id} has no reference solution at {exercise.reference}.")
        self.exercise = exercise
        self.seed = seed
        self.workers = workers
        self.key = AnswerKey(exercise, seed, workers.device, cache)
        self._running: RunningProgram | None = None
        self._data = exercise.data_files()

    def catalogue(self) -> Catalogue:
        return _catalogue(self.exercise)

    @cached_property
    def source(self) -> str:
        return self.exercise.reference.read_text(encoding="utf-8")

    def program(self, source: str, place: str) -> Program:
        """The reference's source, or a variant of it, ready to be loaded."""
        name = self.exercise.reference.name
        try:
            return prepare(Submission({name: source.encode()}, name), self.exercise)
        except Unreadable as error:
            raise AuthorError(f"{place}: {error}") from error

    def start(self, program: Program, *, trusted: bool) -> RunningProgram:
        if self._data:  # first, so that nothing handed in takes the place of a data file
            program = replace(program, files=self._data | program.files | self._data)
        return RunningProgram(self.workers, program, self.exercise, trusted)

    def answer(self, call_id: str, experiment: bytes, arguments: Packed, seed: int) -> Any:
        question = hashlib.sha256(arguments.tree + arguments.arrays).digest()
        known = self.key.entries.answers.get(call_id)
        if known is None or known.question != question:
            known = Answer(question, self._ask_reference(experiment, arguments, seed))
            self.key.entries.answers[call_id] = known
            self.key.changed = True
        return unpack(known.value)

    def _ask_reference(self, experiment: bytes, arguments: Packed, seed: int) -> Packed:
        if self._running is None:
            program = self.program(self.source, str(self.exercise.reference))
            self._running = self.start(program, trusted=True)
        try:
            reply, _ = self._running.call(experiment, arguments, seed)
        except Stopped as stop:
            fault = GraderFault if stop.ending == "wall" else AuthorError
            raise fault(f"the reference solution {stop}") from stop
        if isinstance(reply, Raised):
            who = "the experiment on the reference solution"
            if reply.frames:
                place = f"{self.exercise.reference}, line {reply.frames[-1][1]}"
                who = f"the reference solution, at {place},"
            raise AuthorError(f"{who} raised {reply.kind}: {reply.text}")
        return reply.value

    def rest(self) -> None:
        """Store what was learnt, and let the reference's worker go."""
        self.key.save()
        if self._running:
            self._running.unload()
