"""Which enrolled device made a recording, if any did."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from earwitness.audio.recording import RATE
from earwitness.base.errors import AudioError
from earwitness.base.jobs import Job, running
from earwitness.base.types import Array, PathLike
from earwitness.base.workers import Workers
from earwitness.device.bands import BAND_HZ, DB_PER_NEPER, FAITHFUL, bands_at
from earwitness.device.channel import Pooled, pool
from earwitness.device.identify.measure import measure
from earwitness.device.identify.model import DeviceModel
from earwitness.device.identify.probability import NONE_FROM, needed_probability
from earwitness.device.reading import Sources, device_exhibit, each_recording
from earwitness.device.spreads import ripple_variances
from earwitness.exhibit.mono import Mono
from earwitness.exhibit.reading import Reading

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
    `probability_needed`. `verdict` is the name, "none of these" or "inconclusive".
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


@dataclass(frozen=True, eq=False)
class Identifications:
    """The answers, in the order of the recordings, and the model that gave them."""

    results: Sequence[Identification]
    model: DeviceModel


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
    exhibit = measured.exhibit
    rate = min(exhibit.facts.sample_rate, model.sample_rate, RATE)
    found_hz = min(exhibit.conditions.bandwidth_hz, rate / 2)
    needed_hz = NEEDED_BAND * min(FAITHFUL * model.sample_rate, *(device.bandwidth_hz for device in model.devices))
    if found_hz < needed_hz:
        raise AudioError(
            exhibit.facts.file, f"is too narrow: its band ends at {found_hz:.0f} Hz, and {needed_hz:.0f} Hz are needed"
        )
    pooled = pool(measured.estimates, bands_at(rate), network)
    scores = model.classifier.scores(pooled)
    probabilities, of_none = model.calibration.probabilities(scores)
    order = np.argsort(-scores.devices, kind="stable")
    closest = model.paper[1].vote(measured.features) if model.paper else int(order[0])
    names = [device.name for device in model.devices]
    needed = needed_probability(scores)
    device = names[closest] if probabilities[closest] >= needed else ""
    return Identification(
        file=exhibit.facts.file,
        closest=names[closest],
        device=device,
        verdict=device or (NONE if of_none >= NONE_FROM else INCONCLUSIVE),
        probability=float(probabilities[closest].round(3)),
        probability_needed=needed,
        probability_of_none=round(of_none, 3),
        probabilities=dict(zip([names[index] for index in order], probabilities[order].round(3).tolist(), strict=True)),
        exhibit=exhibit,
        responses=_responses(model, pooled, list(dict.fromkeys([closest, *order]))[:CURVES]),
    )


def _responses(model: DeviceModel, pooled: Pooled, shown: list[int]) -> Responses:
    expected, variances = model.classifier.expected(pooled), ripple_variances(model.classifier.spread(pooled))
    relative = np.vstack([pooled.channel, expected[shown]]) - expected.mean(0)
    levels = relative @ (1 / variances) / (1 / variances).sum()
    recording_db, *devices_db = (DB_PER_NEPER * (relative - levels[:, None])).round(2)
    return Responses(
        frequency_hz=BAND_HZ[: len(variances)].round(),
        recording_db=recording_db,
        doubt_db=(DB_PER_NEPER * np.sqrt(variances)).round(2),
        devices_db={model.devices[index].name: curve for index, curve in zip(shown, devices_db, strict=True)},
    )
