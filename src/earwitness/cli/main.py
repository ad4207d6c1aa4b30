"""The `earwitness` command: its subcommands, and the one place where errors become exit statuses."""

import atexit
import gc
import io
import sys
from typing import Annotated

import typer

from earwitness.base import progress
from earwitness.base.errors import EarwitnessError, UsageError
from earwitness.cli import (
    case,
    compare,
    device,
    engines,
    listen,
    recordings,
    reproduce_microphone,
    reproduce_speaker,
    research,
    trace,
    workbench,
)
from earwitness.cli.commands import App, SeveralFiles
from earwitness.cli.output import Visible, say

app = App(
    help="Audio forensics in noise: who is speaking, and which device recorded it.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(workbench.workbench)
app.command(cls=SeveralFiles)(compare.compare)
app.command()(case.case)
app.command()(recordings.inspect)
app.command()(listen.excerpt)
app.command()(listen.enhance)
app.command()(recordings.search)
app.command()(research.score)
app.command()(research.validate)
app.command()(research.embed)
app.add_typer(engines.speaker, name="speaker")
app.add_typer(device.app, name="device")
app.command()(trace.trace)
app.add_typer(engines.models, name="models")
reproduce = App(help="Reproduce the two papers' tables and figures.", no_args_is_help=True)
reproduce.command()(reproduce_microphone.microphone)
reproduce.command()(reproduce_speaker.speaker)
app.add_typer(reproduce, name="reproduce")


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(f"earwitness {version('earwitness')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[bool, typer.Option("--version", callback=_version, help="Show the version.")] = False,
) -> None:
    pass


def main() -> None:
    """Run the command."""
    progress.show()
    for handler in progress.log.handlers:
        handler.setFormatter(Visible())
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for a file name that the terminal cannot show
    try:
        app(prog_name="earwitness")
    except SystemExit as end:
        # Collecting garbage on the way out takes a tenth of a short command. After a refusal it must be done: the
        # traceback's cycle holds a resampler, which nanobind would report as a leak.
        if not end.code:
            atexit.register(gc.freeze)
        raise
    except (EarwitnessError, OSError) as error:
        named = isinstance(error, OSError) and error.filename and f"{error.filename}: {error.strerror}"
        say(f"error: {named or error}", err=True)
        sys.exit(2 if isinstance(error, UsageError) else 1)
