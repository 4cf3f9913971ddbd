"""The judge's end of one worker process. All that comes back from it is treated as hostile."""

import contextlib
import itertools
import signal
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

import msgspec

from grader.course.manifest import Limits
from grader.errors import GraderFault, UsageError
from grader.sandbox.process import Launcher
from grader.sandbox.watchdog import Stopped, Watchdog
from grader.submission.model import Program, Step
from grader.worker.channel import Channel, ProtocolError
from grader.worker.messages import (
    MAX_REPLY_BYTES,
    Call,
    Confinement,
    Execute,
    Packed,
    Ready,
    Renew,
    Reply,
    Request,
    Setup,
)

_START_SECONDS = 300
_NO_PROGRAM = Program("", "", {}, (), {}, (), {}, frozenset(), ())
_decode_reply = msgspec.msgpack.Decoder(Reply).decode


@dataclass(frozen=True)
class Host:
    """Where and how workers run."""

    launcher: Launcher
    device: str
    confinement: Confinement | None
    spares: list[tuple[object, "Worker"]] = field(default_factory=list)  # see LoadedProgram

    def stop_spares(self, keep: int = 0) -> None:
        while len(self.spares) > keep:
            self.spares.pop(0)[1].stop()


def setup_for(host: Host, limits: Limits, program: Program) -> Setup:
    return Setup(
        device=host.device,
        confinement=host.confinement,
        memory_mb=limits.memory_mb,
        disk_mb=limits.disk_mb,
        output_kb=limits.output_kb,
        files=program.files,
        modules=program.modules,
        main_module=program.module,
        source_names=frozenset(source.name for source in program.sources),
    )


class Worker:
    def __init__(
        self,
        host: Host,
        limits: Limits,
        program: Program = _NO_PROGRAM,
        preload: Sequence[str] = (),
    ) -> None:
        self._child = host.launcher.start("grader.worker.main:serve", preload)
        self._serials = itertools.count()
        self._watchdog: Watchdog | None = None
        self._start_deadline = time.monotonic() + _START_SECONDS
        self._channel = Channel(self._child.connection, self._poll)
        self._exit_status: int | None = None
        setup = setup_for(host, limits, program)
        try:
            self._channel.send(msgspec.msgpack.encode(setup))
            self.ready = msgspec.msgpack.decode(self._channel.receive(), type=Ready)
        except EOFError:
            raise GraderFault(f"A worker {_how_it_ended(self.stop())} as it started.") from None
        if problem := self.ready.device_problem:
            self.stop()
            raise UsageError(f"The device {host.device} is not available: {problem}.")
        self._watchdog = Watchdog(self._child.pid, self._child.scratch, limits, self.ready.device)

    @property
    def alive(self) -> bool:
        return self._exit_status is None

    def renew(self, program: Program) -> Reply:
        return self._ask(Renew(next(self._serials), program.files))

    def execute(self, step: Step) -> Reply:
        return self._ask(Execute(next(self._serials), step.module, step.code))

    def call(self, experiment: bytes, arguments: Packed, seed: int) -> Reply:
        return self._ask(Call(next(self._serials), experiment, arguments, seed))

    def stop(self) -> int:
        if self._exit_status is None:
            self._exit_status = 0  # stopped, even if the next line fails
            self._exit_status = self._child.stop()
        return self._exit_status

    def garbled(self) -> Stopped:
        self.stop()
        return Stopped("crash", "interfered with its connection to the grader")

    def _poll(self) -> None:
        if self._watchdog:
            self._watchdog.poll()
        elif time.monotonic() > self._start_deadline:
            raise EOFError

    def _ask(self, request: Request) -> Reply:
        """Raises Stopped, and ends the worker, unless a well-formed reply comes in time."""
        assert self._watchdog is not None
        self._watchdog.start_call()
        try:
            self._channel.send(msgspec.msgpack.encode(request))
            reply: Reply = _decode_reply(self._channel.receive(MAX_REPLY_BYTES))
        except EOFError:
            raise Stopped("crash", _how_it_ended(self.stop())) from None
        except (ProtocolError, msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            raise self.garbled() from None
        except Stopped:
            self.stop()
            raise
        if reply.serial != request.serial:
            raise self.garbled()
        return reply


def _how_it_ended(status: int) -> str:
    if status >= 0:
        return f"made Python exit with status {status}"
    with contextlib.suppress(ValueError):
        return f"made Python crash ({signal.Signals(-status).name})"
    return "made Python crash"
