"""Puts every known answer of an exercise through the engine that grades students."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from grader.authoring.validation.files import file_problems
from grader.authoring.validation.mutants import mutants_of
from grader.authoring.validation.proof import Proof, Trial
from grader.core.errors import AuthorError, UsageError
from grader.core.submission import Submission
from grader.course.exercise import Exercise
from grader.course.mistakes import load_catalogue
from grader.judging.jobs import Job
from grader.judging.pool import JudgePool

_Entry = tuple[tuple[Proof, Trial, int], Job]


@dataclass(frozen=True)
class Scope:
    seeds: range
    mistakes: bool = True
    mutants: bool = False


def prove(
    exercises: Sequence[Exercise],
    scope: Scope,
    pool: JudgePool,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> list[Proof]:
    proofs = []
    runs: list[list[_Entry]] = []
    for exercise in exercises:
        proofs.append(proof := Proof(exercise.id))
        try:
            proof.problems = {problem: [] for problem in file_problems(exercise)}
            trials = [] if proof.problems else list(_trials(exercise, scope))
        except (UsageError, AuthorError) as error:
            proof.problems, trials = {str(error): []}, []
        proof.right_answers = sum(trial.kind == "right" for trial in trials)
        runs += [list(_run(exercise, proof, trials, seed, scope)) for seed in scope.seeds]
    total = sum(map(len, runs))
    for done, ((proof, trial, seed), record) in enumerate(pool.grade_runs(runs), 1):
        proof.note(trial, seed, record)
        on_progress(done, total)
    for proof in proofs:
        proof.conclude()
    return proofs


def _trials(exercise: Exercise, scope: Scope) -> Iterator[Trial]:
    reference = exercise.reference.read_text(encoding="utf-8")
    yield Trial("right", "The reference", reference.encode())
    yield Trial("stub", "The stub", exercise.stub.read_bytes())
    for path in exercise.alternatives:
        yield Trial("right", f"The alternative {path.name}", path.read_bytes())
    for known in load_catalogue(exercise).variants if scope.mistakes else ():
        source = known.variant.apply(reference)
        yield Trial(
            "mistake", known.label, source.encode(), known.mistake.id, known.variant.function
        )
    for mutant in mutants_of(reference) if scope.mutants else ():
        yield Trial("mutant", f"line {mutant.line}: {mutant.change}", mutant.source.encode())


def _run(
    exercise: Exercise, proof: Proof, trials: list[Trial], seed: int, scope: Scope
) -> Iterator[_Entry]:
    is_first = seed == scope.seeds[0]
    name = exercise.stub.name
    for trial in trials:
        if is_first or trial.kind != "mutant":
            job = Job(
                exercise=exercise.folder.name,
                submission=Submission({name: trial.source}, name),
                seed=seed,
                # A mistake is named from public checks, so it has to fail one of those anyway.
                hidden=is_first or trial.kind != "mistake",
                varies="" if is_first else trial.function,
                stop_at_failure=trial.kind == "mutant",
            )
            yield (proof, trial, seed), job
