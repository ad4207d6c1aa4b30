"""A record of the grid's frequency, second by second, from tables or from a recording made at a socket."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

from earwitness.audio.stream import Audio
from earwitness.base.errors import AudioError, EarwitnessError
from earwitness.base.files import sha256, walk
from earwitness.base.types import Array, PathLike
from earwitness.trace.mains.hum import FRAMES, NOMINALS_HZ, find_hums
from earwitness.trace.mains.layout import MOST_DEVIATION_HZ
from earwitness.trace.mains.phase import block_phases
from earwitness.trace.mains.table import EPOCH, TIMES, Table, is_table, read_tables
from earwitness.trace.narrowband import Narrowband

SHORTEST_STEP_S, LONGEST_STEP_S, BRIDGED_S = (
    0.005,
    15,
    5,
)  # between rows, and beyond their usual step before there is a gap
LONGEST_S = 4 * 366 * 86_400


@dataclass(frozen=True, eq=False)
class Reference:
    """`deviation_hz[n]` is the mean deviation from `nominal_hz` in second n, and NaN in a gap.

    The first second is number `first_s` in the table's own count, or else it is the moment `begins`,
    which has a zone if the table states one. `step_s` is the
    time between the table's rows, or 1 where they come faster. `files` gives each file's SHA-256.
    """

    nominal_hz: int
    deviation_hz: Array
    step_s: float = 1
    first_s: float = 0
    begins: datetime | None = None
    files: Mapping[str, str] = field(default_factory=dict)


def read_reference(path: PathLike) -> Reference:
    """Read a table of time and frequency, a folder of such tables, or a recording of the mains."""
    files, skipped = walk([path])
    if skipped or not files:
        raise EarwitnessError(f"{skipped[0].file}: {skipped[0].reason}" if skipped else f"{path}: holds no files")
    if not Path(path).is_dir() and not is_table(files[0]):
        return _from_audio(files[0])
    return _from_table(path, read_tables(files), {str(file): sha256(file) for file in files})


def _from_table(path: PathLike, table: Table, files: Mapping[str, str]) -> Reference:
    parts = table.parts
    sample = np.concatenate([rows.hertz[:: len(rows.hertz) // 1_000 + 1] for rows in parts])
    nominal_hz = max(NOMINALS_HZ, key=lambda each: np.count_nonzero(np.abs(sample - each) < MOST_DEVIATION_HZ))
    steps = np.concatenate([np.diff(np.unique(rows.seconds[:10_000])) for rows in parts])
    step_s = float(np.median(steps)) if len(steps) else np.inf
    first_s = min(rows.origin_s + float(rows.seconds.min()) for rows in parts)
    last_s = max(rows.origin_s + float(rows.seconds.max()) for rows in parts)
    if step_s > LONGEST_STEP_S:
        raise EarwitnessError(
            f"{path}: needs a row every {LONGEST_STEP_S} s or more often, with times that show seconds"
        )
    if step_s < SHORTEST_STEP_S:
        raise EarwitnessError(f"{path}: its times step by only {step_s:.1g}, so they are not seconds; write {TIMES}")
    if last_s - first_s > LONGEST_S:
        raise EarwitnessError(f"{path}: its times span more than the limit of four years")
    step_s, begins = max(step_s, 1), EPOCH + timedelta(seconds=first_s) if table.has_dates else None
    if begins and all(rows.is_utc or not rows.day for rows in parts):
        begins = begins.replace(tzinfo=UTC)
    sums = np.zeros(int(last_s - first_s + step_s + 1e-3), np.float32)
    counts = np.zeros(len(sums), np.uint16)
    while parts:
        rows = parts.pop()
        valid = np.abs(rows.hertz - nominal_hz) < MOST_DEVIATION_HZ
        places = (
            (rows.seconds[valid] + np.float64(rows.origin_s - first_s + (step_s - 1) / 2 + 1e-3))
            .astype(int)
            .clip(max=len(sums) - 1)
        )
        np.add.at(sums, places, rows.hertz[valid] - np.float32(nominal_hz))
        np.add.at(counts, places, np.uint16(1))
    with np.errstate(invalid="ignore"):
        sums /= counts
    return Reference(nominal_hz, _bridged(sums, step_s + BRIDGED_S), step_s, first_s * table.is_counted, begins, files)


def _bridged(values: Array, longest: float) -> Array:
    """Fill short runs of NaN with a straight line."""
    for start in range(0, len(values), 1 << 20):
        part = values[max(start - 64, 0) : start + (1 << 20)]
        known, missing = np.flatnonzero(~np.isnan(part)), np.flatnonzero(np.isnan(part))
        if len(known) > 1 and len(missing):
            after = np.searchsorted(known, missing)
            inner = missing[(after > 0) & (np.diff(known, prepend=0, append=np.inf)[after] <= longest)]
            part[inner] = np.interp(inner, known, part[known])
    return values


def _from_audio(path: Path) -> Reference:
    audio, sound = Audio(path), None
    for block in audio.native_blocks():
        sound = sound or Narrowband(block.sample_rate)
        sound.add(block.samples[:, block.samples.var(0).argmax()])
    if not sound or not (hums := find_hums(sound.finish(), audio.facts.sample_rate / 2)):
        raise AudioError(str(path), "holds no mains hum to serve as a reference")
    hum = hums[0]
    # Blocks of a second that are centred on whole seconds give the turn of phase within each second.
    hours = range(FRAMES // 2, len(hum.signals) - 2 * FRAMES, 3_600 * FRAMES)
    turns = [np.diff(block_phases(hum, start, start + 3_601 * FRAMES, FRAMES)[0]) for start in hours]
    hertz = np.r_[np.nan, np.concatenate(turns) / (2 * np.pi)]
    hertz[np.interp(np.arange(len(hertz)), hum.times_s, hum.heard) < 0.5] = np.nan
    return Reference(hum.nominal_hz, hertz.astype(np.float32), files={str(path): audio.facts.sha256})
