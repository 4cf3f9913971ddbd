import pytest
from classes import copy_course


@pytest.fixture(scope="session")
def course(tmp_path_factory):
    return copy_course(tmp_path_factory.mktemp("three"))


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"
