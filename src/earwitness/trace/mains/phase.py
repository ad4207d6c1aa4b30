"""The hum's phase: measured block by block, and searched for the jumps that a cut leaves."""

from collections.abc import Iterator

import numpy as np

from earwitness.base.jobs import checkpoint
from earwitness.base.types import Array
from earwitness.features.spectrum import frames
from earwitness.trace.findings import Finding, finding
from earwitness.trace.mains.hum import FRAMES, Hum
from earwitness.trace.signs import Sign

SIDE, GUARD = 5 * FRAMES, 2  # frames that are summed on each side of a jump, and left out at it
ERRORS_HZ = np.linspace(-0.012, 0.012, 9)  # of the smoothed track, which are allowed for
SMOOTHING, ROUNDING = 15, 5  # estimates in the median that keeps a jump out of the track, and in the mean after it
LEAST_ODDS = 18.0  # natural log of the likelihood ratio of a jump
LEAST_LOSS = 0.03  # the share of the hum's power that is lost by summing across the jump
LEAST_DELAY = 0.012  # cycles of the fundamental; sound takes that long for 8 cm
LEAST_FIT, MOST_MISFIT = 0.97, 2.0  # the share that remains once one delay is allowed for, or else the log odds lost
LEAST_STEADY = 0.85  # the share that each side keeps of what its own halves hold
MOST_RATIO = 1.6  # of the hum's amplitudes on the two sides
USUAL = 6.5  # times the log odds that the surrounding minute shows in its worst fifth
CHUNK = 600 * FRAMES


def block_phases(hum: Hum, start: int, end: int, block: int) -> tuple[Array, Array]:
    """Return the fundamental's mean phase in each block of frames, less the nominal phase, and its variance."""
    end -= (min(end, len(hum.signals)) - start) % block + max(end - len(hum.signals), 0)
    phase, signals = hum.unwound(hum.deviation_hz, start, end)
    sums, weights = (each.reshape(-1, block, len(hum.harmonics)).sum(1) for each in (signals, hum.weights[start:end]))
    ratios = np.square(np.abs(sums)) / (weights + 1e-20)
    usual = (ratios - 1).mean(0).clip(0) / (weights.mean(0) + 1e-20) * weights
    precision = 2 * np.square(hum.harmonics) * np.minimum(usual, 2 * ratios) * (usual / (usual + 2)) + 1e-3
    both = 1 / (1 / precision[1:] + 1 / precision[:-1])
    turns = (both * np.angle(sums[1:] * sums[:-1].conj()) / hum.harmonics).sum(1) / both.sum(1)
    return phase.reshape(-1, block).mean(1) + np.r_[0, turns.cumsum()], 1 / precision.sum(1)


