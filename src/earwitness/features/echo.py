"""Distinct echoes, as peaks in the cepstrum of the long-term spectrum (Bogert, Healy and Tukey 1963)."""

from dataclasses import dataclass

import numpy as np
from scipy import fft

from earwitness.audio.recording import RATE
from earwitness.base.types import Array
from earwitness.features.spectrum import frames, power_spectra

SIZE = 32_768
WINDOW = np.hanning(SIZE).astype(np.float32)
SHORTEST, LONGEST = 32, 6_400  # delays in samples: 2 to 400 ms
BAND_HZ = (200, 3_400)  # which every line carries
AROUND = 160  # samples on each side, against which a peak is judged
PROMINENCE = 10  # times the median size around it
LEAST_GAIN, MOST_GAIN = 0.25, 0.9
PITCH_DELAY, PITCH_GAIN = 256, 1.0  # up to this delay, a voice's pitch leaves a peak of this over sqrt(seconds)
SAME_PATH = 0.2  # the correlation of two cepstra from which they share a response
REPEATS = 5  # of an echo that feeds back


@dataclass(frozen=True)
class Echo:
    """A copy of the sound, `delay_s` later and `gain` times as large. With `feedback` it is echoed in turn."""

    delay_s: float
    gain: float
    feedback: bool

    def response(self) -> Array:
        """Return the impulse response."""
        orders, delay = np.arange(1 + (REPEATS if self.feedback else 1)), round(self.delay_s * RATE)
        response = np.zeros(delay * orders[-1] + 1, np.float32)
        response[delay * orders] = self.gain**orders
        return response

    def removed(self, signal: Array) -> Array:
        """Take this echo out of a signal."""
        size = fft.next_fast_len(len(signal) + 4 * SIZE, real=True)
        dry: Array = fft.irfft(fft.rfft(signal, size) / fft.rfft(self.response(), size), size)[: len(signal)]
        return dry


def cepstrum(signal: Array) -> Array:
    """Return the long-term cepstrum of a mono 16 kHz signal that has no hum, whose lines would pass for echoes."""
    framed = frames(np.pad(signal / (np.abs(signal).max() + 1e-30), (0, max(SIZE - len(signal), 0))), SIZE, SIZE // 4)
    power, hertz = power_spectra(framed, WINDOW, SIZE), np.fft.rfftfreq(SIZE, 1 / RATE)
    band = (hertz > BAND_HZ[0]) & (hertz < BAND_HZ[1])
    levels = np.log(power[:, band] + 1e-9 * power.mean() + 1e-30).mean(0)
    weights, weighed = np.hanning(len(levels)) ** 0.5, np.zeros(len(hertz))
    weighed[band] = weights * (levels - np.average(levels, weights=weights))
    delays: Array = fft.irfft(weighed)[: 2 * LONGEST] * SIZE / (2 * weights.sum())
    return delays


def find_echo(delays: Array, duration_s: float) -> Echo | None:
    """Return the strongest distinct echo in the `cepstrum` of so much speech."""
    sizes = np.abs(delays[:LONGEST])
    sizes[:PITCH_DELAY] *= sizes[:PITCH_DELAY] > PITCH_GAIN / np.sqrt(duration_s)
    delay = SHORTEST + int(sizes[SHORTEST:].argmax())
    gain = np.sign(delays[delay]) * sizes[delay] / (WINDOW[delay:] @ WINDOW[:-delay] / (WINDOW @ WINDOW)) ** 2
    around = np.median(np.abs(delays[max(delay - AROUND, delay // 2) : delay + min(AROUND, delay)]))
    if abs(gain) < LEAST_GAIN or sizes[delay] < PROMINENCE * around:
        return None
    return Echo(delay / RATE, round(float(np.clip(gain, -MOST_GAIN, MOST_GAIN)), 2), bool(delays[2 * delay] > 0))


def same_path(one: Array, other: Array) -> bool:
    """Tell by their cepstra whether two recordings came through one response: one room, at the same two spots."""
    first, second = (delays[PITCH_DELAY : LONGEST // 2] for delays in (one, other))
    return bool(first @ second > SAME_PATH * np.linalg.norm(first) * np.linalg.norm(second))
