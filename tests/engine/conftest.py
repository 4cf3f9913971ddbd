import pytest
from tiny import SECRET, write_course

from grader.judging.jobs import Settings
from grader.judging.pool import JudgePool


@pytest.fixture(scope="session")
def course(tmp_path_factory):
    return write_course(tmp_path_factory.mktemp("course"))


@pytest.fixture(scope="session")
def judges(course, cache_folder):
    """A warm judge for the tiny course, started with a secret in the environment."""
    settings = Settings(course_root=str(course), cache_folder=str(cache_folder))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("INSTRUCTOR_TOKEN", SECRET)
        pool = JudgePool(settings)
    with pool:
        yield pool
