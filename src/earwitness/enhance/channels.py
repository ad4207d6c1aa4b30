"""What to listen to in a block of several channels. Channels are never simply averaged.

Every choice rests on the recording itself: on how much of it the speech presence network finds to be speech. The
known speaker plays no part in it.
"""

from dataclasses import dataclass

import numpy as np

from earwitness.base.types import Array
from earwitness.enhance.beamformer import extract_talker
from earwitness.enhance.ica import independent_components
from earwitness.enhance.parties import PARTY_FRAMES, find_parties
from earwitness.enhance.treatment import Method, Treatment
from earwitness.features.presence import Sound
from earwitness.features.spectrum import BANDS, FFT_SIZE, SPEECH_HOP, nearest_bands, stft

ONE_SIGNAL = 1e-4  # share of a channel's power that the other does not explain
CODING_RESIDUE = 0.1  # the most of it that lossy coding may account for
SECOND_TALKER_RESIDUE = 0.02  # the least of it that may be a second talker; less is mostly coding noise
CLEAN_DB = 25  # above this SNR, separation has nothing to gain
LEAST_GAIN = 0.01  # in clarity, to prefer a processed signal; smaller gains are within the measure's own error
CLEAR_GAIN = 5 * LEAST_GAIN  # with less, FastICA may only have coloured the noise, which then measures as quieter
LOST_RATIO = 10  # in power: speech that separation lowers by this much is lost
TALKER_DB = 12  # an output of FastICA with this SNR is a talker; a crowd's is far lower
ECHO_CORRELATION = 0.3  # between the levels of FastICA's outputs, from which they are one talker
ECHOIC_DB = 12  # above this SNR, the beamformer distorts as much as it takes away
CODING_COHERENCE = 0.1
SPEECH_BINS = slice(8, 112)  # 250 to 3,500 Hz
SHORTEST = 16_000  # samples worth separating


@dataclass(frozen=True, eq=False)
class TreatedChannel:
    """A sound to analyse, the `channel` (from 0) that it mostly comes from, and how it was got.

    With one party on each channel, `own` marks the frames that hold more than crosstalk from the others.
    """

    sound: Sound
    channel: int
    method: Method
    own: Array | None = None

    @property
    def treatment(self) -> Treatment:
        """What a result says of this."""
        return Treatment(self.method, self.channel + 1 if self.method.names_channel else None)


def treat_channels(samples: Array) -> list[TreatedChannel]:
    """Turn (samples, channels) into one sound, or into one for each party where each has a channel."""
    if samples.shape[1] == 1:
        return [TreatedChannel(Sound(samples[:, 0]), 0, Method.MONO)]
    sounds = [Sound(np.ascontiguousarray(channel)) for channel in samples.T]
    loudest = int(np.argmax([sound.signal.std() for sound in sounds]))
    live = [index for index, sound in enumerate(sounds) if sound.signal.std() > 1e-4 * sounds[loudest].signal.std()]
    if len(live) < 2:
        return [TreatedChannel(sounds[loudest], loudest, Method.REST_SILENT)]
    if all(one_signal(sounds[index].signal, sounds[loudest].signal) for index in live):
        return [TreatedChannel(sounds[loudest], loudest, Method.ONE_SIGNAL)]
    live.sort(key=lambda index: -clarity(sounds[index]))
    if parties := find_parties([sounds[index] for index in live]):
        found = (TreatedChannel(sound, live[place], Method.PARTIES, own) for place, (sound, own) in parties.items())
        return sorted(found, key=lambda treated: treated.channel)
    return _treat_pair(sounds[live[0]], sounds[live[1]], live[0], live[1])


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
    return _ica_outputs(pair)[0]


def _ica_outputs(pair: Array) -> list[Sound]:
    """Return both outputs, the clearer first."""
    outputs = [Sound(np.ascontiguousarray(source)) for source in independent_components(pair).T]
    return sorted(outputs, key=lambda sound: -clarity(sound))


def _treat_pair(better: Sound, other: Sound, channel: int, other_channel: int) -> list[TreatedChannel]:
    best = TreatedChannel(better, channel, Method.CLEAREST)
    residue = _unexplained(other.signal, better.signal)
    if len(better.signal) < SHORTEST or residue < ONE_SIGNAL:
        return [best]
    pair = np.stack([better.signal, other.signal], 1)

    def improved(method: Method, candidate: Sound) -> TreatedChannel:
        gains = clarity(candidate) > clarity(best.sound) + LEAST_GAIN and _keeps_speech(candidate, better)
        return TreatedChannel(candidate, channel, method) if gains else best

    noisy, unlike = snr_db(better) < CLEAN_DB, residue > SECOND_TALKER_RESIDUE
    if noisy or unlike:  # two who talk at once can measure as clean speech
        outputs = _ica_outputs(pair)
        if unlike and _two_sources(*outputs) and (parties := find_parties(outputs)):
            return _by_channel(list(parties.values()), {channel: better, other_channel: other})
        best = improved(Method.FASTICA, outputs[0]) if noisy else best
    if not best.method.separates and residue < CODING_RESIDUE and _differ_by_coding(better, other):
        return [TreatedChannel(better, channel, Method.ONE_SIGNAL)]
    separated = clarity(best.sound) > clarity(better) + CLEAR_GAIN
    echoic = snr_db(best.sound if separated else better) < ECHOIC_DB
    return [improved(Method.BEAMFORMER, extract_talker(pair, better)) if echoic else best]


def _two_sources(one: Sound, other: Sound) -> bool:
    """Tell whether FastICA's lesser output is a talker too, and not an echo, which rises and falls with the first."""
    if snr_db(other) < TALKER_DB:
        return False
    first, second = (np.sqrt(sound.bands.sum(1)) for sound in (one, other))
    return bool(np.corrcoef(first, second)[0, 1] < ECHO_CORRELATION)


def _by_channel(talkers: list[tuple[Sound, Array]], channels: dict[int, Sound]) -> list[TreatedChannel]:
    """Give each of two separated talkers the channel that favours it."""
    order = sorted(channels)
    low, high = (_unexplained(channels[index].signal, talkers[0][0].signal) for index in order)
    return [
        TreatedChannel(sound, index, Method.PARTIES, own)
        for index, (sound, own) in zip(order, talkers if low < high else talkers[::-1], strict=True)
    ]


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


def _keeps_speech(separated: Sound, channel: Sound) -> bool:
    """Tell whether speech that is plain in the channel is still there: a second talker must not vanish as noise."""
    before, after = _levels(channel), _levels(separated)
    plain = (channel.bands * channel.presence.share).sum(1) > 5 * channel.bands.shape[1] * channel.presence.noise
    return bool(np.count_nonzero(plain & (before > 0.02) & (before > LOST_RATIO * after)) < PARTY_FRAMES)
