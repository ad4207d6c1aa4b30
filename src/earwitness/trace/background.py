"""Cuts that show in the level: digital silence within sound, and a step in the background."""

import numpy as np

from earwitness.audio.recording import decibels
from earwitness.base.types import Array
from earwitness.features.presence import runs
from earwitness.features.spectrum import frames, power_spectra
from earwitness.trace.findings import Finding, finding
from earwitness.trace.narrowband import PAGE, RATE, Narrowband
from earwitness.trace.signs import Sign

CELL_S = 0.01
SILENT_DB, BLANK_DB = -96.0, -125.0  # at or below the last of 16 bits, and below the noise of any converter
LEAST_SILENT, BESIDE = 5, 150  # cells of silence, and on each side of it, in which the background is measured
ABOVE_DB = 20.0  # by which the background on both sides stands above silence
MOST_SILENCES, SILENCES_PER_S = 4, 1 / 60  # with more, silence is how the recorder or the line works

HOP, SIZE = 400, 512  # of the frames of the background
BAND_EDGES = [10, 26, 64, 128, 218]  # bins: 150, 400, 1,000, 2,000 and 3,400 Hz
SIDE = 5 * RATE // HOP  # frames on each side of a step
SHORTEST_STEP_S = 2 * (SIDE + 2) * HOP / RATE
STEP_DB, FLAT_DB = 10.0, 4.5  # the least step, and how far above its floor the background still is
BANDS = 3  # that must all step
FLAT_SHARE, LEAST_QUIET = 0.12, 5  # the share of the loud side, and the frames of the quiet, that are background
LONGEST = 6 * RATE // HOP  # frames between the last of one background and the first of the other


def cell_levels(signal: Array, rate: int) -> Array:
    """Return the level of each 10 ms in dB, without any offset. The signal starts on a whole second."""
    starts = np.arange(int(len(signal) / rate / CELL_S)) * rate // round(1 / CELL_S)
    if not len(starts):
        return np.zeros(0, np.float32)
    swing = np.maximum.reduceat(signal, starts) - np.minimum.reduceat(signal, starts)
    levels: Array = decibels(np.square(swing / 5))  # noise swings over about five standard deviations
    return levels


def silence_findings(levels_db: Array) -> list[Finding]:
    """Report digital silence that has live background on both sides, or else that the recording is gated."""
    silent = [(start, end) for start, end in runs(levels_db <= SILENT_DB).tolist() if end - start >= LEAST_SILENT]
    inner = [(start, end) for start, end in silent if start >= BESIDE // 3 and end + BESIDE // 3 <= len(levels_db)]
    found = []
    for start, end in inner:
        sides = levels_db[max(start - BESIDE, 0) : start], levels_db[end : end + BESIDE]
        floor_db = min(float(np.quantile(side, 0.15)) for side in sides)
        if floor_db >= SILENT_DB + ABOVE_DB:
            detail = f"{(end - start) * CELL_S:.2f} s of digital silence interrupt a background of {floor_db:.0f} dBFS"
            found.append(finding(Sign.SILENCE, detail, start * CELL_S, end * CELL_S))
    if len(inner) <= MOST_SILENCES + SILENCES_PER_S * CELL_S * len(levels_db):
        return found
    if np.median(levels_db[levels_db <= SILENT_DB]) > BLANK_DB:  # merely a quiet recording
        return []
    seconds = sum(end - start for start, end in inner) * CELL_S
    detail = (
        f"the sound falls to digital silence {len(inner)} times, for {seconds:.1f} s in all; a cut there would not show"
    )
    return [finding(Sign.GATING, detail)]


def step_findings(sound: Narrowband) -> list[Finding]:
    """Report where one steady background gives way to another, in most bands at once."""
    from scipy.ndimage import minimum_filter1d, uniform_filter1d

    if sound.size < SHORTEST_STEP_S * RATE:
        return []
    power = np.concatenate([_band_power(sound, start) for start in range(0, sound.size, PAGE)])
    levels = decibels(uniform_filter1d(power, 3, axis=0))
    floors = minimum_filter1d(levels, SIDE, axis=0, origin=-(SIDE // 2))  # from each frame on
    steps = np.sort(floors[SIDE : 1 - SIDE] - floors[: 1 - 2 * SIDE], axis=1)
    found = []
    for way, sizes_db in ((1, steps[:, -BANDS]), (-1, -steps[:, BANDS - 1])):
        for start, end in runs(sizes_db >= STEP_DB).tolist():
            full = start + np.flatnonzero(sizes_db[start:end] >= sizes_db[start:end].max() - FLAT_DB / 2)
            place = int(full[::way][0])  # the nearest to the quiet side at which the step has its full size
            if step := _step(*levels[place : place + 2 * SIDE][::way].reshape(2, SIDE, -1)):
                size_db, reach = step
                detail = f"the background {'rises' if way > 0 else 'falls'} by {size_db:.0f} dB, for 5 s or more"
                times_s = sorted((place + SIDE + way * each) * HOP / RATE for each in reach)
                found.append(finding(Sign.BACKGROUND_STEP, detail, *times_s))
    return found


def _step(quiet: Array, loud: Array) -> tuple[float, tuple[int, int]] | None:
    """Return the size of a rise, and the frames around it at which each side's background is heard.

    The loud side must lie flat for a while, or it may be unbroken speech. The quiet side needs no such proof.
    """
    before, after = _is_background(quiet), _is_background(loud)
    reach = -int(before[::-1].argmax()), int((after.cumsum() >= LEAST_QUIET).argmax())
    quiet_db = np.median(quiet[before], 0)
    size_db = float(np.sort(np.median(loud[after], 0) - quiet_db)[-BANDS])
    is_step = size_db >= STEP_DB and after.mean() >= FLAT_SHARE and before.sum() >= LEAST_QUIET
    is_live = np.median(quiet_db) > SILENT_DB - 10
    return (size_db, reach) if is_step and is_live and reach[1] - reach[0] <= LONGEST else None


def _band_power(sound: Narrowband, start: int) -> Array:
    signal = sound.read(start, min(start + PAGE + SIZE - HOP, sound.size))
    power = power_spectra(frames(signal, SIZE, HOP), np.hanning(SIZE).astype(np.float32), SIZE)
    bands: Array = np.add.reduceat(power, BAND_EDGES, axis=1)[:, :-1] / (np.diff(BAND_EDGES) * 3 / 8 * SIZE)
    return bands


def _is_background(levels: Array) -> Array:
    """Mark the frames that lie near the floor, on average over the bands."""
    mean = levels.mean(1)
    near: Array = mean <= mean.min() + FLAT_DB
    return near
