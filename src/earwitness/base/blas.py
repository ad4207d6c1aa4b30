"""Single-threaded linear algebra, which makes rounding repeatable."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_lock = threading.RLock()  # the collector may close an abandoned generator that is a holder, at any moment
_holders: list[object] = []
_before: dict[str, tuple[Any, int]] = {}  # each library, and its threads before the first holder came


@contextmanager
def single_threaded() -> Iterator[None]:
    """Hold linear algebra to one thread. BLAS has one limit a process, so it is lifted when the last holder leaves."""
    from threadpoolctl import ThreadpoolController

    libraries = ThreadpoolController().select(user_api="blas").lib_controllers
    with _lock:
        _holders.append(None)
        for library in libraries:
            _before.setdefault(library.filepath, (library, library.num_threads))
            library.set_num_threads(1)
    try:
        yield
    finally:
        with _lock:
            _holders.pop()
            while _before and not _holders:
                library, threads = _before.popitem()[1]
                library.set_num_threads(threads)
