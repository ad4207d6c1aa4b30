"""Telling whether channels hold different talkers, who may take turns or talk at once.

One talker gives each frequency band a steady level difference between two channels, whatever is said. Two talkers give
two, far apart, and even while both talk each has bands and moments of their own. Only the distance between the two
differences counts, so the talkers' levels and the channels' gains do not.
"""

from collections.abc import Sequence
from itertools import permutations

import numpy as np

from earwitness.audio.recording import decibels
from earwitness.base.types import Array
from earwitness.features.presence import Sound
from earwitness.features.spectrum import istft, stft

PARTY_FRAMES = 100  # of speech that is one channel's own
APART_DB = 16  # between two talkers' level differences
CROSSTALK_DB = 8  # a cell this near to another talker's level difference is that talker's crosstalk
CELL_FRAMES, CELL_BANDS = 5, 4  # a cell is smoothed over these
SPEECH_SHARE = 0.7  # the talker's, in a cell that counts as speech
LOUD_DB = 25  # below a band's loud cells, where the ones that count end
STEADY_FRAMES = 31  # over which a frame's owner is decided
SIZE, HOP = 2_048, 512  # of the transform in which crosstalk is cancelled
ROUNDS = 4
LEAST_CANCELLED = 0.02  # share of a channel's power; for less, the channel is left as it is


def find_parties(sounds: Sequence[Sound]) -> dict[int, tuple[Sound, Array]]:
    """Return, by place, each party's sound and the frames that are its own; nothing unless there are several.

    Of channels that hold the same talker, the first is taken.
    """
    cells = {place: _Cells(sound) for place, sound in enumerate(sounds) if _speaks(sound)}
    parties: list[int] = []
    for place in cells:
        if all(_two_talkers(cells[place], cells[party]) for party in parties):
            parties.append(place)
    for place in parties[::-1]:  # a channel that only mixes the others has nothing of its own
        own = _own_frames(cells[place], [cells[other] for other in parties if other != place], cells[place].power)
        if np.count_nonzero(own & sounds[place].presence.speech) < PARTY_FRAMES:
            parties.remove(place)
    if len(parties) < 2:
        return {}
    cleaned = {place: sounds[place] for place in parties}
    for place, other in permutations(parties, 2):
        cleaned[place] = _without_crosstalk(cleaned[place], sounds[other])
    return {
        place: (sound, _own_frames(cells[place], [cells[i] for i in parties if i != place], _cells(sound.bands)))
        for place, sound in cleaned.items()
    }


class _Cells:
    """A channel in coarse cells of time and frequency: their `power`, and those that are plainly `speech`."""

    def __init__(self, sound: Sound) -> None:
        self.power = _cells(sound.bands)
        self.level_db = decibels(self.power + np.float32(1e-5) * self.power.mean(0))
        talker = _cells(sound.bands * sound.presence.share) > SPEECH_SHARE * self.power
        loud = self.level_db > np.percentile(self.level_db, 99, axis=0) - LOUD_DB
        self.speech = talker & loud & sound.presence.speech[:, None]

    def lead_db(self, other: "_Cells") -> Array:
        """Return, for each band, how far this channel's talker is above the other channel. NaN where none speaks."""
        leads = (self.level_db - other.level_db).T
        return np.array(
            [
                np.percentile(lead[speech], 80) if np.count_nonzero(speech) >= 2 * CELL_FRAMES else np.nan
                for lead, speech in zip(leads, self.speech.T, strict=True)
            ]
        )


def _speaks(sound: Sound) -> bool:
    return sound.presence.credible and int(sound.presence.speech.sum()) >= PARTY_FRAMES


def _cells(bands: Array) -> Array:
    wide = np.pad(bands.reshape(len(bands), -1, CELL_BANDS).sum(2), [(CELL_FRAMES // 2, CELL_FRAMES // 2), (0, 0)])
    smooth: Array = np.sum([wide[shift : shift + len(bands)] for shift in range(CELL_FRAMES)], 0)
    return smooth


def _two_talkers(one: _Cells, other: _Cells) -> bool:
    """Tell whether each channel has speech, for long enough, whose level difference is far from the other's talker."""
    for own, rival in ((one, other), (other, one)):
        apart = own.speech & (own.level_db - rival.level_db + rival.lead_db(own) > APART_DB)
        if np.count_nonzero(apart.sum(1) >= 3) < PARTY_FRAMES:
            return False
    return True


def _own_frames(own: _Cells, rivals: Sequence[_Cells], power: Array) -> Array:
    """Mark the frames in which most of `power` lies in cells that no rival's crosstalk explains."""
    crosstalk = np.zeros(power.shape, bool)
    for rival in rivals:
        crosstalk |= own.level_db - rival.level_db + rival.lead_db(own) < CROSSTALK_DB
    balance = np.where(crosstalk, -power, power).sum(1)
    mine: Array = np.convolve(balance, np.ones(STEADY_FRAMES), "same") >= 0
    return mine


def _without_crosstalk(sound: Sound, rival: Sound) -> Sound:
    """Take from each frequency what the rival channel predicts, fitted where the channel's own talker is quiet."""
    spectra = stft(np.stack([sound.signal / sound.peak, rival.signal / rival.peak], 1), SIZE, HOP)
    main, reference = spectra[:, 0], spectra[:, 1]
    cross, power, rest = main * reference.conj(), np.abs(reference) ** 2, main
    for _ in range(ROUNDS):
        left = np.abs(rest) ** 2
        weights = 1 / (left + 0.1 * left.mean(1, keepdims=True) + 1e-4 * left.mean() + 1e-20)
        rest = main - reference * ((weights * cross).sum(0) / ((weights * power).sum(0) + 1e-20))
    if np.linalg.norm(main - rest) ** 2 < LEAST_CANCELLED * np.linalg.norm(main) ** 2:
        return sound
    return Sound(istft(rest, HOP, len(sound.signal)) * sound.peak)
