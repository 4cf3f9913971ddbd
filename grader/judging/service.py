"""A judge's process: one pytest session that grades jobs until the pool hangs up."""

import contextlib
import os
import socket
import warnings

import msgspec
import pytest

from grader.course.fingerprint import software_digest
from grader.errors import GraderFault, UsageError
from grader.judging.host import open_host
from grader.judging.jobs import Graded, Job, Refused, Settings, Started
from grader.judging.judge import Judge
from grader.sandbox.forking import ServerGone
from grader.sandbox.process import Launcher
from grader.worker.channel import Channel

# Nothing around the course may change a grade: no conftest.py, ini file or installed plugin.
_OPTIONS = ["--noconftest", "-c", os.devnull, "--import-mode=importlib", "--strict-markers", "-s"]
_UNUSED_PLUGINS = """
    cacheprovider doctest faulthandler junitxml logging pastebin setuponly setupplan stepwise
    threadexception unittest unraisableexception
""".split()  # noqa: SIM905

software_digest()  # once in the fork server, and not in each judge


class _Loop:
    def __init__(self, channel: Channel, launcher: Launcher, settings: Settings) -> None:
        self._channel = channel
        self._launcher = launcher
        self._settings = settings

    def pytest_collection(self) -> bool:
        return True  # the judge collects an exercise when its first job comes

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        with contextlib.suppress(EOFError, ServerGone):  # the pool starts afresh
            try:
                host = open_host(self._launcher, self._settings)
            except (UsageError, GraderFault) as error:
                self._send(Refused(str(error), isinstance(error, UsageError)))
                return True
            self._send(Started(host.device, "sandbox" if host.confinement else "limits"))
            judge = Judge(session, self._settings, host)
            while True:
                job = msgspec.msgpack.decode(self._channel.receive(), type=Job)
                try:
                    self._send(Graded(judge.grade(job)))
                except UsageError as error:
                    self._send(Refused(str(error), usage=True))
        return True

    def _send(self, message: Started | Graded | Refused) -> None:
        self._channel.send(msgspec.msgpack.encode(message))


def serve(connection: socket.socket, launcher: Launcher) -> None:
    channel = Channel(connection)
    settings = msgspec.msgpack.decode(channel.receive(), type=Settings)
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    warnings.simplefilter("ignore")
    root = settings.course_root
    arguments = [*_OPTIONS, "--rootdir", root, "--confcutdir", root]
    arguments += [f"-pno:{name}" for name in [*_UNUSED_PLUGINS, "warnings"]]
    pytest.main(arguments, plugins=[_Loop(channel, launcher, settings)])
