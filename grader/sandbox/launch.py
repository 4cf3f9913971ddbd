"""Chooses how processes are started."""

import contextlib
import os
import sys

from grader.core.errors import UsageError
from grader.sandbox.forking import ForkingLauncher
from grader.sandbox.process import Launcher
from grader.sandbox.spawning import SpawningLauncher

START_METHOD_VARIABLE = "GRADER_START_METHOD"
DAEMON_VARIABLE = "GRADER_DAEMON"


def new_launcher(keep_warm: bool = False) -> Launcher:
    """Fork on Linux and spawn elsewhere, where forking is missing or unsafe.

    With `keep_warm`, the fork server is shared with earlier and later commands, if that is allowed.
    """
    methods = ("fork", "spawn") if sys.platform == "linux" else ("spawn",)
    method = os.environ.get(START_METHOD_VARIABLE) or methods[0]
    if method not in methods:
        raise UsageError(f"{START_METHOD_VARIABLE} is {method!r}; use {' or '.join(methods)}.")
    if method == "spawn":
        return SpawningLauncher()
    if keep_warm and daemon_is_allowed():
        with contextlib.suppress(OSError):  # without /proc, say
            return ForkingLauncher.with_daemon()
    return ForkingLauncher.with_new_server()


def daemon_is_allowed() -> bool:
    def says_no(value: str) -> bool:
        return value.strip().lower() in ("", "0", "off", "no", "false")

    choice = os.environ.get(DAEMON_VARIABLE)
    return not says_no(choice) if choice else says_no(os.environ.get("CI", ""))
