"""The `earwitness` command: its subcommands, and the one place where errors become exit statuses."""

import sys

import typer

from earwitness.base import progress
from earwitness.base.errors import EarwitnessError, UsageError
from earwitness.cli import device
from earwitness.cli.output import say

app = typer.Typer(
    help="Audio forensics in noise: who is speaking, and which device recorded it.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.add_typer(device.app, name="device")


def main() -> None:
    """Run the command."""
    progress.show()
    try:
        app(prog_name="earwitness")
    except (EarwitnessError, OSError) as error:
        say(f"error: {error}", err=True)
        sys.exit(2 if isinstance(error, UsageError) else 1)
