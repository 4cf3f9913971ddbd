"""`grade validate`."""

from collections.abc import Iterator

import click
import msgspec
from rich.console import Console
from rich.progress import Progress
from rich.text import Text

from grader.authoring.validation.proof import Proof
from grader.authoring.validation.validate import Scope, prove
from grader.cli import completion, options
from grader.core.errors import UsageError
from grader.course.course import Course
from grader.judging.jobs import Settings
from grader.judging.pool import JudgePool
from grader.report.text import printable

_MAX_PROBLEMS = 30


@click.command()
@click.argument("names", nargs=-1, metavar="[EXERCISE]...", shell_complete=completion.exercise_ids)
@click.option("--seeds", type=click.IntRange(1, 1000), default=1, metavar="N", help="Try N seeds.")
@click.option("--mutate", is_flag=True, help="Also list the reference's mutants that survive.")
@click.option(
    "--locate",
    type=click.IntRange(0),
    default=3,
    show_default=True,
    metavar="N",
    help="Search for the faulty line in N variants and N mutants of each exercise.",
)
@click.option("--no-mistakes", is_flag=True, help="Try only right answers and the stub.")
@click.option("-q", "--quiet", is_flag=True, help="Leave out the table of checks against mistakes.")
@options.course
@options.device
@options.seed
@options.jobs
@options.as_json
@options.no_sandbox
def validate(
    names: tuple[str, ...],
    seeds: int,
    mutate: bool,
    locate: int,
    no_mistakes: bool,
    quiet: bool,
    course: Course,
    device: str,
    seed: int,
    jobs: int,
    as_json: bool,
    no_sandbox: bool,
) -> None:
    """Prove the course, or the exercises named.

    The reference and each alternative must get full marks, and the stub none. Each known mistake
    must lose points, and be given its own name and no other.
    """
    exercises = list(dict.fromkeys(map(course.exercise, names))) or course.exercises
    if not exercises:
        raise UsageError(f"{course.root / 'exercises'} holds no exercise.")
    scope = Scope(range(seed, seed + seeds), not no_mistakes, mutate, locate)
    settings = Settings(
        course_root=str(course.root), device=device, sandbox="off" if no_sandbox else "if available"
    )
    errors = Console(stderr=True)
    bar = Progress(console=errors, transient=True, disable=not errors.is_terminal)
    with JudgePool(settings, jobs) as pool, bar:
        task = bar.add_task("Validating", total=None)
        proofs = prove(
            exercises,
            scope,
            pool,
            lambda done, total: bar.update(task, completed=done, total=total),
        )
    if as_json:
        click.echo(msgspec.json.encode(proofs, order="deterministic", enc_hook=str))
    else:
        console = Console(soft_wrap=True)
        for proof in proofs:
            for line, style in _describe(proof, seeds, with_table=not quiet):
                console.print(Text(printable(line), style))
    raise click.exceptions.Exit(1 if any(proof.problems for proof in proofs) else 0)


def _describe(proof: Proof, seeds: int, with_table: bool) -> Iterator[tuple[str, str]]:
    counts = (
        f"{proof.right_answers} right answers, {len(proof.caught_by)} mistakes, "
        f"{seeds} seed{'s' * (seeds > 1)}"
    )
    verdict, style = ("FAILED", "bold red") if proof.problems else ("ok", "bold green")
    yield f"{proof.exercise}  {verdict}  {counts}", style
    if with_table and proof.caught_by:
        yield from ((line, "") for line in _table(proof))
    for problem, failing in list(proof.problems.items())[:_MAX_PROBLEMS]:
        which = f" (seed {', '.join(map(str, sorted(set(failing))))})" if failing else ""
        yield f"  {problem}{which if seeds > 1 else ''}", "red"
    if len(proof.problems) > _MAX_PROBLEMS:
        yield f"  {len(proof.problems) - _MAX_PROBLEMS} more problems; --json lists all.", "red"
    if proof.idle_checks:
        yield f"  Catches no known mistake: {', '.join(proof.idle_checks)}", "yellow"
    if proof.skipped_checks:
        yield f"  Skipped: {', '.join(sorted(proof.skipped_checks))}", "yellow"
    yield from ((f"  Fragile: {warning}", "yellow") for warning in proof.fragile)
    for group, located in proof.located.items():
        share = f"{located.found} of {located.tried} {group} tried"
        yield f"  Faulty line found in {share} ({located.found / located.tried:.0%})", ""
        yield from ((f"    not in {missed}", "yellow") for missed in located.missed if with_table)
    if proof.mutants:
        yield f"  {len(proof.survivors)} of {proof.mutants} mutants survive", ""
        yield from ((f"    {survivor}", "yellow") for survivor in proof.survivors)


def _table(proof: Proof) -> Iterator[str]:
    """A row a mistake and a column a check, with x where the check catches it."""
    width = max(map(len, proof.caught_by))
    for number, name in enumerate(proof.checks, 1):
        yield f"  {number:>3}  {name}"
    yield " " * (width + 2) + "".join(f"{n:>3}" for n in range(1, len(proof.checks) + 1))
    for label, caught_by in proof.caught_by.items():
        yield f"  {label:<{width}}" + "".join(f"  {'.x'[c in caught_by]}" for c in proof.checks)
    yield ""
