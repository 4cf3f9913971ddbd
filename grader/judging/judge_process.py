"""A judge's process: one pytest session that grades jobs until the pool hangs up."""

import contextlib
import os
import socket
import warnings
from collections.abc import Iterator
from typing import Any

import pytest

from grader.checking.toolkit import calls as calls
from grader.checking.toolkit import training as training

# Loaded once in the fork server, and not in each judge.
from grader.core.codec import from_msgpack, to_msgpack
from grader.core.errors import GraderFault, UsageError
from grader.core.record import Record
from grader.course.fingerprint import software_digest
from grader.judging.jobs import Graded, Job, KeyJob, KeyMade, Refused, Settings, Started
from grader.judging.judge import Judge
from grader.judging.sandbox_trial import SandboxTrial
from grader.sandbox.forking import ServerGone
from grader.sandbox.process import Launcher
from grader.worker.channel import Channel

# Nothing around the course may change a grade: no conftest.py, ini file or installed plugin.
_OPTIONS = ["--noconftest", "-c", os.devnull, "--import-mode=importlib", "--strict-markers", "-s"]
_OPTIONS.append("--assert=plain")  # checking/assertions.py explains a failed `assert`
_UNUSED_PLUGINS = """
    cacheprovider debugging doctest faulthandler junitxml logging pastebin setuponly setupplan
    stepwise threadexception unraisableexception warnings
""".split()  # noqa: SIM905

_REQUEST: Any = Job | KeyJob

software_digest()  # once in the fork server, and not in each judge


class _Loop:
    def __init__(self, channel: Channel, settings: Settings, trial: SandboxTrial) -> None:
        self._channel = channel
        self._settings = settings
        self._trial = trial

    def pytest_configure(self, config: pytest.Config) -> None:
        config.option.trace = config.option.usepdb = False  # which unittest classes ask about

    def pytest_collection(self) -> bool:
        return True  # the judge collects an exercise when its first job comes

    def pytest_ignore_collect(self) -> bool:
        return True  # asked only about the neighbours of the files that the judge names

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        channel = self._channel
        with _answering(channel):
            workers = self._trial.workers()
            _send(channel, Started(workers.device, "sandbox" if workers.confinement else "limits"))
            judge = Judge(session, self._settings, workers)
            while True:
                job: Job | KeyJob = from_msgpack(channel.receive(), _REQUEST)
                _send(channel, self._answer(judge, job))
                if self._settings.stand_by:
                    judge.get_ready()
        return True

    def _answer(self, judge: Judge, job: Job | KeyJob) -> Graded | KeyMade | Refused:
        def send_verdict(record: Record) -> None:
            _send(self._channel, Graded(record, is_final=False))

        try:
            if isinstance(job, KeyJob):
                return KeyMade(judge.make_key(job))
            return Graded(judge.grade(job, send_verdict if job.verdict_first else None))
        except ServerGone:
            raise
        except (UsageError, GraderFault) as error:
            return Refused(error.message, usage=isinstance(error, UsageError))


def serve(connection: socket.socket, launcher: Launcher) -> None:
    channel = Channel(connection)
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    warnings.simplefilter("ignore")
    with _answering(channel):
        settings = from_msgpack(channel.receive(), Settings)
        root = settings.course_root
        arguments = [*_OPTIONS, "--rootdir", root, "--confcutdir", root]
        arguments += [f"-pno:{name}" for name in _UNUSED_PLUGINS]
        pytest.main(arguments, plugins=[_Loop(channel, settings, SandboxTrial(launcher, settings))])


@contextlib.contextmanager
def _answering(channel: Channel) -> Iterator[None]:
    """Tells the pool why the judge cannot go on."""
    with contextlib.suppress(EOFError):
        try:
            yield
        except ServerGone:
            pass  # the pool starts afresh
        except (UsageError, GraderFault) as error:
            _send(channel, Refused(error.message, isinstance(error, UsageError)))


def _send(channel: Channel, message: Started | Graded | KeyMade | Refused) -> None:
    channel.send(to_msgpack(message))
