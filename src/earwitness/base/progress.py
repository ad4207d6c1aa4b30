"""Progress bars and notes on stderr. The library is silent until `show()` is called, as the command line does."""

import logging
import sys
import threading
from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")

log = logging.getLogger("earwitness")
_bar = threading.Lock()  # one bar at a time: the outermost


def show() -> None:
    """Send notes to stderr, and draw bars there when it is a terminal."""
    log.handlers = [logging.StreamHandler(sys.stderr)]
    log.setLevel(logging.INFO)


def hide_bars() -> None:
    """Draw no more bars in this process."""
    _bar.acquire(blocking=False)


def track(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    """Yield the items under a progress bar."""
    if not (log.isEnabledFor(logging.INFO) and sys.stderr.isatty() and _bar.acquire(blocking=False)):
        yield from items
        return
    from rich import progress
    from rich.console import Console
    from rich.markup import escape

    try:
        yield from progress.track(items, escape(description), total, console=Console(stderr=True), transient=True)
    finally:
        _bar.release()
