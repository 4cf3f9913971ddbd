"""All the files of an imported exercise."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from grader.authoring.importing.assignment import Assignment, Case
from grader.authoring.importing.writing.checks import checks_file
from grader.authoring.importing.writing.manifest import manifest_text, required_names
from grader.authoring.importing.writing.places import places, with_full_paths
from grader.authoring.importing.writing.stub import cleared_piece, marked_reference, stub_of
from grader.authoring.placing import Name
from grader.authoring.release.starter import notebook_of
from grader.course.exercise import MANIFEST
from grader.course.files import Files

LEFT_OUT = "not_imported.md"
_HOW = "Write your answer in `{file}`, and check it with `grade {id}`."


@dataclass
class Plan:
    """What is to be written of an assignment."""

    assignment: Assignment
    cases: list[Case]
    cpu_seconds: int
    stub_passes: list[str] = field(default_factory=list)
    left_out: list[Case] = field(default_factory=list)

    def checks(self, hidden: bool, id: str) -> str:
        cases = [with_full_paths(self.assignment, c) for c in self.cases if c.hidden == hidden]
        about = f"Public checks for {id}. A check's docstring is its title in the report."
        if hidden:
            about = f"Hidden checks for {id}. Students see their titles and points only."
        return checks_file(about, cases, places(self.assignment, cases, hidden))


def exercise_files(plan: Plan, name: Name) -> Files:
    """By their paths in the course. Empty if no check uses anything of the answer."""
    assignment, id = plan.assignment, name.id
    public_checks, hidden_checks = plan.checks(False, id), plan.checks(True, id)
    required = required_names(assignment.reference, f"{public_checks}\n{hidden_checks}")
    if not required:
        return {}
    public = {
        "README.md": _task(assignment, id, required),
        MANIFEST: manifest_text(assignment, required, plan.cpu_seconds, plan.stub_passes),
        f"{id}.py": stub_of(assignment, required),
        f"test_{id}.py": public_checks,
    }
    private = {f"{id}.py": marked_reference(assignment)}
    if assignment.cells:
        public[f"{id}.ipynb"] = _starter(assignment, id, required)
    if any(case.hidden for case in plan.cases):
        private[f"test_{id}_hidden.py"] = hidden_checks
    if plan.left_out:
        private[LEFT_OUT] = _left_out(plan.left_out)
    provided = {f"provided/{path}": content for path, content in assignment.provided.items()}
    folders = {
        "exercises": assignment.illustrations | provided | _encoded(public),
        "solutions": assignment.private | _encoded(private),
    }
    return {
        f"{top}/{name.folder}/{path}": content
        for top, files in folders.items()
        for path, content in files.items()
    }


def _encoded(texts: dict[str, str]) -> Files:
    return {path: text.encode(errors="replace") for path, text in texts.items()}


def _task(assignment: Assignment, id: str, required: Sequence[str]) -> str:
    names = ", ".join(f"`{name}`" for name in required)
    task = assignment.task.strip() or f"# {assignment.title}\n\nDefine {names}."
    how = _HOW.format(file=f"{id}.ipynb" if assignment.cells else f"{id}.py", id=id)
    return f"{task}\n\n## Checking your answer\n\n{how}\n"


def _starter(assignment: Assignment, id: str, required: Sequence[str]) -> str:
    cells = [
        (kind, cleared_piece(text, required) if kind == "code" else text)
        for kind, text in assignment.cells
    ]
    return notebook_of(cells, id).decode()


def _left_out(cases: list[Case]) -> str:
    parts = ["# Tests that were not carried over"]
    for case in cases:
        parts += [f"## {case.name}", f"From {case.origin}. {case.obstacle}"]
        parts.append(f"````python\n{case.body}\n````")
    return "\n\n".join(parts) + "\n"
