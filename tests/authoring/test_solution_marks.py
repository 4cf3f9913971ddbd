"""A stub is made from a reference's marks, and holds nothing of the solution."""

import nbformat
import pytest
from click.testing import CliRunner
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from grader.authoring.release.leaks import find_copies
from grader.authoring.scaffold import add_exercise
from grader.cli.main import main
from grader.core.errors import UsageError
from grader.course.course import load_course
from grader.course.reference import stub_source

MARKED = {
    "nbgrader": "def center(x):\n    ### BEGIN SOLUTION\n    return secret\n    ### END SOLUTION\n",
    "small letters": "def center(x):\n\t#begin solution\n\treturn secret\n\t#end solution\n",
    "a line": "def center(x):\n    y = secret  # SOLUTION\n    return y\n",
    "a comparison": "def center(x):\n    return secret == x # SOLUTION\n",
    "a keyword": "def center(x):\n    return secret(dim=0)  # SOLUTION\n",
    "no prompt": "def center(x):\n    secret()  # SOLUTION NO PROMPT\n    return x\n",
    "a prompt": (
        "def center(x):\n    # BEGIN SOLUTION NO PROMPT\n    y = secret\n    # END SOLUTION\n"
        "    ''' # BEGIN PROMPT\n    y = ...\n    ''' # END PROMPT\n    return y\n"
    ),
    "whole definitions": (
        "# BEGIN SOLUTION\ndef secret(): pass\ndef center(x): return secret()\n# END SOLUTION\n"
    ),
    "forgotten marks": "y = secret  # SOLUTION\n\ndef center(x):\n    return secret\n",
    "methods": (
        "class center:\n    # BEGIN SOLUTION\n    def secret(self): pass\n    # END SOLUTION\n"
    ),
    "hidden tests": (
        "def center(x):\n    return secret  # SOLUTION\n"
        "### BEGIN HIDDEN TESTS\nassert secret\n### END HIDDEN TESTS\n"
    ),
}


@pytest.fixture
def exercise(tmp_path):
    add_exercise(tmp_path, "lab-2")
    exercise = load_course(tmp_path).exercise("lab-2")
    exercise.stub.unlink()
    return exercise


@pytest.mark.parametrize("style", MARKED)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_the_stub_defines_the_name_without_the_solution(exercise, style, ending):
    exercise.reference.write_text(MARKED[style], encoding="utf-8-sig", newline=ending)
    stub = stub_source(exercise).decode()
    defined = {}
    exec(stub, defined)
    assert "center" in defined
    assert "secret" not in stub and "SOLUTION" not in stub


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def center(x):\n    # BEGIN SOLUTION\n    return x\n", "line 2: this solution block"),
        ("def center(x):\n    # BEGIN SOLUTON\n    return x\n    # END SOLUTION\n", "line 4"),
        ("def center(x):\n    return f(x,  # SOLUTION\n        secret)\n", "whole statements"),
    ],
)
def test_broken_marks_are_refused(exercise, source, message):
    exercise.reference.write_text(source)
    with pytest.raises(UsageError, match=message):
        stub_source(exercise)


def test_a_reference_without_marks_gives_no_stub(exercise):
    assert stub_source(exercise) is None


def test_a_marked_block_is_found_elsewhere_but_its_scaffold_may_be_shown(exercise):
    given = "".join(f"    given_{n} = x.sum() * {n}\n" for n in range(80))
    block = "".join(f"    secret_{n} = x.mean() * {n}\n" for n in range(10))
    exercise.reference.write_text(
        f"def center(x):\n{given}    # BEGIN SOLUTION\n{block}    # END SOLUTION\n"
    )
    root = exercise.course_root
    files = {"starter.txt": stub_source(exercise), "notes.md": block.encode()}
    assert list(find_copies(load_course(root), files, root)) == [
        f"{root / 'notes.md'} holds a marked block of solutions/lab-2/lab-2.py."
    ]


def test_a_notebook_reference_is_proved_and_released_without_its_solution(
    exercise, tmp_path_factory
):
    def cell(source, **marks):
        return new_code_cell(source, metadata={"nbgrader": marks})

    cells = [
        new_code_cell("%matplotlib inline\nimport torch"),
        new_markdown_cell("The secret is the axis."),
        cell("def center(x):\n    secret = x.mean(dim=0)\n    return x - secret", solution=True),
        cell("assert center(torch.ones(2, 1)).sum() == 0, 'secret'", grade=True, points=1),
    ]
    exercise.reference.unlink()
    nbformat.write(new_notebook(cells=cells), exercise.solution_folder / "lab-2.ipynb")
    course, target = ["--course", str(exercise.course_root), "-j1"], tmp_path_factory.mktemp("out")
    for command in (["validate"], ["release", str(target), "--notebooks"]):
        done = CliRunner().invoke(main, [*command, *course])
        assert done.exit_code == 0, done.output
    assert "def center(x):" in (target / "exercises/lab-2/lab-2.py").read_text()
    assert not [path for path in target.rglob("*.*") if b"secret" in path.read_bytes()]
