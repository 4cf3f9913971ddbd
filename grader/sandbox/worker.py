"""The judge's end of one worker process. All that comes back from it is treated as hostile."""

import contextlib
import itertools
import signal
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec
import psutil
from msgspec.structs import replace

from grader.core.errors import GraderFault, UsageError
from grader.core.phrase import Message
from grader.core.wording.loading import Holding, Stopping
from grader.course.manifest import Limits
from grader.course.supplied import Link
from grader.sandbox.policy import also_reading
from grader.sandbox.process import Launcher
from grader.sandbox.watchdog import Stopped, Watchdog
from grader.worker.channel import Channel, ProtocolError
from grader.worker.messages import (
    MAX_REPLY_BYTES,
    Call,
    Confinement,
    Entering,
    Load,
    Loaded,
    Packed,
    Ready,
    Reply,
    Request,
    Setup,
    Terms,
)

_START_SECONDS = 300
_MAX_SPARES = 3  # for the reference, a variant of it and the next submission
_decode_loading = msgspec.msgpack.Decoder(Entering | Loaded).decode
_decode_reply = msgspec.msgpack.Decoder(Reply).decode


class Spares:
    """Idle workers, since starting one costs more than most programs take to run.

    The kind of a worker says which programs it may be given.
    """

    def __init__(self) -> None:
        self._workers: list[tuple[object, Worker]] = []

    @staticmethod
    def unused(limits: Limits, preload: Sequence[str] = ()) -> object:
        """The kind that has run nothing yet, and is the only one that a submission gets."""
        return limits, tuple(preload)

    def keep(self, kind: object, worker: "Worker") -> None:
        self._workers.append((kind, worker))
        if len(self._workers) > _MAX_SPARES:
            self._workers.pop(0)[1].discard()

    def take(self, kind: object) -> "Worker | None":
        found = (index for index, (other, _) in enumerate(self._workers) if other == kind)
        return None if (index := next(found, None)) is None else self._workers.pop(index)[1]

    def clear(self) -> None:
        while self._workers:
            self._workers.pop()[1].discard()


@dataclass(frozen=True)
class WorkerSettings:
    """Where and how workers run."""

    launcher: Launcher
    device: str
    confinement: Confinement | None
    spares: Spares = field(default_factory=Spares)

    @property
    def lets_workers_wait(self) -> bool:
        """On a GPU, an unused worker would hold memory that others need."""
        return self.device in ("cpu", "sim")


def setup_for(workers: WorkerSettings, limits: Limits, files: dict[str, bytes]) -> Setup:
    links = {name: file for name, file in files.items() if isinstance(file, Link)}
    readable = [path for link in links.values() for path in link.readable]
    return Setup(
        device=workers.device,
        confinement=workers.confinement and also_reading(workers.confinement, readable),
        memory_mb=limits.memory_mb,
        disk_mb=limits.disk_mb,
        output_kb=limits.output_kb,
        files={name: content for name, content in files.items() if name not in links},
        links={name: link.target for name, link in links.items()},
    )


