"""The hum's harmonics as slow complex signals, and the grid frequency that they follow together."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from earwitness.base.jobs import checkpoint
from earwitness.base.types import Array
from earwitness.features.spectrum import frames
from earwitness.trace.narrowband import PAGE, RATE, Narrowband

NOMINALS_HZ = (50, 60)
HARMONICS = np.arange(1, 21)
FRAMES = 10  # to a second: each harmonic then turns a whole number of times from one frame to the next
SIZE = 2 * RATE // FRAMES  # so bins lie 5 Hz apart
NEIGHBOURS = np.array([-4, -3, -2, 2, 3, 4])  # bins that measure the noise at a harmonic
SPAN, STEP = 8 * FRAMES, 2 * FRAMES  # frames to one estimate of frequency, and from one to the next
DEVIATIONS_HZ = np.linspace(-0.5, 0.5, 401)
PROBES_HZ = np.array([-3.4, -2.7, -2.1, -1.5, 1.5, 2.1, 2.7, 3.4])  # from a harmonic, where there is only noise
MOVES = np.arange(-12, 13)  # of the track from one estimate to the next, in steps of the deviations
MOVE_COSTS, LEAP_COST = 3 * np.log1p(np.square(MOVES / 1.5)), 40.0
SHORTEST_S = 15
CHUNK = 128  # estimates at a time


@dataclass(frozen=True, eq=False)
class Hum:
    """The usable `harmonics` of the hum, and the grid's frequency.

    `signals` is (frames, harmonics), each value divided by the power of the noise around it, and `weights` is the
    inverse of that power. So a sum of signals has the variance of the sum of their weights, and frames that speech
    covers count for little. `deviation_hz` and `strength`, the summed ratio of hum to noise, are given at `times_s`.
    """

    nominal_hz: int
    harmonics: Array
    signals: Array
    weights: Array
    times_s: Array
    deviation_hz: Array
    strength: Array

    @property
    def heard(self) -> Array:
        """The estimates at which the hum stands above the noise."""
        heard: Array = self.strength >= 2 + np.sqrt(len(self.harmonics))
        return heard

    def unwound(self, deviation_hz: Array, start: int, end: int) -> tuple[Array, Array]:
        """Return the phase that a track of frequency gives some frames, and their signals with it taken out."""
        times_s = np.arange(start, min(end, len(self.signals))) / FRAMES
        phase = 2 * np.pi / FRAMES * np.interp(times_s - 0.5 / FRAMES, self.times_s, deviation_hz).cumsum()
        return phase, self.signals[start:end] * np.exp(-1j * np.outer(phase, self.harmonics))


def find_hum(sound: Narrowband, band_hz: float, preferred_hz: int | None = None) -> Hum | None:
    """Return the stronger hum at 50 or 60 Hz. Where they share their harmonics, `preferred_hz` decides."""
    if sound.size < SHORTEST_S * RATE:
        return None
    harmonics = {each: HARMONICS[HARMONICS * each + 20 < max(band_hz, 100)] for each in NOMINALS_HZ}
    bins = np.concatenate([harmonics[each] * each * SIZE // RATE for each in NOMINALS_HZ])
    count = sound.size * FRAMES // RATE
    signals, weights = np.empty((count, len(bins)), np.complex64), np.empty((count, len(bins)), np.float32)
    for start in range(0, count, page := PAGE * FRAMES // RATE):
        signals[start : start + page], weights[start : start + page] = _baseband(
            sound, start, min(page, count - start), bins
        )
    split = [len(harmonics[NOMINALS_HZ[0]])]
    parts = zip(NOMINALS_HZ, np.split(signals, split, axis=1), np.split(weights, split, axis=1), strict=True)
    found = [hum for nominal, *part in parts if (hum := _tracked(nominal, harmonics[nominal], *part))]
    return max(found, key=lambda hum: np.median(hum.strength) * (1 + (hum.nominal_hz == preferred_hz)), default=None)


def _baseband(sound: Narrowband, first: int, count: int, bins: Array) -> tuple[Array, Array]:
    """Return the signals and the weights of some frames. Frame n is centred on n / 10 s."""
    checkpoint()
    start = (first - 1) * SIZE // 2
    framed = frames(sound.read(start, start + (count + 1) * SIZE // 2), SIZE, SIZE // 2)
    spectra = fft.rfft(framed * np.hanning(SIZE + 1)[:-1].astype(np.float32))[:, : bins.max() + 5]
    power = np.square(np.abs(spectra))
    noise = power[:, bins[:, None] + NEIGHBOURS].mean(2)
    live = power.sum(1) > 1e-12
    if not live.any():
        return np.zeros_like(spectra[:, bins]), np.zeros_like(noise)
    # A voice's harmonic may fall on the bin alone, and a frame with little noise around it may just be lucky.
    own, floor = power[:, bins], np.quantile(noise[live], 0.25, axis=0)
    excess = (own - 4 * np.quantile(own[live], 0.6, axis=0)).clip(0)
    weights = live[:, None] / (np.maximum(noise, floor) + floor + excess / 2 + 1e-12)
    return spectra[:, bins] * weights, weights


def _tracked(nominal_hz: int, harmonics: Array, signals: Array, weights: Array) -> Hum | None:
    """Follow all harmonics alike, keep those that are strong along that track, and follow those by their strength."""
    probes = np.tile(PROBES_HZ, (len(harmonics), 1))
    noise = np.concatenate([*_powers(signals, weights, probes)], axis=1)
    heard = noise.any((0, 2))
    if np.count_nonzero(heard) < 3:
        return None
    scale = (np.median(noise[:, heard], axis=(1, 2)) / np.log(2)).astype(np.float32) + 1e-12
    signals /= scale
    weights /= scale
    shares, chance = np.full(len(harmonics), 0.5, np.float32), 1 / np.sqrt(np.count_nonzero(heard))
    for ceiling in (30, np.inf):
        hertz = np.outer(harmonics, DEVIATIONS_HZ)
        scores = np.concatenate(
            [np.tensordot(shares, each.clip(max=ceiling), 1) for each in _powers(signals, weights, hertz)]
        )
        deviation_hz = _best_track(scores)
        along = _powers_along(signals, weights, np.outer(deviation_hz, harmonics))
        ratios = along[heard].clip(max=20).mean(0) - 1
        usable = ratios > 0.4 + 8 * chance
        if ratios[usable].sum() < 2 + 25 * chance or not _is_series(harmonics[usable], len(along) * STEP / FRAMES):
            return None
        harmonics, signals, weights = harmonics[usable], signals[:, usable], weights[:, usable]
        shares = (ratios / (1 + ratios))[usable].astype(np.float32)
    times_s = (np.arange(len(along)) * STEP + (SPAN - 1) / 2) / FRAMES
    return Hum(nominal_hz, harmonics, signals, weights, times_s, deviation_hz, (along[:, usable] - 1).sum(1))


def _is_series(harmonics: Array, seconds: float) -> bool:
    """Any tone lies near some high harmonic, and in a short recording a few tones may seem to move together."""
    return bool(harmonics[0] <= 6 or len(harmonics) >= (2 if seconds > 120 else 4))


def _windows(signals: Array, weights: Array) -> Iterator[tuple[slice, Array]]:
    """Yield tapered spans, (estimates, harmonics, frames), scaled so that noise alone sums to a power of 1."""
    taper = np.sin(np.pi * (np.arange(SPAN, dtype=np.float32) + 0.5) / SPAN)
    spans, totals = (sliding_window_view(each, SPAN, axis=0)[::STEP] for each in (signals, weights))
    for start in range(0, len(spans), CHUNK):
        checkpoint()
        part = slice(start, start + CHUNK)
        yield part, spans[part] * (taper / np.sqrt(totals[part] @ taper**2 + 1e-20)[..., None])


def _powers(signals: Array, weights: Array, hertz: Array) -> Iterator[Array]:
    """Yield the power at each harmonic's own frequencies, (harmonics, estimates, frequencies), a chunk at a time."""
    waves = _waves(hertz).swapaxes(1, 2)
    for _, spans in _windows(signals, weights):
        sums = np.ascontiguousarray(spans.swapaxes(0, 1)) @ waves
        yield np.square(sums.real) + np.square(sums.imag)


