"""The scan's search for a step in a recorder's traits: its offset, its high-pass, its self-noise and its treble.

Real phones differ more in these than in the colour of the speech band, which is what the splice network sees.
Places are counted in cells of `device.traits`.
"""

from typing import NamedTuple

import numpy as np

from earwitness.audio.recording import RATE
from earwitness.base.types import Array
from earwitness.device.likeness import MOST_PARTS, Pairs, log_odds, traits_model
from earwitness.device.profile import Profile
from earwitness.device.scan.timeline import APART_S, highest_peaks
from earwitness.device.traits import CELL, CELL_S, MIDDLE, PART_CELLS, TOP_HZ, TRAIT, TRAITS, traits, traits_of_parts

NOTHING, DEVICE, CODING = range(3)  # what changes at a place
HOP_CELLS = 2
LEAST_ODDS = 1.0  # of a place that is worth weighing
FULL_BAND = 0.4  # of the rate: where the sound ends lower, the rim holds only a converter's leakage
PLACING = np.r_[CELL["bass"], CELL["quiet"][:12]]


class Step(NamedTuple):
    """The log ratios of a new device and of a new coding to no change, and the lower `range` of the two sides."""

    device: float
    coding: float
    range: float


def needed_odds(sample_rate: int) -> float:
    """Return the log ratio from which a step is reported: few joins of one device reach it, at 16 kHz or above."""
    return float(traits_model().metadata["needed_odds"][sample_rate > RATE])


def either_has(one: Profile, other: Profile) -> Array:
    """Mark the traits to weigh across a join. A band that one side lacks is a sign too."""
    top_hz = max(one.band_hz, other.band_hz)
    usable: Array = top_hz >= TOP_HZ
    usable[TRAIT["rim"]] = top_hz >= FULL_BAND * one.sample_rate
    return usable


def proposals(measured: Array, sample_rate: int) -> list[tuple[int, float]]:
    """Return the places at which the traits step, in order, each with its log ratio on 8 s of either side."""
    starts = range(0, len(measured) - PART_CELLS + 1, HOP_CELLS)
    rows, hops = np.full((len(starts), TRAITS), np.nan, np.float32), PART_CELLS // HOP_CELLS
    for row, start in zip(rows, starts, strict=True):
        if len(found := traits(measured[start : start + PART_CELLS])):
            row[:] = found[0]
    if len(rows) <= hops or not (sound := ~np.isnan(rows[:, 0])).any():
        return []
    rows = rows[np.maximum.accumulate(np.where(sound, np.arange(len(rows)), sound.argmax()))]
    whole, network, scores = Profile.of(rows, sample_rate), traits_model().part("join"), []
    for places in np.array_split(np.arange(hops, len(rows)), len(rows) // 500 + 1):
        before = (rows[places - hops] + rows[(places - 2 * hops).clip(0)]) / 2
        after = (rows[places] + rows[(places + hops).clip(max=len(rows) - 1)]) / 2
        parts = np.c_[places / hops, 1 + (len(rows) - 1 - places) / hops].clip(max=2)
        usable = np.tile(either_has(whole, whole), (len(places), 1))
        scores += [*-log_odds(network, Pairs.of_rows(before, after, usable, parts)).min(1)]
    peaks = highest_peaks(np.r_[-np.inf, scores, -np.inf], 2 * APART_S / (HOP_CELLS * CELL_S)) - 1
    kept = [(HOP_CELLS * int(peak + hops), float(scores[peak])) for peak in peaks if scores[peak] >= LEAST_ODDS]
    return [(_placed(measured, place), score) for place, score in kept]


def weigh(before: Array, after: Array, sample_rate: int) -> Step:
    """Weigh the cells on the two sides of a place. Those next to it may hold some of each, and are left out."""
    count = MOST_PARTS * PART_CELLS
    sides = traits_of_parts(before[:-1][-count:]), traits_of_parts(after[1:][:count])
    if not all(map(len, sides)):
        return Step(0, 0, 0)
    one, other = (Profile.of(rows, sample_rate) for rows in sides)
    device, coding = -log_odds(traits_model().part("join"), Pairs.of([(one, other)], either_has(one, other)))[0]
    return Step(device, coding, min(side.row[TRAIT["range"][0]] for side in (one, other)))


def _placed(measured: Array, near: int) -> int:
    """Return the cell within 4 s of another that best divides its neighbourhood, by the ranks of offset and floor."""
    first = max(near - 2 * PART_CELLS, 0)
    index = first + np.flatnonzero(~np.isnan(measured[first : near + 2 * PART_CELLS, 0]))
    if len(index) < 4:
        return near
    own = measured[index]
    level = own[:, CELL["quiet"][MIDDLE]].mean(1, keepdims=True)
    ranks = np.c_[own[:, 0], own[:, PLACING], own[:, PLACING] - level].argsort(0).argsort(0)
    counts = np.arange(1, len(own))
    shifts = (ranks - ranks.mean(0)).cumsum(0)[:-1] / np.sqrt(counts * (len(own) - counts))[:, None]
    strengths = (shifts**8).sum(1) * (np.abs(index[1:] - near) <= PART_CELLS)  # the clearest few decide
    return int(index[1 + strengths.argmax()]) if strengths.any() else near
