import shutil

import pytest
from known_answers import judges
from support import ROOT, exercise, grade


@pytest.fixture(scope="session")
def small_course(tmp_path_factory):
    """The built-in course, cut down to ex03."""
    root = tmp_path_factory.mktemp("course").resolve()
    ex03 = exercise("ex03")
    for folder in (ex03.folder, ex03.solution_folder):
        ignored = shutil.ignore_patterns("__pycache__")
        shutil.copytree(folder, root / folder.relative_to(ROOT), ignore=ignored)
    for path in (ROOT / "exercises/course.yaml", *ROOT.glob("solutions/*.py")):
        shutil.copy(path, root / path.relative_to(ROOT))
    return root


@pytest.fixture(scope="session")
def pristine(small_course, tmp_path_factory):
    """A workspace that no test changes."""
    root = tmp_path_factory.mktemp("workspace").resolve()
    done = grade("init", root, "--course", small_course, cwd=root)
    assert done.returncode == 0, done.stderr
    return root


@pytest.fixture(scope="session")
def pristine_pool(pristine):
    with judges(pristine) as pool:
        yield pool


@pytest.fixture
def workspace(pristine, tmp_path):
    return shutil.copytree(pristine, tmp_path.resolve() / "workspace")


@pytest.fixture
def course(small_course, pristine, tmp_path):
    """A course to change. Its key is in the cache, since `pristine` was made from its twin."""
    return shutil.copytree(small_course, tmp_path.resolve() / "course")


@pytest.fixture
def run(monkeypatch):
    """The command line in this process, which spares each call the start of Python."""
    from click.testing import CliRunner

    from grader.cli.main import main

    def invoke(*arguments, cwd, **options):
        monkeypatch.chdir(cwd)
        return CliRunner().invoke(main, [*map(str, arguments)], prog_name="grade", **options)

    return invoke
