"""Running tasks in other processes of this machine. Each batch has a pool of its own."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from pathlib import Path
from typing import Any, TypeVar

from earwitness.base.blas import single_threaded
from earwitness.base.errors import EarwitnessError
from earwitness.base.futures import in_order
from earwitness.base.jobs import Job, running

Item = TypeVar("Item")
Result = TypeVar("Result")

ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)

_assigned: list[tuple[Callable[[Any], Any], Job]] = []  # a worker's task and job; always empty in the parent


def may_fork() -> bool:
    """Forks start at once and share no interpreter lock, but are safe only on Linux, and from a lone thread."""
    lone = sys.platform == "linux" and len(list(Path("/proc/self/task").glob("*"))) == 1
    return lone and os.access("/dev/shm", os.W_OK)  # where their queues keep locks


def in_processes(task: Callable[[Item], Result], items: Iterable[Item], count: int, *, fork: bool) -> Iterator[Result]:
    """Yield results in order from `count` forks, or fresh interpreters that do not run the caller's script again."""
    next(results := _results(task, items, count, fork))  # starts them now, before a progress bar has a thread
    return results


def _results(task: Callable[[Any], Any], items: Iterable[Any], count: int, fork: bool) -> Iterator[Any]:
    from multiprocessing import Pipe, get_context

    (stop, stopper), (end, ender) = Pipe(duplex=False), Pipe(duplex=False)  # a worker waits for each to be closed
    with stop, end, ender:
        if fork:
            from concurrent.futures import ProcessPoolExecutor

            pool = ProcessPoolExecutor(count, get_context("fork"), _enter, (task, stop, end, stopper, ender))
        else:
            from joblib.externals import loky  # joblib.Parallel shares one pool among jobs, and kills it to cancel

            pool = loky.ProcessPoolExecutor(count, initializer=_enter, initargs=(task, stop, end), env=ONE_THREAD)
        try:
            with pool, stopper:
                with single_threaded():  # a fork keeps it
                    pool.submit(int)
                yield None
                yield from in_order(lambda item: pool.submit(_run, item), items, 4 * count)
        except BrokenExecutor as error:
            raise EarwitnessError("a worker was stopped, perhaps for want of memory; try fewer --workers") from error


def _enter(task: Callable[[Any], Any], stop: Any, end: Any, *inherited: Any) -> None:
    """Keep the task, cancel it when the parent says so, and end silently at an interrupt or when the parent does."""
    from multiprocessing.connection import wait

    job = Job(lambda *_: None)  # with a callback, so that no bar is drawn

    def follow() -> None:
        wait([stop])
        job.cancel()
        wait([end])
        os._exit(1)

    for connection in inherited:
        connection.close()
    _assigned.append((task, job))
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=follow, daemon=True).start()


def _run(item: object) -> Any:
    task, job = _assigned[-1]
    with running(job):
        return task(item)
