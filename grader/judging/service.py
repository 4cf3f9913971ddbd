"""A judge's process: one pytest session that grades jobs until the pool hangs up."""

import contextlib
import os
import socket
import warnings
from collections.abc import Iterator

import msgspec
import pytest

# Loaded once in the fork server, and not in each judge.
from grader.checking.toolkit import calls as calls
from grader.checking.toolkit import training as training
from grader.course.fingerprint import software_digest
from grader.errors import GraderFault, UsageError
from grader.judging.host import HostTrial
from grader.judging.jobs import Graded, Job, Refused, Settings, Started
from grader.judging.judge import Judge
from grader.sandbox.forking import ServerGone
from grader.sandbox.process import Launcher
from grader.worker.channel import Channel

# Nothing around the course may change a grade: no conftest.py, ini file or installed plugin.
_OPTIONS = ["--noconftest", "-c", os.devnull, "--import-mode=importlib", "--strict-markers", "-s"]
_UNUSED_PLUGINS = """
    cacheprovider debugging doctest faulthandler junitxml logging pastebin setuponly setupplan
    stepwise threadexception unittest unraisableexception warnings
""".split()  # noqa: SIM905

software_digest()  # once in the fork server, and not in each judge


class _Loop:
    def __init__(self, channel: Channel, settings: Settings, trial: HostTrial) -> None:
        self._channel = channel
        self._settings = settings
        self._trial = trial

    def pytest_collection(self) -> bool:
        return True  # the judge collects an exercise when its first job comes

    def pytest_ignore_collect(self) -> bool:
        return True  # asked only about the neighbours of the files that the judge names

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        channel = self._channel
        with _answering(channel):
            host = self._trial.host()
            _send(channel, Started(host.device, "sandbox" if host.confinement else "limits"))
            judge = Judge(session, self._settings, host)
            while True:
                job = msgspec.msgpack.decode(channel.receive(), type=Job)
                try:
                    _send(channel, Graded(judge.grade(job)))
                except UsageError as error:
                    _send(channel, Refused(str(error), usage=True))
                if self._settings.stand_by:
                    judge.get_ready()
        return True


def serve(connection: socket.socket, launcher: Launcher) -> None:
    channel = Channel(connection)
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    warnings.simplefilter("ignore")
    with _answering(channel):
        settings = msgspec.msgpack.decode(channel.receive(), type=Settings)
        root = settings.course_root
        arguments = [*_OPTIONS, "--rootdir", root, "--confcutdir", root]
        arguments += [f"-pno:{name}" for name in _UNUSED_PLUGINS]
        pytest.main(arguments, plugins=[_Loop(channel, settings, HostTrial(launcher, settings))])


@contextlib.contextmanager
def _answering(channel: Channel) -> Iterator[None]:
    """Tells the pool why the judge cannot go on."""
    with contextlib.suppress(EOFError):
        try:
            yield
        except ServerGone:
            pass  # the pool starts afresh
        except (UsageError, GraderFault) as error:
            _send(channel, Refused(str(error), isinstance(error, UsageError)))


def _send(channel: Channel, message: Started | Graded | Refused) -> None:
    channel.send(msgspec.msgpack.encode(message))
