"""Tables of the grid's frequency as operators publish them, read in pieces: a year has 31 million rows."""

import codecs
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import count
from pathlib import Path

import numpy as np

from earwitness.base.errors import EarwitnessError
from earwitness.base.progress import log, track
from earwitness.base.types import Array
from earwitness.trace.mains.layout import STAMP, Layout, Lines, cells, find_layout, number_in

EPOCH, DAY_S = datetime(1970, 1, 1), 86_400
UNIX_FROM, MILLISECONDS_FROM = 5e8, 5e11  # plain numbers this large count from 1970
PIECE, LONGEST_LINE = 1 << 21, 1_000  # characters
ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
WIDE = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
TIMES = "plain seconds with no thousands separator, or times such as 2024-12-31 23:59:59"
EXPECTED = "a time (seconds, or a date and time of day) and a frequency near 50 or 60 Hz"


@dataclass(frozen=True, eq=False)
class Rows:
    """Frequencies at `seconds` after `origin_s`, which counts from the midnight that starts `day`, if there is one.

    `day` is written as YYYYMMDD. It is negative where the table leaves open which two digits are the month.
    Times that state their zone are moved to UTC.
    """

    day: int
    origin_s: float
    seconds: Array
    hertz: Array
    is_utc: bool


@dataclass(frozen=True, eq=False)
class Table:
    """Rows on one clock. It counts from 1970 if the table `has_dates`, and is the table's own if that `is_counted`."""

    parts: list[Rows]
    has_dates: bool
    is_counted: bool


def is_table(path: Path) -> bool:
    """Tell text from audio. Raises for a file that cannot be read, or that must be unpacked or exported first."""
    try:
        with path.open("rb") as file:
            head = file.read(4_096)
    except OSError as error:
        raise EarwitnessError(f"{path}: cannot be read: {error.strerror}") from error
    if head.startswith((b"PK\3\4", b"\x1f\x8b", b"\xd0\xcf\x11\xe0", b"7z\xbc")):
        raise EarwitnessError(f"{path}: is a workbook or an archive; save or unpack it as CSV")
    return head.startswith(WIDE) or b"\0" not in head


def read_tables(files: Sequence[Path]) -> Table:
    """Read one table, or several that have dates."""
    parts: list[Rows] = []
    for file in files:
        layout, own = _read(file)
        if not all(rows.day for rows in own):
            if len(files) > 1 and own[0].origin_s < UNIX_FROM:
                raise EarwitnessError(f"{file}: has no dates, so it cannot be joined with other tables")
            own = _in_order(file, own, wraps=layout.time is None)
        parts += own
    if not all(rows.day for rows in parts):
        is_unix = min(rows.origin_s for rows in parts) >= UNIX_FROM
        if not is_unix and len(files) > 1:
            raise EarwitnessError(f"{files[0].parent}: its tables do not all give their times in one way")
        return Table(parts, is_unix, not is_unix and layout.time is not None)
    return _dated(files[0], parts)


