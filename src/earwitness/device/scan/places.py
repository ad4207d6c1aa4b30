"""The places at which a scan looks closely: those that the splice network proposes, and those where traits step."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from earwitness.audio.ranges import Ranges, within
from earwitness.audio.recording import RATE
from earwitness.base.types import Array
from earwitness.device.scan import contrast, steps, timeline
from earwitness.device.scan.timeline import APART_S, STEP_S, STEP_SAMPLES
from earwitness.device.traits import CELL_S
from earwitness.exhibit.mono import Mono

SIDE_S, SIDE_SPEECH_S = 20.0, 1.0  # a change needs this much speech within this time, on either side
CELL_STEPS = round(CELL_S / STEP_S)


@dataclass(frozen=True)
class Place:
    """A `step` of the timeline, and the splice network's log odds there, unless only the traits proposed it.

    `rank` is the log odds of whichever proposed it. A place's sides end at a neighbour that is likely or likelier.
    """

    step: int
    odds: float | None
    rank: float


@dataclass(frozen=True, eq=False)
class Sides:
    """The audio before and after a place, and the cells of traits of each."""

    place: Place
    signals: tuple[Array, Array]
    cells: tuple[Array, Array]


def find_places(odds: Array, cells: Array, sample_rate: int, speech: Ranges) -> list[Place]:
    """Join both kinds of proposal. Where two lie close together, the splice network's time stands if it is sure."""
    allowed = _between_speech(speech, odds.shape[1])
    places = [Place(one.step, one.odds, one.odds) for one in timeline.proposals(odds, allowed)]
    for cell, score in sorted(steps.proposals(cells, sample_rate), key=lambda found: -found[1]):
        step, rank = min(cell * CELL_STEPS, len(allowed) - 1), score - steps.needed_odds(sample_rate)
        near = [one for one in places if abs(one.step - step) * STEP_S < APART_S]
        if allowed[step] and all(one.rank < min(rank, 0) for one in near):
            own = max((one.odds for one in near if one.odds is not None), default=None)
            places = [*(one for one in places if one not in near), Place(step, own, rank)]
    return sorted(places, key=lambda one: one.step)


def _between_speech(speech: Ranges, count: int) -> Array:
    steps, side = np.arange(count), round(SIDE_S / STEP_S)
    totals = np.r_[0, within(speech, steps * STEP_S).cumsum() * STEP_S]
    before = totals[steps] - totals[(steps - side).clip(0)]
    enough: Array = np.minimum(before, totals[(steps + side).clip(max=count)] - totals[steps]) >= SIDE_SPEECH_S
    return enough


def with_sides(mono: Mono, places: Sequence[Place], cells: Array) -> Iterator[Sides]:
    """Read the audio on both sides of each place, as far as the next one that is likely or likelier."""
    samples, ranks = np.array([one.step * STEP_SAMPLES for one in places]), np.array([one.rank for one in places])
    side, spans = round(SIDE_S * RATE), []
    for at, own in zip(samples.tolist(), ranks, strict=True):
        walls = samples[ranks >= min(own, 0)]
        start = walls[walls < at].max(initial=max(at - side, 0))
        spans.append((int(start), int(walls[walls > at].min(initial=at + side))))
    order = sorted(range(len(spans)), key=lambda index: spans[index][0])
    for index, signal in zip(order, contrast.stretches(mono.blocks(), [spans[i] for i in order]), strict=True):
        (start, end), at = spans[index], samples[index]
        first, middle, last = (round(sample / RATE / CELL_S) for sample in (start, at, end))
        signals = signal[: at - start], signal[at - start :]
        yield Sides(places[index], signals, (cells[first:middle], cells[middle:last]))
