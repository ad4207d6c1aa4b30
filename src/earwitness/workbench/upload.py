"""Files that are dropped on the page. They stream to disk, and never replace another."""

import filecmp
import os
import re
import secrets
import shutil
from collections.abc import AsyncIterator
from pathlib import Path

from anyio import open_file, to_thread

from earwitness.base.errors import EarwitnessError
from earwitness.workbench.folder import Folder, free

MOST_BYTES = 16 << 30
SPARE_BYTES = 100 << 20  # so that the case can still be saved
LONGEST_NAME = 200  # bytes


class TooLargeError(EarwitnessError):
    """An upload passes the limit."""


def safe_name(name: str) -> str:
    """Make a name one visible entry of a folder, on any system."""
    stem, suffix = os.path.splitext(re.sub(r'[\x00-\x1f\x7f/\\:*?"<>|]', "_", name).strip(". "))  # noqa: PTH122
    room = LONGEST_NAME - len(suffix[:20].encode(errors="replace"))
    return (stem.encode(errors="replace")[:room].decode(errors="ignore") or "unnamed") + suffix[:20]


async def receive(
    folder: Folder, into: str, name: str, chunks: AsyncIterator[bytes], *, size: int, modified_s: float | None
) -> Path:
    """Store a file with its own time of change. If that name holds the same bytes already, return that file."""
    _check_size(name, size)
    if size > shutil.disk_usage(folder.root).free - SPARE_BYTES:
        raise EarwitnessError(f"{name}: does not fit on the disk that holds the workbench's folder")
    target = folder.path(folder.path(into) / safe_name(name))
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary, written = target.with_name(f".{secrets.token_hex(8)}.part"), 0
    try:
        async with await open_file(temporary, "xb") as file:
            async for chunk in chunks:
                _check_size(name, written := written + len(chunk))
                await file.write(chunk)
            await file.flush()
            await to_thread.run_sync(os.fsync, file.wrapped.fileno())
        if target.is_file() and await to_thread.run_sync(filecmp.cmp, temporary, target, False):
            return target
        if modified_s is not None:
            os.utime(temporary, (modified_s, modified_s))
        return temporary.rename(free(target))  # with no wait between the two, so no other upload takes the name
    finally:
        temporary.unlink(missing_ok=True)


def _check_size(name: str, size: int) -> None:
    if size > MOST_BYTES:
        raise TooLargeError(f"{name}: is over {MOST_BYTES >> 30} GB; put it in the folder yourself, and pick it there")
