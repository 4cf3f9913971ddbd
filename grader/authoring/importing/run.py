"""Imports assignments into a course. Nothing is written until all of them have been tried."""

import contextlib
import re
import tempfile
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from grader.authoring.importing.assignment import Assignment
from grader.authoring.importing.trial import Trials
from grader.authoring.importing.writing.exercise import LEFT_OUT, Plan, exercise_files
from grader.authoring.placing import Name, exercise_name, place, verify_room
from grader.authoring.release.leaks import find_copies
from grader.core.errors import UsageError
from grader.course.course import load_course
from grader.course.files import Files
from grader.judging.jobs import Settings
from grader.judging.pool import JudgePool


@dataclass(frozen=True)
class Imported:
    name: Name
    plan: Plan
    files: Files  # none if no test could be carried over

    def remarks(self) -> Iterator[str]:
        """What is not as it was, and so needs a look."""
        plan = self.plan
        for case in plan.left_out:
            yield f"Not carried over: {case.name}, from {case.origin}. {case.obstacle}"
        if plan.left_out and self.files:
            yield f"What was not carried over is in solutions/{self.name.folder}/{LEFT_OUT}."
            if any(case.points for case in plan.left_out):
                yield "Its points are under `manual` in exercise.yaml, for a person to give."
        if names := [case.name for case in plan.cases if case.in_worker]:
            yield f"The steps of {', '.join(names)} run beside the answer, as an experiment."
        if plan.stub_passes:
            yield f"The untouched stub earns the points of {', '.join(plan.stub_passes)}."
        yield from plan.assignment.notes


def import_assignments(
    assignments: Sequence[Assignment], root: Path, name: str | None, commands: Collection[str]
) -> list[Imported]:
    if name and len(assignments) > 1:
        raise UsageError(
            f"There are {len(assignments)} notebooks. With --name, give one at a time."
        )
    names = [exercise_name(name, commands)] if name else _names(assignments, commands)
    for each in names:
        verify_room(root, each)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder).resolve() / "trials"
        place(scratch, {})
        # Away from the original's files, which a check will not find later either.
        with contextlib.chdir(scratch), JudgePool(Settings(course_root=str(scratch)), 1) as pool:
            trials = Trials(scratch, pool)
            imported = [_tried(trials, *pair) for pair in zip(assignments, names, strict=True)]
        files = {path: content for each in imported for path, content in each.files.items()}
        _refuse_leaks(files, scratch.with_name("course"))
    if files:
        place(root, files)
    return imported


def _names(assignments: Sequence[Assignment], commands: Collection[str]) -> list[Name]:
    try:
        names = [exercise_name(assignment.name, commands) for assignment in assignments]
    except UsageError as error:
        raise UsageError(f"{error} Give the exercise a name with --name.") from error
    ids = [name.id for name in names]
    wholes = [assignment.name for assignment in assignments]
    if len(set(wholes)) < len(wholes):
        raise UsageError("Two notebooks have one name. Import each by itself, with --name.")
    # Where ps1-a and ps1-b would both be ps1, the whole name is the id.
    return [
        name if ids.count(name.id) == 1 else Name(whole, whole, name.title)
        for name, whole in zip(names, wholes, strict=True)
    ]


def _tried(trials: Trials, assignment: Assignment, name: Name) -> Imported:
    heading = re.search(r"(?m)\A(?:\s*---)?\s*# +(\S.*)", assignment.task)
    assignment.title = heading[1].strip(" #*") if heading else name.title
    plan = trials.plan(assignment)
    for case in plan.left_out:
        if case.points:
            assignment.add_manual(case.name, case.title, round(case.points, 2))
    return Imported(name, plan, exercise_files(plan, name))


def _refuse_leaks(files: Files, scratch: Path) -> None:
    place(scratch, files)
    public = {path: content for path, content in files.items() if path.startswith("exercises/")}
    leaks = "".join(f"\n  {leak}" for leak in find_copies(load_course(scratch), public, scratch))
    if leaks:
        raise UsageError(
            "Nothing was imported, since students would get what is private. Take it out of the "
            f"original:{leaks.replace(f'{scratch}/', '')}"
        )
