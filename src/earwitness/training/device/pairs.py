"""The pairs of takes that the networks of traits learn from."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations, product
from typing import NamedTuple

from numpy.random import Generator

from earwitness.audio.recording import RATE
from earwitness.base.types import Array
from earwitness.device.profile import Profile
from earwitness.device.scan.steps import CODING, DEVICE, NOTHING
from earwitness.device.traits import EDGES_HZ
from earwitness.simulate.recoding import Coding
from earwitness.training.device.scenes import PHONES, Scene

ONE_MICROPHONE, UNKNOWN_PHONES = "cr", "so"  # CREMA-D has one; speechocean762 does not say who shares one
SHORT, NARROW = 0.3, 0.15  # shares of profiles that are cut short, and of pairs that are cut to a narrower band
HIDDEN = 0.3  # share of scenes with a pair in which one file has been through a codec and does not show it


class Trial(NamedTuple):
    """Two profiles, and what differs between them: `NOTHING`, the `DEVICE` or the `CODING`."""

    one: Profile
    other: Profile
    change: int


def _trials(
    rng: Generator, one: Array, other: Array, change: int, rate: int, coding: Coding | None = None
) -> Iterator[Trial]:
    """Yield the trial of two takes, unless digital silence breaks up one of them."""

    def some(rows: Array) -> Array:
        return rng.permutation(rows)[: rng.integers(1, 3)] if rng.random() < SHORT else rows

    if len(one) and len(other):
        first, second = (Profile.of(some(rows), rate, coding) for rows in (one, other))
        if rng.random() < NARROW:
            top_hz = min(rng.choice(EDGES_HZ[8:]), first.band_hz, second.band_hz)
            first, second = replace(first, band_hz=top_hz), replace(second, band_hz=top_hz, sample_rate=0)
        yield Trial(first, second, change)


def ratio_trials(scenes: Sequence[Scene], rng: Generator) -> Iterator[Trial]:
    """Pair every two sounds, on one phone and on two.

    Both kinds of pair share a place and a talker equally often, so that sharing those is no evidence.
    """
    draw = partial(_trials, rng)
    for scene in scenes:
        takes, rate = scene.takes, scene.sample_rate
        for one, other in combinations(takes, 2):
            if one[1] != other[1]:
                yield from draw(takes[one], takes[other], int(one[0] != other[0]), rate)
        coded = scene.coded
        for one, other in combinations(coded, 2):
            for coding in (scene.coding, scene.coding, None):  # a file that was converted since does not show it
                yield from draw(coded[one], coded[other], int(one[0] != other[0]), rate, coding)
        if rng.random() < HIDDEN:
            for phone in range(PHONES):
                yield from draw(coded[0, 1], takes[phone, 0], int(phone > 0), rate)


def real_trials(scenes: Sequence[Scene], rng: Generator, *, coded: bool = False) -> Iterator[Trial]:
    """Pair real recordings as they are, and with `coded` also with the second through a codec.

    A person is taken to keep one device, and others of the same corpus to have others.
    """
    draw = partial(_trials, rng)
    for index, scene in enumerate(scenes):
        corpus, first = scene.person[:2], scene.takes[0, 0]
        others = [one for one in scenes[index + 1 : index + 4] if one.person[:2] == corpus != UNKNOWN_PHONES]
        for other in [scene, *others]:
            change = NOTHING if other is scene or corpus == ONE_MICROPHONE else DEVICE
            yield from draw(first, other.takes[0, 1], change, RATE)
            if coded:
                yield from draw(first, other.coded[0, 1], change, RATE, other.coding)


def join_trials(scenes: Sequence[Scene], rng: Generator) -> Iterator[Trial]:
    """Pair the two sounds of one place, as the sides of a join. A change of both device and coding is one of coding."""
    draw = partial(_trials, rng)
    for scene in scenes:
        takes, coded, rate = scene.takes, scene.coded, scene.sample_rate
        for one, other in product(range(PHONES), repeat=2):
            for _ in range(1 + (one == other)):
                yield from draw(takes[one, 0], takes[other, 1], DEVICE if one != other else NOTHING, rate)
        for plain, lossy in (((0, 0), (0, 1)), ((1, 1), (1, 0))) * 2:
            yield from draw(takes[plain], coded[lossy], CODING, rate)
        yield from draw(coded[1, 0], coded[0, 1], DEVICE, rate)
        if (0, 2) in coded:
            yield from draw(coded[0, 1], coded[0, 2], NOTHING, rate)
