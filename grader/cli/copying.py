"""`grade init` and `grade release`."""

import shlex
from pathlib import Path

import click
from click.core import ParameterSource
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from grader.authoring.release.handout import handout_files, refuse_leaks, verify_complete
from grader.cli import options
from grader.core.errors import UsageError
from grader.course.course import Course, builtin_root, load_course
from grader.course.exercise import is_content
from grader.course.files import Files, read_tree
from grader.course.install import Changes, install, verify_target
from grader.course.receipt import read_receipt
from grader.judging.jobs import Settings
from grader.judging.pool import JudgePool
from grader.report.text import printable

_directory = click.argument("target", metavar="DIR", type=click.Path(path_type=Path))
_notebooks = click.option("--notebooks", is_flag=True, help="Add a notebook for each exercise.")
_TOOL_FOLDERS = (".git", ".venv")


@click.command()
@_directory
@_notebooks
@click.option("--instructor", is_flag=True, help="Copy the whole course, with its solutions.")
@options.course
@options.jobs
def init(target: Path, notebooks: bool, instructor: bool, course: Course, jobs: int) -> None:
    """Make a workspace in DIR, or add what is missing or new to one.

    No file that you have edited is ever replaced.
    """
    if click.get_current_context().get_parameter_source("course") is ParameterSource.DEFAULT:
        course = _origin(course, target)
    builtin = _is_builtin(course)
    verify_target(target, course, builtin, for_students=not instructor)
    if not instructor:
        files = _for_students(course, target, notebooks, jobs, is_release=False)
    elif notebooks:
        raise UsageError(
            "Starter notebooks are made for students: `grade release DIR --notebooks`."
        )
    elif not (course.root / "solutions").is_dir():
        raise UsageError(f"{course.root} is a students' copy. It has no solutions to copy.")
    else:
        files = read_tree(course.root, "exercises") | read_tree(course.root, "solutions")
    _tell(install(files, target, builtin), target, course)
    here = "" if target.resolve() == Path.cwd() else f"cd {shlex.quote(str(target))}, then "
    click.echo(printable(f"Next: {here}{'grade validate' if instructor else 'grade list'}"))


@click.command()
@_directory
@_notebooks
@options.course
@options.jobs
def release(target: Path, notebooks: bool, course: Course, jobs: int) -> None:
    """Build the students' copy of the course in DIR.

    It fails if a solution, a hidden check or a mistake's source lies under exercises/ or in DIR.
    """
    if handout := next((e for e in course.exercises if e.is_handout), None):
        raise UsageError(f"{handout.solution_folder} is missing. A release needs the solutions.")
    builtin = _is_builtin(course)
    verify_target(target, course, builtin, for_students=True)
    files = _for_students(course, target, notebooks, jobs, is_release=True)
    changes = install(files, target, builtin)
    _tell(changes, target, course)
    for name in changes.kept:
        click.echo(printable(f"{target / name} was edited there, so it differs from the course."))


def _origin(found: Course, target: Path) -> Course:
    """From within a copy of the built-in course, what is missing comes from the original."""
    receipt = read_receipt(found.root)
    is_copy = found.root == target.resolve() or not (found.root / "solutions").is_dir()
    return load_course(builtin_root()) if receipt and receipt.builtin and is_copy else found


def _is_builtin(course: Course) -> bool:
    if course.root == builtin_root():
        return True
    receipt = read_receipt(course.root)
    # An instructor's copy is there to be changed, so it is a course of its own.
    return bool(receipt and receipt.builtin) and not (course.root / "solutions").is_dir()


def _for_students(
    course: Course, target: Path, notebooks: bool, jobs: int, is_release: bool
) -> Files:
    verify_complete(course)
    receipt = read_receipt(target)
    notebooks = notebooks or bool(receipt and any(n.endswith(".ipynb") for n in receipt.files))
    errors = Console(stderr=True)
    bar = Progress(
        "Working out the practice answers",
        *(BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()),
        console=errors,
        transient=True,
        disable=not errors.is_terminal,
    )
    with JudgePool(Settings(course_root=str(course.root)), jobs) as pool, bar:
        task = bar.add_task("", total=len(course.exercises))
        # A release looks at leftovers too: instructors also share exercises/ by other means.
        public = read_tree(course.root, "exercises", _is_searched if is_release else is_content)
        refuse_leaks(course, public, course.root, pool)
        files = handout_files(course, notebooks, pool, lambda: bar.advance(task))
        if is_release:
            present = read_tree(target, ".", _is_searched)
            foreign = {name: data for name, data in present.items() if files.get(name) != data}
            refuse_leaks(course, foreign, target, pool)
    return files


def _is_searched(name: str) -> bool:
    return name not in _TOOL_FOLDERS


def _tell(changes: Changes, target: Path, course: Course) -> None:
    counts = {
        "added": changes.added,
        "updated": changes.updated,
        "removed": changes.removed,
        "kept as edited": changes.kept,
    }
    told = ", ".join(f"{len(names)} {word}" for word, names in counts.items() if names)
    size = f"{len(course.exercises)} exercise{'s' * (len(course.exercises) != 1)}"
    click.echo(printable(f"{target}: {size}. Files: {told or 'all up to date'}."))
    for name in changes.outdated:
        click.echo(
            printable(
                f"The course has a newer {name}. To get it, move yours away and run this again."
            )
        )
