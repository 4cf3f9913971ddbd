"""A program kept loaded in a worker, which is replaced whenever a call ends it."""

import contextlib
from typing import Any

from grader.core.errors import GraderFault
from grader.course.exercise import Exercise
from grader.sandbox.preload import slow_imports
from grader.sandbox.watchdog import Stopped
from grader.sandbox.worker import Spares, Worker, WorkerSettings
from grader.worker.channel import ProtocolError
from grader.worker.messages import Packed, Raised, Reply, Returned
from grader.worker.program import Program
from grader.worker.wire import unpack

# Bounds the time that a file full of endless loops can cost.
_MAX_STOPPED_STEPS = 5
# A running worker takes files within its limits on disk and memory, which are never this low.
_MAX_BYTES_FOR_UNUSED = 1 << 20


class RunningProgram:
    """A submission always gets a worker that has run nothing else. The course's own programs, which
    are `trusted`, pass one on from each to the next.
    """

    def __init__(
        self, workers: WorkerSettings, program: Program, exercise: Exercise, trusted: bool
    ) -> None:
        self.program = program
        self.failed_steps: dict[int, Raised | Stopped] = {}
        self.device = workers.device
        self._workers = workers
        self._limits = exercise.manifest.limits
        self._preload = list(slow_imports(program, exercise))
        self._worker: Worker | None = None
        self._kind = (exercise, workers.device, self._preload, program.modules) if trusted else None
        is_small = sum(map(len, program.files.values())) < _MAX_BYTES_FOR_UNUSED
        takes_unused = is_small and not trusted and workers.lets_workers_wait
        self._unused = Spares.unused(self._limits, self._preload) if takes_unused else None

    def load(self) -> Worker:
        """A worker that has run every top-level statement that can be run."""
        while not (self._worker and self._worker.alive):
            worker = self._worker = self._take_spare() or Worker(
                self._workers, self._limits, self.program, self._preload
            )
            if self._workers.confinement and (problem := worker.ready().sandbox_problem):
                worker.stop()
                raise GraderFault(f"The sandbox failed: {problem}.")
            self._run_steps(worker)
        return self._worker

    def _take_spare(self) -> Worker | None:
        if worker := self._workers.spares.take(self._kind or self._unused):
            with contextlib.suppress(Stopped, GraderFault):  # it may have died while it waited
                if isinstance(worker.renew(self.program), Returned):
                    return worker
            worker.discard()
        return None

    def start_worker_for_next(self) -> None:
        """The next submission is likely to need the same kind."""
        if kind := self._unused:
            spares = self._workers.spares
            worker = spares.take(kind) or Worker(self._workers, self._limits, preload=self._preload)
            spares.keep(kind, worker)

    def _run_steps(self, worker: Worker) -> None:
        stopped = {i: how for i, how in self.failed_steps.items() if isinstance(how, Stopped)}
        for index, step in enumerate(self.program.steps):
            if index in stopped:
                continue
            if len(stopped) >= _MAX_STOPPED_STEPS and index > max(stopped):
                self.failed_steps[index] = Stopped("crash", "was given up on before this line")
                continue
            try:
                reply = worker.execute(step)
            except Stopped as stop:
                self.failed_steps[index] = stop
                return
            if isinstance(reply, Raised):
                self.failed_steps[index] = reply

    def call(self, experiment: bytes, arguments: Packed, seed: int) -> tuple[Reply, Any]:
        """The reply, and its decoded value if it has one. Raises Stopped."""
        worker = self.load()
        reply = worker.call(experiment, arguments, seed)
        if isinstance(reply, Raised):
            if reply.cause in ("memory", "device"):  # the process is of no further use
                worker.stop()
            return reply, None
        try:
            return reply, unpack(reply.value)
        except ProtocolError:
            raise worker.garbled() from None

    def unload(self) -> None:
        worker, self._worker = self._worker, None
        if worker and worker.alive and self._kind:
            self._workers.spares.keep(self._kind, worker)
        elif worker:
            worker.discard()
