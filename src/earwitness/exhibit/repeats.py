"""Speech that a file holds twice, as a stereo and a 5.1 mix do, found by the rise and fall of its level.

It is decided moment by moment, so a track that repeats another and adds a commentary keeps the commentary.
"""

from dataclasses import dataclass

import numpy as np

from earwitness.base.types import Array
from earwitness.exhibit.envelope import level_changes, speech_envelope
from earwitness.features.presence import Sound, runs

MOST_LAG = 100  # frames by which a copy may be out of step
LEAST_ECHO_LAG = 5  # within one track, what another channel shares sooner is crosstalk, which has been dealt with
WINDOW = np.ones(301)  # frames
SAME = 0.75  # correlation, in a window that is repeated
LEAST_NEW_FRAMES = 100  # of speech between repeated stretches; less is an error at their edges


@dataclass(frozen=True, eq=False)
class _Met:
    track: int
    start: int
    changes: Array


class Repeats:
    """Remembers the level of each sound that it is shown, at 2 bytes a frame."""

    def __init__(self) -> None:
        self._met: list[_Met] = []

    def mark(self, track: int, start: int, sound: Sound, used: Array) -> Array:
        """Mark the frames of a sound that repeat an earlier one at about the same time. Only `used` frames count."""
        repeated = np.zeros(len(used), bool)
        if not used.any():
            return repeated
        changes = np.pad(level_changes(speech_envelope(sound)), (3, 0)) * used
        for met in self._met:
            if met.start < start + len(used) and start < met.start + len(met.changes):
                lag, same = _agreement(changes, met.changes, met.start - start)
                repeated |= same & (met.track != track or abs(lag) >= LEAST_ECHO_LAG)
        self._met.append(_Met(track, start, changes.astype(np.float16)))
        if repeated.any():
            speech = sound.presence.speech & used
            for low, high in runs(~repeated):
                repeated[low:high] = np.count_nonzero(speech[low:high]) < LEAST_NEW_FRAMES
        return repeated


def _agreement(own: Array, other: Array, offset: int) -> tuple[int, Array]:
    """Return the lag at which `other`, which begins `offset` frames later, fits best, and the frames where it fits."""
    places = np.arange(-MOST_LAG, len(own) + MOST_LAG) - offset
    around = np.where((places >= 0) & (places < len(other)), other[places.clip(0, len(other) - 1)], 0).astype(float)
    best = int(np.correlate(around, own).argmax())
    aligned, half = around[best : best + len(own)], len(WINDOW) // 2
    shared, mine, theirs = (np.convolve(each, WINDOW)[half:-half] for each in (own * aligned, own**2, aligned**2))
    return best - MOST_LAG, shared > SAME * np.sqrt(mine * theirs + 1e-6)
