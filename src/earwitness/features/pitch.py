"""The pitch and the periodicity of speech, from the autocorrelation of a sample of its frames (Boersma 1993)."""

import numpy as np
from scipy import fft

from earwitness.audio.recording import RATE
from earwitness.base.types import Array
from earwitness.features.presence import Sound
from earwitness.features.spectrum import SPEECH_HOP, frames, power_spectra

WINDOW = np.hanning(640).astype(np.float32)  # 40 ms
SIZE = 1_024
LAGS = np.arange(RATE // 450, RATE // 65)
VOICED = 0.6  # periodicity
MOST_FRAMES = 500
OCTAVE_COST = 0.04
_OWN = fft.irfft(np.abs(fft.rfft(WINDOW, SIZE)) ** 2)


def periods(framed: Array) -> tuple[Array, Array]:
    """Return the pitch in hertz and the periodicity, about 0 to 1, of each of (frames, 640)."""
    power = power_spectra(framed, WINDOW, SIZE)
    power[:, :3] = 0  # offset and rumble
    correlation = fft.irfft(power**0.75)  # flattened a little, so that one formant cannot pass for the pitch
    relative = correlation[:, LAGS] / (correlation[:, :1] + 1e-30) * (_OWN[0] / _OWN[LAGS])
    best = (relative - OCTAVE_COST * np.log2(LAGS)).argmax(1)
    return RATE / LAGS[best], relative[np.arange(len(best)), best]


def median_pitch_hz(sound: Sound, selected: Array | None = None) -> float:
    """Return the middle pitch of the voiced speech in a sound or its selected frames; NaN where there is little."""
    framed, speech = frames(sound.signal, len(WINDOW), SPEECH_HOP), sound.presence.speech
    places = np.flatnonzero((speech if selected is None else speech & selected)[2 : len(framed) + 2])
    hertz, periodicity = periods(framed[places[:: len(places) // MOST_FRAMES + 1]] / np.float32(sound.peak + 1e-30))
    voiced = hertz[periodicity > VOICED]
    return float(np.median(voiced)) if len(voiced) > max(0.1 * len(hertz), 10) else np.nan
