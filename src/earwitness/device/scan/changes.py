"""Where the microphone changes within a recording. No enrolment is needed.

The splice network proposes places, and each is then weighed by the channel estimates on its two sides.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from earwitness.audio.ranges import Ranges, within
from earwitness.audio.recording import RATE
from earwitness.base.jobs import Job, running
from earwitness.base.types import Array
from earwitness.base.workers import Workers
from earwitness.device.channel import channel_model
from earwitness.device.reading import Sources, device_exhibit, each_recording, in_order
from earwitness.device.scan import contrast, timeline
from earwitness.device.scan.timeline import BLOCK_STEPS, STEP_S, STEP_SAMPLES, Proposal, Timeline, logistic
from earwitness.exhibit.mono import Mono, speech_in
from earwitness.exhibit.reading import Reading
from earwitness.features.quality import Conditions, Meter
from earwitness.models.file import shipped_model

ONE_DEVICE, INCONCLUSIVE = "consistent with one device", "inconclusive"
CHANGE_FROM, DOUBT_FROM = 0.5, 0.15  # strength
SHORTEST_S = 4.0
USUAL_S = 31.0  # a longer recording has more places for a false alarm, so it needs more evidence
SIDE_S, SIDE_SPEECH_S = 20.0, 1.0  # a change needs this much speech within this time, on either side
NEW_TALKER_ODDS = 2.5  # that the splice network alone must give: a talker in another seat has another channel too
CLEAR_SPEECH_S, CLEAR_SNR_DB = 6.0, 12.0  # with less of either, finding no change says nothing


@dataclass(frozen=True)
class Change:
    """`strength` runs from 0 to 1. It is set on simulated joins, and is no probability of editing.

    `new_talker` says that the voice seems to change too. That is looked at only from an inconclusive strength up.
    """

    time_s: float
    strength: float
    new_talker: bool


@dataclass(frozen=True, eq=False)
class Scan:
    """The answer for one recording. A refused one has only `file` and `problem`.

    `verdict` is "consistent with one device", "inconclusive" for the `reason` given, or "change at 12.4 s".
    `candidates` are all the places that were weighed, `changes` those reported, and `strength` the highest of all.
    """

    file: str
    problem: str = ""
    verdict: str = ""
    reason: str = ""
    strength: float | None = None
    changes: Sequence[Change] = ()
    candidates: Sequence[Change] = ()
    exhibit: Reading | None = None
    timeline: Timeline | None = None


@dataclass(frozen=True, eq=False)
class Scans:
    """The answers, in the order of the recordings, and the SHA-256 of the networks that gave them."""

    results: Sequence[Scan]
    splice_network: str
    channel_network: str
    voice_network: str


def scan_device(
    recordings: Sources,
    *,
    channel: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    track: int | None = None,
    format: str | None = None,
    job: Job | None = None,
) -> Scans:
    """Scan each recording: a file, a folder, an array, an `Exhibit`, or a list of those."""
    where, choose = Workers(workers, scheduler), partial(device_exhibit, channel=channel, track=track, format=format)
    with running(job):
        results = each_recording(_scan, Scan, recordings, choose=choose, workers=where, description="Scanning")
    return Scans(
        results, timeline.splice_model().sha256, channel_model().sha256, shipped_model("compact", "speaker").sha256
    )


def _scan(threads: int, mono: Mono) -> Scan:
    windows = enumerate(timeline.windows(mono.blocks(BLOCK_STEPS * STEP_SAMPLES)))
    parts = list(in_order(_analysed, windows, threads))
    meter, speech = sum((part[2] for part in parts), Meter()), [times for part in parts for times in part[1]]
    exhibit = mono.reading(meter, speech, shortest_s=SHORTEST_S)
    odds = timeline.joined([part[0] for part in parts])
    proposals = timeline.proposals(odds, _between_speech(exhibit.speech, odds.shape[1]))
    handicap = 2 * np.log(max(mono.chosen_s / USUAL_S, 1))
    weighed = in_order(partial(_weighed, handicap), _with_sides(mono, proposals), threads)
    candidates = sorted(weighed, key=lambda change: change.time_s)
    changes = [change for change in candidates if change.strength >= CHANGE_FROM]
    reason = "" if changes else _doubt(candidates, exhibit.conditions)
    verdict = "change at " + ", ".join(f"{change.time_s:.1f} s" for change in changes)
    return Scan(
        file=exhibit.facts.file,
        verdict=verdict if changes else INCONCLUSIVE if reason else ONE_DEVICE,
        reason=reason,
        strength=max((change.strength for change in candidates), default=0.0),
        changes=changes,
        candidates=candidates,
        exhibit=exhibit,
        timeline=Timeline.of(odds),
    )


def _analysed(window: tuple[int, tuple[Array, int]]) -> tuple[Array, list[tuple[float, float]], Meter]:
    """Return the odds in a window, and the speech in the part of it that is new."""
    index, (signal, seen) = window
    return timeline.window_odds(signal), *speech_in(signal[seen:], index * BLOCK_STEPS * STEP_S + seen / RATE)


def _between_speech(speech: Ranges, count: int) -> Array:
    steps, side = np.arange(count), round(SIDE_S / STEP_S)
    totals = np.r_[0, within(speech, steps * STEP_S).cumsum() * STEP_S]
    before = totals[steps] - totals[(steps - side).clip(0)]
    enough: Array = np.minimum(before, totals[(steps + side).clip(max=count)] - totals[steps]) >= SIDE_SPEECH_S
    return enough


def _with_sides(mono: Mono, proposals: Sequence[Proposal]) -> Iterator[tuple[Proposal, Array, Array]]:
    """Read the audio on both sides of each proposal, as far as the next one that is likely or likelier."""
    places, odds = np.array([one.step * STEP_SAMPLES for one in proposals]), np.array([one.odds for one in proposals])
    side, spans = round(SIDE_S * RATE), []
    for place, own in zip(places.tolist(), odds, strict=True):
        walls = places[odds >= min(own, 0)]
        start = walls[walls < place].max(initial=max(place - side, 0))
        spans.append((int(start), int(walls[walls > place].min(initial=place + side))))
    order = sorted(range(len(spans)), key=lambda index: spans[index][0])
    for index, signal in zip(order, contrast.stretches(mono.blocks(), [spans[i] for i in order]), strict=True):
        before, after = np.split(signal, [places[index] - spans[index][0]])
        yield proposals[index], before, after


def _weighed(handicap: float, sides: tuple[Proposal, Array, Array]) -> Change:
    proposal, before, after = sides
    odds = contrast.weigh(proposal.odds, before, after) - handicap
    new_talker = bool(logistic(odds) >= DOUBT_FROM) and not contrast.one_voice(before, after)
    if new_talker:
        odds = min(odds, max(proposal.odds - NEW_TALKER_ODDS - handicap, contrast.UNDECIDED))
    return Change(round(proposal.step * STEP_S, 1), round(min(float(logistic(odds)), 0.999), 3), new_talker)


def _doubt(candidates: Sequence[Change], conditions: Conditions) -> str:
    """Say why a recording without a change cannot be called consistent with one device, if it cannot."""
    likeliest = max(candidates, key=lambda change: change.strength, default=None)
    if likeliest and likeliest.strength >= DOUBT_FROM:
        signs = "a change that a new talker may explain" if likeliest.new_talker else "weak signs of a change"
        return f"{signs} near {likeliest.time_s:.1f} s"
    if conditions.net_speech_s < CLEAR_SPEECH_S:
        return f"{conditions.net_speech_s:.1f} s of speech is too little to show a change"
    if conditions.snr_db < CLEAR_SNR_DB:
        return f"noise at an SNR of {conditions.snr_db:.0f} dB would hide a change"
    return ""
