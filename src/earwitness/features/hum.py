"""Hum, buzz and steady tones: narrow lines that stay in the spectrum while speech comes and goes."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from earwitness.audio.recording import RATE, decibels
from earwitness.base.types import Array
from earwitness.features.presence import widen
from earwitness.features.spectrum import istft, stft

SIZE, HOP = 4_096, 1_024  # bins of 3.9 Hz, which part the harmonics of 50 Hz
EDGE = SIZE // HOP  # frames at each end, which reach beyond the signal
FEWEST_FRAMES = 16
QUIET = 0.25  # the quantile over time that stands for a bin
QUIETEST, FIRM = 0.05, 0.5  # at this quantile a line keeps so much of its size, which a level voice's pitch does not
AROUND, LOBE = 6, 2  # bins on each side: of a line's surroundings, and of the line itself
PROMINENCE_DB, CHANCE_DB = 7, 30  # a line stands the first above its surroundings, and the second / sqrt(frames) more
LOWEST_HZ = 90  # for a line to count toward the level; an engine hears next to nothing of lower ones
COVERED = 1.2  # times a line's steady size, from which its phase is trusted less and less
CARRY = 0.6 ** np.abs(np.arange(-30, 31))  # the say of neighbouring frames in a phase
WEAKEST_DB = 32  # below the rest of the signal


@dataclass(frozen=True, eq=False)
class Hum:
    """Lines at `hertz`, strongest first, and their `samples`, which lie `snr_db` below the rest of the signal."""

    hertz: Array
    snr_db: float
    samples: Array

    def shares_lines(self, other: "Hum") -> bool:
        """Tell whether most of this hum's ten strongest lines are in another."""
        return bool(np.mean(np.abs(self.hertz[:10, None] - other.hertz).min(1) < 1.5 * RATE / SIZE) > 0.5)


def find_hum(signal: Array) -> Hum | None:
    """Return the lines of a mono 16 kHz signal, unless they are too weak to matter."""
    spectra = stft(signal[:, None] - signal.mean(), SIZE, HOP)[:, 0]
    sizes = np.abs(spectra)
    whole = sizes[EDGE:-EDGE]
    whole = whole[whole.max(1) > 1e-4 * sizes.max()]  # digital silence says nothing of the hum
    if len(whole) < FEWEST_FRAMES:
        return None
    quietest, steady = np.quantile(whole, (QUIETEST, QUIET), axis=0)
    around = sliding_window_view(np.pad(steady, AROUND, "reflect"), 2 * AROUND + 1)
    needed = 10 ** ((PROMINENCE_DB + CHANCE_DB / np.sqrt(len(whole))) / 20)
    floor = np.maximum(np.median(around[:, :AROUND], 1), np.median(around[:, -AROUND:], 1))
    lines = (steady >= around[:, AROUND - LOBE : AROUND + LOBE + 1].max(1)) & (steady > needed * floor)
    if not lines.any():
        return None
    hertz, lobes = np.fft.rfftfreq(SIZE, 1 / RATE), widen(lines, LOBE)
    kept = np.zeros_like(spectra)
    kept[:, lobes] = _without_voice(spectra[:, lobes], steady[lobes])
    rest = np.square(np.abs(spectra - kept), dtype=float).sum()
    powers = np.square(np.abs(kept), dtype=float).sum(0)
    firm = widen(lines & (quietest > FIRM * steady) & (hertz >= LOWEST_HZ), LOBE)
    if powers[firm].sum() <= rest * 10 ** (-WEAKEST_DB / 10):
        return None
    strongest = np.argsort(-steady[lines])
    return Hum(hertz[lines][strongest], round(float(decibels(rest / powers.sum())), 1), istft(kept, HOP, len(signal)))


def _without_voice(spectra: Array, steady: Array) -> Array:
    """Hold (frames, bins) to their steady sizes, and carry each phase on through the frames where speech covers it."""
    from scipy.ndimage import convolve1d

    sizes = np.abs(spectra) + 1e-30
    phases = spectra / sizes * np.minimum(COVERED * steady / sizes, 1) ** 6
    turning = np.exp(1j * np.angle((phases[1:] * phases[:-1].conj()).sum(0)) * np.arange(len(phases))[:, None])
    carried = turning * convolve1d(phases / turning, CARRY, axis=0, mode="constant")
    held: Array = np.minimum(sizes, steady) * np.exp(1j * np.angle(carried))
    return held
