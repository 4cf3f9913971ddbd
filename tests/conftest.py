import pytest
from browser import browser, page  # noqa: F401
from support import ROOT
from tiny import SECRET, write_course

from grader.core.cache import CACHE_VARIABLE
from grader.judging.jobs import Settings
from grader.judging.pool import JudgePool
from grader.sandbox.launch import DAEMON_VARIABLE


@pytest.fixture(scope="session", autouse=True)
def cache_folder(tmp_path_factory):
    """Answer keys are shared between tests, and kept out of the user's own cache."""
    folder = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(CACHE_VARIABLE, str(folder))
        patch.setenv(DAEMON_VARIABLE, "off")  # no test leaves a process behind
        yield folder


@pytest.fixture(scope="session")
def pool(cache_folder):
    """A warm judge for the built-in course. Starting one takes seconds, a job a tenth of one."""
    with JudgePool(Settings(course_root=str(ROOT), cache_folder=str(cache_folder))) as judges:
        yield judges


@pytest.fixture(scope="session")
def tiny_course(tmp_path_factory):
    return write_course(tmp_path_factory.mktemp("course"))


@pytest.fixture(scope="session", params=["new workers", "workers that stood by"])
def judges(tiny_course, cache_folder, request):
    """A warm judge for the tiny course, started with a secret in the environment."""
    settings = Settings(
        course_root=str(tiny_course),
        cache_folder=str(cache_folder),
        stand_by=request.param != "new workers",
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("INSTRUCTOR_TOKEN", SECRET)
        pool = JudgePool(settings)
    with pool:
        yield pool
