"""`--pdb`: hands the terminal to a debugger that repeats the failing call."""

import os
import signal
import subprocess
from pathlib import Path

import click

from grader.core.wording.report import Study
from grader.sandbox.process import clean_environment, python_command


def debug(replay: Path) -> None:
    """The folder of `replay` is scratch space. The judge wrote the file if a call failed."""
    if not replay.is_file():
        click.echo(Study.NOTHING_TO_DEBUG())
        return
    folder = replay.with_name("work")
    folder.mkdir()
    # Ctrl-C is for the debugger. A handler, unlike SIG_IGN, is not passed on to it.
    handler = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        command = python_command("grader.worker.debugger", str(replay))
        subprocess.run(command, cwd=folder, env=os.environ | clean_environment())
    finally:
        signal.signal(signal.SIGINT, handler)
