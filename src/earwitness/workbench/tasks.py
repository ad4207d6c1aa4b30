"""Long work, each piece on a thread, with its progress and a way to stop it."""

import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from itertools import count
from typing import Any, Literal

from earwitness.base.errors import Cancelled, EarwitnessError
from earwitness.base.jobs import Job, checkpoint, running
from earwitness.base.progress import log
from earwitness.workbench.priority import step_back

REPORT_EVERY_S = 0.2


@dataclass(frozen=True)
class Plan:
    """Work whose answer holds while `basis` stays the same. `work` returns what the page is to show."""

    title: str
    work: Callable[[], Any]
    basis: Hashable = None
    exhibit: str | None = None
    quick: bool = False  # and so waits for no other


@dataclass(eq=False)
class Task:
    """A plan, and how far it has come."""

    id: int
    plan: Plan
    status: Literal["waiting", "running", "done", "failed", "cancelled"] = "waiting"
    progress: tuple[str, int, int | None] | None = None
    result: Any = None
    problem: str = ""
    job: Job = field(default_factory=Job)
    ended: threading.Event = field(default_factory=threading.Event)

    def wait(self) -> None:
        """Wait for its end, unless the waiting job is cancelled first."""
        while not self.ended.wait(0.1):
            checkpoint()


class Tasks:
    """Each slot holds one task, and a new one cancels the old.

    What the user asks for starts at once. What is merely `planned` runs one at a time, when nothing else does. That of
    the exhibit in `focus` may also run beside one other task, so that ten hours do not hold up ten seconds.
    """

    def __init__(self, changed: Callable[[], None]) -> None:
        self._changed, self._lock, self._numbers = changed, threading.RLock(), count(1)
        self._slots: dict[str, Task] = {}
        self._planned: set[str] = set()
        self._running: set[Task] = set()
        self.focus: str | None = None

    def all(self) -> dict[str, Task]:
        """Return the tasks by slot."""
        with self._lock:
            return dict(self._slots)

    def start(self, slot: str, plan: Plan) -> None:
        """Start some work now."""
        with self._lock:
            self._launch(self._put(slot, plan))

    def plan(self, plans: dict[str, Plan]) -> None:
        """Replace the planned work. A task whose basis is unchanged stays, with its result."""
        with self._lock:
            for slot in self._planned - plans.keys():
                self.forget(slot)
            for slot, plan in plans.items():
                if slot not in self._slots or self._slots[slot].plan.basis != plan.basis:
                    (self.start if plan.quick else self._put)(slot, plan)
            self._planned = set(plans)
            self._go_on()

    def cancel(self, slot: str) -> None:
        """Stop a task, and leave it in its slot so that it is not planned again."""
        with self._lock:
            if (task := self._slots.get(slot)) and task.status in ("waiting", "running"):
                task.job.cancel()
                task.status = "cancelled"
                self._changed()

    def forget(self, slot: str) -> None:
        """Stop a task and empty its slot. Planned work then starts afresh."""
        with self._lock:
            self.cancel(slot)
            if self._slots.pop(slot, None):
                self._changed()

    def clear(self, wait_s: float = 0) -> None:
        """Forget all, and give what is running some time to stop."""
        with self._lock:
            for slot in list(self._slots):
                self.forget(slot)
            stopping, deadline = list(self._running), time.monotonic() + wait_s
        for task in stopping:
            task.ended.wait(max(deadline - time.monotonic(), 0))

    def _put(self, slot: str, plan: Plan) -> Task:
        self.cancel(slot)
        self._slots[slot] = Task(next(self._numbers), plan)
        self._changed()
        return self._slots[slot]

    def _go_on(self) -> None:
        waiting = [task for task in self._slots.values() if task.status == "waiting"]
        busy = [task.plan.exhibit for task in self._running if task.status == "running" and not task.plan.quick]
        urgent = [task for task in waiting if self.focus and task.plan.exhibit == self.focus]
        if urgent and len(busy) < 2 and self.focus not in busy:
            self._launch(urgent[0])
        elif waiting and not busy:
            self._launch(waiting[0])

    def _launch(self, task: Task) -> None:
        task.status = "running"
        self._running.add(task)
        self._changed()
        threading.Thread(target=self._run, args=(task,), daemon=True).start()

    def _run(self, task: Task) -> None:
        reported = time.monotonic()

        def report(stage: str, done: int, total: int | None) -> None:
            nonlocal reported
            task.progress = stage, done, total
            if not done or time.monotonic() - reported > REPORT_EVERY_S:
                reported = time.monotonic()
                self._changed()

        task.job.progress = report
        if task.plan.exhibit:
            step_back()
        try:
            with running(task.job):
                task.result = task.plan.work()
        except Cancelled:
            pass
        except Exception as error:
            task.problem = explained(error)
        with self._lock:
            task.status = "cancelled" if task.job.cancelled else "failed" if task.problem else "done"
            self._running.remove(task)
            task.ended.set()
            self._changed()
            self._go_on()


def explained(error: Exception) -> str:
    """Put any failure into one line."""
    if isinstance(error, EarwitnessError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename or 'a file'}: {error.strerror.lower()}"
    log.debug("unexpected failure", exc_info=error)
    return f"an unexpected error stopped this ({type(error).__name__}: {' '.join(str(error).split())[:200]})"
