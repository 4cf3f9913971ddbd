"""The entry point: finds the command, and turns errors into messages and exit statuses."""

import atexit
import difflib
import gc
import pkgutil
import traceback
from typing import Any

import click
from click.shell_completion import CompletionItem

from grader.cli.completion import exercise_ids
from grader.core.errors import GraderFault, UsageError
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
    "release": "grader.cli.copying:release",
    "batch": "grader.cli.batch:batch",
    "adjust": "grader.cli.adjust:adjust",
    "export": "grader.cli.export:export",
    "daemon": "grader.cli.daemon:daemon",
    "validate": "grader.cli.validating:validate",
}
_SHARED_OPTIONS_WITH_VALUES = ("--course", "--device", "--seed", "--junit", "--check")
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
            if word.startswith("-") or (index and args[index - 1] in _SHARED_OPTIONS_WITH_VALUES):
                continue
            if word in _COMMANDS:
                return super().parse_args(ctx, [word, *args[:index], *args[index + 1 :]])
            ctx.meta["close commands"] = difflib.get_close_matches(word, _COMMANDS, 1, cutoff=0.7)
            return super().parse_args(ctx, [_EXERCISE, *args])
        return super().parse_args(ctx, args)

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
