"""Puts every known answer of an exercise through the engine that grades students."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from grader.authoring.validation.files import file_problems
from grader.authoring.validation.fragility import fragile_checks
from grader.authoring.validation.mutants import mutants_of
from grader.authoring.validation.proof import Proof, Trial
from grader.authoring.validation.samples import samples_to_locate
from grader.core.errors import AuthorError, UsageError
from grader.core.submission import Submission
from grader.course.exercise import Exercise
from grader.course.mistakes import load_catalogue
from grader.course.reference import reference_source, stub_source
from grader.judging.jobs import Job
from grader.judging.pool import JudgePool

_Entry = tuple[tuple[Proof, Trial, int], Job]


@dataclass(frozen=True)
class Scope:
    seeds: range
    mistakes: bool = True
    mutants: bool = False
    locate: int = 0  # how many variants, and how many mutants, to try the search on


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
    for exercise, proof in zip(exercises, proofs, strict=True):
        proof.conclude()
        if not proof.problems:
            proof.fragile = fragile_checks(exercise, scope.seeds[0], pool)
    return proofs


def _trials(exercise: Exercise, scope: Scope) -> Iterator[Trial]:
    reference = reference_source(exercise)
    stub = stub_source(exercise) or b""
    yield Trial("right", "The reference", reference.encode())
    yield Trial(
        "stub", "The stub", stub, may_pass=exercise.manifest.stub_passes, is_reference=False
    )
    for path in exercise.alternatives:
        yield Trial("right", f"The alternative {path.name}", path.read_bytes(), is_reference=False)
    variants = []
    for known in load_catalogue(exercise).variants if scope.mistakes else ():
        source = known.variant.apply(reference).encode()
        function = known.variant.function
        variants.append(Trial("mistake", known.label, source, known.mistake.id, function=function))
    yield from variants
    for mutant in mutants_of(reference) if scope.mutants else ():
        yield Trial("mutant", mutant.label, mutant.source.encode())
    if scope.mistakes and scope.locate:
        yield from samples_to_locate(reference, variants, scope.locate)


def _run(
    exercise: Exercise, proof: Proof, trials: list[Trial], seed: int, scope: Scope
) -> Iterator[_Entry]:
    is_first = seed == scope.seeds[0]
    name = exercise.stub.name
    for trial in trials:
        if is_first or trial.kind not in ("mutant", "sample"):
            job = Job(
                exercise=exercise.folder.name,
                submission=Submission({name: trial.source}, name),
                seed=seed,
                # A mistake is named from public checks, so it has to fail one of those anyway.
                hidden=trial.kind != "sample" and (is_first or trial.kind != "mistake"),
                varies="" if is_first else trial.function,
                stop_at_failure=trial.kind == "mutant",
                is_reference=trial.is_reference,
                search=trial.kind == "sample",
            )
            yield (proof, trial, seed), job
