"""Starts each process from scratch: slower than forking, and safe on every system."""

import contextlib
import importlib
import os
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from pathlib import Path

from grader.sandbox.process import (
    SCRATCH_PREFIX,
    Child,
    clean_environment,
    die_with_parent,
    kill_group,
    python_command,
    remove_scratch,
    run_entry,
)


class SpawningLauncher:
    def __init__(self, scratch_parent: str | None = None) -> None:
        self._scratch_parent = scratch_parent

    def start(self, entry: str, preload: Sequence[str] = (), *, trusted: bool = False) -> Child:
        connection, far_connection = socket.socketpair()
        scratch = tempfile.mkdtemp(prefix=SCRATCH_PREFIX, dir=self._scratch_parent)
        role = "trusted" if trusted else "worker"
        with far_connection:
            process = subprocess.Popen(
                python_command("grader.sandbox.spawning", entry, role, *preload),
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                pass_fds=[] if sys.platform == "win32" else [far_connection.fileno()],
                env=clean_environment(),
                cwd=scratch,
                start_new_session=True,
            )
            leash = process.stdin
            assert leash is not None
            if sys.platform == "win32":
                handle = far_connection.share(process.pid).hex()
            else:
                handle = str(far_connection.fileno())
            leash.write(f"{handle}\n".encode())
            leash.flush()

        def stop() -> int:
            with connection, leash:
                kill_group(process.pid)
                status = process.wait()
            remove_scratch(scratch)
            return status

        return Child(process.pid, connection, Path(scratch), stop, stop)

    def close(self) -> None:
        """Nothing outlives the children."""


def _exit_with_parent() -> None:
    os.read(0, 1)
    with contextlib.suppress(FileNotFoundError):  # it went with the parent's
        remove_scratch(os.getcwd())
    os._exit(1)


def _become_child(entry: str, role: str, *preload: str) -> None:
    handle = sys.stdin.readline()
    if not handle:  # the parent is gone already
        return
    if sys.platform == "win32":
        connection = socket.fromshare(bytes.fromhex(handle))
    else:
        connection = socket.socket(fileno=int(handle))
    if sys.platform == "linux" and role == "worker":
        die_with_parent()  # a thread would escape Landlock
    else:
        threading.Thread(target=_exit_with_parent, daemon=True).start()
    for name in preload:
        importlib.import_module(name)
    # Its workers' folders lie inside its own, so they go when it does.
    launchers = [SpawningLauncher(os.getcwd())] if role == "trusted" else []
    run_entry(entry, connection, *launchers)


if __name__ == "__main__":
    _become_child(*sys.argv[1:])
