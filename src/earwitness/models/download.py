"""Downloading one large file over a line that may drop, from any of several mirrors."""

import errno
import hashlib
import time
from collections.abc import Sequence
from http import HTTPStatus
from pathlib import Path

from earwitness.base.errors import ModelError
from earwitness.base.jobs import checkpoint
from earwitness.base.progress import log, track

TIMEOUT_S = 30
PAUSES_S = (0, 2, 8)  # before each round of the mirrors; an attempt that gets further starts the rounds again
MEGABYTE = 1_000_000


def download(addresses: Sequence[str], path: Path, *, megabytes: int, md5: str) -> None:
    """Fetch a file, going on from where a connection dropped, and check it against its published checksum."""
    from http.client import HTTPException

    path.write_bytes(b"")
    mirrors, causes, failures, furthest = list(addresses), {}, 0, 0
    while mirrors and failures < len(PAUSES_S) * len(mirrors):
        rounds, place = divmod(failures, len(mirrors))
        _pause(0 if place else PAUSES_S[rounds])
        address = mirrors[place]
        try:
            _append(address, path, megabytes)
        except (OSError, HTTPException) as error:
            if getattr(error, "errno", None) in (errno.ENOSPC, errno.EFBIG):
                raise ModelError(f"{path.name}: there is no room for the download in {path.parent}") from error
            causes[address] = str(error)
            failures += 1
            if path.stat().st_size > furthest:
                failures, furthest = 0, path.stat().st_size
                mirrors.insert(0, mirrors.pop(place))
        else:
            with path.open("rb") as file:
                if hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest() == md5:
                    return
            causes[address] = "the whole file came, but not with the expected checksum"
            mirrors.remove(address)
            path.write_bytes(b"")
            failures = furthest = 0
        log.info("%s: %s.", address, causes[address])
    raise ModelError(
        f"{path.name}: the download failed from every mirror ({'; '.join(dict.fromkeys(causes.values()))})"
    )


def _append(address: str, path: Path, megabytes: int) -> None:
    from urllib.request import Request, urlopen

    held = path.stat().st_size
    with urlopen(Request(address, headers={"Range": f"bytes={held}-"} if held else {}), timeout=TIMEOUT_S) as reply:
        start = held if reply.status == HTTPStatus.PARTIAL_CONTENT else 0  # a server need not honour a range
        awaited = (megabytes - 1) * MEGABYTE if reply.length is None else start + reply.length
        with path.open("ab" if start else "wb") as file:
            pieces = iter(lambda: reply.read(MEGABYTE), b"")
            file.writelines(track(pieces, path.name, megabytes - start // MEGABYTE))
    if (size := path.stat().st_size) < awaited:
        raise ConnectionError(f"the connection dropped after {size / MEGABYTE:.0f} of {megabytes} MB")


def _pause(seconds: float) -> None:
    for _ in range(round(10 * seconds)):
        checkpoint()
        time.sleep(0.1)