def jump_findings(hum: Hum) -> list[Finding]:
    """Report where all harmonics shift as if by one delay, and are steady on both sides."""
    smooth = np.median(frames(np.pad(hum.deviation_hz, SMOOTHING // 2, "reflect"), SMOOTHING, 1), axis=1)
    smooth = frames(np.pad(smooth, ROUNDING // 2, "edge"), ROUNDING, 1).mean(1)
    found = []
    for first in range(0, len(hum.signals), CHUNK):
        checkpoint()
        start, end = max(first - 6 * SIDE, 0), first + CHUNK + 6 * SIDE
        for place, delay, odds in _jumps(hum, hum.unwound(smooth, start, end)[1], hum.weights[start:end]):
            if first <= start + place < first + CHUNK:
                cycle_ms = 1000 / hum.nominal_hz / np.gcd.reduce(hum.harmonics)
                detail = (
                    f"the hum's phase jumps as if {delay * 1000 / hum.nominal_hz % cycle_ms:.1f} ms, and any number "
                    f"of cycles of {cycle_ms:.3g} ms, were missing ({np.sqrt(2 * odds):.0f} standard deviations)"
                )
                found.append(finding(Sign.PHASE_JUMP, detail, (start + place) / FRAMES))
    return found


def _jumps(hum: Hum, signals: Array, weights: Array) -> Iterator[tuple[int, float, float]]:
    """Yield the frame, the delay in cycles, and the log odds of each jump."""
    reach = SIDE + GUARD
    if len(signals) <= 2 * reach:
        return
    before_weight, after_weight = _sides(weights.astype(float) + 1e-20)
    joint = apart = np.zeros(len(before_weight))
    errors = np.zeros(len(joint))
    for error_hz in ERRORS_HZ:
        before, after = _sides(signals * _turning(error_hz, hum.harmonics, len(signals)))
        joint = np.maximum(joint, _power(before + after, before_weight + after_weight))
        own = _power(np.abs(before) + np.abs(after), before_weight + after_weight)
        errors, apart = np.where(own > apart, error_hz, errors), np.maximum(apart, own)
    odds, loss = apart - joint, 1 - joint / (apart + 1e-20)
    usual, odds = odds, np.where(loss < LEAST_LOSS, 0, odds)
    while odds[peak := int(odds.argmax())] >= LEAST_ODDS:
        odds[max(peak - reach, 0) : peak + reach] = 0
        around = np.r_[usual[max(peak - 6 * SIDE, 0) : max(peak - reach, 0)], usual[peak + reach : peak + 6 * SIDE], 0]
        if usual[peak] < USUAL * np.quantile(around, 0.8):
            continue
        near = slice(peak, peak + 2 * reach)
        own = signals[near] * _turning(errors[peak], hum.harmonics, 2 * reach)
        if jump := _as_delay(hum.harmonics, own, weights[near] + 1e-20):
            yield peak + jump[0], jump[1], float(apart[peak] - joint[peak])


def _as_delay(harmonics: Array, signals: Array, weights: Array) -> tuple[int, float] | None:
    """Return the frame and the size of the one delay that explains a jump. A passer-by or a switch fits none."""
    halves = [slice(0, SIDE // 2), slice(SIDE // 2, SIDE), slice(-SIDE, -SIDE // 2), slice(-SIDE // 2, None)]
    sums, totals = (np.array([each[half].sum(0) for half in halves]) for each in (signals, weights))
    (before, after), (early, late) = (each.reshape(2, 2, -1).sum(1) for each in (sums, totals))
    sides = np.array([_power(before, early), _power(after, late)])
    noise = len(harmonics) + 2 * np.sqrt(len(harmonics))
    if (sides < LEAST_STEADY * (_power(sums, totals).reshape(2, 2).sum(1) - noise)).any():
        return None
    delays = np.arange(720) / 720
    fits = _power(before + after * np.exp(-2j * np.pi * np.outer(delays, harmonics)), early + late)
    unexplained = _power(np.abs(before) + np.abs(after), early + late) - fits.max()
    if unexplained > max(len(harmonics) / 2 + MOST_MISFIT, (1 - LEAST_FIT) * fits.max()):
        return None
    first, second = before / early, after / late
    counted = np.abs(first) * early * late / (early + late)
    if not 1 / MOST_RATIO < np.abs(second) @ counted / (np.abs(first) @ counted + 1e-20) < MOST_RATIO:
        return None
    if min(delay := float(delays[fits.argmax()]), 1 - delay) < LEAST_DELAY:
        return None
    gains = (2 * (signals * (first - second).conj()).real - weights * (np.abs(first) ** 2 - np.abs(second) ** 2)).sum(1)
    totals = gains.cumsum()
    likely = np.flatnonzero(totals >= totals.max() - 1)
    return int(likely[0] + likely[-1] + 1) // 2, delay


def _turning(error_hz: float, harmonics: Array, count: int) -> Array:
    angles = np.outer(np.arange(count) * (-2 * np.pi * error_hz / FRAMES), harmonics).astype(np.float32)
    turning: Array = np.cos(angles) + 1j * np.sin(angles)
    return turning


def _sides(values: Array) -> tuple[Array, Array]:
    """Sum the frames before and after each place. Entry n belongs to the place `SIDE + GUARD` frames later."""
    totals = np.concatenate([np.zeros_like(values[:1]), values.cumsum(0)])
    sums = totals[SIDE:] - totals[:-SIDE]
    return sums[: -SIDE - 2 * GUARD], sums[SIDE + 2 * GUARD :]


def _power(sums: Array, weights: Array) -> Array:
    """Return the log likelihood of steady harmonics against noise alone."""
    power: Array = ((np.square(sums.real) + np.square(sums.imag)) / (weights + 1e-12)).sum(-1)
    return power
