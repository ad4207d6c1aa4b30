"""One way to run a task over many items: on this machine's cores, or on a Dask cluster.

Every task runs with single-threaded linear algebra, so its result does not depend on the number of workers. Wherever
it runs, it stops when the current job is cancelled.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

from earwitness.base.blas import single_threaded as single_threaded
from earwitness.base.cluster import on_cluster
from earwitness.base.errors import UsageError
from earwitness.base.futures import in_order
from earwitness.base.processes import in_processes, may_fork
from earwitness.base.progress import track

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_THREADS = 4  # beyond this the interpreter lock is the bottleneck, and processes repay their start-up


def cores() -> int:
    """Count the cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def threaded(task: Callable[[Item], Result], items: Iterable[Item], count: int | None = None) -> Iterator[Result]:
    """Yield results in order from `count` threads (all cores by default), reading only a few items ahead."""
    count = count or cores()
    pool = ThreadPoolExecutor(count)
    with single_threaded():
        try:
            yield from in_order(lambda item: pool.submit(copy_context().run, task, item), items, 2 * count)
        finally:
            pool.shutdown(cancel_futures=True)


class Local:
    """Marks an argument of a `partial` task that cannot leave this process, so that the task runs on threads."""


@dataclass(frozen=True)
class Workers:
    """Where a batch runs: on `count` local workers (all cores by default), or on the Dask `scheduler` named."""

    count: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.count is not None and self.count < 1:
            raise UsageError(f"the number of workers must be 1 or more, not {self.count}")

    def map(self, task: Callable[[Item], Result], items: Iterable[Item], description: str) -> Iterator[Result]:
        """Yield `task(item)` for each item, in order, under a progress bar. The task must be picklable."""
        total = len(items) if isinstance(items, Sized) else None
        count = self.count or cores()
        local = any(isinstance(argument, Local) for argument in getattr(task, "args", ()))
        if local and self.scheduler:
            raise UsageError("an extractor of your own runs in this process, and cannot be sent to a scheduler")
        many = not local and count > 1 and (total is None or total > 2 * count)
        if self.scheduler:
            results = on_cluster(task, items, self.scheduler)
        elif many and ((fork := may_fork()) or count > MOST_THREADS):
            results = in_processes(task, items, count, fork=fork)
        else:
            results = threaded(task, items, min(count, MOST_THREADS))
        return track(results, description, total)


def chunks(items: Iterable[Item], size: int) -> list[list[Item]]:
    """Cut items into lists of at most `size`."""
    source = iter(items)
    return list(iter(lambda: list(islice(source, size)), []))
