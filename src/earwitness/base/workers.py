"""One way to run a task over many items: on this machine's cores, or on a Dask cluster.

Every task runs with single-threaded linear algebra, so its result does not depend on the number of workers.
"""

import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from earwitness.base.errors import EarwitnessError, UsageError
from earwitness.base.progress import hide_bars, track

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_THREADS = 4  # beyond this the interpreter lock is the bottleneck, and processes repay their start-up
CONNECT_TIMEOUT_S = 10

_forked: list[Callable[[Any], Any]] = []  # in a fork, its task


def cores() -> int:
    """Count the cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def single_threaded() -> AbstractContextManager[Any]:
    """Hold linear algebra to one thread, which makes its rounding repeatable."""
    from threadpoolctl import threadpool_limits

    limit: AbstractContextManager[Any] = threadpool_limits(1, "blas")
    return limit


def threaded(task: Callable[[Item], Result], items: Iterable[Item], count: int | None = None) -> Iterator[Result]:
    """Yield results in order from `count` threads (all cores by default), reading only a few items ahead."""
    count = count or cores()
    with single_threaded(), ThreadPoolExecutor(count) as pool:
        yield from _in_order(lambda item: pool.submit(task, item), items, 2 * count)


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
        many = count > 1 and (total is None or total > 2 * count)
        if self.scheduler:
            results = _on_cluster(task, items, self.scheduler)
        elif many and _may_fork():
            results = _in_forks(task, items, count)
        elif many and count > MOST_THREADS:
            results = _in_processes(task, items, count)
        else:
            results = threaded(task, items, min(count, MOST_THREADS))
        return track(results, description, total)


def chunks(items: Iterable[Item], size: int) -> list[list[Item]]:
    """Cut items into lists of at most `size`."""
    source = iter(items)
    return list(iter(lambda: list(islice(source, size)), []))


def _in_order(submit: Callable[[Item], Any], items: Iterable[Item], ahead: int) -> Iterator[Any]:
    """Yield the results of the futures that `submit` returns, be they the standard library's or Dask's."""
    pending: deque[Any] = deque()
    try:
        for item in items:
            pending.append(submit(item))
            if len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def _may_fork() -> bool:
    """Forks start at once and share no interpreter lock, but are safe only on Linux, and from a lone thread."""
    lone = sys.platform == "linux" and len(list(Path("/proc/self/task").glob("*"))) == 1
    return lone and os.access("/dev/shm", os.W_OK)  # where their queues keep locks


def _in_forks(task: Callable[[Item], Result], items: Iterable[Item], count: int) -> Iterator[Result]:
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import get_context

    pool = ProcessPoolExecutor(count, get_context("fork"), _enter_fork, (task,))
    pool.submit(int)  # forks now, before a progress bar has a thread

    def results() -> Iterator[Result]:
        try:
            with pool:
                yield from _in_order(lambda item: pool.submit(_in_fork, item), items, 4 * count)
        except BrokenProcessPool as error:
            raise EarwitnessError("a worker was stopped, perhaps for want of memory; try fewer --workers") from error

    return results()


def _enter_fork(task: Callable[[Any], Any]) -> None:
    """Keep the task, draw no bars, and end silently at an interrupt or when the parent does."""
    from multiprocessing import parent_process

    def follow() -> None:
        parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    _forked.append(task)
    single_threaded()
    hide_bars()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=follow, daemon=True).start()


def _in_fork(item: object) -> Any:
    return _forked[-1](item)


def _in_processes(task: Callable[[Item], Result], items: Iterable[Item], count: int) -> Iterator[Result]:
    from joblib import Parallel, delayed, parallel_config

    with parallel_config("loky", inner_max_num_threads=1):
        results = Parallel(count, return_as="generator")(delayed(task)(item) for item in items)
    yield from results


def _alone(task: Callable[[Item], Result], item: Item) -> Result:
    single_threaded()  # never lifted: another thread of this worker may be in the middle of a task
    return task(item)


def _on_cluster(task: Callable[[Item], Result], items: Iterable[Item], scheduler: str) -> Iterator[Result]:
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise EarwitnessError("a scheduler needs the cluster extra: pip install '.[cluster]'") from error
    try:
        client = Client(scheduler, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
        client.wait_for_workers(1, timeout=CONNECT_TIMEOUT_S)
    except (OSError, ValueError) as error:
        raise EarwitnessError(f"{scheduler}: no Dask scheduler with a worker answers there") from error
    with client:
        ahead = 4 * sum(client.nthreads().values())
        try:
            yield from _in_order(lambda item: client.submit(_alone, task, item, pure=False), items, ahead)
        except KilledWorker as error:
            raise EarwitnessError(f"{scheduler}: one task lost its worker again and again") from error
