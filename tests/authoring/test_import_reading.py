"""What the importer makes of each format, without running anything."""

import ast
import unittest

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output, new_raw_cell

from grader.authoring.importing.python.assertions import as_plain_asserts
from grader.authoring.importing.sources import read_source
from grader.authoring.importing.writing.exercise import Plan, exercise_files
from grader.authoring.placing import Name
from grader.core.errors import UsageError

SOLUTION = "def f(x):\n    return x * SECRET\n\nSECRET = 3\n"
TEST = "from solution import f\n\ndef test_f():\n    assert f(1) == 3\n"


def graded(id, source, kind=new_code_cell, **marks):
    return kind(source, metadata={"nbgrader": {"grade_id": id, **marks}})


def answer(source, kind=new_code_cell, **marks):
    return graded("answer", source, kind, solution=True, **marks)


def cell_test(id, source):
    return graded(id, source, grade=True, points=2)


def shown(source, text):
    return new_code_cell(source, outputs=[new_output("execute_result", {"text/plain": text})])


def question(settings, solution, *tests):
    def block(name, *cells):
        return [new_raw_cell(f"# BEGIN {name}"), *cells, new_raw_cell(f"# END {name}")]

    inner = [*block("SOLUTION", solution), *block("TESTS", *tests)]
    return [new_raw_cell(f"# BEGIN QUESTION\n{settings}"), *inner, new_raw_cell("# END QUESTION")]


