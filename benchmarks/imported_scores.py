"""Grades the same answers with each original grader and with the imported course.

    python benchmarks/imported_scores.py [NAME ...]

The assignments are those of examples/importing. Exit status 1 means an unforeseen difference.
"""

import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import nbformat
import peers
from imported_answers import ANSWERS, KNOWN_TO_DIFFER

from grader.course.course import load_course
from grader.judging.jobs import Settings, job_for
from grader.judging.pool import JudgePool

EXAMPLES = Path(__file__).resolve().parent.parent / "examples" / "importing"
BIN = Path(__file__).with_name(".peers").resolve() / "bin"
GRADESCOPE = """\
import unittest
from gradescope_utils.autograder_utils.json_test_runner import JSONTestRunner
JSONTestRunner().run(unittest.defaultTestLoader.discover("tests"))
"""
Scored = Iterator[tuple[str, Path, float]]  # an answer's name, its file, and its score


def run(*command: object, cwd: Path, check: bool = True) -> str:
    variables = {"PATH": f"{BIN}:{os.environ['PATH']}", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, env=os.environ | variables, capture_output=True, text=True
    )
    if check and done.returncode:
        sys.exit(f"{command} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def edited(text: str, edits: dict[str, str]) -> str:
    for old, new in edits.items():
        assert old in text, old
        text = text.replace(old, new, 1)
    return text


def write_answer(notebook: nbformat.NotebookNode, edits: dict[str, str], path: Path) -> None:
    """The solved notebook with these edits, and without what students never see."""
    text = edited("\0".join(cell.source for cell in notebook.cells), edits)
    text = re.sub(r"(?s)### BEGIN HIDDEN TESTS.*?### END HIDDEN TESTS", "", text)
    text = re.sub(r"#+ (BEGIN |END )?SOLUTION", "", text)
    answer = nbformat.from_dict(json.loads(json.dumps(notebook)))
    for cell, source in zip(answer.cells, text.split("\0"), strict=True):
        cell.source = source
    path.parent.mkdir(parents=True)
    nbformat.write(answer, path)


def by_nbgrader(source: Path, answers: dict[str, dict[str, str]], folder: Path) -> Scored:
    shutil.copytree(source, folder / "source/lab1")
    run(BIN / "nbgrader", "generate_assignment", "lab1", cwd=folder)
    solved = nbformat.read(source / "lab1.ipynb", 4)
    paths = {name: folder / f"submitted/s{n}/lab1/lab1.ipynb" for n, name in enumerate(answers)}
    for name, edits in answers.items():
        write_answer(solved, edits, paths[name])
    paths["untouched"] = folder / "submitted/untouched/lab1/lab1.ipynb"
    shutil.copytree(folder / "release/lab1", paths["untouched"].parent)
    run(BIN / "nbgrader", "autograde", "lab1", cwd=folder)
    query = """
        SELECT student_id, TOTAL(auto_score) FROM grade
        JOIN submitted_notebook ON submitted_notebook.id = grade.notebook_id
        JOIN submitted_assignment ON submitted_assignment.id = submitted_notebook.assignment_id
        GROUP BY student_id"""
    with closing(sqlite3.connect(folder / "gradebook.db")) as gradebook:
        scores = dict(gradebook.execute(query))
    for name, path in paths.items():
        yield name, path, scores[path.parent.parent.name]


def by_otter(source: Path, answers: dict[str, dict[str, str]], folder: Path) -> Scored:
    shutil.copytree(source.parent, folder, dirs_exist_ok=True)
    run(BIN / "otter", "assign", source.name, "dist", "--no-pdfs", cwd=folder)
    [bundle] = folder.glob("dist/autograder/*.zip")
    solved = nbformat.read(folder / "dist/autograder" / source.name, 4)
    solved.metadata = nbformat.read(folder / "dist/student" / source.name, 4).metadata
    paths = {name: folder / f"s{number}" / source.name for number, name in enumerate(answers)}
    for name, edits in answers.items():
        write_answer(solved, edits, paths[name])
    paths["untouched"] = folder / "dist/student" / source.name
    for name, path in paths.items():
        run(BIN / "otter", "run", "-a", bundle, "-o", folder, path, cwd=folder)
        results = json.loads((folder / "results.json").read_text())
        yield name, path, sum(test.get("score", 0) for test in results["tests"])


def scripts(solution: Path, tests: Path, answers: dict, folder: Path) -> Iterator[tuple[str, Path]]:
    """Each answer, in a copy of the folder with the tests."""
    for number, (name, edits) in enumerate(answers.items()):
        path = shutil.copytree(tests, folder / f"s{number}") / solution.name
        path.write_text(edited(solution.read_text(), edits))
        yield name, path


def by_pytest(source: Path, answers: dict[str, dict[str, str]], folder: Path) -> Scored:
    for name, path in scripts(source / "solution.py", source, answers, folder):
        output = run(BIN / "python", "-m", "pytest", "-q", "-rp", cwd=path.parent, check=False)
        yield name, path, output.count("\nPASSED ")


def by_gradescope(source: Path, answers: dict[str, dict[str, str]], folder: Path) -> Scored:
    for name, path in scripts(source / "solution/optimizers.py", source, answers, folder):
        results = run(BIN / "python", "-c", GRADESCOPE, cwd=path.parent)
        yield name, path, json.loads(results)["score"]


ORIGINALS = {
    "nbgrader": ("nbgrader/source/lab1", by_nbgrader),
    "otter-doctests": ("otter/hw2.ipynb", by_otter),
    "otter-exceptions": ("otter/hw3.ipynb", by_otter),
    "pytest": ("pytest", by_pytest),
    "gradescope-utils": ("gradescope", by_gradescope),
}


def compare(name: str, folder: Path) -> int:
    """Prints both scores of each answer, and returns how many differ."""
    source, by_original = ORIGINALS[name]
    grade = Path(sys.executable).with_name("grade")
    run(grade, "import", EXAMPLES / source, "--course", "course", "--name", "work", cwd=folder)
    run(grade, "validate", cwd=folder / "course")
    course = load_course(folder / "course")
    (folder / "original").mkdir()
    differing = 0
    print(f"{name:40}original  imported")
    with JudgePool(Settings(course_root=str(course.root)), 1) as pool:
        for answer, path, score in by_original(
            EXAMPLES / source, ANSWERS[name], folder / "original"
        ):
            record = pool.grade(job_for(course.exercise("work"), path))
            # A third of a point is 0.33 or 0.34 here.
            agrees = record.score is not None and abs(record.score - score) < 0.01
            agrees &= not record.holds
            differing += not agrees and (name, answer) not in KNOWN_TO_DIFFER
            print(
                f"  {answer:38}{score:8.2f}{record.score or 0:10.2f}{'' if agrees else '  differs'}"
            )
    return differing


def main() -> None:
    peers.install()
    differing = 0
    for name in sys.argv[1:] or ORIGINALS:
        with tempfile.TemporaryDirectory() as folder:
            differing += compare(name, Path(folder).resolve())
    print(f"Unforeseen differences: {differing}")
    sys.exit(1 if differing else 0)


if __name__ == "__main__":
    main()
