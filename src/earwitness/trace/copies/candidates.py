"""Pairs of places whose waveforms may be the same, in time near linear in the length of the recording.

Landmarks are the waveform's highest peaks, so a copy has many at the same samples. The signs of the waveform around a
landmark are its signature. Landmarks that share a random choice of those signs are paired, and kept if most of the
others agree too. A word that is spoken again has other signs, since its pitch never repeats exactly.
"""

from dataclasses import dataclass

import numpy as np

from earwitness.base.jobs import checkpoint
from earwitness.base.types import Array
from earwitness.trace.narrowband import PAGE, RATE, Narrowband

CELL = 128  # samples: a landmark is the highest peak of its cell
QUIET = 0.4  # the share of a page's cells that are too quiet to have a landmark
REACH, WORDS = 512, 4  # samples on each side of a landmark, and 64-bit words, of its signature
TABLES, SPARE_BITS = 24, 1  # choices of signs, and how many more each has than it takes to count the landmarks
NEIGHBOURS = 8  # later landmarks with the same choice of signs that each is paired with
ALIKE = 0.72  # the least share of their signs that a pair has in common
LEAST_LAG = RATE // 4
STRETCH = 2 * RATE  # pairs vote together within this time
BAND_HZ = (200, 1_500)
OFFSETS = np.random.default_rng(0).permutation(np.linspace(-REACH, REACH - 1, 64 * WORDS).astype(int))


@dataclass(frozen=True)
class Candidate:
    """The landmarks from `first` to `last` recur `lag` samples later, the one at `best` most clearly."""

    first: int
    last: int
    best: int
    lag: int


def candidates(sound: Narrowband, most: int) -> list[Candidate]:
    """Return the places with the most votes, the likeliest first."""
    pages = [_landmarks(sound, start) for start in range(0, max(sound.size, 1), PAGE)]
    places, signatures = (np.concatenate(each) for each in zip(*pages, strict=True))
    del pages
    rng, bits = np.random.default_rng(0), int(np.log2(len(places) + 256)) + SPARE_BITS
    masks = [np.uint64(sum(1 << bit for bit in rng.permutation(64)[:bits].tolist())) for _ in range(TABLES)]
    pairs = [_pairs(places, signatures, signatures[:, index % WORDS] & mask) for index, mask in enumerate(masks)]
    earlier, later = np.divmod(np.unique(np.concatenate(pairs)), max(len(places), 1))
    if not len(earlier):
        return []
    starts, lags = places[earlier], places[later] - places[earlier]
    keys = starts // STRETCH * (sound.size + 8) + lags
    order = np.argsort(keys, kind="stable")
    starts, lags, likeness = starts[order], lags[order], _likeness(signatures, earlier, later)[order]
    groups = np.flatnonzero(np.diff(keys[order], prepend=-8) > 1)
    best = np.argsort(-np.add.reduceat(np.square(likeness - 0.65), groups), kind="stable")[:most]
    spans = [slice(*each) for each in np.c_[groups, np.r_[groups[1:], len(starts)]][best]]
    found = [(starts[span], span.start + likeness[span].argmax()) for span in spans]
    return [Candidate(int(own.min()), int(own.max()), int(starts[top]), int(lags[top])) for own, top in found]


def _landmarks(sound: Narrowband, start: int) -> tuple[Array, Array]:
    """Return the places of a page's landmarks, and their signatures, (landmarks, words)."""
    checkpoint()
    margin, taps = REACH, np.arange(-24, 25)
    low, high = (2 * hertz / RATE * np.sinc(2 * hertz / RATE * taps) for hertz in BAND_HZ)
    size = -(-min(PAGE, sound.size - start) // CELL) * CELL
    signal = sound.read(start - margin, start + size + margin)
    signal = np.convolve(signal, ((high - low) * np.hanning(len(taps))).astype(np.float32), "same")
    sizes = np.abs(signal)
    peaks = sizes.reshape(-1, CELL).argmax(1) + np.arange(0, len(sizes), CELL)
    peaks = peaks[margin // CELL : -margin // CELL]
    peaks = peaks[sizes[peaks] > np.quantile(np.r_[sizes[peaks], 0], QUIET) + 1e-6]
    bits = signal[peaks[:, None] + OFFSETS] * signal[peaks, None] > 0
    return peaks + start - margin, np.packbits(bits, axis=1).view(np.uint64)


def _likeness(signatures: Array, one: Array, other: Array) -> Array:
    likeness: Array = 1 - np.bitwise_count(signatures[one] ^ signatures[other]).sum(1) / (64 * WORDS)
    return likeness


def _pairs(places: Array, signatures: Array, hashes: Array) -> Array:
    """Return each pair of like landmarks that share a hash, as one number. A very common hash is a tone's."""
    checkpoint()
    order = np.argsort(hashes, kind="stable")
    hashes = hashes[order]
    counts = np.diff(np.r_[0, 1 + np.flatnonzero(hashes[1:] != hashes[:-1]), len(hashes)])
    rare = np.repeat(counts <= 4 * NEIGHBOURS, counts)
    found = []
    for step in range(1, NEIGHBOURS + 1):
        same = np.flatnonzero((hashes[step:] == hashes[:-step]) & rare[step:])
        one, other = order[same], order[same + step]
        kept = (places[other] - places[one] >= LEAST_LAG) & (_likeness(signatures, one, other) >= ALIKE)
        found.append(one[kept] * len(places) + other[kept])
    return np.concatenate(found)
