"""`grade init` adds and refreshes, and never loses anyone's work."""

import ast
import json

import nbformat
import pytest
from support import ROOT

from grader.authoring.release.starter import starter_notebook
from grader.course.course import load_course
from grader.student.workspace import Workspace

EX03 = "exercises/ex03_batched_training"


def contents(root):
    return {p.relative_to(root).as_posix(): p.read_bytes() for p in root.rglob("*") if p.is_file()}


def test_a_workspace_holds_the_public_files_and_the_key(pristine):
    own = ["README.md", "ex03.py", "exercise.yaml", "practice.key", "test_ex03.py"]
    around = [".gitignore", "README.md", "exercises/.receipt.json", "exercises/course.yaml"]
    files = [name for name in sorted(contents(pristine)) if "__pycache__" not in name]
    assert files == around + [f"{EX03}/{name}" for name in own]


def test_a_second_run_restores_and_updates_but_keeps_work(run, course, workspace):
    folder = workspace / EX03
    (folder / "ex03.py").write_text("my answer")
    (folder / "exercise.yaml").write_text("my limits")
    (folder / "notes.txt").write_text("my notes")
    (folder / "test_ex03.py").unlink()
    (folder / "practice.key").write_text("damaged")
    for name in ("README.md", "ex03.py"):
        with (course / EX03 / name).open("a") as file:
            file.write("# newer\n")
    (course / "exercises/glossary.md").write_text("new")

    done = run("init", workspace, "--course", course, cwd=course)

    assert "2 added, 2 updated, 2 kept as edited" in done.output
    assert f"The course has a newer {EX03}/ex03.py" in done.output
    kept = [(folder / name).read_text() for name in ("ex03.py", "exercise.yaml", "notes.txt")]
    assert kept == ["my answer", "my limits", "my notes"]
    assert (folder / "README.md").read_text().endswith("# newer\n")
    assert (folder / "practice.key").stat().st_size > 1000

    (course / "exercises/glossary.md").unlink()
    assert "1 removed" in run("init", workspace, "--course", course, cwd=course).output
    assert (folder / "ex03.py").read_text() == "my answer"


def test_files_that_were_there_before_are_kept(run, course, tmp_path):
    (target := tmp_path / "mine").mkdir()
    (target / "README.md").write_text("my project")
    for _ in range(2):
        assert run("init", target, cwd=course).exit_code == 0
        assert (target / "README.md").read_text() == "my project"


def test_a_receipt_cannot_remove_files_elsewhere(run, course, workspace):
    (outside := workspace.parent / "outside.txt").write_bytes(
        (workspace / "README.md").read_bytes()
    )
    path = workspace / "exercises/.receipt.json"
    receipt = json.loads(path.read_text())
    receipt["files"]["../outside.txt"] = receipt["files"]["README.md"]
    path.write_text(json.dumps(receipt))
    assert run("init", workspace, cwd=course).exit_code == 0
    assert outside.exists()


@pytest.mark.parametrize(
    ("target", "message"),
    [
        (".", "is the course itself"),
        ("exercises/copy", "lies among the course's own files"),
        ("exercises/course.yaml/copy", "a file is in its way"),
    ],
)
def test_unusable_folders_are_refused(run, course, target, message):
    before = contents(course)
    done = run("init", target, cwd=course)
    assert (done.exit_code, contents(course)) == (2, before)
    assert message in done.output


def test_courses_are_not_mixed(run, workspace, tmp_path):
    before = contents(workspace)
    done = run("init", workspace, cwd=tmp_path)  # where the course is the built-in one
    assert (done.exit_code, contents(workspace)) == (2, before)
    assert "a copy of another course" in done.output


def test_a_workspace_of_the_built_in_course_is_restored_from_within(
    run, course, tmp_path, monkeypatch
):
    monkeypatch.setattr("grader.course.course._PACKAGE", course / "grader")
    assert run("init", "mine", cwd=tmp_path).exit_code == 0
    (tmp_path / "mine" / EX03 / "test_ex03.py").unlink()
    assert "Files: 1 added." in run("init", ".", cwd=tmp_path / "mine").output


def test_a_release_can_be_copied_as_it_is(run, workspace, tmp_path):
    assert run("init", tmp_path / "copy", cwd=workspace).exit_code == 0
    assert contents(tmp_path / "copy" / EX03).items() <= contents(workspace / EX03).items()
    assert "no solutions to copy" in run("init", "--instructor", "../x", cwd=workspace).output


def test_an_instructor_gets_the_whole_course_and_can_restore_it_from_within(run, tmp_path):
    assert run("init", "--instructor", "mine", cwd=tmp_path).exit_code == 0
    hidden = "solutions/ex03_batched_training/test_ex03_hidden.py"
    (tmp_path / "mine" / hidden).unlink()
    assert run("init", "--instructor", ".", cwd=tmp_path / "mine").exit_code == 0
    assert (tmp_path / "mine" / hidden).read_bytes() == (ROOT / hidden).read_bytes()
    assert "no folder for students" in run("init", "mine", cwd=tmp_path).output


def test_a_new_starter_never_takes_the_place_of_an_answer(run, course, workspace):
    ex03 = load_course(workspace).exercise("ex03")
    ex03.stub.write_text("my answer")
    assert "1 added" in run("init", workspace, "--notebooks", cwd=course).output
    assert Workspace(load_course(workspace)).working_copy(ex03) == ex03.stub

    notebook = ex03.stub.with_suffix(".ipynb")
    notebook.write_text(notebook.read_text().replace("raise NotImplementedError", "return 1"))
    ex03.stub.unlink()
    assert "1 added" in run("init", workspace, cwd=course).output
    assert Workspace(load_course(workspace)).working_copy(ex03) == notebook


@pytest.mark.parametrize("exercise", load_course(ROOT).exercises, ids=lambda e: e.id)
def test_a_starter_is_valid_and_holds_the_task_and_the_stub(exercise):
    notebook = nbformat.reads(starter_notebook(exercise).decode(), as_version=4)
    nbformat.validate(notebook)
    *stub, last = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    assert notebook.cells[0].source == exercise.task.read_text(encoding="utf-8").strip()
    statements = [ast.dump(node) for cell in stub for node in ast.parse(cell).body]
    assert statements == [ast.dump(n) for n in ast.parse(exercise.stub.read_bytes()).body[1:]]
    assert last.endswith(f'check("{exercise.id}")')
