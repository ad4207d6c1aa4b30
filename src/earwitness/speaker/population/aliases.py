"""Finding one person under two names, in a population or between it and the known speaker.

Every population has sound-alikes, and its error rates are honest only with them in it. Two names are therefore taken
for one person only where they score far above the sound-alikes, near to what one speaker's own sessions score. Where
the recordings cannot tell those two levels apart, nobody is.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np

from earwitness.base.types import Array
from earwitness.speaker.engines.engine import Engine
from earwitness.speaker.voiceprint import Voiceprint, weigh

CANDIDATES = 2  # for each speaker: those nearest by first sessions, which are then compared by all
TOWARD_OWN = 0.7  # of the way from the usual score of a speaker's nearest stranger to that of own sessions
LEAST_GAP = 1.0  # between those two, in standard deviations of all strangers' scores
PAIRS_AT_ONCE = 50_000


@dataclass(frozen=True, eq=False)
class Resemblance:
    """`pairs` has the mean score of speakers who sound alike, and `threshold` that from which they are one person."""

    engine: Engine
    prints: Mapping[int, Sequence[Voiceprint]]
    pairs: Mapping[tuple[int, int], float]
    threshold: float

    @classmethod
    def among(cls, engine: Engine, prints: Mapping[int, Sequence[Voiceprint]]) -> "Resemblance":
        """Compare speakers, given by number with a print for each session."""
        speakers, own = sorted(prints), [list(combinations(each, 2)) for each in prints.values() if len(each) > 1]
        if len(speakers) <= CANDIDATES or not own:
            return cls(engine, prints, {}, math.inf)
        table, above = np.full((len(speakers),) * 2, -np.inf), np.triu_indices(len(speakers), 1)
        table[above] = _scores(engine, [prints[speaker][0] for speaker in speakers], *above)
        nearest = np.array(speakers)[np.argsort(-np.maximum(table, table.T))[:, :CANDIDATES]].tolist()
        rows = [
            [(min(one, other), max(one, other)) for other in row] for one, row in zip(speakers, nearest, strict=True)
        ]
        close = sorted({pair for row in rows for pair in row})
        means = _means(engine, [list(product(prints[one], prints[other])) for one, other in close])
        pairs = dict(zip(close, means, strict=True))
        alike = float(np.median([max(pairs[pair] for pair in row) for row in rows]))
        gap = float(np.median(_means(engine, own))) - alike
        return cls(
            engine, prints, pairs, alike + TOWARD_OWN * gap if gap > LEAST_GAP * table[above].std() else math.inf
        )

    def doubles(self) -> dict[int, int]:
        """Return each speaker who is an earlier one again, with that one."""
        return {later: earlier for (earlier, later), score in self.pairs.items() if score > self.threshold}

    def aliases(self, voice: Voiceprint) -> list[int]:
        """Return the speakers who are the person with this print."""
        means = _means(self.engine, [[(voice, each) for each in own] for own in self.prints.values()])
        return [speaker for speaker, score in zip(self.prints, means, strict=True) if score > self.threshold]


def _means(engine: Engine, groups: Sequence[Sequence[tuple[Voiceprint, Voiceprint]]]) -> list[float]:
    prints = [each for group in groups for pair in group for each in pair]
    scores = _scores(engine, prints, np.arange(0, len(prints), 2), np.arange(1, len(prints), 2))
    return [float(part.mean()) for part in np.split(scores, np.cumsum([*map(len, groups)]))[:-1]]


def _scores(engine: Engine, prints: Sequence[Voiceprint], left: Array, right: Array) -> Array:
    """The back end's own scores, on whose scale the constants above were chosen."""
    parts = [slice(start, start + PAIRS_AT_ONCE) for start in range(0, len(left), PAIRS_AT_ONCE)]
    return np.concatenate([np.zeros(0), *(weigh(engine, prints, left[part], right[part]).score for part in parts)])