def _powers_along(signals: Array, weights: Array, hertz: Array) -> Array:
    sums = [(spans * _waves(hertz[part])).sum(2) for part, spans in _windows(signals, weights)]
    return np.square(np.abs(np.concatenate(sums)))


def _waves(hertz: Array) -> Array:
    angles = (hertz[..., None] * (-2 * np.pi / FRAMES * np.arange(SPAN))).astype(np.float32)
    waves: Array = np.cos(angles) + 1j * np.sin(angles)
    return waves


def _best_track(scores: Array) -> Array:
    """Return the deviation along the likeliest path (Viterbi), refined between the steps by a parabola."""
    count, reach = scores.shape[1], len(MOVES) // 2
    padded, totals = np.full(count + 2 * reach, -np.inf), np.empty_like(scores)
    around, last = sliding_window_view(padded, count), np.zeros(count)
    for index, row in enumerate(scores):
        padded[reach:-reach] = last
        last = np.maximum((around - MOVE_COSTS[:, None]).max(0), -LEAP_COST) + row / 2  # spans overlap by half or more
        last -= last.max()
        totals[index] = last
    costs = np.full(2 * count - 1, LEAP_COST)
    costs[count - 1 + MOVES] = MOVE_COSTS
    path = [int(last.argmax())]
    for row in totals[-2::-1]:
        path.append(int((row - costs[count - 1 - path[-1] :][:count]).argmax()))
    steps = np.array(path[::-1]).clip(1, count - 2)
    below, at, above = (scores[np.arange(len(steps)), steps + shift] for shift in (-1, 0, 1))
    between = ((above - below) / 2 / np.maximum(2 * at - below - above, 1e-9)).clip(-0.5, 0.5)
    return np.interp(steps + between, np.arange(count), DEVIATIONS_HZ)
