"""Judges in processes of their own. This is how every command grades; it imports no torch."""

import contextlib
import selectors
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

from msgspec.structs import replace

from grader.core.codec import from_msgpack, to_msgpack
from grader.core.errors import GraderFault, UsageError
from grader.core.phrase import verbatim
from grader.core.record import Record
from grader.core.wording.checking import Judging
from grader.course.exercise import Exercise
from grader.judging.jobs import Graded, Job, KeyJob, KeyMade, Refused, Settings, Started
from grader.sandbox.forking import ServerGone
from grader.sandbox.launch import new_launcher
from grader.sandbox.process import Launcher
from grader.worker.channel import Channel

Tag = TypeVar("Tag")
_REPLY: Any = Started | Graded | KeyMade | Refused


class _JudgeProcess:
    def __init__(self, launcher: Launcher, settings: Settings) -> None:
        self._child = launcher.start("grader.judging.judge_process:serve", trusted=True)
        self.channel = Channel(self._child.connection)
        self.started: Started | None = None
        self.send(settings)

    def send(self, message: Settings | Job | KeyJob) -> None:
        with contextlib.suppress(EOFError):  # noticed when its answer is read
            self.channel.send(to_msgpack(message))

    def receive(self) -> Graded | KeyMade | None:
        """Its first message only says that it has started. Raises EOFError if it is gone."""
        message: Started | Graded | KeyMade | Refused = from_msgpack(self.channel.receive(), _REPLY)
        if isinstance(message, Refused):
            raise (UsageError if message.usage else GraderFault)(message.message)
        if isinstance(message, Started):
            self.started = message
            return None
        return message

    def stop(self) -> None:
        with contextlib.suppress(ServerGone):
            self._child.stop()

    def discard(self) -> None:
        self._child.discard()


@dataclass
class _Task(Generic[Tag]):
    tag: Tag
    job: Job | KeyJob
    rest: Iterator[tuple[Tag, Job | KeyJob]]  # of its run
    is_retry: bool = False


class JudgePool:
    """Up to `size` judges, started as they are needed. Use it from one thread, in a `with`.

    With `keep_warm`, the libraries stay loaded for the next command.
    """

    def __init__(self, settings: Settings, size: int = 1, *, keep_warm: bool = False) -> None:
        self._settings = settings
        self._size = size
        self._launcher = new_launcher(keep_warm)
        self._idle: list[_JudgeProcess] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        while self._idle:
            self._idle.pop().discard()
        self._launcher.close()

    def _stop_idle(self) -> None:
        while self._idle:
            self._idle.pop().stop()

    def start(self) -> None:
        """Let the first judge start while the caller prepares its job."""
        self._idle.append(self._take())

    def environment(self) -> Started:
        """The device and isolation in use. Raises UsageError if the settings cannot be met."""
        judge = self._take()
        try:
            while judge.started is None:
                judge.receive()
        except BaseException as error:
            judge.stop()
            if isinstance(error, EOFError):
                raise GraderFault(Judging.ENDED_AT_START()) from None
            raise
        self._idle.append(judge)
        return judge.started

    def grade(self, job: Job, on_verdict: Callable[[Record], None] | None = None) -> Record:
        """`on_verdict` gets the record early, if a search for its findings is about to start."""
        job = replace(job, verdict_first=on_verdict is not None)
        [(_, reply)] = self._work([[(None, job)]], on_verdict)
        assert isinstance(reply, Graded)
        return reply.record

    def grade_all(self, jobs: Iterable[tuple[Tag, Job]]) -> Iterator[tuple[Tag, Record]]:
        """Yield each record with its job's tag as it is finished. Jobs are drawn one at a time."""
        return self.grade_runs([entry] for entry in jobs)

    def grade_runs(self, runs: Iterable[Iterable[tuple[Tag, Job]]]) -> Iterator[tuple[Tag, Record]]:
        """Like `grade_all`, but each run of jobs stays with one judge, and so with one key."""
        with contextlib.closing(self._work(runs)) as replies:
            for tag, reply in replies:
                assert isinstance(reply, Graded)
                yield tag, reply.record

    def make_keys(self, jobs: Iterable[tuple[Tag, KeyJob]]) -> Iterator[tuple[Tag, bytes]]:
        """Yield each practice key as it is finished. Raises if one cannot be made."""
        with contextlib.closing(self._work([entry] for entry in jobs)) as replies:
            for tag, reply in replies:
                assert isinstance(reply, KeyMade)
                yield tag, reply.content

    def _work(
        self,
        runs: Iterable[Iterable[tuple[Tag, Job | KeyJob]]],
        on_verdict: Callable[[Record], None] | None = None,
    ) -> Generator[tuple[Tag, Graded | KeyMade], None, None]:
        waiting = map(iter, runs)
        with selectors.DefaultSelector() as busy:

            def assign(task: _Task[Tag]) -> None:
                judge = self._take()
                busy.register(judge.channel, selectors.EVENT_READ, (judge, task))
                judge.send(task.job)

            def advance(run: Iterator[tuple[Tag, Job | KeyJob]]) -> None:
                if entry := next(run, None):
                    assign(_Task(*entry, run))

            def refill() -> None:
                while len(busy.get_map()) < self._size and (run := next(waiting, None)):
                    advance(run)

            try:
                refill()
                while busy.get_map():
                    key, _ = busy.select()[0]
                    judge, task = key.data
                    try:
                        reply = judge.receive()
                    except EOFError:
                        busy.unregister(key.fileobj)
                        judge.stop()
                        self._stop_idle()  # if it went with the fork server, so did they
                        if not task.is_retry:
                            assign(_Task(task.tag, task.job, task.rest, is_retry=True))
                            continue
                        reply = self._lost(task.job)
                    else:
                        if reply is None:
                            continue
                        if on_verdict and isinstance(reply, Graded) and not reply.is_final:
                            on_verdict(reply.record)
                            continue
                        busy.unregister(key.fileobj)
                        self._idle.append(judge)
                    # First, so that the judge works while the caller does.
                    advance(task.rest)
                    refill()
                    yield task.tag, reply
            finally:
                for key in busy.get_map().values():
                    key.data[0].stop()

    def _lost(self, job: Job | KeyJob) -> Graded:
        if isinstance(job, KeyJob):
            raise GraderFault(Judging.NO_VERDICT())
        folder = Path(self._settings.course_root, "exercises", job.exercise)
        return Graded(lost_record(Exercise(folder), Judging.NO_VERDICT()))

    def _take(self) -> _JudgeProcess:
        if self._idle:
            return self._idle.pop()
        try:
            return _JudgeProcess(self._launcher, self._settings)
        except GraderFault:  # the fork server is gone, or no longer works
            self._launcher.close()
            self._launcher = new_launcher()
            return _JudgeProcess(self._launcher, self._settings)


def lost_record(exercise: Exercise, message: str) -> Record:
    """For a job from which no judge came back."""
    title = exercise.manifest.title
    return Record(
        exercise=exercise.id,
        title=title,
        status="ungraded",
        score=None,
        max_score=0.0,
        message=verbatim(message),
    )
