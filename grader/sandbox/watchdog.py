"""Enforces a worker's limits from outside, where student code cannot switch them off."""

import contextlib
import os
import sys
import time
from pathlib import Path
from typing import Literal

import psutil
from msgspec.structs import replace

from grader.core.phrase import Message
from grader.core.wording.loading import Stopping
from grader.course.manifest import Limits
from grader.worker.channel import POLL_SECONDS

_MAX_SCRATCH_ENTRIES = 20_000
_DISK_POLL_SECONDS = 0.1
# A GPU driver keeps loading kernels into workers memory as they are first used.
_GPU_ALLOWANCE_MB = 4096

Ending = Literal["cpu", "wall", "memory", "disk", "crash"]


class Stopped(Exception):
    """A call ended without a reply. `message` is a sentence that says what the code did."""

    def __init__(self, ending: Ending, message: Message) -> None:
        super().__init__(message)
        self.ending = ending
        self.message = message


class Watchdog:
    def __init__(self, pid: int, scratch: Path, limits: Limits, device: str) -> None:
        self._process = psutil.Process(pid)
        self._scratch = scratch
        self._limits = limits
        allowance = limits.memory_mb + (_GPU_ALLOWANCE_MB if device in ("cuda", "mps") else 0)
        self._max_resident = self._process.memory_info().rss + (allowance << 20)
        self._next_disk_poll = 0.0
        self.cpu_seconds_used = 0.0  # as of the last poll
        self.start_call()

    def start_call(self, cpu_seconds: float | None = None, *, is_patient: bool = False) -> None:
        """Start the clocks, with the exercise's limit unless a shorter one is given.

        If it `is_patient`, the wall clock keeps the exercise's limit all the same.
        """
        now = time.monotonic()
        self._call_limits = replace(
            self._limits, cpu_seconds=cpu_seconds or self._limits.cpu_seconds
        )
        self._wall_seconds = (self._limits if is_patient else self._call_limits).wall_seconds
        self._deadline = now + self._wall_seconds
        self._next_poll = now + POLL_SECONDS
        # Read at the first poll: most calls are over by then, and cost no look at the process.
        self._cpu_deadline: float | None = None

    def measure_cpu(self) -> float:
        with contextlib.suppress(psutil.NoSuchProcess):
            self.cpu_seconds_used = sum(self._process.cpu_times()[:4])
        return self.cpu_seconds_used

    def poll(self) -> None:
        """Raise Stopped if the call is past a limit."""
        now = time.monotonic()
        if now < self._next_poll:
            return
        self._next_poll = now + POLL_SECONDS
        limits = self._call_limits
        try:
            with self._process.oneshot():
                cpu = sum(self._process.cpu_times()[:4])
                resident = self._process.memory_info().rss
                # Its socket may be held open by a process that it started.
                if self._process.status() == psutil.STATUS_ZOMBIE:
                    raise EOFError
        except psutil.NoSuchProcess:
            raise EOFError from None
        self.cpu_seconds_used = cpu
        if self._cpu_deadline is None:
            self._cpu_deadline = cpu + limits.cpu_seconds
        if resident > self._max_resident:
            raise Stopped("memory", Stopping.MEMORY(megabytes=limits.memory_mb))
        if cpu > self._cpu_deadline:
            raise Stopped("cpu", Stopping.CPU(seconds=limits.cpu_seconds))
        if now > self._deadline:
            raise Stopped("wall", Stopping.WALL(seconds=self._wall_seconds))
        if now >= self._next_disk_poll:
            self._next_disk_poll = now + _DISK_POLL_SECONDS
            if self._disk_is_over_limit():
                raise Stopped("disk", Stopping.DISK(megabytes=limits.disk_mb))

    def _disk_is_over_limit(self) -> bool:
        room = (self._limits.disk_mb << 20) - self._deleted_but_open_bytes()
        entries = 0
        folders = [str(self._scratch)]
        while folders and room >= 0:
            try:
                with os.scandir(folders.pop()) as listing:
                    for entry in listing:
                        entries += 1
                        if entries > _MAX_SCRATCH_ENTRIES:
                            return True
                        with contextlib.suppress(FileNotFoundError):
                            room -= entry.stat(follow_symlinks=False).st_size
                        if entry.is_dir(follow_symlinks=False):
                            folders.append(entry.path)
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError:  # a folder that cannot be measured could hold anything
                return True
        return room < 0

    def _deleted_but_open_bytes(self) -> int:
        total = 0
        if sys.platform == "linux":
            with contextlib.suppress(OSError), os.scandir(f"/proc/{self._process.pid}/fd") as fds:
                for descriptor in fds:
                    with contextlib.suppress(OSError):
                        status = descriptor.stat()
                        total += 0 if status.st_nlink else status.st_size
        return total