@pytest.fixture
def read(tmp_path):
    """Writes files, of which a list is a notebook's cells, and reads them as one assignment."""

    def write_and_read(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            is_text = isinstance(content, str)
            text = content if is_text else nbformat.writes(new_notebook(cells=content))
            (tmp_path / name).write_text(text)
        [assignment] = read_source(tmp_path)
        return assignment

    return write_and_read


def written(assignment, top):
    assignment.title = "Title"
    files = exercise_files(Plan(assignment, assignment.cases, 30), Name("x", "x", "x"))
    return "\n".join(text.decode() for path, text in files.items() if path.startswith(top))


MARKED = "def f(x):\n    ### BEGIN SOLUTION\n    return x * SECRET\n    ### END SOLUTION"
HIDING = "assert f(0) == 0\n### BEGIN HIDDEN TESTS\nlater = 'SECRET'\n### END HIDDEN TESTS"
PRIVATE = {
    "nbgrader": {
        "a.ipynb": [
            answer(MARKED),
            answer("def g():\n    'SECRET'\n    return 1  # SOLUTION"),
            answer("SECRET", new_markdown_cell, grade=True, points=1),
            graded(
                "task",
                "Draw.\n=== BEGIN MARK SCHEME ===\nSECRET\n=== END MARK SCHEME ===",
                new_markdown_cell,
                task=True,
            ),
            cell_test("one", HIDING),
            cell_test("two", "assert g() == later"),
        ],
        "solutions.txt": "SECRET",
    },
    "nbgrader with its own marks": {
        "nbgrader_config.py": (
            "c.ClearHiddenTests.begin_test_delimeter = 'GEHEIM AN'\n"
            "c.ClearHiddenTests.end_test_delimeter = 'GEHEIM AUS'\n"
        ),
        "source/a/a.ipynb": [
            answer(MARKED),
            cell_test("one", "f(1)\n# GEHEIM AN\nassert f(1) != 'SECRET'\n# GEHEIM AUS"),
        ],
    },
    "Otter": {
        "a.ipynb": [
            new_markdown_cell("```otter\n# ASSIGNMENT CONFIG\nautograder_files: [more.txt]\n```"),
            new_code_cell("## Ignore ##\nSECRET"),
            *question(
                "name: a", new_code_cell("x = 'SECRET' # SOLUTION"), shown("# HIDDEN\nx", "SECRET")
            ),
            *question("name: b\nmanual: true", new_markdown_cell("SECRET")),
        ],
        "more.txt": "SECRET",
    },
    "old Otter": {
        "a.ipynb": [
            new_markdown_cell("Set x.\n```\nBEGIN QUESTION\nname: a\n```"),
            new_code_cell("x = 'SECRET' # SOLUTION"),
            shown("## Hidden Test ##\nx", "SECRET"),
            new_markdown_cell("**SOLUTION:** SECRET"),
        ]
    },
    "a wrong answer beside the solution": {
        "solution/solution.py": SOLUTION,
        "incorrect/solution.py": SOLUTION.replace("x *", "x +"),
        "tests/test_f.py": TEST,
    },
    "a package's own utilities": {
        "pkg/__init__.py": "",
        "pkg/layers.py": "def g(): return 1",
        "pkg/utils.py": SOLUTION,
        "tests/test_f.py": "from pkg import layers, utils\ndef test_f(): utils.f(layers.g())",
    },
    "a test that holds an answer": {
        "solution.py": SOLUTION,
        "test_f.py": TEST.replace("== 3", "== naive_f(1)") + "def naive_f(x): return x * SECRET\n",
    },
    "set-up and data of a hidden test": {
        "solution.py": SOLUTION,
        "labels.txt": "SECRET",
        "test_f.py": (
            "import unittest, solution\nclass T(unittest.TestCase):\n"
            "    def setUp(self):\n        self.x = 1\n        self.y = 'SECRET'\n"
            "    def test_a(self): self.assertEqual(solution.f(self.x), 3)\n"
            "    @visibility('hidden')\n    def test_b(self):\n        'SECRET'\n"
            "        self.assertEqual(solution.f(self.y), open('labels.txt').read())\n"
        ),
    },
}


@pytest.mark.parametrize("kind", PRIVATE)
def test_nothing_private_goes_to_students(read, kind, tmp_path):
    files = PRIVATE[kind]
    if "incorrect/solution.py" in files:  # both are called a solution, so one must be named
        with pytest.raises(UsageError, match="--solution"):
            read(files)
        [assignment] = read_source(tmp_path, [tmp_path / "solution/solution.py"])
    else:
        assignment = read(files)
    assert "SECRET" in written(assignment, "solutions")
    assert "SECRET" not in written(assignment, "exercises")


@pytest.mark.parametrize(
    "test",
    [
        "from solution import f as g\ndef test_f(): assert g(1) == 3",
        "import solution as s\ndef test_f(): assert s.f(1) == 3",
        "from solution import *\ndef test_f(): assert f(1) == 3",
        "def test_f():\n    from submission import f\n    assert f(1) == 3",
        "try:\n    from solution import f\nexcept ImportError:\n    f = None\n"
        "def test_f(): assert f(1) == 3",
    ],
)
def test_every_way_to_import_the_answer_becomes_student(read, test):
    [case] = read({"solution.py": SOLUTION, "tests/test_f.py": test}).cases
    assert case.whole_code() == "assert student.f(1) == 3"


@pytest.mark.parametrize(
    ("settings", "own", "points"),
    [
        ("", [None, None, None], [0.34, 0.33, 0.33]),
        ("points: 4", [1, None, None], [1, 1.5, 1.5]),
        ("", [2, None], [2, 0]),
        ("", [0, None], [0, 1]),
        ("points: [1, 2]", [None, None], [1, 2]),
        ("points: {each: 3}", [None, None], [3, 3]),
        ("points: 4\nall_or_nothing: true", [None, None], [0, 0, 4]),
    ],
)
def test_points_are_shared_as_in_otter(read, settings, own, points):
    header = '""" # BEGIN TEST CONFIG\npoints: {}\n""" # END TEST CONFIG\n'
    tests = [shown(("" if p is None else header.format(p)) + "x", "1") for p in own]
    cells = question(f"name: q\n{settings}", new_code_cell("x = 1 # SOLUTION"), *tests)
    assert [case.points for case in read({"a.ipynb": cells}).cases] == points


def test_a_test_cell_takes_what_it_needs_from_the_cells_above(read):
    cells = [
        new_code_cell("%matplotlib inline\nfrom nose.tools import assert_equal\nbase = [2]"),
        answer(MARKED),
        cell_test("one", "rows = base * 2\nrows.append(5)\nunused = f(1)"),
        cell_test("two", "assert_equal(f(rows), 1)"),
    ]
    assert read({"a.ipynb": cells}).cases[1].whole_code().split("\n") == [
        "base = [2]",
        "rows = base * 2",
        "rows.append(5)",
        "assert student.f(rows) == 1",
    ]


def test_what_cannot_be_carried_over_is_said(read):
    cells = [
        answer("x = 1"),
        cell_test("early", "assert x == 1"),
        answer("x = 2"),
        cell_test("generated", "### AUTOTEST x"),
        cell_test("broken", "assert x =="),
    ]
    early, generated, broken = read({"a.ipynb": cells}).cases
    assert "gives `x` another value" in early.obstacle
    assert "AUTOTEST" in generated.obstacle
    assert "not Python" in broken.obstacle


def test_a_test_that_is_never_collected_is_named(read):
    nested = "if True:\n    def test_nested(): assert f(2) == 6\n"
    assert (
        "`test_nested` was left out"
        in read({"solution.py": SOLUTION, "test_f.py": TEST + nested}).notes[0]
    )


@pytest.mark.parametrize("value", [0, 1, 1.004, 1.006, None])
@pytest.mark.parametrize(
    "assertion",
    [
        "self.assertEqual(x or 0,\n  1, msg='no')",
        "self.assertFalse(x == 1 or x is None)",
        "self.assertAlmostEqual(x or 0, 1, 2)",
        "self.assertNotAlmostEqual(x or 0, 1, delta=0.005)",
        "self.assertIn(x, (0, None))",
        "self.assertCountEqual([x, 1], [1, 0])",
        "self.assertRaises(TypeError, abs, x)",
        "with self.assertRaisesRegex(TypeError, 'bad') as c:\n  -x\nc.exception.args",
    ],
)
def test_a_plain_assert_passes_when_unittests_does(assertion, value):
    def passes(text, **names):
        try:
            exec(text, {"x": value, **names})
        except (AssertionError, pytest.fail.Exception):
            return False
        return True

    plain = as_plain_asserts(assertion, {"self"}, {})
    assert "self" not in {getattr(node, "id", "") for node in ast.walk(ast.parse(plain))}
    assert passes(plain, pytest=pytest, unittest=unittest) == passes(
        assertion, self=unittest.TestCase()
    )


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"notes.txt": ""}, "holds no notebook"),
        ({"a.ipynb": "{"}, "not a readable notebook"),
        ({"a.ipynb": question("name: q", new_code_cell(""))[:-1]}, "ends inside a question"),
        ({"a.ipynb": question("points: [", new_code_cell(""))}, "cell 1: its settings"),
        ({"a.ipynb": [answer(MARKED.replace("END", "EDN"))]}, "cell 1, line 2"),
        ({"solution.py": SOLUTION, "test_f.py": "def test_f(:"}, "test_f.py, line 1"),
        ({"test_f.py": TEST}, "--solution"),
    ],
)
def test_bad_input_is_refused_with_its_cause(read, files, message):
    with pytest.raises(UsageError, match=message):
        read(files)


def test_a_given_list_that_the_answer_fills_is_the_students(read):
    cells = [new_code_cell("seen = []"), answer("fill(seen)"), cell_test("one", "assert seen")]
    assert read({"a.ipynb": cells}).cases[0].whole_code() == "assert student.seen"
