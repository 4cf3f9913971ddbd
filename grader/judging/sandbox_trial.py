"""Finds out, before any grading, whether the device and the sandbox work here."""

import sys
from pathlib import Path

from grader.core.errors import UsageError
from grader.core.wording.checking import Judging
from grader.course.manifest import Limits
from grader.judging.jobs import Settings
from grader.sandbox.policy import confinement_hiding
from grader.sandbox.process import Launcher
from grader.sandbox.worker import Spares, Worker, WorkerSettings


class SandboxTrial:
    """Tries them in a worker, while the caller goes on."""

    def __init__(self, launcher: Launcher, settings: Settings) -> None:
        confinement = None
        if sys.platform == "linux" and settings.sandbox != "off":
            private = (settings.course_root, settings.cache_folder, *settings.private)
            confinement = confinement_hiding(Path(path) for path in private if path)
        self._wanted = WorkerSettings(launcher, settings.device, confinement)
        self._needs_sandbox = settings.sandbox == "required"
        has_doubt = confinement or settings.device != "cpu"
        self._worker = Worker(self._wanted, Limits()) if has_doubt else None

    def workers(self) -> WorkerSettings:
        device, confinement = self._wanted.device, self._wanted.confinement
        problem: str = Judging.NEEDS_LINUX()
        if self._worker:
            ready = self._worker.ready()
            device = ready.device
            problem = ready.sandbox_problem if confinement else problem
            if not problem and self._wanted.lets_workers_wait:
                self._wanted.spares.keep(Spares.unused(Limits()), self._worker)
                return self._wanted
            self._worker.discard()
        if problem and self._needs_sandbox:
            raise UsageError(Judging.NO_SANDBOX(reason=problem))
        return WorkerSettings(self._wanted.launcher, device, None if problem else confinement)
