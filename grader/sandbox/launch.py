"""Chooses how processes are started."""

import os
import sys

from grader.errors import UsageError
from grader.sandbox.forking import ForkingLauncher
from grader.sandbox.process import Launcher
from grader.sandbox.spawning import SpawningLauncher

START_METHOD_VARIABLE = "GRADER_START_METHOD"


def new_launcher() -> Launcher:
    """Fork on Linux and spawn elsewhere, where forking is missing or unsafe."""
    methods = ("fork", "spawn") if sys.platform == "linux" else ("spawn",)
    method = os.environ.get(START_METHOD_VARIABLE) or methods[0]
    if method not in methods:
        raise UsageError(f"{START_METHOD_VARIABLE} is {method!r}; use {' or '.join(methods)}.")
    return ForkingLauncher.with_new_server() if method == "fork" else SpawningLauncher()