class Worker:
    """It sets itself up while the caller goes on. `ready` and the first request wait for that."""

    def __init__(
        self,
        workers: WorkerSettings,
        limits: Limits,
        files: dict[str, bytes] | None = None,
        preload: Sequence[str] = (),
    ) -> None:
        self._child = workers.launcher.start("grader.worker.main:serve", preload)
        self._serials = itertools.count()
        self._watchdog: Watchdog | None = None
        self._start_deadline = time.monotonic() + _START_SECONDS
        self._channel = Channel(self._child.connection, self._poll)
        self._exit_status: int | None = None
        self._device, self._limits = workers.device, limits
        self._ready: Ready | None = None
        with contextlib.suppress(EOFError):  # noticed when its answer is read
            self._channel.send(msgspec.msgpack.encode(setup_for(workers, limits, files or {})))

    def ready(self) -> Ready:
        if self._ready:
            return self._ready
        self._start_deadline = time.monotonic() + _START_SECONDS  # it may have stood by for long
        try:
            ready = msgspec.msgpack.decode(self._channel.receive(), type=Ready)
            if problem := ready.device_problem:
                self.stop()
                raise UsageError(f"The device {self._device} is not available: {problem}.")
            child = self._child
            if ready.is_disk_full:
                self.stop()
                raise GraderFault(Holding.DISK_FULL(folder=tempfile.gettempdir()))
            self._watchdog = Watchdog(child.pid, child.scratch, self._limits, ready.device)
        except (EOFError, psutil.Error):
            raise GraderFault(Stopping.WORKER_LOST(status=self.stop())) from None
        self._ready = ready
        return ready

    @property
    def alive(self) -> bool:
        return self._exit_status is None

    def load(self, load: Load, on_step: Callable[[int], float | None]) -> Loaded:
        """`on_step` hears of each statement as it runs. It returns the CPU time that it gives the
        statement, or None to let the clock run on. It may raise Stopped.
        """
        request = replace(load, serial=next(self._serials))
        reply = self._exchange(request, _decode_loading)
        while isinstance(reply, Entering):
            with self._stopping_on_failure():
                if seconds := on_step(reply.index):
                    self._watchdog_now().start_call(seconds)
            reply = self._exchange(None, _decode_loading)
        if not isinstance(reply, Loaded) or reply.serial != request.serial:
            raise self.garbled()
        return reply

    def call(self, experiment: bytes, arguments: Packed, seed: int, terms: Terms) -> Reply:
        request = Call(next(self._serials), experiment, arguments, seed, terms)
        reply: Reply = self._exchange(request, _decode_reply)
        if reply.serial != request.serial:
            raise self.garbled()
        return reply

    @property
    def cpu_seconds_used(self) -> float:
        return self._watchdog_now().cpu_seconds_used

    def measure_cpu(self) -> float:
        """Like `cpu_seconds_used`, but as of now."""
        return self._watchdog_now().measure_cpu()

    def stop(self) -> int:
        if self._exit_status is None:
            self._exit_status = 0  # stopped, even if the next line fails
            self._exit_status = self._child.stop()
        return self._exit_status

    def discard(self) -> None:
        """Stop it without waiting, when it does not matter how it ends."""
        if self._exit_status is None:
            self._exit_status = 0
            self._child.discard()

    def garbled(self) -> Stopped:
        self.stop()
        return Stopped("crash", Stopping.GARBLED())

    def _poll(self) -> None:
        if self._watchdog:
            self._watchdog.poll()
        elif time.monotonic() > self._start_deadline:
            raise EOFError

    def _watchdog_now(self) -> Watchdog:
        self.ready()
        assert self._watchdog is not None
        return self._watchdog

    def _exchange(self, request: Request | None, decode: Callable[[bytearray], Any]) -> Any:
        """Send `request`, if there is one, and receive a message."""
        watchdog = self._watchdog_now()
        with self._stopping_on_failure():
            if request:
                seconds = request.terms.cpu_seconds if isinstance(request, Call) else None
                watchdog.start_call(seconds, is_patient=True)
                self._channel.send(msgspec.msgpack.encode(request))
            return decode(self._channel.receive(MAX_REPLY_BYTES))

    @contextlib.contextmanager
    def _stopping_on_failure(self) -> Iterator[None]:
        """Raises Stopped, and ends the worker, unless a well-formed message comes in time."""
        try:
            yield
        except EOFError:
            raise Stopped("crash", _how_it_ended(self.stop())) from None
        except (ProtocolError, msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            raise self.garbled() from None
        except Stopped:
            self.stop()
            raise


def _how_it_ended(status: int) -> Message:
    if status >= 0:
        return Stopping.EXITED(status=status)
    names = {number.value: number.name for number in signal.Signals}
    return Stopping.CRASHED(signal=names.get(-status, -status))
