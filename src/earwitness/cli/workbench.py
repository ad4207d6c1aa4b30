"""The `workbench` command."""

from pathlib import Path
from typing import Annotated

import typer

from earwitness.cli.output import say


def workbench(
    folder: Annotated[Path, typer.Argument(help="The folder of the case. Nothing outside it is read.")] = Path(),
    port: Annotated[int, typer.Option(min=0, max=65_535, help="The port to listen on; 0 takes a free one.")] = 0,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
) -> None:
    """Do a whole case in the browser, by looking and listening."""
    import threading
    import webbrowser

    from earwitness.workbench.server import Server

    server = Server(folder, port)
    say(server.address)
    say("Open this address in a browser, and keep it to yourself. Each change is saved; Ctrl+C stops.", err=True)
    if not no_browser:
        threading.Thread(target=webbrowser.open, args=(server.ticket_address,), daemon=True).start()
    server.serve_until_stopped()
