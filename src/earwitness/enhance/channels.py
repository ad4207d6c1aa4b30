"""What to listen to in a block of several channels. Channels are never simply averaged.

Every choice rests on the recording itself: on how much of it the speech presence network finds to be speech. The
known speaker plays no part in it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from earwitness.base.types import Array
from earwitness.enhance.beamformer import extract_talker
from earwitness.enhance.ica import independent_components
from earwitness.features.presence import Sound
from earwitness.features.spectrum import BANDS, FFT_SIZE, SPEECH_HOP, nearest_bands, stft

ONE_SIGNAL = 1e-4  # share of a channel's power that the other does not explain
CODING_RESIDUE = 0.1  # the most of it that lossy coding may account for
MONO = "one signal in all channels, treated as mono"
BEAMFORMER = "the room beamformer"
CLEAN_DB = 25  # above this SNR, separation has nothing to gain
LEAST_GAIN = 0.01  # in clarity, to prefer a processed signal; smaller gains are within the measure's own error
PARTY_FRAMES = 100  # of speech that is one channel's own
PARTY_RATIO = 10  # in power, over the other channel
ECHOIC_DB = 12  # above this SNR, the beamformer distorts as much as it takes away
CODING_COHERENCE = 0.1
SPEECH_BINS = slice(8, 112)  # 250 to 3,500 Hz
SHORTEST = 16_000  # samples worth separating


@dataclass(frozen=True, eq=False)
class TreatedChannel:
    """A sound to analyse, the `channel` (from 0) that it mostly comes from, and how it was got.

    With one party on each channel, `own` marks the frames in which this channel is the louder.
    """

    sound: Sound
    channel: int
    method: str
    own: Array | None = None
    separated: bool = False


def treat_channels(samples: Array) -> list[TreatedChannel]:
    """Turn (samples, channels) into one sound, or into one for each party where each has a channel."""
    if samples.shape[1] == 1:
        return [TreatedChannel(Sound(samples[:, 0]), 0, "")]
    sounds = [Sound(np.ascontiguousarray(channel)) for channel in samples.T]
    loudest = int(np.argmax([sound.signal.std() for sound in sounds]))
    live = [index for index, sound in enumerate(sounds) if sound.signal.std() > 1e-4 * sounds[loudest].signal.std()]
    if len(live) < 2:
        return [TreatedChannel(sounds[loudest], loudest, f"channel {loudest + 1} used: the rest are silent")]
    if all(one_signal(sounds[index].signal, sounds[loudest].signal) for index in live):
        return [TreatedChannel(sounds[loudest], loudest, MONO)]
    live.sort(key=lambda index: -clarity(sounds[index]))
    parties = live[:1]
    for index in live[1:]:
        if all(_takes_turns(sounds[index], sounds[party]) for party in parties):
            parties.append(index)
    if len(parties) > 1:
        louder = np.argmax([_levels(sounds[index]) for index in parties], axis=0)
        return [
            TreatedChannel(sounds[i], i, "one party on each channel", louder == parties.index(i))
            for i in sorted(parties)
        ]
    return [_best_of_pair(sounds[live[0]], sounds[live[1]], live[0])]


def clarity(sound: Sound) -> float:
    """Return the mean share of the talker over all frames and bands, from 0 to 1."""
    return float(sound.presence.share.mean()) if len(sound.bands) else 0.0


def snr_db(sound: Sound) -> float:
    """Return the talker's power over that of everything else, over the whole sound."""
    speech = (sound.bands * sound.presence.share).mean()
    return float(10 * np.log10((speech + 1e-20) / (sound.presence.noise.mean() + 1e-20)))


def one_signal(one: Array, other: Array) -> bool:
    """Tell whether two channels differ only in level or polarity, or one is silent."""
    return not (one.std() and other.std()) or _unexplained(one, other) < ONE_SIGNAL


def ica_speech(pair: Array) -> Sound:
    """Return the output of FastICA that holds the speech."""
    return max((Sound(np.ascontiguousarray(source)) for source in independent_components(pair).T), key=clarity)


