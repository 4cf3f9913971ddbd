"""`grade daemon`."""

import sys

import click

from grader.sandbox import daemon as server
from grader.sandbox.launch import DAEMON_VARIABLE, daemon_is_allowed


@click.command(short_help="Show or stop the process that keeps torch loaded.")
@click.argument("action", type=click.Choice(["status", "stop"]), default="status")
def daemon(action: str) -> None:
    """Show or stop the process that keeps torch loaded between commands.

    It exits by itself after 15 idle minutes. GRADER_DAEMON=off keeps it from starting.
    """
    if sys.platform == "linux" and action == "stop":
        server.stop()
    running = sys.platform == "linux" and server.is_running()
    switched_off = "" if daemon_is_allowed() else f" It is switched off by CI or {DAEMON_VARIABLE}."
    click.echo(f"The daemon is {'running' if running else 'not running'}.{switched_off}")
