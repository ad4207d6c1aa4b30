"""A whole track in a thousand spectra, and a stretch of it to listen to."""

import numpy as np

from earwitness.audio.recording import RATE, decibels
from earwitness.base.types import Array
from earwitness.exhibit.reader import Reader
from earwitness.features.spectrum import BIN_HZ, FRAME_RATE, speech_spectra

COLUMNS = 1_000


def overview_db(reader: Reader, track: int, channel: int | None = None) -> Array:
    """Return the level, (bins, columns), of the chosen channel, else of `channel`, else of all together."""
    step = max(1, round(reader.audio(track).facts.duration_s * FRAME_RATE / COLUMNS))
    columns, rest = [], np.zeros((0, len(BIN_HZ)), np.float32)
    for block in reader.blocks(track):
        signals = _only(block.samples, channel).T
        power = np.concatenate([rest, np.sum([speech_spectra(signal) for signal in signals], 0)])
        whole = len(power) // step * step
        columns.append(power[:whole].reshape(-1, step, len(BIN_HZ)).mean(1))
        rest = power[whole:]
    return decibels(np.concatenate(columns).T)


def stretch(reader: Reader, track: int, start_s: float, seconds: int, channel: int | None = None) -> Array:
    """Return (frames, channels) at 16 kHz of up to `seconds` from `start_s`, and read no further."""
    first, parts = int(start_s * RATE), []
    for block in reader.blocks(track):
        low, high = first - block.start, first + seconds * RATE - block.start
        parts.append(_only(block.samples, channel)[max(low, 0) : high].copy())
        if high <= len(block.samples):
            break
    return np.concatenate(parts)


def _only(samples: Array, channel: int | None) -> Array:
    """A reader with a chosen channel has left the others out already."""
    return samples if channel is None or samples.shape[1] == 1 else samples[:, channel - 1 : channel]