def _best_of_pair(better: Sound, other: Sound, channel: int) -> TreatedChannel:
    best = TreatedChannel(
        better, channel, f"channel {channel + 1} used: it is the clearest, and separation gained nothing"
    )
    residue = _unexplained(other.signal, better.signal)
    if len(better.signal) < SHORTEST or residue < ONE_SIGNAL:
        return best
    pair = np.stack([better.signal, other.signal], 1)

    def improved(method: str, separate: Callable[[Array], Sound], below_db: float) -> TreatedChannel:
        if snr_db(best.sound) < below_db:
            candidate = separate(pair)
            if clarity(candidate) > clarity(best.sound) + LEAST_GAIN and _keeps_speech(candidate, better):
                return TreatedChannel(candidate, channel, f"two microphones, separated by {method}", separated=True)
        return best

    best = improved("FastICA", ica_speech, CLEAN_DB)
    if not best.separated and residue < CODING_RESIDUE and _differ_by_coding(better, other):
        return TreatedChannel(better, channel, MONO)
    return improved(BEAMFORMER, partial(extract_talker, first=better), ECHOIC_DB)


def _unexplained(signal: Array, by: Array) -> float:
    return float(1 - np.corrcoef(signal, by)[0, 1] ** 2)


def _differ_by_coding(one: Sound, other: Sound) -> bool:
    """Tell coding noise from what a second microphone adds, by what is left when one channel is taken from the other.

    Coding noise is as loud as the speech lets it be, yet has no phase in common with it. Between microphones there
    is left either the speech itself, or a background that does not follow the speech.
    """
    residue = other.signal - one.signal * (np.vdot(one.signal, other.signal) / np.vdot(one.signal, one.signal))
    spectra = stft(np.stack([one.signal, residue], 1) / one.peak, FFT_SIZE, SPEECH_HOP)[1:][
        : len(one.bands), :, SPEECH_BINS
    ]
    weights = one.presence.share[:, nearest_bands(BANDS, FFT_SIZE)[SPEECH_BINS]] ** 4 + 1e-9
    powers = np.abs(spectra) ** 2 + 1e-15
    in_speech = (weights[:, None] * powers).sum(0)
    coherence = np.abs((weights * spectra[:, 0] * spectra[:, 1].conj()).sum(0)) ** 2 / in_speech[0].astype(np.float64)
    coherence /= in_speech[1] + 1e-3 * in_speech[0]  # a trace of speech is left by any error in the gain
    rises = np.log(in_speech / weights.sum(0) / np.median(powers, 0)).mean(1)
    return bool(np.median(coherence) < CODING_COHERENCE and rises[1] > 0.3 * rises[0])


def _levels(sound: Sound) -> Array:
    """Return each frame's speech power over 0.3 s, relative to the channel's loud frames."""
    power = np.convolve((sound.bands * sound.presence.share).sum(1), np.ones(31))[15:-15]
    relative: Array = power / (np.percentile(power, 98) + 1e-20)
    return relative


def _takes_turns(one: Sound, other: Sound) -> bool:
    """Tell whether each channel has clear speech at times when the other is far quieter."""
    if min(one.presence.speech.sum(), other.presence.speech.sum()) < PARTY_FRAMES:
        return False
    if min(snr_db(one), snr_db(other)) < -3:
        return False
    first, second = _levels(one), _levels(other)
    return all(
        np.count_nonzero(sound.presence.speech & (own > PARTY_RATIO * rival) & (own > 0.02)) >= PARTY_FRAMES
        for sound, own, rival in ((one, first, second), (other, second, first))
    )


def _keeps_speech(separated: Sound, channel: Sound) -> bool:
    """Tell whether speech that is plain in the channel is still there: a second talker must not vanish as noise."""
    before, after = _levels(channel), _levels(separated)
    plain = (channel.bands * channel.presence.share).sum(1) > 5 * channel.bands.shape[1] * channel.presence.noise
    return bool(np.count_nonzero(plain & (before > 0.02) & (before > PARTY_RATIO * after)) < PARTY_FRAMES)
