"""`grade batch`."""

import codecs
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import click

from grader.cli import options
from grader.core.errors import UsageError
from grader.course.course import Course
from grader.report.text import printable

if TYPE_CHECKING:
    from grader.classroom.batch.run import Judges

FOLDER = click.Path(path_type=Path, file_okay=False)
SHEET = click.Path(path_type=Path, exists=True, dir_okay=False)


def _known_encoding(context: click.Context, _: click.Parameter, name: str | None) -> str | None:
    try:
        return name and codecs.lookup(name).name
    except LookupError:
        raise click.BadParameter(f"{name!r} is no encoding. Try gbk, cp932 or cp1251.") from None


encoding = click.option(
    "--encoding",
    metavar="NAME",
    callback=_known_encoding,
    help="Of a sheet, or of names in a zip, if not Unicode, Chinese or Western. Such as cp932.",
)
graded_folder = click.option(
    "--out", type=FOLDER, required=True, metavar="DIR", help="The folder of `grade batch`."
)
moved_course = click.option(
    "--course", type=FOLDER, metavar="DIR", help="The course, if it has moved since the batch."
)


def say(lines: Iterable[str], *, err: bool = False) -> None:
    for line in lines:
        click.echo(printable(line).replace("\n", " "), err=err)


@click.command()
@click.argument("path", type=click.Path(path_type=Path, exists=True))
@click.option("--out", type=FOLDER, required=True, metavar="DIR", help="Where results are kept.")
@click.option(
    "--exercise",
    "names",
    multiple=True,
    metavar="NAME",
    help="May be repeated. Default: every exercise that anyone handed in.",
)
@click.option("--roster", type=SHEET, metavar="CSV", help="The class list, to show who is missing.")
@click.option("--pattern", help="For other layouts, such as 'hw3_{student}_attempt_{time}_{file}'.")
@click.option("--time-zone", metavar="ZONE", help="Of times in the download that name none.")
@encoding
@options.jobs
@click.option("--scheduler", metavar="URL", help="Grade on this Dask cluster.")
@click.option("--resource", metavar="NAME", help="Use only workers with this, such as GPU.")
@options.course
@options.device
@click.option(
    "--seed", type=options.SEEDS, metavar="N", help="Default: a private one, kept in the gradebook."
)
@options.as_json
@options.no_sandbox
def batch(
    path: Path,
    out: Path,
    names: tuple[str, ...],
    roster: Path | None,
    pattern: str | None,
    time_zone: str | None,
    encoding: str | None,
    jobs: int,
    scheduler: str | None,
    resource: str | None,
    course: Course,
    device: str,
    seed: int | None,
    as_json: bool,
    no_sandbox: bool,
) -> None:
    """Grade a class, from a folder or a downloaded zip.

    PATH may have a folder or a file for each student, or come from Canvas, Moodle, Gradescope or
    nbgrader. Run it again to go on after an interruption, or to grade what has changed.

    Exit status: 0 everyone has a verdict, 2 wrong call or unusable input, 3 someone is ungraded.
    """
    from grader.classroom.batch import publish
    from grader.classroom.batch.run import Order, run_batch
    from grader.classroom.download.layout import Reader
    from grader.classroom.export.tables import result_lines
    from grader.classroom.gradebook.attention import overview_of
    from grader.classroom.gradebook.ledger import rules_of
    from grader.classroom.gradebook.store import open_gradebook
    from grader.classroom.pages.class_text import describe_batch
    from grader.classroom.sheets.roster import read_roster
    from grader.course import policy
    from grader.intake.sorting import Sorter
    from grader.judging.jobs import Settings

    if resource and not scheduler:
        raise UsageError("--resource chooses among a cluster's workers, so it needs --scheduler.")
    if not any(exercise.reference.is_file() for exercise in course.exercises):
        raise UsageError(f"{course.root} has no solutions. Give the instructor's with --course.")
    rules_of(course)  # so that a slip in the policy shows before anything is read
    inputs = [path, *filter(None, [roster])]
    publish.require_own_folder(out, inputs)
    settings = Settings(
        course_root=str(course.root),
        device=device,
        sandbox="off" if no_sandbox else "required",
        cache_folder=str(out.resolve() / publish.KEYS),
        private=tuple(str(private.resolve()) for private in (*inputs, out)),
    )

    def open_judges() -> AbstractContextManager["Judges"]:
        from grader.judging.pool import JudgePool

        if not scheduler:
            return JudgePool(settings, jobs)
        from grader.classroom.cluster.client import open_cluster

        return open_cluster(scheduler, settings, resource, lambda text: say([text], err=True))

    reader = Reader(
        Sorter(course.exercises),
        read_roster(roster, encoding) if roster else (),
        pattern,
        policy.time_zone(time_zone) if time_zone else None,
        encoding,
    )
    exercises = [course.exercise(name) for name in names]
    order = Order(course, exercises, path, reader, settings, open_judges, seed)
    with open_gradebook(out, create=True) as book:
        with _progress_bar() as show_progress:
            ledger, graded, moves = run_batch(order, book, show_progress)
        overview = overview_of(ledger)
        say(describe_batch(ledger, overview, graded, moves), err=as_json)
        say(["", f"Report: {out / publish.REPORT}", f"Grades: {out / publish.GRADES}"], err=as_json)
        if as_json:
            for line in result_lines(ledger):
                click.echo(line, nl=False)
    raise click.exceptions.Exit(3 if "ungraded" in overview.attention else 0)


@contextmanager
def _progress_bar() -> Iterator[Callable[[int, int], None]]:
    """It appears with the first job, so a run with nothing to do does not load it."""
    with ExitStack() as stack:

        @cache
        def started() -> Callable[[int, int], None]:
            from rich import progress
            from rich.console import Console

            console = Console(stderr=True)
            bar = progress.Progress(
                "Grading",
                progress.BarColumn(),
                progress.MofNCompleteColumn(),
                progress.TimeRemainingColumn(),
                "left",
                console=console,
                transient=True,
                refresh_per_second=4,
                disable=not console.is_terminal,
            )
            task = stack.enter_context(bar).add_task("")
            return lambda done, total: bar.update(task, completed=done, total=total)

        try:
            yield lambda done, total: started()(done, total)
        except KeyboardInterrupt:
            stack.close()
            say(["What was graded is kept. Run the same command to go on."], err=True)
            raise
