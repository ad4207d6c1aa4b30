"""One pass over a recording, 4.096 s at a time, that gathers all that enrolment and identification need of it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from earwitness.audio.recording import RATE, resample
from earwitness.base.errors import AudioError
from earwitness.base.types import Array
from earwitness.device.channel import estimate
from earwitness.device.profile import Profile
from earwitness.device.reading import in_order
from earwitness.device.traits import NO_TRAITS, TRAITS, cells, traits
from earwitness.enhance.spectrogram import SEGMENT_SAMPLES
from earwitness.exhibit.mono import Mono, Part, speech_in
from earwitness.exhibit.reading import Reading
from earwitness.features.quality import Meter
from earwitness.features.spectrum import FRAME_RATE
from earwitness.simulate.chain import Degradation, NoiseSource
from earwitness.simulate.filters import resampled_through
from earwitness.simulate.noise import babble, synthetic_noise

SHORTEST_S = 2.0
LOWEST_RATE_HZ = 8_000
LEAST_SPEECH_S = 0.2  # in a segment that is used
COPY_SNR_DB = (8.0, 32.0)
RICH_SEGMENTS = 16  # of a recording; each later one gets a single noisy copy


@dataclass(frozen=True, eq=False)
class Measured:
    """`estimates` and `noisy` are (segments, 5, bands); `features` has a row for each segment too.

    `segments` numbers them in the recording, from 0. Their `traits` are NaN where digital silence breaks one up.
    """

    exhibit: Reading
    estimates: Array
    noisy: Array
    features: Array
    traits: Array
    segments: Sequence[int]

    def profile(self, which: slice = slice(None)) -> Profile | None:
        """Pool the traits of the segments, or of some of them, if any has traits."""
        rows = self.traits[which][~np.isnan(self.traits[which, 0])]
        return Profile.of_file(rows, self.exhibit.facts) if len(rows) else None


@dataclass(frozen=True, eq=False)
class _Segment:
    speech: list[tuple[float, float]]
    meter: Meter
    clean: Array
    noisy: Array
    feature: Array
    traits: Array
    index: int


def measure(
    mono: Mono,
    *,
    sample_rate: int = RATE,
    copies: int = 0,
    feature: Callable[[Array], Array] | None = None,
    threads: int = 1,
    network: str | None = None,
    shortest_s: float = SHORTEST_S,
) -> Measured:
    """Measure the segments that hold speech, as a recorder of `sample_rate` would have kept them.

    Up to `copies` noisy copies of each are measured too, and `feature` is computed for each where it is given.
    `network` is the SHA-256 of the channel network to use, if not the shipped one.
    """

    def one(item: tuple[int, Part]) -> _Segment | None:
        index, part = item
        segment = part.signal
        speech, meter = speech_in(segment, index * SEGMENT_SAMPLES / RATE)
        if meter.speech_frames < LEAST_SPEECH_S * FRAME_RATE:
            return None
        narrowed = resampled_through(segment, sample_rate)
        if not len(clean := estimate(narrowed, network)):
            return None
        count = copies if index < RICH_SEGMENTS else min(copies, 1)
        noisy = np.concatenate(
            [clean[:0], *(estimate(copy, network) for copy in _noisy_copies(segment, count, sample_rate))]
        )
        found = traits(cells(part.stored, part.sample_rate)) if part.sample_rate >= LOWEST_RATE_HZ else NO_TRAITS
        row = found[0] if len(found) else np.full(TRAITS, np.nan)
        return _Segment(speech, meter, clean, noisy, feature(narrowed) if feature else np.zeros(0), row, index)

    segments = enumerate(mono.parts(SEGMENT_SAMPLES, native=True))
    used = list(filter(None, in_order(one, segments, threads)))
    meter, speech = sum((part.meter for part in used), Meter()), [times for part in used for times in part.speech]
    exhibit = mono.reading(meter, speech, shortest_s=shortest_s)
    if exhibit.facts.sample_rate < LOWEST_RATE_HZ:
        raise AudioError(
            exhibit.facts.file, f"has a rate of {exhibit.facts.sample_rate} Hz, and {LOWEST_RATE_HZ} Hz are needed"
        )
    estimates, noisy = np.concatenate([part.clean for part in used]), np.concatenate([part.noisy for part in used])
    rows, indices = np.array([part.traits for part in used]), [part.index for part in used]
    return Measured(exhibit, estimates, noisy, np.array([part.feature for part in used]), rows, indices)


def _noisy_copies(segment: Array, count: int, sample_rate: int) -> Iterator[Array]:
    """Add white or coloured noise or babble, seeded by the sound itself, so that no name or order changes it."""
    rng = np.random.default_rng(segment[::4096].view(np.uint32))
    for _ in range(count):
        kind = rng.random()
        if kind < 0.3:
            noise = rng.standard_normal(len(segment), np.float32)
        elif kind < 0.65:
            noise = synthetic_noise(len(segment), rng)
        else:  # another speed moves the device's own peaks and dips, so that the crowd does not share them
            speed = rng.choice([0.7, 0.8, 1.2])
            noise = babble([resample(segment - segment.mean(), RATE * speed, RATE)], len(segment), rng)
        chain = Degradation(noise=_given(noise), snr_db=rng.uniform(*COPY_SNR_DB), sample_rate=sample_rate)
        yield chain.apply(segment, rng)


def _given(noise: Array) -> NoiseSource:
    """The noise is drawn before its level, as it was for every model that users have enrolled."""
    return lambda _length, _rng: noise
