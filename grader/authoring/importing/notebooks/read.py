"""A notebook of either kind, with the files that lie beside it."""

import base64
import re
from pathlib import Path

from grader.authoring.importing.assignment import Assignment
from grader.authoring.importing.notebooks.nbgrader import read_nbgrader
from grader.authoring.importing.notebooks.otter import Settings, read_otter
from grader.authoring.importing.support_files import (
    PRIVATE_NAME,
    files_below,
    is_named_in,
    read_all,
    with_what_they_need,
)
from grader.course.master_notebook import Cell

_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp")


def is_assignment(cells: list[Cell]) -> bool:
    return any(cell.role != "given" or cell.nbgrader.get("task") for cell in cells)


def read_notebook(path: Path, cells: list[Cell], name: str) -> Assignment:
    assignment = Assignment(name, title="", task="", reference="")
    is_otter = any(cell.role == "question" for cell in cells)
    if is_otter:
        settings = read_otter(cells, assignment)
    else:
        read_nbgrader(path, cells, assignment)
    _unpack_attachments(assignment, cells)
    assignment.reference = "\n\n\n".join(assignment.pieces) + "\n"
    assignment.task = "\n\n".join(text for kind, text in assignment.cells if kind == "markdown")
    paths = {n: p for n, p in files_below(path.parent).items() if not n.endswith(".ipynb")}
    if is_otter:
        _add_otters_files(assignment, paths, settings)
    else:
        _add_nbgraders_files(assignment, paths)
    return assignment


def _unpack_attachments(assignment: Assignment, cells: list[Cell]) -> None:
    """Pictures inside the notebook become files, if the text that students see shows them."""
    for number, cell in enumerate(cells, 1):
        for name, forms in cell.attachments.items():
            link, file = f"attachment:{name}", f"figures/{number}-{Path(name).name}"
            shown = [i for i, (_, text) in enumerate(assignment.cells) if link in text]
            shown = [i for i in shown if assignment.cells[i][1].strip()[:40] in cell.text]
            if shown and forms and cell.role != "solution":
                kind, text = assignment.cells[shown[0]]
                assignment.cells[shown[0]] = kind, text.replace(link, file)
                assignment.illustrations[file] = base64.b64decode(next(iter(forms.values())))


def _add_nbgraders_files(assignment: Assignment, paths: dict[str, Path]) -> None:
    """nbgrader hands the whole folder out. What only hidden tests use is kept back here."""
    public, hidden = _public_text(assignment), _hidden_text(assignment)
    named = with_what_they_need({name for name in paths if is_named_in(name, public)}, paths)
    kept = {name for name in paths if PRIVATE_NAME.search(name) or is_named_in(name, hidden)}
    _add_files(assignment, paths, paths.keys() - (kept - named), kept - named)


def _add_otters_files(assignment: Assignment, paths: dict[str, Path], settings: Settings) -> None:
    def listed(*keys: str) -> set[str]:
        names = set()
        for entry in (str(entry) for key in keys for entry in settings.get(key) or ()):
            pattern = re.escape(Path(entry).as_posix()) + "(/.*)?"
            found = {name for name in paths if re.fullmatch(pattern, name)}
            if not found:
                assignment.notes.append(f"{entry} is among the notebook's files, but is missing.")
            names |= found
        return names

    public, private = listed("files", "student_files"), listed("autograder_files")
    public |= {n for n in paths if n.endswith(_PICTURES) and is_named_in(n, assignment.task)}
    # The notebook can lie among other work, so of what it does not list, only what it names counts.
    used = _public_text(assignment) + _hidden_text(assignment)
    private |= {name for name in paths if is_named_in(name, used)}
    _add_files(assignment, paths, public, private - public)


def _add_files(
    assignment: Assignment, paths: dict[str, Path], public: set[str], private: set[str]
) -> None:
    pictures = {n for n in public if n.endswith(_PICTURES) and is_named_in(n, assignment.task)}
    assignment.illustrations |= read_all(paths, sorted(pictures))
    unread = {name for name in pictures if not is_named_in(name, assignment.reference)}
    assignment.provided = read_all(paths, sorted(public - unread))
    assignment.private = read_all(paths, sorted(private))


def _public_text(assignment: Assignment) -> str:
    tests = [case.body for case in assignment.cases if not case.hidden]
    return "\n".join([assignment.task, assignment.reference, *tests])


def _hidden_text(assignment: Assignment) -> str:
    return "\n".join(case.body for case in assignment.cases if case.hidden)
