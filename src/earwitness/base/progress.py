"""Progress and notes. The library is silent until `show()` is called, as the command line does."""

import logging
import sys
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sized
from contextlib import contextmanager
from typing import TypeVar

from earwitness.base.jobs import checkpoint, current_job

Item = TypeVar("Item")

log = logging.getLogger("earwitness")
_terminal = threading.Lock()  # it has room for one bar; a job with its own callback never asks for it


def visible(text: str) -> str:
    """Spell out control characters, so that a file name can neither drive the terminal nor forge a line."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def show() -> None:
    """Send notes to stderr, and draw bars there when it is a terminal."""
    log.handlers = [logging.StreamHandler(sys.stderr)]
    log.setLevel(logging.INFO)


def track(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    """Yield the items as the steps of a stage: report each to the current job or a bar, and stop at a cancel."""
    if total is None and isinstance(items, Sized):
        total = len(items)
    try:
        with _stage(description, total) as report:
            report(0)
            checkpoint()
            for done, item in enumerate(items, 1):
                checkpoint()
                yield item
                report(done)
                checkpoint()
    finally:
        if isinstance(items, Generator):
            items.close()  # frees its workers now, though a traceback may keep this frame


@contextmanager
def _stage(description: str, total: int | None) -> Iterator[Callable[[int], object]]:
    job = current_job()
    callback = job.progress if job else None
    lock = job.stage_lock if job and callback else _terminal
    if not ((callback or (log.isEnabledFor(logging.INFO) and sys.stderr.isatty())) and lock.acquire(blocking=False)):
        yield lambda done: None
        return
    try:
        if callback:
            yield lambda done: callback(description, done, total and max(total, done))  # a total may be an estimate
        else:
            from rich.console import Console
            from rich.markup import escape
            from rich.progress import Progress

            with Progress(console=Console(stderr=True), transient=True) as bar:
                task = bar.add_task(escape(visible(description)), total=total)
                yield lambda done: bar.update(task, completed=done)
    finally:
        lock.release()
