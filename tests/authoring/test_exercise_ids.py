"""Any sensible name makes an exercise."""

import pytest
from click.testing import CliRunner

from grader.authoring.scaffold import add_exercise
from grader.cli.main import main
from grader.course.course import load_course


@pytest.mark.parametrize(
    ("typed", "id", "folder", "title"),
    [
        ("ex12_softmax", "ex12", "ex12_softmax", "Softmax"),
        ("Ex12-soft max", "ex12", "ex12_soft_max", "Soft max"),
        ("ex1_2d_conv", "ex1", "ex1_2d_conv", "2d conv"),
        ("attention", "attention", "attention", "Attention"),
        ("lab-2", "lab-2", "lab-2", "Lab 2"),
        ("Lab 2", "lab_2", "lab_2", "Lab 2"),
        ("lab-2_attention", "lab-2", "lab-2_attention", "Attention"),
        ("self_attention", "self_attention", "self_attention", "Self attention"),
        ("word2vec", "word2vec", "word2vec", "Word2vec"),
        ("01_intro", "01_intro", "01_intro", "01 intro"),
    ],
)
def test_a_name_gives_an_id_and_a_title(tmp_path, typed, id, folder, title):
    add_exercise(tmp_path, typed)
    exercise = load_course(tmp_path).exercise(id)
    assert (exercise.id, exercise.folder.name, exercise.manifest.title) == (id, folder, title)
    assert exercise.stub.is_file() and exercise.hidden_checks.is_file()


def test_ids_are_sorted_by_number_and_found_in_any_spelling(tmp_path):
    for name in ("lab-10", "lab-2", "lab-1-2", "lab-12"):
        add_exercise(tmp_path, name)
    course = load_course(tmp_path)
    assert [exercise.id for exercise in course.exercises] == [
        "lab-1-2",
        "lab-2",
        "lab-10",
        "lab-12",
    ]
    assert {course.exercise(name).id for name in ("lab2", "LAB_02", "lab 2")} == {"lab-2"}


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("batch", "is a command"),
        ("all", "is a command"),
        ("random", "another file"),
        ("mistakes", "another file"),
        ("lab2", "is taken"),
        ("12", "cannot name"),
        ("a/b", "cannot name"),
    ],
)
def test_a_name_that_cannot_work_is_refused(tmp_path, name, message):
    add_exercise(tmp_path, "lab-2")
    done = CliRunner().invoke(main, ["new", name, "--course", str(tmp_path)])
    assert (done.exit_code, len(load_course(tmp_path).exercises)) == (2, 1)
    assert message in done.output
