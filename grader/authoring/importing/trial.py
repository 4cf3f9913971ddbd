"""Tries the translated tests on the reference, and keeps of each a form that it passes."""

import itertools
import math
import re
import shutil
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from grader.authoring.importing.assignment import Assignment, Case
from grader.authoring.importing.python.context import READS_FILES
from grader.authoring.importing.writing.exercise import Plan, exercise_files
from grader.authoring.importing.writing.experiment import as_experiment, needs_worker
from grader.authoring.placing import Name, place
from grader.core.phrase import Message
from grader.core.record import CheckResult, Record
from grader.core.submission import Submission
from grader.judging.jobs import Job
from grader.judging.pool import JudgePool

_TRIAL_SECONDS = 600
_USUAL_SECONDS = 30  # what nbgrader gives to a cell
_MARGIN = 4  # how much slower than the reference an answer may be
_STARTS_A_PROGRAM = re.compile(r"\b(subprocess\.|os\.(system|popen)\(|runpy\.|Popen\()")
_NO_ANSWER = "It uses nothing that the student writes."


class Trials:
    """Each trial is a new exercise in a scratch course, since a judge keeps what it has read."""

    def __init__(self, root: Path, pool: JudgePool) -> None:
        self._root = root
        self._pool = pool
        self._numbers = itertools.count(1)

    def plan(self, assignment: Assignment) -> Plan:
        """Tests that the reference cannot pass in any form are left out, with the reason."""
        cases = [_first_form(case) for case in assignment.cases]
        plan = Plan(assignment, [case for case in cases if not case.obstacle], _TRIAL_SECONDS)
        if self._failure(plan):
            cases = [self._form_that_passes(assignment, case) for case in assignment.cases]
            cases = self._fitting_together(assignment, cases)
            plan.cases = [case for case in cases if not case.obstacle]
        for original, case in zip(assignment.cases, cases, strict=True):
            if case.obstacle:
                plan.left_out.append(replace(original, obstacle=case.obstacle))
        if plan.cases:
            self._measure(plan)
        return plan

    def _form_that_passes(self, assignment: Assignment, original: Case) -> Case:
        case = _first_form(original)
        if case.obstacle:
            return case
        failure = self._failure(Plan(assignment, [case], _TRIAL_SECONDS))
        for other in _other_forms(case) if failure else ():
            if not (other.obstacle or self._failure(Plan(assignment, [other], _TRIAL_SECONDS))):
                if other.hidden and not case.hidden:
                    assignment.notes.append(f"{case.name} is now hidden: it reads private files.")
                return other
        return replace(case, obstacle=failure)

    def _fitting_together(self, assignment: Assignment, cases: list[Case]) -> list[Case]:
        """A test that passes alone can fail after another one, which changed what it uses."""
        kept = [case for case in cases if not case.obstacle]
        if not self._failure(Plan(assignment, kept, _TRIAL_SECONDS)):
            return cases
        tried: list[Case] = []
        for case in cases:
            kept = [other for other in [*tried, case] if not other.obstacle]
            failure = case.obstacle or self._failure(Plan(assignment, kept, _TRIAL_SECONDS))
            tried.append(replace(case, obstacle=failure))
        return tried

    def _measure(self, plan: Plan) -> None:
        """Sets the time limit and parametrized tests' points, and sees what the stub earns."""
        started = time.monotonic()
        reference = self._grade(plan, "solutions")
        periods = math.ceil(_MARGIN * (time.monotonic() - started) / _USUAL_SECONDS)
        plan.cpu_seconds = _USUAL_SECONDS * periods
        checks = reference.checks if reference else []
        for name in dict.fromkeys(_name(check) for check in checks if check.status == "skipped"):
            plan.assignment.notes.append(f"{name} was not tried: it is skipped, and earns nothing.")
        counts = Counter(map(_name, checks))
        for case in plan.cases:
            case.points *= counts[case.name] if case.points_per_case else 1
        stub = self._grade(plan, "exercises")
        earning = [_name(check) for check in (stub.checks if stub else ()) if check.points]
        plan.stub_passes = list(dict.fromkeys(earning))

    def _failure(self, plan: Plan) -> str:
        """Why the reference does not get full marks, if it does not."""
        record = self._grade(plan, "solutions")
        if record is None:
            return _NO_ANSWER
        failed = (c.message for c in record.checks if c.status not in ("passed", "skipped"))
        if record.all_passed:
            return ""
        cause = _cause(next(failed, record.message))
        # The scratch files are gone by the time that this is read.
        cause = re.sub(rf"{re.escape(str(self._root))}[/\\]\w+[/\\]trial\d+[/\\]", "", cause)
        cause = re.sub(r"(test_)?trial\d+\w*\.py, line \d+: ", "", cause)
        return f"As a check, it fails with your solution: {cause}"

    def _grade(self, plan: Plan, top: str) -> Record | None:
        """Grades the answer that lies below `top` as a student's, without the private files."""
        id = f"trial{next(self._numbers)}"
        files = exercise_files(plan, Name(id, id, id))
        if not files:
            return None
        place(self._root, files)
        answer = Submission({f"{id}.py": files[f"{top}/{id}/{id}.py"]}, f"{id}.py")
        record = self._pool.grade(Job(exercise=id, submission=answer))
        for folder in ("exercises", "solutions"):
            shutil.rmtree(self._root / folder / id, ignore_errors=True)
        return record


def _first_form(case: Case) -> Case:
    if case.obstacle:
        return case
    if _STARTS_A_PROGRAM.search(case.whole_code()):
        return replace(case, obstacle="It runs the answer as a program, which a check cannot do.")
    case = case.with_own_seed()
    return as_experiment(case) if case.in_worker or needs_worker(case) else case


def _other_forms(case: Case) -> Iterator[Case]:
    if case.in_worker:
        return
    yield as_experiment(case)
    if READS_FILES.search(case.whole_code()):
        # In the folder of the assignment's files: first those of students, then the private ones.
        parameters = list(dict.fromkeys([*case.parameters, "monkeypatch"]))
        moved = replace(case, body=f"monkeypatch.chdir(FILES)\n{case.body}", parameters=parameters)
        yield moved
        yield replace(moved, hidden=True)


def _cause(message: Message) -> str:
    """What went wrong, without the words about a broken exercise that the judge puts around it."""
    for key in ("problem", "failure"):
        if isinstance(inner := message.parameters.get(key), Message):
            return _cause(inner)
    return message


def _name(check: CheckResult) -> str:
    return check.id.partition("[")[0]
