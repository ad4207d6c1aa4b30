"""Jobs: how a caller follows long work and stops it.

A public function takes `job=` and does its work under `with running(job):`. Whatever it calls, in this thread or
through `workers`, then reports to that job in `progress.track` and stops at `checkpoint`.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from earwitness.base.errors import Cancelled


class Job:
    """Follows and stops the calls that it is passed to. Jobs share nothing, so several may run at once.

    `progress(stage, done, total)` is called as a stage starts and after each of its steps, by one thread at a time.
    `total` is None where it is not known. Stages within a stage are not reported.
    """

    def __init__(self, progress: Callable[[str, int, int | None], object] | None = None) -> None:
        self.progress = progress
        self.stage_lock = threading.Lock()  # held by the outermost stage
        self._cancelled = False

    def cancel(self) -> None:
        """Make the work raise `Cancelled` at its next step. Any thread may call this, and so may `progress`."""
        self._cancelled = True

    @property
    def cancelled(self) -> bool:
        """Whether the work is to stop."""
        return self._cancelled


_current: ContextVar[Job | None] = ContextVar("job", default=None)


def current_job() -> Job | None:
    """Return the job that this thread works for."""
    return _current.get()


@contextmanager
def running(job: Job | None) -> Iterator[None]:
    """Make `job` the current one. With None, the caller's job stays current. Not for use across a `yield`."""
    token = _current.set(job or _current.get())
    try:
        checkpoint()
        yield
    finally:
        _current.reset(token)


def checkpoint() -> None:
    """Raise `Cancelled` if the current job was cancelled. A long loop that is not tracked calls this."""
    if (job := _current.get()) and job.cancelled:
        raise Cancelled("the job was cancelled")
