"""The hum's harmonics as slow complex signals, and the grid frequency that they follow together."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from earwitness.base.jobs import checkpoint
from earwitness.base.types import Array
from earwitness.features.spectrum import frames
from earwitness.trace.mains.track import DEVIATIONS_HZ, best_track
from earwitness.trace.narrowband import PAGE, RATE, Narrowband

NOMINALS_HZ = (50, 60)
HARMONICS = np.arange(1, 21)
FRAMES = 10  # to a second: each harmonic then turns a whole number of times from one frame to the next
SIZE = 2 * RATE // FRAMES  # so bins lie 5 Hz apart
NEIGHBOURS = np.array([-4, -3, -2, 2, 3, 4])  # bins that measure the noise at a harmonic
SPAN, STEP = 8 * FRAMES, 2 * FRAMES  # frames to one estimate of frequency, and from one to the next
PROBES_HZ = np.array([-3.4, -2.7, -2.1, -1.5, 1.5, 2.1, 2.7, 3.4])  # from a harmonic, where there is only noise
TRIMMED_MEAN, BURST = 0.65, 1.3  # of noise of power 1 without its extremes, and the rise from which noise is a burst
LOW = 6  # the highest of the harmonics that transformers and lamps give most
KNEE = 6.0  # power over noise from which a harmonic first counts ever less, so that no tone captures the track
MOST_RATIO = 20.0  # of one estimate, in a harmonic's mean power over noise
BESIDE_HZ, PEAK = 0.2, 1.5  # a harmonic is this many times stronger than what lies beside it
LONE_HZ = 0.1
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

    def only(self, chosen: Array) -> "Hum":
        """Keep some of the harmonics, on the same track."""
        signals, weights = self.signals[:, chosen], self.weights[:, chosen]
        return replace(self, harmonics=self.harmonics[chosen], signals=signals, weights=weights)

    def unwound(self, deviation_hz: Array, start: int, end: int) -> tuple[Array, Array]:
        """Return the phase that a track of frequency gives some frames, and their signals with it taken out."""
        times_s = np.arange(start, min(end, len(self.signals))) / FRAMES
        phase = 2 * np.pi / FRAMES * np.interp(times_s - 0.5 / FRAMES, self.times_s, deviation_hz).cumsum()
        return phase, self.signals[start:end] * np.exp(-1j * np.outer(phase, self.harmonics))


def find_hums(sound: Narrowband, band_hz: float) -> list[Hum]:
    """Return the hum at 50 Hz and that at 60 Hz, as far as they are there, the stronger first."""
    if sound.size < SHORTEST_S * RATE:
        return []
    harmonics = {each: HARMONICS[HARMONICS * each + 20 < max(band_hz, 100)] for each in NOMINALS_HZ}
    bins = np.concatenate([harmonics[each] * each * SIZE // RATE for each in NOMINALS_HZ])
    count, page = sound.size * FRAMES // RATE, PAGE * FRAMES // RATE
    signals, weights = np.empty((count, len(bins)), np.complex64), np.empty((count, len(bins)), np.float32)
    for start in range(0, count, page):
        part = slice(start, min(start + page, count))
        signals[part], weights[part] = _baseband(sound, part, bins)
    split = len(harmonics[NOMINALS_HZ[0]])
    parts = zip(NOMINALS_HZ, (slice(split), slice(split, None)), strict=True)
    tracked = (_tracked(each, harmonics[each], signals[:, own], weights[:, own]) for each, own in parts)
    found = sorted(filter(None, tracked), key=lambda hum: (not _unshared(hum).any(), -np.median(hum.strength)))
    if len(found) > 1:  # the weaker must stand without the harmonics that the stronger may have caused
        weaker = found.pop()
        rest = weaker.only(_unshared(weaker))
        if len(rest.harmonics) and (hum := _tracked(rest.nominal_hz, rest.harmonics, rest.signals, rest.weights)):
            found.append(hum)
    return found


def _unshared(hum: Hum) -> Array:
    unshared: Array = hum.harmonics * hum.nominal_hz % math.lcm(*NOMINALS_HZ) > 0
    return unshared


def _baseband(sound: Narrowband, part: slice, bins: Array) -> tuple[Array, Array]:
    """Return the signals and the weights of some frames. Frame n is centred on n / 10 s."""
    checkpoint()
    framed = frames(sound.read((part.start - 1) * SIZE // 2, part.stop * SIZE // 2), SIZE, SIZE // 2)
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
    live = _normalise(signals, weights)
    if np.count_nonzero(live) < 3:
        return None
    shares, chance = np.where(harmonics <= LOW, 0.6, 0.4).astype(np.float32), 1 / np.sqrt(np.count_nonzero(live))
    for is_first in (True, False):
        powers = _powers(signals, weights, np.outer(harmonics, DEVIATIONS_HZ))
        weighed = (KNEE * np.log1p(each / KNEE) if is_first else each for each in powers)
        deviation_hz = best_track(np.concatenate([np.tensordot(shares, each, 1) for each in weighed]))
        along, *beside = _powers_along(signals, weights, np.outer(deviation_hz, harmonics))
        ratios = along[live].clip(max=MOST_RATIO).mean(0) - 1
        usable = (ratios > 0.4 + 8 * chance) & (along.mean(0) > PEAK * np.max([each.mean(0) for each in beside], 0))
        if ratios[usable].sum() < 2 + 25 * chance or not _is_series(harmonics[usable], deviation_hz):
            return None
        harmonics, signals, weights = harmonics[usable], signals[:, usable], weights[:, usable]
        shares = (ratios / (1 + ratios))[usable].astype(np.float32)
    times_s = (np.arange(len(along)) * STEP + (SPAN - 1) / 2) / FRAMES
    strength = (along[:, usable] - 1).sum(1) * (np.abs(deviation_hz) < DEVIATIONS_HZ[-3])  # else it has left the range
    hum = Hum(nominal_hz, harmonics, signals, weights, times_s, deviation_hz, strength)
    return hum if hum.heard.any() else None


def _normalise(signals: Array, weights: Array) -> Array:
    """Scale each harmonic, in place, by the noise just beside it. Return the estimates that hold any sound."""
    probes = np.tile(PROBES_HZ, (signals.shape[1], 1))
    noise = np.concatenate([*_powers(signals, weights, probes)], axis=1)
    live: Array = noise.max((0, 2)) > 0
    middles = np.arange(len(live)) * STEP + SPAN // 2
    for index, own in enumerate(noise if live.any() else ()):
        usual = np.median(own[live]) / np.log(2) + 1e-12
        local = np.sort(own, 1)[:, 1:-2].mean(1) / TRIMMED_MEAN  # a tone on one or two probes is left out
        local = frames(np.pad(local, 2, "edge"), 5, 1).mean(1) / BURST
        scale = np.interp(np.arange(len(signals)), middles, local.clip(usual)).astype(np.float32)
        signals[:, index] /= scale
        weights[:, index] /= scale
    return live


def _is_series(harmonics: Array, deviation_hz: Array) -> bool:
    """Any tone lies near some high harmonic, and in a short recording a few tones may seem to move together.

    A motor runs a little below the grid's frequency, so a lone tone must lie close to it.
    """
    if len(harmonics) == 1:
        return bool(harmonics[0] <= LOW and abs(np.median(deviation_hz)) < LONE_HZ)
    return bool(harmonics[0] <= LOW or len(harmonics) >= (2 if len(deviation_hz) * STEP / FRAMES > 120 else 4))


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
    """Return the power on a track, just below it and just above it: (3, estimates, harmonics)."""
    shifts = _waves(np.array([0, -BESIDE_HZ, BESIDE_HZ])).T
    sums = [(spans * _waves(hertz[part])) @ shifts for part, spans in _windows(signals, weights)]
    powers: Array = np.square(np.abs(np.concatenate(sums))).transpose(2, 0, 1)
    return powers


def _waves(hertz: Array) -> Array:
    angles = (hertz[..., None] * (-2 * np.pi / FRAMES * np.arange(SPAN))).astype(np.float32)
    waves: Array = np.cos(angles) + 1j * np.sin(angles)
    return waves
