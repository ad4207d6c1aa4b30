"""Which enrolled device made a recording, if any did."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from earwitness.audio.recording import RATE
from earwitness.base.brief import brief
from earwitness.base.errors import AudioError
from earwitness.base.jobs import Job, running
from earwitness.base.types import Array, PathLike
from earwitness.base.workers import Workers
from earwitness.device.bands import BAND_HZ, DB_PER_NEPER, FAITHFUL, bands_at
from earwitness.device.channel import Pooled, pool
from earwitness.device.identify.classifier import Classifier
from earwitness.device.identify.measure import Measured, measure
from earwitness.device.identify.model import DeviceModel
from earwitness.device.identify.probability import NONE_FROM
from earwitness.device.reading import Sources, device_exhibit, each_recording
from earwitness.device.recoding import has_met
from earwitness.device.spreads import ripple_variances
from earwitness.exhibit.mono import Mono
from earwitness.exhibit.reading import Reading
from earwitness.simulate.recoding import Coding

NONE, INCONCLUSIVE = "none of these", "inconclusive"
NEEDED_BAND = 0.7  # share of the narrowest band in the enrolment
CURVES = 3  # likeliest devices whose responses are kept


@dataclass(frozen=True, eq=False)
class Responses:
    """The recording's response and those expected of the likeliest devices, relative to the average enrolled device.

    `doubt_db` is one standard deviation of the estimate's peaks and dips; its broad shape is less sure.
    """

    frequency_hz: Array
    recording_db: Array
    doubt_db: Array
    devices_db: Mapping[str, Array]


@dataclass(frozen=True, eq=False)
class Identification:
    """The answer for one recording. A refused one has only `file` and `problem`.

    `probability` is that of `closest`, and `device` repeats that name only where the probability is at least
    `probability_needed`. `verdict` is the name, "none of these", or "inconclusive" for the `reason` given.

    `log10_lr` sets `closest` against its strongest rival, an enrolled device or a stranger. `basis` is "colour" or
    "traits", whichever the answer rests on. `coding` is the recording's lossy coding, and `recoded_as` the nearest one
    that the enrolment was passed through.
    """

    file: str
    problem: str = ""
    closest: str = ""
    device: str = ""
    verdict: str = ""
    probability: float | None = None
    probability_needed: float | None = None
    probability_of_none: float | None = None
    probabilities: Mapping[str, float] = field(default_factory=dict)
    exhibit: Reading | None = None
    responses: Responses | None = None
    log10_lr: float | None = None
    reason: str = ""
    basis: str = ""
    coding: str = ""
    recoded_as: str = ""

    _gist = ("file", "verdict")
    __repr__ = brief


@dataclass(frozen=True, eq=False)
class Identifications:
    """The answers, in the order of the recordings, and the model that gave them."""

    results: Sequence[Identification]
    model: DeviceModel

    __repr__ = brief


def identify_device(
    recordings: Sources,
    model: DeviceModel | PathLike,
    *,
    channel: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    track: int | None = None,
    format: str | None = None,
    job: Job | None = None,
) -> Identifications:
    """Identify the device of each recording: a file, a folder, an array, an `Exhibit`, or a list of those."""
    pool_of_workers = Workers(workers, scheduler)
    model = model if isinstance(model, DeviceModel) else DeviceModel.load(model)
    task, choose = partial(_identify, model), partial(device_exhibit, channel=channel, track=track, format=format)
    with running(job):
        results = each_recording(
            task, Identification, recordings, choose=choose, workers=pool_of_workers, description="Identifying"
        )
    return Identifications(results, model)


def _identify(model: DeviceModel, threads: int, mono: Mono) -> Identification:
    feature, network = model.paper and model.paper[0], model.classifier.network
    measured = measure(mono, sample_rate=model.sample_rate, feature=feature, threads=threads, network=network)
    return judged(model, measured)


def judged(model: DeviceModel, measured: Measured) -> Identification:
    """Answer for a measured recording, or refuse it if its band is much narrower than the enrolment's."""
    exhibit, profile = measured.exhibit, measured.profile()
    rate = min(exhibit.facts.sample_rate, model.sample_rate, RATE)
    found_hz = min(exhibit.conditions.bandwidth_hz, rate / 2)
    needed_hz = NEEDED_BAND * min(FAITHFUL * model.sample_rate, *(device.bandwidth_hz for device in model.devices))
    if found_hz < needed_hz:
        raise AudioError(
            exhibit.facts.file, f"is too narrow: its band ends at {found_hz:.0f} Hz, and {needed_hz:.0f} Hz are needed"
        )
    classifier, signatures, coding, near = model.classifier, model.signatures, profile.coding if profile else None, None
    if coding and signatures and model.recodings:
        near = model.recodings.nearest(coding)
        classifier, signatures = model.recodings.through(coding, classifier, signatures)
    pooled, names = pool(measured.estimates, bands_at(rate), classifier.network), [one.name for one in model.devices]
    scores = signatures.scores(classifier, pooled, profile) if signatures else classifier.scores(pooled)
    alike = [[*map(names.index, pair)] for pair in model.validation.alike] if model.validation else []
    found = model.calibration.judge(scores, alike)
    closest = model.paper[1].vote(measured.features) if model.paper else int(found.order[0])
    device = names[closest] if found.probabilities[closest] >= found.needed else ""
    unmet = coding and not (signatures and all(has_met(one.coding, coding) for one in signatures.profiles))
    excluded = found.of_none >= NONE_FROM and not unmet  # another encoder may differ from ours as devices do
    twins = [names[index] for index in sorted({index for pair in alike if closest in pair for index in pair})]
    return Identification(
        file=exhibit.facts.file,
        closest=names[closest],
        device=device,
        verdict=device or (NONE if excluded else INCONCLUSIVE),
        probability=float(found.probabilities[closest].round(3)),
        probability_needed=found.needed,
        probability_of_none=round(found.of_none, 3),
        probabilities={names[index]: float(found.probabilities[index].round(3)) for index in found.order},
        exhibit=exhibit,
        responses=_responses(classifier, names, pooled, list(dict.fromkeys([closest, *found.order]))[:CURVES]),
        log10_lr=float(found.log10_lr[closest].round(2)) + 0.0,
        reason="" if device or excluded else _reason(twins, coding if unmet else None, by_traits=found.by_traits),
        basis="traits" if found.by_traits else "colour",
        coding=str(coding or ""),
        recoded_as=str(near or ""),
    )


def _reason(twins: Sequence[str], coding: Coding | None, *, by_traits: bool) -> str:
    if twins:
        return f"{' and '.join(twins)} cannot be told apart"
    if coding:
        return f"{coding.codec} coding leaves too little of what tells the devices apart"
    if by_traits:
        return "its colour fits no device well, which another room would explain, and its traits do not decide"
    return "no device is likely enough"


def _responses(classifier: Classifier, names: Sequence[str], pooled: Pooled, shown: list[int]) -> Responses:
    expected, variances = classifier.expected(pooled), ripple_variances(classifier.spread(pooled))
    relative = np.vstack([pooled.channel, expected[shown]]) - expected.mean(0)
    levels = relative @ (1 / variances) / (1 / variances).sum()
    recording_db, *devices_db = (DB_PER_NEPER * (relative - levels[:, None])).round(2)
    return Responses(
        frequency_hz=BAND_HZ[: len(variances)].round(),
        recording_db=recording_db,
        doubt_db=(DB_PER_NEPER * np.sqrt(variances)).round(2),
        devices_db={names[index]: curve for index, curve in zip(shown, devices_db, strict=True)},
    )
