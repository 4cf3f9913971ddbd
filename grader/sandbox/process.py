"""What the forked and the spawned way of starting a process have in common."""

import contextlib
import ctypes
import os
import pkgutil
import shutil
import signal
import socket
import subprocess
import sys
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn, Protocol

SCRATCH_PREFIX = "torch-grader-"
_PR_SET_PDEATHSIG = 1
if sys.platform == "linux":
    _LIBC = ctypes.CDLL(None)
# What Python and the libraries need in order to start. Nothing else of the user's is passed on.
_PASSED_ON = (
    "PATH",
    "HOME",
    "TMPDIR",
    "PYTHONHOME",
    "PYTHONUSERBASE",
    "PYTHONNOUSERSITE",
    "LD_LIBRARY_PATH",
    "DYLD_LIBRARY_PATH",
    "CUDA_VISIBLE_DEVICES",
    "MPLCONFIGDIR",
    "XDG_CACHE_HOME",
    "OPENBLAS_CORETYPE",
    "OPENBLAS_L2_SIZE",
    "SYSTEMROOT",
    "USERPROFILE",
    "APPDATA",
    "LOCALAPPDATA",
    "TEMP",
    "TMP",
)
_SETTINGS = {
    # A fork after multi-threaded work hangs, and one thread makes CPU time comparable.
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "MPLBACKEND": "Agg",
    "TORCHDYNAMO_DISABLE": "1",  # torch.compile would start a compiler
    "JOBLIB_MULTIPROCESSING": "0",
}


@dataclass(frozen=True)
class Child:
    pid: int
    connection: socket.socket
    scratch: Path  # its working folder
    stop: Callable[[], int]  # kills it, removes the folder and returns its exit status
    discard: Callable[[], object]  # the same, but may return before that is done


class Launcher(Protocol):
    def start(self, entry: str, preload: Sequence[str] = (), *, trusted: bool = False) -> Child:
        """Run `module:function(connection)` in a new process, with `preload` imported.

        A trusted function gets a second argument: a launcher of its own.
        """

    def close(self) -> None: ...


def python_command(module: str, *arguments: str) -> list[str]:
    # -P keeps the working folder, which may hold a student's files, off the import path.
    return [sys.executable, "-P", "-m", module, *arguments]


def clean_environment() -> dict[str, str]:
    environment = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
    if import_path := os.environ.get("PYTHONPATH"):
        folders = [os.path.abspath(folder) for folder in import_path.split(os.pathsep)]
        environment["PYTHONPATH"] = os.pathsep.join(folders)
    return environment | _SETTINGS


def die_with_parent() -> None:
    if sys.platform == "linux":
        _LIBC.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def run_entry(entry: str, *arguments: object) -> NoReturn:
    """Run a child's function, and exit without the slow teardown of the interpreter."""
    try:
        pkgutil.resolve_name(entry)(*arguments)
    except BaseException:
        traceback.print_exc(file=sys.__stderr__)
        os._exit(1)
    os._exit(0)


def kill_group(pid: int) -> None:
    """Kill a child, and whatever it started if it was not confined."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True)
        return
    for kill in (os.kill, os.killpg):
        with contextlib.suppress(ProcessLookupError, PermissionError):
            kill(pid, signal.SIGKILL)


def remove_scratch(folder: str) -> None:
    """Another program does it, or the names in the folder would stay in the fork server's memory,
    for later workers to read.
    """
    if sys.platform == "win32":
        shutil.rmtree(folder, ignore_errors=True)
        return
    environment = {"PATH": os.pathsep.join([os.defpath, *os.get_exec_path()])}
    # Folders can be made unreadable.
    for command in (["rm", "-rf"], ["chmod", "-R", "u+rwX"], ["rm", "-rf"]):
        if os.path.lexists(folder):
            with contextlib.suppress(OSError):  # the server has other children to look after
                subprocess.run([*command, folder], stderr=subprocess.DEVNULL, env=environment)
