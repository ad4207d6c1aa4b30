"""Enrolling devices from recordings made on each."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from earwitness.audio.corpus import labelled
from earwitness.audio.ranges import Ranges
from earwitness.audio.recording import RATE, Source
from earwitness.base.errors import AudioError, EarwitnessError, UsageError
from earwitness.base.files import Skipped, check_output, sha256
from earwitness.base.jobs import Job, running
from earwitness.base.types import PathLike
from earwitness.base.workers import Workers, single_threaded
from earwitness.device.bands import bands_at
from earwitness.device.identify.measure import Measured, measure
from earwitness.device.identify.model import DeviceModel, Enrolled, PaperFeature
from earwitness.device.identify.recoding import EXCERPTS, Recodings
from earwitness.device.identify.signatures import Signatures
from earwitness.device.identify.validation import EnrolmentValidation, cross_validate, fit_both
from earwitness.device.reading import attempt, device_exhibit, same_sound
from earwitness.enhance.spectrogram import denoiser_graph
from earwitness.exhibit.losses import losses
from earwitness.exhibit.selection import Exhibit

METHODS = ("default", "paper")
LEAST_SPEECH_S = 5.0  # for each device
ENOUGH_SPEECH_S = 60.0
FEW_RECORDINGS = 60  # an enrolment of no more gets three noisy copies of each segment in place of one


class _Kept(NamedTuple):
    device: str
    exhibit: Exhibit
    measured: Measured


def train_devices(
    recordings: PathLike | Mapping[str, Sequence[Source | Exhibit]],
    out: PathLike | None = None,
    *,
    method: str = "default",
    denoiser: str | None = None,
    denoiser_model: PathLike | None = None,
    channel: int | None = None,
    workers: int | None = None,
    track: int | None = None,
    format: str | None = None,
    job: Job | None = None,
) -> DeviceModel:
    """Enrol a folder of `<device>/<recordings>`, or recordings by device name, and write the model to `out`.

    `method="paper"` names the closest device as Cuccovillo et al. do, after `denoiser` (DnCNN unless another is
    named). A recording that cannot be used is left out, and named in the model's `left_out`.
    """
    if method not in METHODS:
        raise UsageError(f"there is no method '{method}'; choose from {', '.join(METHODS)}")
    if method != "paper" and (denoiser or denoiser_model):
        raise UsageError("a denoiser belongs to the paper's method; the default method needs none")
    denoiser = denoiser or ("dncnn" if method == "paper" else "none")
    graph = denoiser_graph(denoiser, denoiser_model)
    groups = recordings if isinstance(recordings, Mapping) else labelled(recordings, "device")
    if len(groups) < 2:
        place = "the enrolment" if isinstance(recordings, Mapping) else recordings
        raise EarwitnessError(f"{place}: holds {len(groups)} device(s), and two or more are needed")
    exhibits = [
        (name, device_exhibit(each, channel, track, format)) for name, group in groups.items() for each in group
    ]
    if out is not None:
        check_output(out, inputs=filter(None, [*(each.path for _, each in exhibits), denoiser_model]))

    feature = PaperFeature() if method == "paper" else None
    with running(job):
        kept, left_out = _measure_all(exhibits, RATE, feature, workers)
        rates = {one.measured.exhibit.facts.sample_rate for one in kept}
        sample_rate = min([*rates, RATE])
        if sample_rate < RATE or (feature and rates - {RATE}):
            feature = feature and PaperFeature.for_rates(rates)
            kept, more = _measure_all([(one.device, one.exhibit) for one in kept], sample_rate, feature, workers)
            left_out += more
        devices = [_enrolled(name, kept, left_out) for name in groups]

        names, bands = list(groups), bands_at(sample_rate)
        labels, measured = np.array([names.index(one.device) for one in kept]), [one.measured for one in kept]
        with single_threaded():
            validation, calibration = cross_validate(names, labels, measured, bands)
            classifier, svm = fit_both(labels, measured, bands)
        recodings = Recodings.of(list(_excerpts(names, kept)), classifier, sample_rate, Workers(workers))
    model = DeviceModel(
        devices=devices,
        method=method,
        denoiser=denoiser,
        sample_rate=sample_rate,
        validation=validation,
        warnings=[*_warnings(devices, rates, validation), *_damaged(kept)],
        left_out=[skipped for _, skipped in left_out],
        calibration=calibration,
        classifier=classifier,
        paper=(replace(feature, denoiser=denoiser, graph=graph), svm) if feature and svm else None,
        signatures=Signatures.of(labels, [one.profile() for one in measured]),
        recodings=recodings,
    )
    if out is None:
        return model
    with running(job):
        model.save(out)
    return replace(model, sha256=sha256(out))


def _measure_all(
    exhibits: Sequence[tuple[str, Exhibit]], sample_rate: int, feature: PaperFeature | None, workers: int | None
) -> tuple[list[_Kept], list[tuple[str, Skipped]]]:
    """Return the recordings that can be used, each once and in order of content, and the others by device.

    One file may serve several devices only by different tracks or channels, or by times that do not overlap.
    """
    copies = 3 if len(exhibits) <= FEW_RECORDINGS else 1
    task = partial(attempt, partial(measure, sample_rate=sample_rate, copies=copies, feature=feature))
    results = Workers(workers).map(task, [exhibit for _, exhibit in exhibits], "Enrolling")
    kept: dict[tuple[str, int, int], list[_Kept]] = {}
    left_out = []
    for (device, exhibit), result in zip(exhibits, results, strict=True):
        if isinstance(result, AudioError):
            left_out.append((device, Skipped(exhibit.title, result.cause)))
            continue
        read, own = result.exhibit, _Kept(device, exhibit, result)
        parts = kept.setdefault((read.facts.sha256, read.facts.track, read.channel or 1), [])
        first = next((other for other in parts if same_sound(other.measured.exhibit, read)), own)
        if first.device != device:
            raise AudioError(
                exhibit.title, f"is the same recording as {first.exhibit.title}, enrolled for {first.device}"
            )
        if first is own:
            parts.append(own)
        else:
            left_out.append((device, Skipped(exhibit.title, f"is a copy of {first.exhibit.title}")))
    return [one for content in sorted(kept) for one in sorted(kept[content], key=_times)], left_out


def _excerpts(names: Sequence[str], kept: Sequence[_Kept]) -> Iterator[tuple[int, Exhibit, int]]:
    """Choose early segments of each device, from as many recordings as it has."""
    for device, name in enumerate(names):
        own = [one for one in kept if one.device == name]
        for number in range(math.ceil(EXCERPTS / len(names))):
            one = own[number % len(own)]
            segments, read = one.measured.segments, one.measured.exhibit
            exhibit = replace(one.exhibit, track=read.facts.track)
            yield device, exhibit, segments[min(1 + number // len(own), len(segments) - 1)]


def _times(one: _Kept) -> Ranges:
    return one.measured.exhibit.chosen_times or ((0, math.inf),)


def _damaged(kept: Sequence[_Kept]) -> Iterator[str]:
    for one in kept:
        if damage := one.measured.exhibit.damage:
            yield f"Used what could be read of {one.exhibit.title}: {losses(damage)}."


def _enrolled(name: str, kept: Sequence[_Kept], left_out: Sequence[tuple[str, Skipped]]) -> Enrolled:
    """Describe a device, or refuse it if it has next to no speech."""
    conditions = [one.measured.exhibit.conditions for one in kept if one.device == name]
    speech_s = round(sum(one.net_speech_s for one in conditions), 1)
    if speech_s < LEAST_SPEECH_S:
        cause = next((f"; {skipped.file} {skipped.reason}" for device, skipped in left_out if device == name), "")
        raise EarwitnessError(f"{name}: has {speech_s:g} s of usable speech, and needs {LEAST_SPEECH_S:g} s{cause}")
    return Enrolled(name, len(conditions), speech_s, min(one.bandwidth_hz for one in conditions))


def _warnings(devices: Sequence[Enrolled], rates: set[int], validation: EnrolmentValidation | None) -> Iterator[str]:
    for device in devices:
        if device.speech_s < ENOUGH_SPEECH_S:
            yield f"{device.name} has too little audio: {device.speech_s:.0f} s of speech; a minute or more is better."
        if device.recordings < 2:
            yield f"{device.name} has one recording and is not cross-validated; record several talkers, a file each."
    if min(rates) < min(max(rates), RATE):
        yield f"All audio is read as at {min(rates)} Hz, the lowest rate here, so that the rate is not learnt."
    for one, other in validation.alike if validation else ():
        yield f"{one} and {other} cannot be told apart."
