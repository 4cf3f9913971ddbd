"""Options that several commands share."""

import os
from pathlib import Path

import click
from click.core import ParameterSource

from grader.cli import completion
from grader.course.course import find_course
from grader.judging.jobs import DEVICES, PRACTICE_SEED
from grader.student.workspace import shown_path

SEEDS = click.IntRange(0, 2**62)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def given_for_grading() -> list[str]:
    """The options of the running command that affect a result, as words to type again."""
    context = click.get_current_context()
    words = []
    for name in ("course", "device", "seed"):
        if context.get_parameter_source(name) is ParameterSource.COMMANDLINE:
            value = context.params[name]
            words += [f"--{name}", shown_path(value.root) if name == "course" else str(value)]
    return words


course = click.option(
    "--course",
    type=click.Path(path_type=Path, file_okay=False),
    metavar="DIR",
    callback=lambda context, _, given: given if context.resilient_parsing else find_course(given),
    help="The course. Default: the one around this folder, else the built-in one.",
)
exercise_or_next = click.argument(
    "name", metavar="[EXERCISE]", required=False, shell_complete=completion.exercise_ids
)
file = click.argument("file", required=False, type=click.Path(path_type=Path, readable=False))
device = click.option(
    "--device",
    type=click.Choice(DEVICES, case_sensitive=False),
    default="cpu",
    help="Where the code runs. Default: cpu. sim is a simulated accelerator.",
)
seed = click.option(
    "--seed", type=SEEDS, default=PRACTICE_SEED, metavar="N", help="The seed of the random inputs."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON and nothing else.")
no_sandbox = click.option(
    "--no-sandbox", is_flag=True, help="Run code unconfined, with time and memory limits only."
)
jobs = click.option(
    "-j",
    "--jobs",
    type=click.IntRange(1),
    default=_cores,
    metavar="N",
    help="How many to grade at once. Default: one a core.",
)
