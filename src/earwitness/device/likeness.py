"""The two small networks of the shipped `traits` model, which weigh the difference between two profiles.

Each has learnt how far a room, a distance, a talker and noise move every trait, and how far another device does. A
trait that rooms move much counts for little. Both give the same answer for either order of the profiles.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from earwitness.base.types import Array
from earwitness.device.profile import LOW_END, Profile, shared
from earwitness.device.traits import TOP_HZ, TRAIT, TRAITS
from earwitness.models.file import Model
from earwitness.models.releases import current_hash, released_model

MOST_PARTS = 3  # the networks have met no longer recordings, so a longer one earns no more
GRADES = ("with_bass", "without_bass")  # whether the offset and the lowest octaves could be compared
CONTEXT = np.r_[TRAIT["offset"][:1], TRAIT["bass"], TRAIT["floor"][:12:2], TRAIT["grain"][:2], TRAIT["range"]]


class Pairs(NamedTuple):
    """What the networks read, a row for each pair: the usable traits' difference, and the context that scales it."""

    difference: Array
    context: Array

    @classmethod
    def of_rows(cls, one: Array, other: Array, usable: Array, parts: Array) -> "Pairs":
        """Take rows of traits and of marks, (pairs, traits), and each side's number of parts, (pairs, 2)."""
        marks = usable[:, [LOW_END[0], TRAIT["rim"][0], TRAIT["grain"][0]]]
        top = np.log((usable * TOP_HZ).max(1) / 7_200)
        brevity = (1 / parts.clip(max=MOST_PARTS)).sum(1)
        context = np.c_[((one + other) / 8 * usable)[:, CONTEXT].clip(-2, 2), marks, top, brevity]
        return cls(((one - other) * usable).astype(np.float32), context.astype(np.float32))

    @classmethod
    def of(cls, pairs: Sequence[tuple[Profile, Profile]], usable: Array | None = None) -> "Pairs":
        """Take profiles. Unless `usable` marks the traits to weigh, those are all that a pair shares."""
        marks = (
            np.array([shared(*pair) for pair in pairs])
            if usable is None
            else np.broadcast_to(usable, (len(pairs), TRAITS))
        )
        one, other = (np.array([pair[side].row for pair in pairs]) for side in range(2))
        return cls.of_rows(one, other, marks, np.array([(one.parts, other.parts) for one, other in pairs]))


def traits_model(digest: str | None = None) -> Model:
    """Return the shipped model, or the earlier one of this SHA-256."""
    return released_model("traits", "traits", digest or current_hash("traits"))


def log_odds(network: Mapping[str, Array], pairs: Pairs) -> Array:
    """Return a network's outputs, (pairs, outputs): the mean of its members, which are the first axis of each array."""
    scaled = pairs.difference / network["scale"]
    sizes = np.log1p(np.square(scaled)) @ network["single"]
    sizes += np.log1p(np.square(scaled @ network["directions"])) @ network["joint"]
    hidden = np.tanh(sizes + pairs.context @ network["context"] + network["offsets"])
    odds: Array = (hidden @ network["last"] + network["offset"]).mean(0, dtype=np.float64)
    return odds


def grade_of(usable: Array) -> int:
    """Return the place in `GRADES` of a comparison of these traits."""
    return int(not usable[LOW_END].all())


def log10_ratios(model: Model, pairs: Pairs, usable: Array) -> Array:
    """Return log10 ratios of one device to two, in any places, within what the model's validation supports."""
    slope, offset, lowest, highest = model.arrays["calibration"][grade_of(usable)].tolist()
    ratios: Array = (slope * log_odds(model.part("ratio"), pairs)[:, 0] + offset).clip(lowest, highest)
    return ratios
