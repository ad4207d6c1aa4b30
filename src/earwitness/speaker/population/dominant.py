"""The one voice of a population's session."""

import numpy as np

from earwitness.base.errors import AudioError
from earwitness.exhibit.passages import FEWEST_FRAMES, near_speech
from earwitness.features.presence import Sound, widen
from earwitness.features.spectrum import SPEECH_HOP
from earwitness.speaker.diarisation.cells import Cells
from earwitness.speaker.diarisation.clustering import find_voices
from earwitness.speaker.diarisation.turns import shipped_turns
from earwitness.speaker.engines.compact import CELL_FRAMES, cell_frames, shipped_extractor

DOMINANT = 0.75  # of the speech; with less, nothing says which voice is the folder's speaker


def dominant_voice(sound: Sound, name: str) -> tuple[Sound, float]:
    """Return a sound without its other voices, and the share of the speech that was the dominant one's.

    Raises `AudioError` where no voice is clearly dominant.
    """
    selected, finder = near_speech(sound), shipped_extractor()
    if selected.sum() < FEWEST_FRAMES:
        return sound, 1
    division = find_voices(shipped_turns(), shipped_turns().describe(finder, Cells.of(finder, sound, selected)))
    labels = division.labels
    if not labels.max():
        return sound, 1
    shares = np.bincount(labels) / len(labels)
    if shares.max() < DOMINANT:
        raise AudioError(
            name,
            f"holds {len(shares)} voices, and none has the {DOMINANT:.0%} of the speech that would make it the "
            f"speaker's (the most is {shares.max():.0%})",
        )
    others = cell_frames(selected, (labels != shares.argmax()) | division.overlapped)
    kept = ~widen(others, CELL_FRAMES)  # a change of voice is placed only to the nearest cell
    return Sound(sound.signal[: len(kept) * SPEECH_HOP][kept.repeat(SPEECH_HOP)]), float(shares.max())
