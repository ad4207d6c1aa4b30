"""Whether a repeated sound is speech. Tones, music and machines repeat themselves with nobody's help."""

import numpy as np

from earwitness.audio import recording
from earwitness.base.types import Array
from earwitness.features.presence import Sound
from earwitness.features.spectrum import FRAME_RATE, frames, power_spectra
from earwitness.trace.narrowband import EMPHASIS, RATE, Narrowband

CONTEXT = 2 * RATE  # samples on each side
SPEECH_ODDS = 1.0
SIZE, HOP, LATER = 512, 128, 6  # of frames, and the frames (0.1 s) after which a note is still held
BINS = slice(12, 220)  # 190 to 3,400 Hz
HELD, HELD_WITHOUT_PAUSES = 0.65, 0.29  # the median likeness of the harmonics, from which a sound is music
WITHOUT_PAUSES = 0.58  # the share of loud frames


def speech_at(sound: Narrowband, places: Array) -> Array:
    """Tell for each of some rising places whether the speech detector hears a voice there."""
    start = int(places[0]) - CONTEXT
    signal = sound.read(start, int(places[-1]) + CONTEXT)
    plain = np.convolve(signal, EMPHASIS ** np.arange(64, dtype=np.float32))[: len(signal)]
    odds = Sound(recording.resample(plain, RATE, recording.RATE)).presence.log_odds
    spoken: Array = odds[(places - start) * FRAME_RATE // RATE] >= SPEECH_ODDS
    return spoken


def is_music(sound: Narrowband, start: int, end: int) -> bool:
    """Tell whether the sound around a stretch holds its pitches, as notes do. The detector takes some for speech."""
    from scipy.ndimage import uniform_filter1d

    signal = sound.read(max(start - CONTEXT, 0), min(end + CONTEXT, sound.size))
    power = power_spectra(frames(signal, SIZE, HOP), np.hanning(SIZE).astype(np.float32), SIZE)[:, BINS]
    loud = power.sum(1) > np.quantile(power.sum(1), 0.9) / 20
    sizes = np.sqrt(power) + 1e-12
    harmonics = np.log(sizes + 0.02 * sizes.max(1, keepdims=True))
    harmonics -= uniform_filter1d(harmonics, 15, axis=1)
    harmonics /= np.linalg.norm(harmonics, axis=1, keepdims=True) + 1e-9
    likeness = (harmonics[LATER:] * harmonics[:-LATER]).sum(1)[loud[LATER:] & loud[:-LATER]]
    return bool(
        len(likeness) and np.median(likeness) >= (HELD_WITHOUT_PAUSES if loud.mean() >= WITHOUT_PAUSES else HELD)
    )
