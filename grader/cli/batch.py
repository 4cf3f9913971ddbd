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
from grader.course.course import Course, enclosing_root, find_course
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
    help="Of a sheet, or of names in a zip, if it is guessed wrongly. Such as cp932.",
)
graded_folder = click.option(
    "--out", type=FOLDER, required=True, metavar="DIR", help="The folder of `grade batch`."
)
moved_course = click.option(
    "--course", type=FOLDER, metavar="DIR", help="Use this course from now on. Default: as before."
)


def say(lines: Iterable[str], *, err: bool = False) -> None:
    for line in lines:
        click.echo(printable(line).replace("\n", " "), err=err)


@click.command()
@click.argument("path", type=click.Path(path_type=Path, exists=True), required=False)
@click.option("--out", type=FOLDER, required=True, metavar="DIR", help="Where results are kept.")
@click.option(
    "--exercise",
    "names",
    multiple=True,
    metavar="NAME",
    help="May be repeated. Default: every exercise that anyone handed in.",
)
@click.option(
    "--roster", type=SHEET, metavar="CSV", help="The class list, with any groups. It is kept."
)
@click.option("--pattern", help="For other layouts, such as 'hw3_{student}_attempt_{time}_{file}'.")
@click.option(
    "--take-back", metavar="PATH", help="A download that was a mistake. Its work stops counting."
)
@click.option("--time-zone", metavar="ZONE", help="Of times in the download that name none.")
@encoding
@options.jobs
@click.option("--scheduler", metavar="URL", help="Grade on this Dask cluster.")
@click.option("--resource", metavar="NAME", help="Use only workers with this, such as GPU.")
@click.option(
    "--course",
    "course_folder",
    type=FOLDER,
    metavar="DIR",
    help="Default: the gradebook's, else the one around this folder, else the built-in one.",
)
@options.device
@click.option(
    "--seed", type=options.SEEDS, metavar="N", help="Default: a private one, kept in the gradebook."
)
@options.as_json
@options.no_sandbox
def batch(
    path: Path | None,
    out: Path,
    names: tuple[str, ...],
    roster: Path | None,
    pattern: str | None,
    take_back: str | None,
    time_zone: str | None,
    encoding: str | None,
    jobs: int,
    scheduler: str | None,
    resource: str | None,
    course_folder: Path | None,
    device: str,
    seed: int | None,
    as_json: bool,
    no_sandbox: bool,
) -> None:
    """Grade a class, from a folder or a downloaded zip.

    PATH may have a folder or a file for each student, or come from Canvas, Moodle, Gradescope or
    nbgrader. Its work is added to what --out already holds, so late work can be graded alone.
    Without PATH, the stored work is graded again wherever something has changed.

    Exit status: 0 everyone has a verdict, 2 wrong call or unusable input, 3 someone is ungraded.
    """
    from grader.classroom.batch import publish
    from grader.classroom.batch.run import run_batch
    from grader.classroom.batch.update import Order
    from grader.classroom.export.tables import result_lines
    from grader.classroom.gradebook.opening import open_gradebook
    from grader.classroom.pages.class_text import describe_batch
    from grader.classroom.sheets.roster import read_roster
    from grader.course import dates
    from grader.judging.jobs import Settings

    if resource and not scheduler:
        raise UsageError("--resource chooses among a cluster's workers, so it needs --scheduler.")
    if time_zone:
        dates.time_zone(time_zone)
    inputs = [given for given in (path, roster) if given]
    publish.require_own_folder(out, inputs)
    course, notes = _course_for(out, course_folder)
    people, roster_notes = read_roster(roster, encoding) if roster else ([], [])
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

    order = Order(
        course=course,
        settings=settings,
        path=path,
        take_back=take_back,
        exercises=[course.exercise(name).id for name in names],
        roster=people,
        pattern=pattern,
        time_zone=time_zone,
        encoding=encoding,
        seed=seed,
        is_on_cluster=bool(scheduler),
    )
    with open_gradebook(out, create=bool(path)) as book:
        with _progress_bar() as show_progress:
            ledger, overview, graded, remarks = run_batch(order, book, open_judges, show_progress)
        remarks = [*notes, *roster_notes, *remarks]
        say(describe_batch(ledger, overview, graded, remarks), err=as_json)
        say(["", f"Report: {out / publish.REPORT}", f"Grades: {out / publish.GRADES}"], err=as_json)
        if as_json:
            for line in result_lines(ledger):
                click.echo(line, nl=False)
    raise click.exceptions.Exit(3 if "ungraded" in overview.attention else 0)


def _course_for(out: Path, named: Path | None) -> tuple[Course, list[str]]:
    """The course to grade with, checked before anything is read, and what to say about it."""
    from grader.classroom.export.assignments import assignments_of
    from grader.classroom.gradebook.ledger import remembered_course, rules_of
    from grader.classroom.gradebook.opening import FILE, open_gradebook

    earlier = None
    if not named and (out / FILE).is_file():
        with open_gradebook(out) as book:
            earlier = book.batch()
    course = remembered_course(earlier) if earlier else find_course(named)
    if not any(exercise.reference.is_file() for exercise in course.exercises):
        raise UsageError(f"{course.root} has no solutions. Give the instructor's with --course.")
    rules_of(course)
    assignments_of(course)
    around = enclosing_root(Path.cwd())
    if earlier and around not in (None, course.root):
        return course, [f"The course is still {course.root}. For {around}, give --course."]
    return course, []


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
