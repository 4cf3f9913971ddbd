"""Finds out, before any grading, whether the device and the sandbox work here."""

import sys
from pathlib import Path

from grader.course.manifest import Limits
from grader.errors import UsageError
from grader.judging.jobs import Settings
from grader.sandbox.policy import confinement_hiding
from grader.sandbox.process import Launcher
from grader.sandbox.worker import Host, Worker


def open_host(launcher: Launcher, settings: Settings) -> Host:
    confinement = None
    problem = "it needs Linux"
    if sys.platform == "linux" and settings.sandbox != "off":
        private = (settings.course_root, settings.cache_folder, *settings.private)
        confinement = confinement_hiding(Path(path) for path in private if path)
    device = settings.device
    if confinement or device != "cpu":
        trial = Worker(Host(launcher, device, confinement), Limits())
        trial.stop()
        device = trial.ready.device
        problem = trial.ready.sandbox_problem if confinement else problem
    if problem and settings.sandbox == "required":
        raise UsageError(
            f"The sandbox is not available: {problem}. Grade on Linux 5.13 or later with Landlock "
            "and libseccomp, or pass --no-sandbox inside a machine or container that you can "
            "throw away."
        )
    return Host(launcher, device, None if problem else confinement)
