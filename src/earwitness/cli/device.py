"""The `device` commands."""

import typer

app = typer.Typer(help="Which device recorded it.", no_args_is_help=True)
