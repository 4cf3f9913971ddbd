"""Finds the checks that a right answer could fail, even where the author wrote no alternative.

The reference is graded with other rounding and other random numbers, as another right answer has.
"""

import ast
from collections.abc import Iterator

from grader.core.record import Record
from grader.core.submission import Submission
from grader.core.wording.toolkit import Misuse
from grader.course.exercise import Exercise
from grader.course.reference import reference_source
from grader.judging.jobs import Job
from grader.judging.pool import JudgePool

_SEEDS_WITHOUT_ALTERNATIVES = 3
_IMPORT = "from grader.worker.rounding import rounded_otherwise"


def fragile_checks(exercise: Exercise, first_seed: int, pool: JudgePool) -> list[str]:
    """A warning for each check that is fragile."""
    warnings: dict[str, str] = {}
    for job in _jobs(exercise, first_seed):
        warnings = _warnings(pool.grade(job), job.seed) | warnings
    return list(warnings.values())


def _jobs(exercise: Exercise, first_seed: int) -> Iterator[Job]:
    name = exercise.stub.name
    source = _rounded_otherwise(reference_source(exercise))
    submission = Submission({name: source.encode()}, name)
    count = 1 if exercise.alternatives else _SEEDS_WITHOUT_ALTERNATIVES
    for seed in range(first_seed, first_seed + count):
        yield Job(
            exercise=exercise.folder.name,
            submission=submission,
            seed=seed,
            is_reference=True,
            close_calls=True,
            search=False,
        )


def _rounded_otherwise(source: str) -> str:
    module = ast.parse(source)
    kinds = ast.FunctionDef, ast.ClassDef
    definitions = [statement for statement in module.body if isinstance(statement, kinds)]
    for definition in definitions:
        definition.decorator_list.insert(0, ast.Name("rounded_otherwise"))
    if definitions:
        module.body.insert(module.body.index(definitions[0]), ast.parse(_IMPORT).body[0])
    return ast.unparse(module)


def _warnings(record: Record, seed: int) -> dict[str, str]:
    """What one of those jobs shows, by check. A timeout does not count, as it runs slower."""
    warnings: dict[str, str] = {}
    if record.status == "ungraded":  # the reference itself fails under this seed
        warnings[""] = Misuse.FAILS_UNDER_SEED(seed=seed, reason=record.message)
    for note in record.notes:
        if note.phrase is Misuse.CLOSE_CALL:
            warnings[str(note.parameters["check"])] = note
    for check in record.checks:
        if check.status in ("failed", "error"):
            warnings[check.id] = Misuse.FRAGILE(check=check.id, seed=seed, reason=check.message)
    return warnings