def _read(path: Path) -> tuple[Layout, list[Rows]]:
    if not is_table(path):
        raise EarwitnessError(f"{path}: is not a table; a recording serves as a reference only by itself")
    with path.open("rb") as file:
        encoding = "utf-16" if file.read(2) in WIDE else "utf-8-sig"
    parts: list[Rows] = []
    with path.open(encoding=encoding, errors="replace") as text:
        lines = [line[:LONGEST_LINE] for line in text.read(PIECE // 32).split("\n") if line.strip()][:400]
        if layout := find_layout(lines):
            text.seek(0)
            pieces = iter(lambda: text.read(PIECE) + text.readline(LONGEST_LINE), "")
            for piece in track(pieces, path.name, path.stat().st_size // PIECE + 1):
                parts += _rows(path, piece.encode("ascii", "replace"), layout)
    if not (layout and parts):
        raise EarwitnessError(f"{path}: has no rows with {EXPECTED}")
    return layout, parts


def _rows(path: Path, piece: bytes, layout: Layout) -> Iterator[Rows]:
    """Read the lines of each shape together. Those that lack a time or a frequency are titles, headings or gaps."""
    letters = np.frombuffer(piece, np.uint8)
    starts = np.r_[0, np.flatnonzero(letters == ord("\n")) + 1]
    shapes: dict[bytes, int] = defaultdict(count().__next__)
    kinds = np.fromiter(map(shapes.__getitem__, piece.translate(ZEROS).split(b"\n")), np.int32, len(starts))
    days, seconds, hertz = np.full((3, len(starts)), np.nan)
    is_utc, untimed = False, []
    order = np.argsort(kinds, kind="stable")
    for shape, own in zip(shapes, np.split(order, np.bincount(kinds).cumsum()[:-1]), strict=True):
        lines = Lines(shape.decode()[:LONGEST_LINE], letters, starts[own])
        places = dict(enumerate(map(number_in, cells(lines.shape, layout.separator))))
        if not (frequency := places.get(layout.frequency)):
            continue
        if layout.time is None and (stamp := STAMP.search(lines.shape)):
            days[own], seconds[own], hertz[own] = lines.day(stamp), lines.time_of_day(stamp), lines.number(frequency)
            is_utc |= bool(stamp["zone"])
        elif layout.time is not None and (time := places.get(layout.time)):
            values = lines.number(time)
            days[own], seconds[own], hertz[own] = (
                0,
                values / np.where(values < MILLISECONDS_FROM, 1, 1000),
                lines.number(frequency),
            )
        else:
            untimed += own.tolist()
    if len(untimed) > max(len(starts) / 10, 2):
        line = piece[starts[min(untimed)] :].partition(b"\n")[0][:80].decode()
        raise EarwitnessError(f"{path}: the time in {line!r} cannot be read; write {TIMES}")
    for day in np.unique(days[~np.isnan(days)]):
        own = np.flatnonzero(days == day)
        origin_s = float(seconds[own[0]])
        yield Rows(
            int(day), origin_s, (seconds[own] - origin_s).astype(np.float32), hertz[own].astype(np.float32), is_utc
        )


def _in_order(path: Path, parts: list[Rows], *, wraps: bool) -> list[Rows]:
    """Refuse times without dates that go back, other than at midnight: they were misread, or are not times."""
    ordered, last_s, direction = [], parts[0].origin_s, 0.0
    for rows in parts:
        steps = np.diff(rows.seconds.astype(float) + rows.origin_s, prepend=last_s)
        steps = (steps + DAY_S / 2) % DAY_S - DAY_S / 2 if wraps else steps
        direction = direction or float(np.sign(np.sign(steps).sum()))
        times = last_s + steps.cumsum()
        if len(back := np.flatnonzero(steps * direction < -1)):
            pair = f"{times[back[0]] - steps[back[0]]:g} s is followed by {times[back[0]]:g} s"
            raise EarwitnessError(
                f"{path}: its times are out of order, as {pair}; sort them, and write no thousands separator"
            )
        ordered.append(replace(rows, origin_s=float(times[0]), seconds=(times - times[0]).astype(np.float32)))
        last_s = float(times[-1])
    return ordered


def _dated(path: Path, parts: list[Rows]) -> Table:
    """Read dates such as 01/02/2024 in the way that makes them all exist, and else lie closest together."""
    readings = []
    for month_first in (False, True):
        try:
            readings.append([_midnight_s(rows.day, month_first=month_first) for rows in parts])
        except ValueError:
            continue
    if not readings:
        raise EarwitnessError(f"{path}: holds a date that does not exist; write dates as 2024-12-31")
    best, other = (pick(readings, key=lambda each: max(each) - min(each)) for pick in (min, max))
    is_certain = readings[0] == readings[-1] or best != other
    if not is_certain:
        log.warning("%s: its dates may be day or month first, so only seconds from its first row are given.", path)
    moved = [replace(rows, origin_s=rows.origin_s + midnight) for rows, midnight in zip(parts, best, strict=True)]
    return Table(moved, is_certain, False)


def _midnight_s(written: int, *, month_first: bool) -> float:
    year, month, day = abs(written) // 10_000, abs(written) // 100 % 100, abs(written) % 100
    month, day = (day, month) if month_first and written < 0 else (month, day)
    return (datetime(year, month, day) - EPOCH).total_seconds()
