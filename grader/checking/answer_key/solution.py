"""The instructor's side of grading one exercise with one seed."""

import hashlib
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from grader.checking.answer_key.key import Answer, AnswerKey, Question
from grader.checking.answer_key.store import cached_key
from grader.core import submission
from grader.core.errors import AuthorError, GraderFault, Unreadable, UsageError
from grader.core.phrase import Message
from grader.core.wording.checking import Author
from grader.course.exercise import Exercise
from grader.course.mistakes import Catalogue, load_catalogue
from grader.course.reference import reference_source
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
            path = str(exercise.reference)
            raise UsageError(Author.NO_REFERENCE(exercise=exercise.id, path=path))
        self.exercise = exercise
        self.seed = seed
        self.workers = workers
        self._file = cached_key(cache, exercise, seed, workers.device) if cache else None
        self.key = (self._file and self._file.read()) or AnswerKey()
        self._has_changed = False
        self._running: RunningProgram | None = None
        self._data = exercise.data_files()

    def catalogue(self) -> Catalogue:
        return _catalogue(self.exercise)

    @cached_property
    def source(self) -> str:
        return reference_source(self.exercise)

    def program(self, source: str, place: str) -> Program:
        """The reference's source, or a variant of it, ready to be loaded."""
        name = self.exercise.stub.name
        try:
            return prepare(submission.Answer({name: source.encode()}, name), self.exercise)
        except Unreadable as error:
            raise AuthorError(Author.AT(place=place, problem=error.message)) from error

    def with_course_files(self, program: Program) -> Program:
        """`program` with the exercise's data, which nothing handed in can replace."""
        if not self._data:
            return program
        # First as well, so that a handed-in file cannot take the place of their folder.
        return replace(program, files=self._data | program.files | self._data)

    def start(self, program: Program, *, trusted: bool) -> RunningProgram:
        return RunningProgram(self.workers, self.with_course_files(program), self.exercise, trusted)

    def answer(self, call_id: str, experiment: bytes, arguments: Packed, seed: int) -> Any:
        question = Question(exact=hashlib.sha256(arguments.tree + arguments.arrays).digest())
        for known in self.key.answers.get(call_id, ()):
            if known.question == question:
                return unpack(known.value)
        value = self._ask_reference(experiment, arguments, seed)
        self.key.answers[call_id] = [Answer(question, value)]
        self.changed()
        return unpack(value)

    def _ask_reference(self, experiment: bytes, arguments: Packed, seed: int) -> Packed:
        if self._running is None:
            program = self.program(self.source, str(self.exercise.reference))
            self._running = self.start(program, trusted=True)
        try:
            reply, _ = self._running.call(experiment, arguments, seed)
        except Stopped as stop:
            fault = GraderFault if stop.ending == "wall" else AuthorError
            raise fault(Author.REFERENCE_STOPPED(how=stop.message)) from stop
        if isinstance(reply, Raised):
            raise AuthorError(self._describe(reply))
        return reply.value

    def _describe(self, raised: Raised) -> Message:
        if not raised.frames:
            return Author.EXPERIMENT_RAISED(kind=raised.kind, text=raised.text)
        path, line = str(self.exercise.reference), raised.frames[-1][1]
        return Author.REFERENCE_RAISED(path=path, line=line, kind=raised.kind, text=raised.text)

    def changed(self) -> None:
        """Note that something was added to the key, so that `rest` stores it."""
        self._has_changed = True

    def rest(self) -> None:
        """Share what was learnt with other judges, and let the reference's worker go."""
        if self._file:
            if stored := self._file.read_if_changed():
                self.key.add_from(stored)
            if self._has_changed:
                self._file.write(self.key)
        self._has_changed = False
        if self._running:
            self._running.unload()
