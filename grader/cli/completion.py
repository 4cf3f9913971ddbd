"""What the shell offers on Tab. It has to be quick, and silent about a broken course."""

import re

import click

from grader.core.errors import UsageError
from grader.course.course import Course, find_course


def _course(context: click.Context) -> Course:
    return find_course(context.params.get("course"))


def exercise_ids(context: click.Context, _: object, typed: str) -> list[str]:
    try:
        return [e.id for e in _course(context).exercises if e.id.startswith(typed)]
    except UsageError:
        return []


def check_names(context: click.Context, _: object, typed: str) -> list[str]:
    try:
        # With the option's value still missing, click may leave the exercise among the extras.
        name = context.params.get("name") or "".join(context.args[:1])
        checks = _course(context).exercise(name).public_checks.read_text("utf-8", "replace")
    except (UsageError, OSError):
        return []
    return [name for name in re.findall(r"(?m)^def (test_\w+)", checks) if name.startswith(typed)]
