"""Taking hum, buzz and steady tones out by subtraction, so that the speech at the same frequencies stays.

Each line's amplitude and phase are followed through the moments in which speech leaves it clear. A mains frequency
wanders, and its high harmonics wander most, so each bin gets the memory that best predicts frames it has not seen.
"""

import numpy as np

from earwitness.audio.recording import RATE
from earwitness.base.types import Array
from earwitness.features.hum import HOP, LOBE, SIZE, find_hum
from earwitness.features.presence import widen
from earwitness.features.spectrum import istft, stft

MEMORIES = (0.3, 0.6, 0.85, 0.97)  # the say of a frame in the next one's estimate
ROUNDS = 2
BLIND = SIZE // HOP - 1  # frames on each side that share samples with a frame
RUMBLE_HZ = (62, 85)  # nothing passes below the first, and all above the second
RUMBLE_SHARE = 0.1  # of the power, below the first


def dehum(signal: Array) -> tuple[Array, Array]:
    """Return a mono 16 kHz signal without its steady lines, and their frequencies, strongest first."""
    if (hum := find_hum(signal)) is None:
        return signal, np.zeros(0)
    spectra, guess = stft(np.c_[signal - signal.mean(), hum.samples], SIZE, HOP).swapaxes(0, 1)
    lines = np.zeros(spectra.shape[1], bool)
    lines[np.rint(hum.hertz * SIZE / RATE).astype(int)] = True
    lobes = widen(lines, LOBE)
    followed = guess[:, lobes]
    for _ in range(ROUNDS):
        followed = _followed(spectra[:, lobes], followed)
    found = np.zeros_like(spectra)
    found[:, lobes] = followed
    return signal - istft(found, HOP, len(signal)), hum.hertz


def without_rumble(signal: Array) -> Array | None:
    """Cut what lies below all voices, which includes the mains' fundamental, unless there is too little to matter."""
    spectra = stft(signal[:, None] - signal.mean(), SIZE, HOP)[:, 0]
    gains = np.interp(np.fft.rfftfreq(SIZE, 1 / RATE), RUMBLE_HZ, (0, 1)).astype(np.float32)
    power = np.square(np.abs(spectra), dtype=float).sum(0)
    return istft(spectra * gains, HOP, len(signal)) if power[gains == 0].sum() > RUMBLE_SHARE * power.sum() else None


def _followed(spectra: Array, guess: Array) -> Array:
    """Improve a guess at the lines in (frames, bins). Frames count by how little else they hold."""
    from scipy.ndimage import uniform_filter1d

    rest = uniform_filter1d(np.square(np.abs(spectra - guess), dtype=float), 3, axis=0)
    floor = np.quantile(rest, 0.25, axis=0) + 1e-4 * np.mean(np.abs(guess) ** 2, 0) + 1e-30
    weights = floor / (np.maximum(rest, 0) + floor)
    steps = (weights[1:] * weights[:-1] * spectra[1:] * spectra[:-1].conj()).sum(0)
    turning = np.exp(1j * np.angle(steps) * np.arange(len(spectra))[:, None])
    still = spectra / turning
    best, least = np.zeros_like(still), np.log(np.abs(still) ** 2 + floor).sum(0)
    for memory in MEMORIES:
        (seen, unseen), (counted, uncounted) = _smoothed(weights * still, memory), _smoothed(weights, memory)
        cost = np.log(np.abs(still - unseen / uncounted) ** 2 + floor).sum(0)
        best, least = np.where(cost < least, seen / counted, best), np.minimum(cost, least)
    followed: Array = best * turning
    return followed


def _smoothed(values: Array, memory: float) -> tuple[Array, Array]:
    """Sum along time with fading weights: over all frames, and over those that share no samples with each frame."""
    from scipy.signal import lfilter

    before, after = lfilter([1], [1, -memory], values, 0), lfilter([1], [1, -memory], values[::-1], 0)[::-1]
    apart = np.zeros_like(before)
    apart[BLIND:] += before[:-BLIND]
    apart[:-BLIND] += after[BLIND:]
    return before + after - values, apart
