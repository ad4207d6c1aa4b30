"""Where the microphone changes within a recording. No enrolment is needed.

Places are proposed by a change of colour or a step in traits, and each is then weighed by both, on its two sides.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from earwitness.audio.recording import RATE
from earwitness.base.brief import brief
from earwitness.base.jobs import Job, running
from earwitness.base.types import Array
from earwitness.base.workers import Workers
from earwitness.device.channel import channel_model
from earwitness.device.likeness import traits_model
from earwitness.device.profile import coding_of
from earwitness.device.reading import Sources, device_exhibit, each_recording, in_order
from earwitness.device.scan import contrast, steps, timeline
from earwitness.device.scan.imitation import imitated_by_codec
from earwitness.device.scan.places import Sides, find_places, with_sides
from earwitness.device.scan.timeline import BLOCK_STEPS, NO_CHANGE, STEP_S, STEP_SAMPLES, Timeline, logistic
from earwitness.device.traits import cells
from earwitness.exhibit.mono import Mono, speech_in
from earwitness.exhibit.reading import Reading
from earwitness.features.quality import Conditions, Meter
from earwitness.models.file import shipped_model

ONE_DEVICE, INCONCLUSIVE = "consistent with one device", "inconclusive"
CHANGE_FROM, DOUBT_FROM = 0.5, 0.15  # strength
SHORTEST_S = 4.0
USUAL_S = 31.0  # a longer recording has more places for a false alarm, so it needs more evidence
NEW_TALKER_ODDS = 2.5  # that the splice network alone must give: a talker in another seat has another channel too
CLEAR_SPEECH_S, CLEAR_SNR_DB = 6.0, 12.0  # with less of either, a scan is inconclusive
CLEAR_RANGE = 4.0  # 17 dB over the pauses, from 400 to 2800 Hz: a low SNR is then rumble, which hides no step in traits
CLEAR_CODING = 6.2  # log ratio of a new coding to no change
STEP_WEIGHT, MOST_STEP = 0.3, 2.0  # a reader who turns or leans changes the colour, but leaves the traits


@dataclass(frozen=True)
class Change:
    """`strength` runs from 0 to 1. It is set on simulated joins, and is no probability of editing.

    `new_talker` says that the voice seems to change too, and `new_coding` that a codec on one side would explain the
    change. Both are looked at only from an inconclusive strength up.
    """

    time_s: float
    strength: float
    new_talker: bool
    new_coding: bool = False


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

    _gist = ("file", "verdict")
    __repr__ = brief


@dataclass(frozen=True, eq=False)
class Scans:
    """The answers, in the order of the recordings, and the SHA-256 of the networks that gave them."""

    results: Sequence[Scan]
    splice_network: str
    channel_network: str
    voice_network: str
    traits_model: str = ""

    __repr__ = brief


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
    models = timeline.splice_model(), channel_model(), shipped_model("compact", "speaker"), traits_model()
    return Scans(results, *(model.sha256 for model in models))


def _scan(threads: int, mono: Mono) -> Scan:
    blocks_cells: list[Array] = []
    rate = RATE

    def blocks() -> Iterator[Array]:
        nonlocal rate
        for part in mono.parts(BLOCK_STEPS * STEP_SAMPLES, native=True):
            rate = part.sample_rate  # at some rates a cell is a few samples over its time, and the last would be lost
            blocks_cells.append(cells(np.pad(part.stored, (0, len(part.stored) // 500), "symmetric"), rate))
            if len(part.signal):  # a sample or two at a higher rate leave none
                yield part.signal

    windows = enumerate(timeline.windows(blocks()))
    parts = list(in_order(_analysed, windows, threads))
    meter, speech = sum((part[2] for part in parts), Meter()), [times for part in parts for times in part[1]]
    exhibit = mono.reading(meter, speech, shortest_s=SHORTEST_S)
    odds = timeline.joined([part[0] for part in parts])
    measured = np.concatenate(blocks_cells)
    sides = with_sides(mono, find_places(odds, measured, rate, exhibit.speech), measured)
    handicap = 2 * np.log(max(mono.chosen_s / USUAL_S, 1))
    weighed = in_order(partial(_weighed, handicap, exhibit.conditions, rate), sides, threads)
    candidates = sorted(weighed, key=lambda change: change.time_s)
    changes = [change for change in candidates if change.strength >= CHANGE_FROM]
    reason = "" if changes else "; ".join(filter(None, [_doubt(candidates), _poor(exhibit)]))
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


def _weighed(handicap: float, conditions: Conditions, sample_rate: int, sides: Sides) -> Change:
    place, step, needed = sides.place, steps.weigh(*sides.cells, sample_rate), steps.needed_odds(sample_rate)
    stepped, colour = max(step.device, step.coding), NO_CHANGE
    if place.odds is not None:
        colour = contrast.weigh(place.odds, *sides.signals) + STEP_WEIGHT * min(stepped, MOST_STEP) - handicap
    traits = stepped - needed - handicap
    likely = bool(logistic(max(colour, traits)) >= DOUBT_FROM)
    new_talker = likely and not contrast.one_voice(*sides.signals)
    # A codec is doubt enough for a step in traits, but must be clear to explain a change of colour away.
    new_coding = likely and bool(step.coding > max(step.device, CLEAR_CODING if colour >= 0 else 0))
    new_coding = new_coding or bool(max(colour, traits) >= 0 and imitated_by_codec(*sides.signals))
    if new_talker and place.odds is not None:
        colour = min(colour, max(place.odds - NEW_TALKER_ODDS - handicap, contrast.UNDECIDED))
    noisy = conditions.snr_db < CLEAR_SNR_DB
    odds = min(colour, contrast.UNDECIDED) if noisy else colour
    odds = max(odds, min(traits, contrast.UNDECIDED) if step.coding > step.device else traits)
    if new_coding or conditions.net_speech_s < CLEAR_SPEECH_S or (noisy and step.range < CLEAR_RANGE):
        odds = min(odds, contrast.UNDECIDED)
    return Change(round(place.step * STEP_S, 1), round(min(float(logistic(odds)), 0.999), 3), new_talker, new_coding)


def _doubt(candidates: Sequence[Change]) -> str:
    """Name the place, if there is one, that keeps a recording from being called consistent with one device."""
    likeliest = max(candidates, key=lambda change: change.strength, default=None)
    if not likeliest or likeliest.strength < DOUBT_FROM:
        return ""
    cause = "a codec" if likeliest.new_coding else "a new talker" if likeliest.new_talker else ""
    signs = f"a change that {cause} may explain" if cause else "weak signs of a change"
    return f"{signs} near {likeliest.time_s:.1f} s"


def _poor(exhibit: Reading) -> str:
    """Say why finding no change in this audio says nothing, if it does not."""
    conditions, coding = exhibit.conditions, coding_of(exhibit.facts, exhibit.conditions.bandwidth_hz)
    if conditions.net_speech_s < CLEAR_SPEECH_S:
        return f"{conditions.net_speech_s:.1f} s of speech is too little to show a change"
    if conditions.snr_db < CLEAR_SNR_DB:
        return f"noise at an SNR of {conditions.snr_db:.0f} dB could hide a change or mimic one"
    if coding and not coding.keeps_bass:
        return f"{exhibit.facts.codec} coding has taken the offset and the bass, in which phones differ most"
    return ""
