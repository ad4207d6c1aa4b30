"""Taking results from a pool in order, without losing sight of a cancel."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import wait
from typing import Any, TypeVar

from earwitness.base.jobs import checkpoint

Item = TypeVar("Item")

POLL_S = 0.05


def in_order(
    submit: Callable[[Item], Any],
    items: Iterable[Item],
    ahead: int,
    pause: Callable[[Any], object] = lambda future: wait([future], POLL_S),
) -> Iterator[Any]:
    """Yield the results of the futures that `submit` returns. `pause` waits a moment for one of them.

    If this ends early, the caller's pool drops what is left.
    """

    def result(future: Any) -> Any:
        checkpoint()
        while not future.done():
            pause(future)
            checkpoint()
        return future.result()

    pending: deque[Any] = deque()
    for item in items:
        pending.append(submit(item))
        if len(pending) > ahead:
            yield result(pending.popleft())
    while pending:
        yield result(pending.popleft())
