"""Finds the assignments in what an instructor names, and reads each in its own way."""

from collections.abc import Sequence
from pathlib import Path

from grader.authoring.importing.assignment import Assignment, name_of
from grader.authoring.importing.notebooks.read import is_assignment, read_notebook
from grader.authoring.importing.suites.read import read_suite
from grader.authoring.importing.support_files import files_below
from grader.core.errors import UsageError
from grader.course.master_notebook import Cell, read_cells

# What nbgrader makes of a source folder. These notebooks have the same marks.
_COPIES = {"release", "submitted", "autograded", "feedback"}


def read_source(source: Path, solutions: Sequence[Path] = ()) -> list[Assignment]:
    """One assignment for each notebook, or else one for a solution with its tests."""
    if source.suffix == ".ipynb":
        cells = read_cells(source)
        if not is_assignment(cells):
            raise UsageError(
                f"{source} has neither nbgrader's graded cells nor Otter's questions. Name the "
                "notebook that you wrote, not the one that students got."
            )
        return [read_notebook(source, cells, name_of(source))]
    if source.is_file() and source.suffix != ".py":
        raise UsageError(f"{source} is no notebook, Python file or folder. Unpack a zip first.")
    notebooks = {} if solutions or source.is_file() else _notebooks(source)
    if not notebooks:
        return [read_suite(source, solutions)]
    return [read_notebook(path, cells, _name(path, notebooks)) for path, cells in notebooks.items()]


def _notebooks(folder: Path) -> dict[Path, list[Cell]]:
    paths = [
        path
        for name, path in files_below(folder).items()
        if name.endswith(".ipynb") and _COPIES.isdisjoint(name.split("/"))
    ]
    notebooks = {path: read_cells(path) for path in paths}
    return {path: cells for path, cells in notebooks.items() if is_assignment(cells)}


def _name(path: Path, notebooks: dict[Path, list[Cell]]) -> str:
    """To nbgrader the folder is the assignment, and to Otter the notebook."""
    folder = name_of(path.parent)
    if not any(cell.nbgrader for cell in notebooks[path]) or folder == "source":
        return name_of(path)
    is_alone = sum(other.parent == path.parent for other in notebooks) == 1
    return folder if is_alone else f"{folder}-{name_of(path)}"
