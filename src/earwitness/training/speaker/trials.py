"""Drawing the trials of a built-in calibration from a population's views."""

from dataclasses import dataclass

import numpy as np

from earwitness.base.types import Array
from earwitness.speaker.population.sessions import Population
from earwitness.training.speaker.views import Views

TARGETS_PER_VIEW, MOST_TARGETS = 12, 40_000
STRANGERS_PER_TARGET = 3
SHARES = {"ordinary": 0.42, "alike": 0.32, "one side": 0.18, "each its own": 0.08}


@dataclass(frozen=True, eq=False)
class Pairs:
    """The places of each trial's two views, and that of its stratum in `SHARES`."""

    known: Array
    questioned: Array
    strata: Array

    @property
    def alike(self) -> Array:
        """Where both sides were degraded alike."""
        alike: Array = self.strata == 1
        return alike

    @property
    def apart(self) -> Array:
        """Where one side has a distortion that the other lacks."""
        apart: Array = self.strata > 1
        return apart


def draw_pairs(views: Views, population: Population, emphasis: Array | float = 1) -> Pairs:
    """Draw pairs across sessions and within groups. Every speaker weighs as their `emphasis`, in every stratum.

    Both kinds of pair are drawn for the same views, so that the conditions alone say nothing of who is speaking.
    """
    rng, speakers = np.random.default_rng(0), population.speaker_numbers(views.sessions)
    groups = np.unique([session.group for session in population.sessions], return_inverse=True)[1][views.sessions]
    narrow = np.array([each.narrow for each in views.conditions])
    plain, shared = (views.shared < 0) & ~np.roll(views.known, 1), views.shared >= 0
    sides = [(plain, views.known, groups), (shared, shared, views.shared)]
    sides += [(shared, views.known, groups), (shared, shared, groups)]
    total, drawn = min(TARGETS_PER_VIEW * len(speakers), MOST_TARGETS), []
    for stratum, (share, (askable, knowable, among)) in enumerate(zip(SHARES.values(), sides, strict=True)):
        weights = askable * (emphasis / np.bincount(speakers, askable, np.size(emphasis)).clip(1))[speakers]
        asked = rng.choice(len(speakers), int(share * total), p=weights / weights.sum())
        for keys, repeats in ((among * len(speakers) + speakers, 1), (among, STRANGERS_PER_TARGET)):
            questioned = asked.repeat(repeats)
            apart = views.sessions if repeats == 1 else speakers
            known = _partners(questioned, np.flatnonzero(knowable), keys, apart, rng)
            twin = narrow[questioned] & ~narrow[known]  # the product then hears the known side over a telephone
            kept = (known >= 0) & (views.known[known] | ~twin)
            drawn.append(np.c_[known + twin, questioned, np.full(len(known), stratum)][kept])
    return Pairs(*np.concatenate(drawn).T)


def _partners(views: Array, candidates: Array, keys: Array, apart: Array, rng: np.random.Generator) -> Array:
    """Draw for each view a candidate that has its key and differs in `apart`, or -1 where none turns up."""
    ordered = candidates[np.argsort(keys[candidates], kind="stable")]
    low, high = (np.searchsorted(keys[ordered], keys[views], side) for side in ("left", "right"))
    partners = np.full(len(views), -1)
    for _ in range(8):
        tried = ordered[rng.integers(low, np.maximum(high, low + 1)).clip(max=len(ordered) - 1)]
        partners = np.where((partners < 0) & (high > low) & (apart[tried] != apart[views]), tried, partners)
    return partners
