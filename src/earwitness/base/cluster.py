"""Running tasks on a Dask cluster, and noticing when it can no longer run them."""

import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from typing import Any, TypeVar

from earwitness.base.blas import single_threaded
from earwitness.base.errors import EarwitnessError
from earwitness.base.futures import POLL_S, in_order
from earwitness.base.jobs import Job, checkpoint, running
from earwitness.base.progress import log

Item = TypeVar("Item")
Result = TypeVar("Result")

CONNECT_TIMEOUT_S = 10
SILENT_SCHEDULER_S = 60
NO_WORKERS_S = 60  # time enough for a nanny or a batch system to start one
ASK_EVERY_S = 1.0


def on_cluster(task: Callable[[Item], Result], items: Iterable[Item], scheduler: str) -> Iterator[Result]:
    """Yield results in order from the workers of the scheduler at an address."""
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise EarwitnessError("a scheduler needs the cluster extra: pip install '.[cluster]'") from error
    try:
        client = Client(scheduler, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise EarwitnessError(f"{scheduler}: no Dask scheduler answers there") from error
    watch = _Watch(client, scheduler)

    def submit(item: Item) -> Any:
        return client.submit(_on_worker, task, item, pure=False)

    with client:
        try:
            while not watch.threads:
                watch.pause()
                checkpoint()
            yield from in_order(submit, items, 4 * watch.threads, watch.pause)
        except KilledWorker as error:
            raise EarwitnessError(f"{scheduler}: one task lost its worker again and again") from error
        except Exception as error:  # Dask has many ways to say that it has no scheduler
            if isinstance(error, CancelledError) or client.status != "running":
                raise watch.lost() from error
            raise


class _Watch:
    """Asks the scheduler for its workers while a result is awaited."""

    def __init__(self, client: Any, scheduler: str) -> None:
        self._client, self._scheduler = client, scheduler
        self._asked = -ASK_EVERY_S
        self._answered = self._staffed = time.monotonic()
        self._warned = False
        self.threads = 0

    def lost(self) -> EarwitnessError:
        return EarwitnessError(f"{self._scheduler}: the connection to the Dask scheduler was lost")

    def pause(self, _future: object = None) -> None:
        if self._client.status != "running":
            raise self.lost()
        now = time.monotonic()
        if now - self._asked < ASK_EVERY_S:
            time.sleep(POLL_S)
            return
        if now - self._asked > 5 * ASK_EVERY_S:  # results were flowing, so all was well
            self._answered = self._staffed = now
        self._asked = now
        try:
            self.threads = sum(self._client.nthreads(callback_timeout=ASK_EVERY_S).values())
        except OSError as error:
            if now - self._answered > SILENT_SCHEDULER_S:
                raise self.lost() from error
            return
        self._answered = now
        if self.threads:
            self._staffed, self._warned = now, False
        elif now - self._staffed > NO_WORKERS_S:
            raise EarwitnessError(f"{self._scheduler}: the Dask cluster has had no workers for {NO_WORKERS_S:g} s")
        elif not self._warned:
            log.info(f"{self._scheduler}: the Dask cluster has no workers; waiting up to {NO_WORKERS_S:g} s for one")
            self._warned = True


class _WorkerJob(Job):
    """Dask cannot stop a running task, but marks one whose client has let it go."""

    def __init__(self) -> None:
        from distributed import get_worker

        super().__init__(lambda *_: None)
        worker = get_worker()
        self._task = worker.state.tasks[worker.get_current_task()]

    @property
    def cancelled(self) -> bool:
        return self._task.state == "cancelled"


def _on_worker(task: Callable[[Item], Result], item: Item) -> Result:
    with single_threaded(), running(_WorkerJob()):
        return task(item)
