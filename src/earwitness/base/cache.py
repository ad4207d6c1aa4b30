"""Keeping what was measured from one call to the next, in memory only."""

import os
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any, TypeVar

from earwitness.base.files import sha256
from earwitness.base.types import PathLike

Value = TypeVar("Value")


class Cache:
    """Lets the calls that it is passed to reuse each other's work on files that have not changed since.

    It holds voiceprints and findings but no audio, writes nothing, and may be shared between threads.
    """

    def __init__(self) -> None:
        self.values: dict[Hashable, Any] = {}

    def remembered(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """Return what was computed for this key, computing it the first time."""
        if key not in self.values:
            self.values[key] = compute()
        value: Value = self.values[key]
        return value

    def sha256(self, path: PathLike) -> str:
        """Hash a file, once for each state of it."""
        return self.remembered(("sha256", stamp(path)), lambda: sha256(path))


def stamp(source: object) -> Hashable:
    """Return a key that stays equal while a file is untouched. An array, which can change unseen, gets a new one."""
    if not isinstance(source, str | os.PathLike):
        return object()
    try:
        state = Path(source).stat()
    except (OSError, ValueError):
        return object()
    return Path(source).absolute(), state.st_ino, state.st_size, state.st_mtime_ns, state.st_ctime_ns
