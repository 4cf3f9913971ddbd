"""The instructor's side of grading one exercise with one seed."""

from functools import cache, cached_property
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from grader.checking.answer_key.key import Answer, AnswerKey, Question
from grader.checking.answer_key.questions import Request
from grader.checking.answer_key.store import cached_key
from grader.core import submission
from grader.core.errors import AuthorError, GraderFault, Unreadable, UsageError
from grader.core.phrase import Message
from grader.core.wording.checking import Author
from grader.course.exercise import Exercise
from grader.course.files import Files
from grader.course.mistakes import Catalogue, load_catalogue
from grader.course.reference import reference_source
from grader.course.supplied import files_beside_reference, files_for_answers, with_supplied
from grader.loading.prepare import prepare
from grader.sandbox.running_program import RunningProgram
from grader.sandbox.watchdog import Stopped
from grader.sandbox.worker import WorkerSettings
from grader.worker.messages import Packed, Raised
from grader.worker.program import Program
from grader.worker.wire import Shared, pack, unpack

_catalogue = cache(load_catalogue)

# A call on objects that several checks use can follow on different earlier ones.
_ANSWERS_PER_CALL = 4


class ReferenceRaised(AuthorError):
    """It is a fault of the exercise, unless the check expects it."""

    def __init__(self, message: Message, classes: list[str], text: str) -> None:
        super().__init__(message)
        self.classes = classes
        self.text = text


def exception_in(answer: object) -> Shared | None:
    match answer:
        case Shared(state=(_, Shared(kind="raised") as exception)):
            return exception
    return None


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
        self._last_run = b""  # the digest of the request that the reference's worker ran last

    def catalogue(self) -> Catalogue:
        return _catalogue(self.exercise)

    @cached_property
    def source(self) -> str:
        return reference_source(self.exercise)

    def program(self, source: str, place: str) -> Program:
        """The reference's source, or a variant of it, ready to be loaded."""
        name = self.exercise.stub.name
        try:
            program = prepare(submission.Answer({name: source.encode()}, name), self.exercise)
        except Unreadable as error:
            raise AuthorError(Author.AT(place=place, problem=error.message)) from error
        return self.with_reference_files(program)

    @cached_property
    def _beside_reference(self) -> Files:
        return files_beside_reference(self.exercise)

    @cached_property
    def _for_answers(self) -> Files:
        return files_for_answers(self.exercise)

    def with_reference_files(self, program: Program) -> Program:
        """Only for the author's own code."""
        return replace(program, files=with_supplied(program.files, self._beside_reference))

    def with_course_files(self, program: Program) -> Program:
        """`program` with the exercise's data and provided files."""
        return replace(program, files=with_supplied(program.files, self._for_answers))

    def start(self, program: Program, *, trusted: bool) -> RunningProgram:
        return RunningProgram(self.workers, self.with_course_files(program), self.exercise, trusted)

    def answer(self, request: Request) -> Any:
        """The decoded value. Raises ReferenceRaised if that is how the call ends."""
        value = self._value_of(request)
        if exception := exception_in(value):
            kind, text, line, classes = exception.state
            raise ReferenceRaised(self._describe(kind, text, line), classes, text)
        return value

    def _value_of(self, request: Request) -> Any:
        return unpack(self.packed_answer(request))

    def packed_answer(self, request: Request) -> Packed:
        question = Question(exact=request.digest)
        answers = self.key.answers.get(request.id, [])
        for known in answers:
            if known.question == question:
                return known.value
        for earlier in request.since(self._last_run):
            value = self._ask_reference(earlier)
        kept = answers[: _ANSWERS_PER_CALL - 1] if request.previous else []
        self.key.answers[request.id] = [Answer(question, value), *kept]
        self.changed()
        return value

    def _ask_reference(self, request: Request) -> Packed:
        if self._running is None:
            program = self.program(self.source, str(self.exercise.reference))
            self._running = self.start(program, trusted=True)
        call, self._last_run = request.call, b""
        try:
            reply, _ = self._running.call(call.experiment, call.arguments, call.seed, call.terms)
        except Stopped as stop:
            fault = GraderFault if stop.ending == "wall" else AuthorError
            raise fault(Author.REFERENCE_STOPPED(how=stop.message)) from stop
        value = self._as_answer(reply) if isinstance(reply, Raised) else reply.value
        self._last_run = request.digest
        return value

    def _as_answer(self, raised: Raised) -> Packed:
        line = raised.frames[-1][1] if raised.frames else 0
        if raised.cause != "error":  # it may say more about the machine than about the reference
            raise AuthorError(self._describe(raised.kind, raised.text, line))
        return pack(Shared("raised", "", (raised.kind, raised.text, line, raised.classes)))

    def _describe(self, kind: str, text: str, line: int) -> Message:
        if not line:
            return Author.EXPERIMENT_RAISED(kind=kind, text=text)
        path = str(self.exercise.reference)
        return Author.REFERENCE_RAISED(path=path, line=line, kind=kind, text=text)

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
        self._last_run = b""
        if self._running:
            self._running.unload()
