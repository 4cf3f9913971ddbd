"""Writing exercises: `grade new`, data files, the example course, and errors of the author's."""

import re

import pytest
from known_answers import job_of, judges
from support import ROOT

from grader.authoring.scaffold import add_exercise
from grader.authoring.validation.validate import Scope, prove
from grader.course.course import load_course
from grader.course.exercise import Exercise

EXAMPLE = ROOT / "examples/softmax-course"
COMPARISON = "assert_close(student.center(x), reference.center(x))"
UNSENDABLE = "student.center(__import__('threading').Lock())  # here"
CLOSURE = "student.run(lambda code: code.center(x))  # here"
# The file, what is replaced in it, and what the author is told. "# here" marks the line.
ERRORS = {
    "a check that raises": ("public_checks", COMPARISON, "1 / 0  # here", "ZeroDivisionError"),
    "one that raises after a call": (
        "hidden_checks", COMPARISON, "student.center(x).no_such_thing  # here", "AttributeError"
    ),
    "an unknown marker": (
        "public_checks", "mark.points(7)", "mark.pionts(7)  # here", "pionts"
    ),
    "no points": (
        "public_checks", "@pytest.mark.points(7)", "@pytest.mark.points('7')  # here", "points(n)"
    ),
    "an unknown prerequisite": (
        "public_checks", '(1)\n@pytest.mark.needs("test_center")',
        '(1)  # here\n@pytest.mark.needs("centre")', "'centre', not an earlier check",
    ),
    "an unknown fixture": (
        "public_checks", "(7)\ndef test_center(student,", "(7)  # here\ndef test_center(studnet,",
        "no fixture `studnet`",
    ),
    "a syntax error": ("hidden_checks", COMPARISON, "def (  # here", "SyntaxError"),
    "a failing import": ("public_checks", "import pytest", "import nothing  # here", "'nothing'"),
    "a value that cannot go": ("hidden_checks", COMPARISON, UNSENDABLE, "cannot be sent"),
    "an experiment that closes over data": ("public_checks", COMPARISON, CLOSURE, "uses `x`"),
    "an unknown name": ("public_checks", COMPARISON, "student.centre(x)  # here", "`centre`"),
    "a reference that raises": ("reference", "(dim=0)", "(dim=0)[99]  # here", "IndexError"),
    "a variant that does not apply": (
        "mistakes", '{"mean(dim=0)": "mean()"}),', '{"median": ""}),  # here', "occurs 0 times"
    ),
    "a mistakes file that raises": ("mistakes", "= [", "= oops + [  # here", "oops"),
}  # fmt: skip
READS_DATA = """
from pathlib import Path

def center(x):
    assert Path("data/table.txt").read_text() == "the course's"
    return x - x.mean(0)
"""


@pytest.fixture(scope="module")
def authored(tmp_path_factory):
    """A course with one exercise for each error, and a sound one with data; and its judge."""
    root = tmp_path_factory.mktemp("authored").resolve()
    exercises = {}
    for number, kind in enumerate([*ERRORS, "sound"]):
        add_exercise(root, f"ex{number}")
        exercise = exercises[kind] = Exercise(root / "exercises" / f"ex{number}")
        if kind in ERRORS:
            file, old, new, _ = ERRORS[kind]
            path = getattr(exercise, file)
            path.write_text(path.read_text().replace(old, new, 1))
    (exercises["sound"].folder / "data").mkdir()
    (exercises["sound"].folder / "data/table.txt").write_text("the course's")
    with judges(root) as pool:
        yield exercises, pool


@pytest.mark.parametrize("kind", ERRORS)
def test_an_authors_error_comes_with_its_file_and_line(authored, kind):
    exercises, pool = authored
    file, _, _, cause = ERRORS[kind]
    path = getattr(exercises[kind], file)
    line = path.read_text().partition("# here")[0].count("\n") + 1
    [proof] = prove([exercises[kind]], Scope(range(1)), pool)
    assert re.search(
        rf"{re.escape(str(path))}, line {line}\b.*{re.escape(cause)}", next(iter(proof.problems))
    )


def test_an_authors_error_never_costs_a_student_points(authored):
    exercises, pool = authored
    record = pool.grade(job_of(exercises["a check that raises"], "def center(x): return x"))
    assert (record.status, record.score) == ("ungraded", None)
    assert "for its author to fix" in record.message


def test_a_new_exercise_is_valid(authored):
    exercises, pool = authored
    [proof] = prove([exercises["sound"]], Scope(range(2)), pool)
    assert (proof.problems, proof.right_answers, len(proof.caught_by)) == ({}, 2, 1)


def test_data_files_reach_the_worker_and_cannot_be_replaced(authored):
    exercises, pool = authored
    job = job_of(exercises["sound"], READS_DATA)
    job.submission.files["data/table.txt"] = b"the student's"
    assert pool.grade(job).all_passed


def test_new_adds_to_the_course_around_it(run, course):
    done = run("new", "Ex12 soft-max", cwd=course / "solutions")
    assert "grade validate ex12" in done.output
    assert load_course(course).exercise("ex12").manifest.title == "Soft max"


@pytest.mark.parametrize(
    ("name", "message"),
    [("ex3_again", "id ex3 is taken"), ("../ex12", "cannot name")],
)
def test_new_refuses_a_bad_name(run, small_course, name, message):
    done = run("new", name, cwd=small_course)
    assert done.exit_code == 2
    assert message in done.output


def test_new_leaves_the_installed_course_and_workspaces_alone(run, workspace, tmp_path):
    assert "There is no course here" in run("new", "ex12", cwd=tmp_path).output
    assert "is a students' copy" in run("new", "ex12", cwd=workspace).output


def test_the_example_course_is_valid_and_works_once_released(run, tmp_path):
    done = run("validate", "-j", 1, "--locate", 0, cwd=EXAMPLE)
    assert done.exit_code == 0, done.output
    assert run("release", tmp_path, cwd=EXAMPLE).exit_code == 0
    assert {path.name for path in tmp_path.rglob("*.csv")} == {"iris_train.csv", "iris_test.csv"}
    done = run("ex01", load_course(EXAMPLE).exercise("ex01").reference, cwd=tmp_path)
    assert "8 / 8" in done.output and "The public checks passed" in done.output


def test_the_guide_quotes_the_example_courses_as_they_are():
    guide = (ROOT / "docs/authoring.md").read_text(encoding="utf-8")
    walk = guide.partition("\n## Reference")[0]
    paths = [
        path for kind in ("py", "yaml") for path in ROOT.glob(f"examples/*-course/**/*.{kind}")
    ]
    files = [path.read_text() for path in paths]
    quotes = re.findall(r"(?s)```(?:python|yaml)\n(.*?)```", walk)
    assert quotes and [quote for quote in quotes if not any(quote in text for text in files)] == []
