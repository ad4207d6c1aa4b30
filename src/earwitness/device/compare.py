"""How strongly two recordings support one device over two. No enrolment is needed."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from earwitness.audio.recording import Source
from earwitness.base.brief import brief
from earwitness.base.errors import AudioError
from earwitness.base.jobs import Job, running
from earwitness.base.workers import cores, single_threaded
from earwitness.device.identify.measure import Measured, measure
from earwitness.device.likeness import GRADES, Pairs, grade_of, log10_ratios, traits_model
from earwitness.device.profile import Profile, band_used, shared
from earwitness.device.reading import demanded, device_exhibit, same_sound
from earwitness.device.recoding import excerpts, has_met, trait_shift
from earwitness.evidence.metrics import Performance
from earwitness.evidence.verbal import strength, times
from earwitness.exhibit.mono import Mono
from earwitness.exhibit.reading import Reading
from earwitness.exhibit.selection import Exhibit
from earwitness.simulate.recoding import Coding, recoded

SHORTEST_S = 4.0
EXCERPTS = 6  # segments of a recording that pass through the other's codec
SAME = "One device made both recordings, in the same place or in different ones."
DIFFERENT = "Two devices of different models made them, in the same place or in different ones."


@dataclass(frozen=True, eq=False)
class DeviceComparison:
    """`log10_lr` sets `same` against `different`, within `bounds`. `band_hz` is the band that both recordings have.

    `first_through` and `second_through` name the other recording's coding, where this one was passed through it.
    `validation` holds the figures for such comparisons, of "simulated" phones and of "real" recordings.
    """

    log10_lr: float
    verbal: str
    same: str
    different: str
    bounds: tuple[float, float]
    band_hz: tuple[float, float]
    first: Reading
    second: Reading
    first_through: str
    second_through: str
    validation: Mapping[str, Performance]
    traits_model: str

    __repr__ = brief


def compare_devices(
    first: Source | Exhibit,
    second: Source | Exhibit,
    *,
    channel: int | None = None,
    track: int | None = None,
    format: str | None = None,
    job: Job | None = None,
) -> DeviceComparison:
    """Compare two recordings, each a file, an array with its rate, or an `Exhibit`. Their order changes nothing."""
    exhibits = [device_exhibit(source, channel, track, format) for source in (first, second)]
    with running(job), single_threaded():
        (one, own), (other, others) = (demanded(_measured, exhibit) for exhibit in exhibits)
        if same_sound(one.exhibit, other.exhibit):
            raise AudioError(exhibits[1].title, f"is the same recording as {exhibits[0].title}")
        through = _needed(own, others), _needed(others, own)
        own, others = map(_recoded, exhibits, (one, other), (own, others), through)
    model, usable = traits_model(), shared(own, others)
    log10_lr = round(float(log10_ratios(model, Pairs.of([(own, others)]), usable)[0]), 2) + 0.0
    lowest, highest = (round(bound, 2) for bound in model.arrays["calibration"][grade_of(usable), 2:].tolist())
    figures, favoured = (
        model.metadata["validation"][GRADES[grade_of(usable)]],
        "one device" if log10_lr > 0 else "two devices",
    )
    return DeviceComparison(
        log10_lr=log10_lr,
        verbal=f"{strength(log10_lr)} for {favoured if times(log10_lr) > 1 else 'either proposition'}",
        same=SAME,
        different=DIFFERENT,
        bounds=(lowest, highest),
        band_hz=band_used(usable),
        first=one.exhibit,
        second=other.exhibit,
        first_through=str(through[0] or ""),
        second_through=str(through[1] or ""),
        validation={name: Performance(**each) for name, each in figures.items()},
        traits_model=model.sha256,
    )


def _measured(mono: Mono) -> tuple[Measured, Profile]:
    measured = measure(mono, threads=cores(), shortest_s=SHORTEST_S)
    if (profile := measured.profile()) is None:
        raise AudioError(mono.reader.name, "is broken up by digital silence, which hides its device's traits")
    return measured, profile


def _needed(own: Profile, other: Profile) -> Coding | None:
    """Return the other's coding, if this recording has not been through the like."""
    return other.coding if other.coding and not has_met(own.coding, other.coding) else None


def _recoded(exhibit: Exhibit, measured: Measured, profile: Profile, coding: Coding | None) -> Profile:
    if coding is None:
        return profile
    read = partial(excerpts, measured.segments[:EXCERPTS])
    parts = demanded(read, replace(exhibit, track=measured.exhibit.facts.track))
    shifts = [trait_shift(one.stored, recoded(one.stored, one.sample_rate, coding), one.sample_rate) for one in parts]
    return replace(profile, row=profile.row + np.mean(shifts, 0))
