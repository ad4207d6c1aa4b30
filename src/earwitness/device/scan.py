"""Where the microphone changes within a recording. No enrolment is needed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from earwitness.audio.ranges import Ranges, within
from earwitness.audio.recording import RATE
from earwitness.audio.stream import Audio
from earwitness.base.types import Array
from earwitness.base.workers import Workers, threaded
from earwitness.device import timeline
from earwitness.device.reading import Exhibit, MonoAudio, Sources, each_recording, speech_in
from earwitness.device.timeline import BLOCK_STEPS, NEAR, STEP_S, STEP_SAMPLES, TALKER, WITHIN
from earwitness.features.quality import Conditions, Meter

ONE_DEVICE, INCONCLUSIVE = "consistent with one device", "inconclusive"
CHANGE_FROM, DOUBT_FROM = 0.75, 0.4  # strength
SHORTEST_S = 4.0
USUAL_S = 31.0  # a longer recording has more places for a false alarm, so it needs more evidence in proportion
APART_S = 3.5  # the least time between two changes
SIDE_S, SIDE_SPEECH_S = 14.0, 1.0  # a change needs this much speech within this time, on either side
CLEAR_SPEECH_S, CLEAR_SNR_DB = 6.0, 12.0  # with less of either, finding no change says nothing
MOST_POINTS = 2_000  # of the timeline in a result


@dataclass(frozen=True)
class Change:
    """`strength` runs from 0 to 1. It is the network's confidence on simulated joins, not a probability of editing."""

    time_s: float
    strength: float


@dataclass(frozen=True, eq=False)
class Timeline:
    """The highest strength of a new microphone, and of a new talker, in each stretch of `step_s`."""

    step_s: float
    microphone: Array
    talker: Array


@dataclass(frozen=True, eq=False)
class Scan:
    """The answer for one recording. A refused one has only `file` and `problem`.

    `verdict` is "consistent with one device", "inconclusive" for the `reason` given, or "change at 12.4 s".
    `strength` is the highest anywhere in the recording.
    """

    file: str
    problem: str = ""
    verdict: str = ""
    reason: str = ""
    strength: float | None = None
    changes: Sequence[Change] = ()
    exhibit: Exhibit | None = None
    timeline: Timeline | None = None


@dataclass(frozen=True, eq=False)
class Scans:
    """The answers, in the order of the recordings, and the SHA-256 of the network that gave them."""

    results: Sequence[Scan]
    network: str


def scan_device(
    recordings: Sources, *, channel: int | None = None, workers: int | None = None, scheduler: str | None = None
) -> Scans:
    """Scan each recording: a file, a folder, `(samples, sample_rate)`, or a list of those."""
    where = Workers(workers, scheduler)
    results = each_recording(_scan, Scan, recordings, channel=channel, workers=where, description="Scanning")
    return Scans(results, timeline.splice_model().sha256)


def _scan(audio: Audio, threads: int) -> Scan:
    mono, meter = MonoAudio(audio), Meter()
    parts, speech = [], []
    pairs = enumerate(timeline.windows(mono.blocks(BLOCK_STEPS * STEP_SAMPLES)))
    for odds, spoken, heard in threaded(_analysed, pairs, threads) if threads > 1 else map(_analysed, pairs):
        parts.append(odds)
        speech += spoken
        meter += heard
    exhibit = mono.exhibit(meter, speech, shortest_s=SHORTEST_S)
    odds = timeline.joined(parts)
    odds[WITHIN] -= np.log(max(exhibit.facts.duration_s / USUAL_S, 1))
    curves = 1 / (1 + np.exp(-odds.clip(-30, 30)))
    curves[WITHIN] *= _between_speech(exhibit.speech, curves.shape[1])
    candidates = find_changes(curves)
    changes = [change for change in candidates if change.strength >= CHANGE_FROM]
    reason = "" if changes else _doubt(candidates, exhibit.conditions)
    verdict = "change at " + ", ".join(f"{change.time_s:.1f} s" for change in changes)
    return Scan(
        file=audio.name,
        verdict=verdict if changes else INCONCLUSIVE if reason else ONE_DEVICE,
        reason=reason,
        strength=round(float(curves[WITHIN].max()), 3),
        changes=changes,
        exhibit=exhibit,
        timeline=_thinned(curves),
    )


def _analysed(window: tuple[int, tuple[Array, int]]) -> tuple[Array, list[tuple[float, float]], Meter]:
    """Return the odds in a window, and the speech in the part of it that is new."""
    index, (signal, seen) = window
    return timeline.window_odds(signal), *speech_in(signal[seen:], index * BLOCK_STEPS * STEP_S + seen / RATE)


def _between_speech(speech: Ranges, count: int) -> Array:
    steps, side = np.arange(count), round(SIDE_S / STEP_S)
    totals = np.r_[0, within(speech, steps * STEP_S).cumsum() * STEP_S]
    before, after = (
        totals[steps] - totals[(steps - side).clip(0)],
        totals[(steps + side).clip(max=count)] - totals[steps],
    )
    enough: Array = np.minimum(before, after) >= SIDE_SPEECH_S
    return enough


def find_changes(curves: Array) -> list[Change]:
    """Return the places worth a thought, in order of time, from strengths at each step, (3, steps)."""
    from scipy.ndimage import maximum_filter1d, uniform_filter1d
    from scipy.signal import find_peaks

    near = uniform_filter1d(curves[NEAR].astype(np.float64), round(1 / STEP_S) + 1)
    strength = maximum_filter1d(curves[WITHIN], 2 * round(timeline.NEAR_S / STEP_S) + 1)
    peaks, _ = find_peaks(near * (strength >= DOUBT_FROM), distance=APART_S / STEP_S)
    return [Change(round(float(peak * STEP_S), 1), round(float(strength[peak]), 3)) for peak in peaks]


def _doubt(candidates: Sequence[Change], conditions: Conditions) -> str:
    """Say why a recording without a change cannot be called consistent with one device, if it cannot."""
    if candidates:
        return f"weak signs of a change near {max(candidates, key=lambda change: change.strength).time_s:.1f} s"
    if conditions.net_speech_s < CLEAR_SPEECH_S:
        return f"{conditions.net_speech_s:.1f} s of speech is too little to show a change"
    if conditions.snr_db < CLEAR_SNR_DB:
        return f"noise at an SNR of {conditions.snr_db:.0f} dB would hide a change"
    return ""


def _thinned(curves: Array) -> Timeline:
    stride = -(-curves.shape[1] // MOST_POINTS)
    highest = np.maximum.reduceat(curves, np.arange(0, curves.shape[1], stride), axis=1).astype(np.float64).round(3)
    return Timeline(round(stride * STEP_S, 3), highest[WITHIN], highest[TALKER])
