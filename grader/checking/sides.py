"""Where calls go: the student's to a worker, and the reference's to the answer key."""

import time
from collections import defaultdict
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from grader.checking import explain
from grader.checking.answer_key.questions import Request
from grader.checking.answer_key.solution import ReferenceRaised
from grader.checking.conversation import Conversation, Use
from grader.checking.endless import EndlessLoops
from grader.checking.exceptions import as_raised
from grader.checking.forbidden import find_forbidden
from grader.checking.handles import Handle
from grader.core.errors import GraderFault
from grader.core.wording.loading import Stopping
from grader.sandbox.watchdog import Stopped
from grader.sandbox.worker import Worker
from grader.worker.messages import Raised, Reply, Returned
from grader.worker.program import Problem

if TYPE_CHECKING:
    from grader.checking.attempt import Attempt

_DATA_TYPES = (torch.Tensor, np.ndarray, str, list, dict, set, float, int)
_READING = ("__getattr__", "__setattr__", "__delattr__", "__getitem__", "__eq__", "__backward__")
_EXPECTABLE = ("error", "no file")


class ReferenceSide(Conversation):
    def _send(self, request: Request, use: Use) -> Any:
        try:
            return self._attempt.solution.answer(request)
        except ReferenceRaised as error:
            raise as_raised(error.classes, error.text, error, self.required) from None

    def _garbled(self) -> Exception:
        return GraderFault(Stopping.GARBLED())


@dataclass
class _Spent:
    cpu_seconds: float = 0.0
    wall_seconds: float = 0.0
    bytes: int = 0


class StudentSide(Conversation):
    def __init__(self, attempt: "Attempt") -> None:
        super().__init__(attempt)
        self._worker: Worker | None = None  # the one that holds the objects
        self._iterations: dict[str | None, _Spent] = defaultdict(_Spent)
        self._limits = attempt.solution.exercise.manifest.limits
        self._endless = EndlessLoops(attempt.program, self._limits.cpu_seconds)

    @property
    def has_lost_its_worker(self) -> bool:
        worker = self._worker
        return bool(worker and not (worker.alive and worker is self._attempt.running.worker))

    def _begin(self, use: Use) -> None:
        log = self._attempt.log
        log.has_called = True
        log.touched |= use.names
        if not use.operation:
            log.begin_call(use.tried, use.inputs)
        elif use.tried:
            log.continue_call(use.tried, use.inputs)
        self._refuse_problems(use.names)
        if self.has_lost_its_worker:
            self._shared.lose_all()
            self._worker = self._last = None

    def _note_method(self, name: str) -> None:
        if name not in _READING and any(hasattr(kind, name) for kind in _DATA_TYPES):
            self._attempt.log.data_methods.add(name)

    def _send(self, request: Request, use: Use) -> Any:
        log, running = self._attempt.log, self._attempt.running
        if use.tried or not use.operation:
            log.request = request
        request.call.terms.cpu_seconds = self._endless.limit_for(use.names)
        try:
            reply, value = self._call(request, use)
        except Stopped as stop:
            if stop.ending == "cpu":
                self._endless.note_timeout(use.names)
            log.request = request
            raise explain.from_stop(stop) from None
        finally:
            self._worker = running.worker
        self._endless.note_return(use.names)
        log.note_output(reply.output)
        exercise = self._attempt.solution.exercise
        if use.notes_names:
            use.names |= exercise.signatures.keys() & reply.took
            log.touched |= use.names
            self._refuse_problems(use.names)
        self._refuse(find_forbidden(reply.forbidden, use.names, running, exercise))
        if isinstance(reply, Raised):
            raise self._as_exception(reply, request, use)
        log.reused_graph |= reply.reused_graph
        return value

    def _call(self, request: Request, use: Use) -> tuple[Reply, Any]:
        call, running = request.call, self._attempt.running
        if use.operation != "next":
            return running.call(call.experiment, call.arguments, call.seed, call.terms)
        # The steps of one iteration share the limits of a call, or an endless one would never end.
        worker = running.load()
        cpu, wall = worker.measure_cpu(), time.monotonic()
        reply, value = running.call(call.experiment, call.arguments, call.seed, call.terms)
        iterator: Handle = use.args[1][0]
        spent = self._iterations[self._shared.table.name_of(iterator)]
        spent.cpu_seconds += max(0.0, worker.measure_cpu() - cpu)
        spent.wall_seconds += time.monotonic() - wall
        if isinstance(reply, Returned):
            spent.bytes += len(reply.value.tree) + len(reply.value.arrays)
        self._stop_beyond_limits(spent)
        return reply, value

    def _stop_beyond_limits(self, spent: _Spent) -> None:
        limits = self._limits
        if spent.cpu_seconds > limits.cpu_seconds:
            raise Stopped("cpu", Stopping.CPU(seconds=limits.cpu_seconds))
        if spent.bytes > limits.memory_mb << 20:
            raise Stopped("memory", Stopping.MEMORY(megabytes=limits.memory_mb))
        # Most of this time is spent waiting for the other process, which a busy machine prolongs.
        if spent.wall_seconds > 10 * limits.wall_seconds:
            raise Stopped("wall", Stopping.WALL(seconds=10 * limits.wall_seconds))

    def _as_exception(self, raised: Raised, request: Request, use: Use) -> Exception:
        failure = explain.from_exception(raised, self._attempt.running, use.names)
        failure.frames = tuple(raised.frames)
        if raised.frames:
            self._attempt.log.request = request
        if raised.cause not in _EXPECTABLE:
            return failure
        return as_raised(raised.classes, raised.text, failure, self.required)

    def _refuse_problems(self, names: frozenset[str]) -> None:
        for name, definition in reversed(self._attempt.running.program.definitions.items()):
            if name in names:
                self._refuse(definition.problem)

    def _refuse(self, problem: Problem | None) -> None:
        if problem:
            log = self._attempt.log
            log.steps, log.inputs = [], {}
            raise explain.from_problem(problem)

    def _garbled(self) -> Exception:
        return explain.from_stop(self._attempt.running.load().garbled())
