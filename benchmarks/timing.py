"""Runs commands, and measures their time and memory."""

import contextlib
import os
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

CORES = len(os.sched_getaffinity(0))
GRADE = Path(sys.executable).with_name("grade")
PLAIN = Path(__file__).resolve().with_name("plain")
Command = Sequence[object]


def _start(command: Command, folder: Path, variables: dict[str, str]) -> subprocess.Popen[bytes]:
    # Every grader gets one thread a process and a cache of its own, and the daemon only on request.
    defaults = {
        "OMP_NUM_THREADS": "1",
        "GRADER_DAEMON": "off",
        "GRADER_CACHE_DIR": f"{folder}/keys",
    }
    with open(folder / "output.log", "ab") as log:
        return subprocess.Popen(
            [str(part) for part in command],
            cwd=folder,
            env=os.environ | defaults | variables,
            stdout=log,
            stderr=log,
        )


def _finish(process: subprocess.Popen[bytes], folder: Path) -> None:
    if process.wait() not in (0, 1):  # 1 is a wrong answer
        log = (folder / "output.log").read_text(errors="replace")
        raise RuntimeError(f"{process.args} failed:\n{log[-3000:]}")


def seconds(command: Command, folder: Path, **variables: str) -> float:
    start = time.perf_counter()
    _finish(_start(command, folder, variables), folder)
    return time.perf_counter() - start


def seconds_on_all_cores(commands: Iterable[Command], folder: Path, **variables: str) -> float:
    start = time.perf_counter()
    with ThreadPoolExecutor(CORES) as threads:
        list(threads.map(lambda command: seconds(command, folder, **variables), commands))
    return time.perf_counter() - start


def seconds_and_megabytes(command: Command, folder: Path) -> tuple[float, float]:
    """The peak is of the whole process tree, with shared pages counted once."""
    start, peak = time.perf_counter(), 0
    process = _start(command, folder, {})
    while process.poll() is None:
        with contextlib.suppress(psutil.Error, subprocess.TimeoutExpired):
            root = psutil.Process(process.pid)
            tree = [root, *root.children(recursive=True)]
            peak = max(peak, sum(member.memory_full_info().pss for member in tree))
            process.wait(1)
    _finish(process, folder)
    return time.perf_counter() - start, peak / 2**20


def batch(exercise: str, folder: Path) -> Command:
    return [GRADE, "batch", folder / "class", "--out", folder / "out", "--exercise", exercise]


def baseline(exercise: str, submission: Path) -> Command:
    return [sys.executable, PLAIN / "running.py", exercise, submission]
