"""The entry point: finds the command, and turns errors into messages and exit statuses."""

import atexit
import difflib
import gc
import os
import pkgutil
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any

import click
from click.shell_completion import CompletionItem

from grader.cli.completion import exercise_ids
from grader.core.errors import GraderFault, UsageError
from grader.core.wording.intake import Intake
from grader.course.course import find_course
from grader.report.text import printable

_EXERCISE = "EXERCISE"
# Imported when used, so that no command pays for the libraries of another.
_COMMANDS = {
    _EXERCISE: "grader.cli.grading:grade_exercise",
    "all": "grader.cli.grading:grade_all",
    "list": "grader.cli.listing:list_exercises",
    "init": "grader.cli.copying:init",
    "show": "grader.cli.reading:show",
    "hint": "grader.cli.reading:hint",
    "watch": "grader.cli.watching:watch",
    "new": "grader.cli.authoring:new",
    "import": "grader.cli.importing:import_source",
    "release": "grader.cli.copying:release",
    "batch": "grader.cli.batch:batch",
    "adjust": "grader.cli.adjust:adjust",
    "accept": "grader.cli.accept:accept",
    "export": "grader.cli.export:export",
    "daemon": "grader.cli.daemon:daemon",
    "validate": "grader.cli.validating:validate",
    "help": "grader.cli.main:help_command",
}
_INTERRUPTED = 130


class _Grade(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return pkgutil.resolve_name(_COMMANDS[cmd_name]) if cmd_name in _COMMANDS else None

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem[str]]:
        """Without importing the commands, as click would for their help texts."""
        commands = [name for name in _COMMANDS if name != _EXERCISE and name.startswith(incomplete)]
        words = map(CompletionItem, [*exercise_ids(ctx, None, incomplete), *commands])
        return [*words, *click.Command.shell_complete(self, ctx, incomplete)]

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """The first word, wherever the options stand, is a command or else an exercise."""
        # Imports make many objects and no garbage, and at exit there is no point in a search.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
        for index, word in enumerate(args):
            command = self.get_command(ctx, word)
            if command and _are_options_of(command, args[:index], ctx):
                return super().parse_args(ctx, [word, *args[:index], *args[index + 1 :]])
        words = [word for word in args if not word.startswith("-")]
        if not words:
            return super().parse_args(ctx, args)
        ctx.meta["close commands"] = difflib.get_close_matches(words[0], _COMMANDS, 1, cutoff=0.7)
        return super().parse_args(ctx, [_EXERCISE, *args])

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        """`grade FILE` means `grade EXERCISE FILE`, for the exercise that the file answers."""
        name, command, rest = super().resolve_command(ctx, args)
        if command and name == _EXERCISE and not ctx.resilient_parsing:
            given = command.make_context(name, list(rest), ctx, resilient_parsing=True).params
            path = given.get("name")
            if isinstance(path, str) and os.path.exists(path) and not given.get("file"):
                rest = [*_exercise_of(Path(path), given.get("course")), *rest]
        return name, command, rest

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError):
            raise
        except KeyboardInterrupt:
            message, status = "Interrupted.", _INTERRUPTED
        except UsageError as error:
            message, status = f"Error: {error}", 2
            for command in ctx.meta.get("close commands", ()):
                message += f" Did you mean `grade {command}`?"
        except GraderFault as error:
            message, status = f"Error: {error}", 3
        except Exception:
            message, status = f"The grader failed.\n{traceback.format_exc()}", 3
        click.echo(printable(message), err=True)
        ctx.exit(status)


def _are_options_of(command: click.Command, words: list[str], ctx: click.Context) -> bool:
    """Whether `words` are nothing but whole options of `command`, as in `grade -j 2 all`."""
    options = [option for option in command.get_params(ctx) if isinstance(option, click.Option)]
    is_flag = {name: option.is_flag for option in options for name in option.opts}
    remaining = iter(words)
    for word in remaining:
        name = word.partition("=")[0] if word.startswith("--") else word[:2]
        if name not in is_flag:
            return False
        needs_value = word == name and not is_flag[name]
        if needs_value and next(remaining, None) is None:
            return False
    return True


def _exercise_of(path: Path, course_folder: Path | None) -> list[str]:
    """The id to put before `path`. None is needed if that already names an exercise."""
    from grader.intake.read import read_submission
    from grader.intake.sorting import Sorter

    course = find_course(course_folder)
    with suppress(UsageError):
        is_own_folder = course.exercise(str(path)).folder.name == path.name
        if is_own_folder or str(path) == path.name:
            return []
    sorter = Sorter(course.exercises)
    found = sorter.names.named_in(path.name)
    if len(found) != 1:
        contents = sorter.contents(read_submission(path))
        found = sorter.handed_in(contents) or sorter.touched(contents)
    if len(found) != 1:
        example = min(found, default=_EXERCISE)
        raise UsageError(Intake.WHICH_EXERCISE(path=str(path), exercise=example))
    return list(found)


@click.command("help")
@click.argument("command", required=False)
@click.pass_context
def help_command(ctx: click.Context, command: str | None) -> None:
    """Show this help, or that of COMMAND."""
    main([command, "--help"] if command else ["--help"], ctx.find_root().info_name)


@click.group(
    "grade",
    cls=_Grade,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="torch-grader")
def main() -> None:
    """Grade PyTorch exercises, and name what went wrong. Start with `grade init DIR`.

    Exit status: 0 all passed, 1 not all passed, 2 wrong call or unusable input, 3 grader fault.
    """
