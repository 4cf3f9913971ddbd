"""A program kept loaded in a worker, which is replaced whenever a call ends it."""

import contextlib
from typing import Any

from msgspec.structs import replace

from grader.core.errors import GraderFault
from grader.course.exercise import Exercise
from grader.course.supplied import Link
from grader.sandbox.preload import slow_imports
from grader.sandbox.top_level_run import TopLevelRun
from grader.sandbox.worker import Spares, Worker, WorkerSettings
from grader.worker.channel import ProtocolError
from grader.worker.messages import Packed, Raised, Reply, Terms
from grader.worker.program import Program
from grader.worker.wire import unpack

# A running worker takes files within its limits on disk and memory, which are never this low.
_MAX_BYTES_FOR_UNUSED = 1 << 20


class RunningProgram:
    """A submission always gets a worker that has run nothing else. The course's own programs, which
    are `trusted`, pass one on from each to the next, and always run their whole top level.
    """

    def __init__(
        self, workers: WorkerSettings, program: Program, exercise: Exercise, trusted: bool
    ) -> None:
        self.program = program
        self.device = workers.device
        self.top_level = TopLevelRun(program, exercise)
        if trusted:
            self.top_level.change("whole", keeps_settings=False)
        self.missed_a_file = False  # a call did, which a skipped statement may have been to write
        self._workers = workers
        self._exercise = exercise
        self._limits = exercise.manifest.limits
        self._trusted = trusted
        self._worker: Worker | None = None

    @property
    def worker(self) -> Worker | None:
        """The one that took the last call, unless it was let go."""
        return self._worker

    def load(self) -> Worker:
        """A worker that has run every top-level statement that is to be run."""
        while not (self._worker and self._worker.alive):
            spare = self._take_spare()
            worker = self._worker = spare or self._new_worker(self.program.files)
            if self._workers.confinement and (problem := worker.ready().sandbox_problem):
                worker.stop()
                raise GraderFault(f"The sandbox failed: {problem}.")
            request = self.top_level.request()
            if spare:
                request = replace(request, files=self.program.files)
            self.top_level.run(worker, request, is_spare=bool(spare))
        return self._worker

    def call(
        self, experiment: bytes, arguments: Packed, seed: int, terms: Terms | None = None
    ) -> tuple[Reply, Any]:
        """The reply, and its decoded value if it has one. Raises Stopped."""
        worker = self.load()
        reply = worker.call(experiment, arguments, seed, terms or Terms())
        self.missed_a_file |= reply.missed_a_file
        if isinstance(reply, Raised):
            self.missed_a_file |= reply.cause == "no file"
            if reply.cause in ("memory", "device"):  # the process is of no further use
                worker.stop()
            return reply, None
        try:
            return reply, unpack(reply.value)
        except ProtocolError:
            raise worker.garbled() from None

    def unload(self) -> None:
        worker, self._worker = self._worker, None
        if worker and worker.alive and self._trusted and (kind := self._kind_of_spare()):
            self._workers.spares.keep(kind, worker)
        elif worker:
            worker.discard()

    def start_worker_for_next(self) -> None:
        """The next submission is likely to need the same kind."""
        if not self._trusted and (kind := self._kind_of_spare()):
            spares = self._workers.spares
            spares.keep(kind, spares.take(kind) or self._new_worker({}))

    def _new_worker(self, files: dict[str, bytes]) -> Worker:
        return Worker(self._workers, self._limits, files, self._preload())

    def _preload(self) -> list[str]:
        return list(slow_imports(self.program, self._exercise, self.top_level.extent))

    def _kind_of_spare(self) -> object:
        """The kind of idle worker that this program may be given, or None."""
        if any(isinstance(file, Link) for file in self.program.files.values()):
            return None  # a worker that is locked in can no longer be given access to them
        if self._trusted:
            return self._exercise, self.device, self._preload(), self.program.modules
        is_small = sum(map(len, self.program.files.values())) < _MAX_BYTES_FOR_UNUSED
        if is_small and self._workers.lets_workers_wait:
            return Spares.unused(self._limits, self._preload())
        return None

    def _take_spare(self) -> Worker | None:
        if worker := self._workers.spares.take(self._kind_of_spare()):
            with contextlib.suppress(GraderFault):  # it may have died while it waited
                worker.ready()
                return worker
        return None
