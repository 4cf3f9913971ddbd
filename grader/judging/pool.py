"""Judges in processes of their own. This is how every command grades; it imports no torch."""

import contextlib
import selectors
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Self, TypeVar

import msgspec

from grader.course.exercise import Exercise
from grader.errors import GraderFault, UsageError
from grader.judging.jobs import Graded, Job, Refused, Settings, Started
from grader.result.record import Record
from grader.sandbox.launch import new_launcher
from grader.sandbox.process import Launcher
from grader.worker.channel import Channel

Tag = TypeVar("Tag")
_decode = msgspec.msgpack.Decoder(Started | Graded | Refused).decode


class _JudgeProcess:
    def __init__(self, launcher: Launcher, settings: Settings) -> None:
        self._child = launcher.start("grader.judging.service:serve", trusted=True)
        self.channel = Channel(self._child.connection)
        try:
            self.channel.send(msgspec.msgpack.encode(settings))
            started = self.receive()
        except BaseException as error:
            self.stop()
            if isinstance(error, EOFError):
                raise GraderFault("The judge's process ended as it started.") from None
            raise
        assert isinstance(started, Started)
        self.started = started

    def receive(self) -> Started | Graded:
        message: Started | Graded | Refused = _decode(self.channel.receive())
        if isinstance(message, Refused):
            raise (UsageError if message.usage else GraderFault)(message.message)
        return message

    def stop(self) -> None:
        self._child.stop()


class JudgePool:
    """Up to `size` judges, started as they are needed. Use it from one thread, in a `with`."""

    def __init__(self, settings: Settings, size: int = 1) -> None:
        self._settings = settings
        self._size = size
        self._launcher = new_launcher()
        self._idle: list[_JudgeProcess] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        try:
            while self._idle:
                self._idle.pop().stop()
        finally:
            self._launcher.close()

    def environment(self) -> Started:
        """The device and isolation in use. Raises UsageError if the settings cannot be met."""
        self._idle.append(self._take())
        return self._idle[-1].started

    def grade(self, job: Job) -> Record:
        [(_, record)] = self.grade_all([(None, job)])
        return record

    def grade_all(self, jobs: Iterable[tuple[Tag, Job]]) -> Iterator[tuple[Tag, Record]]:
        """Yield each record with its job's tag as it is finished. Jobs are drawn one at a time."""
        return self.grade_runs([entry] for entry in jobs)

    def grade_runs(self, runs: Iterable[Iterable[tuple[Tag, Job]]]) -> Iterator[tuple[Tag, Record]]:
        """Like `grade_all`, but each run of jobs stays with one judge, and so with one key."""
        waiting = map(iter, runs)
        with selectors.DefaultSelector() as busy:

            def advance(run: Iterator[tuple[Tag, Job]]) -> None:
                if entry := next(run, None):
                    judge = self._take()
                    busy.register(judge.channel, selectors.EVENT_READ, (judge, run, *entry))
                    # A judge that is gone is noticed below, as the end of its connection.
                    with contextlib.suppress(EOFError):
                        judge.channel.send(msgspec.msgpack.encode(entry[1]))

            try:
                while True:
                    while len(busy.get_map()) < self._size and (run := next(waiting, None)):
                        advance(run)
                    if not busy.get_map():
                        return
                    key, _ = busy.select()[0]
                    judge, run, tag, job = busy.unregister(key.fileobj).data
                    yield tag, self._finish(judge, job)
                    advance(run)
            finally:
                for key in busy.get_map().values():
                    key.data[0].stop()

    def _take(self) -> _JudgeProcess:
        return self._idle.pop() if self._idle else _JudgeProcess(self._launcher, self._settings)

    def _finish(self, judge: _JudgeProcess, job: Job) -> Record:
        self._idle.append(judge)
        try:
            reply = judge.receive()
        except EOFError:
            self._idle.pop().stop()
            exercise = Exercise(Path(self._settings.course_root, "exercises", job.exercise))
            return Record(
                exercise=exercise.id,
                title=exercise.manifest.title,
                status="ungraded",
                score=None,
                max_score=0.0,
                message="The judge's process ended before it had a verdict.",
            )
        assert isinstance(reply, Graded)
        return reply.record
