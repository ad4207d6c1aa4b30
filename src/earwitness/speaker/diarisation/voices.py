"""From an exhibit to its voices, each with its times, its conditions and the statistics that an engine needs."""

from dataclasses import dataclass, field, replace

import numpy as np

from earwitness.audio.ranges import Ranges, merge
from earwitness.base.errors import AudioError
from earwitness.base.records import PRIVATE
from earwitness.base.types import Array
from earwitness.exhibit.envelope import envelope
from earwitness.exhibit.passages import FEWEST_FRAMES, Passage, Passages
from earwitness.exhibit.reading import Reading, record
from earwitness.features.distortion import shipped_detector
from earwitness.features.presence import widen
from earwitness.features.quality import Conditions, Meter
from earwitness.speaker.diarisation.cells import Cells
from earwitness.speaker.diarisation.clustering import find_voices
from earwitness.speaker.diarisation.division import Division
from earwitness.speaker.diarisation.turns import shipped_turns
from earwitness.speaker.engines.compact import CELL_FRAMES, cell_frames, shipped_extractor
from earwitness.speaker.engines.engine import FINDERS, Scorer, current_helpers
from earwitness.speaker.sample import LEAST_SPEECH_S, Sample, over_telephone

PAUSE_S = 0.6  # a shorter one does not end a time range
EDGE_FRAMES = 15  # beside another voice's, which may be that one's


@dataclass(frozen=True, eq=False)
class Voice:
    """One voice of a recording. `track` and `channel` count from 1; a channel is given where each party has its own.

    `distortions` names what the detector found in it. An `unfamiliar` voice is unlike all audio that was simulated.
    In `overlapped`, which is part of `ranges` and no part of the voiceprint, someone else speaks too. A `doubtful`
    voice may be two people, or one person with another voice.
    """

    number: int
    track: int
    channel: int | None
    ranges: Ranges
    conditions: Conditions
    distortions: tuple[str, ...]
    unfamiliar: bool
    overlapped: Ranges
    doubtful: bool
    envelope: Array = field(repr=False, metadata=PRIVATE)  # the level of each frame, to know the same audio again

    def place(self, tracks: int) -> str:
        """Say where it is in a file of so many tracks, as in ` on track 2, channel 1`; nothing, if that is plain."""
        names = [f"track {self.track}"] * (tracks > 1) + [f"channel {self.channel}"] * bool(self.channel)
        return f" on {', '.join(names)}" if names else ""


@dataclass(frozen=True, eq=False)
class Analysis(Reading):
    """A reading, and the voices in it."""

    voices: tuple[Voice, ...]
    voices_found: int


@dataclass
class Part:
    """A voice, or one passage of it, while it is being measured. `readings` are it under other counts of voices."""

    sample: Sample
    telephone: Sample | None
    spans: list[tuple[float, float]] = field(default_factory=list)
    overlaps: list[tuple[float, float]] = field(default_factory=list)
    envelopes: list[Array] = field(default_factory=list)
    readings: list["Part"] = field(default_factory=list)

    def add(self, passage: Passage, frames: Array, overlapped: Array) -> None:
        """Count some frames of a passage. Those that are `overlapped` or that border on another voice are not used."""
        used = frames & ~overlapped & ~widen(passage.selected & ~frames, EDGE_FRAMES)
        self.sample.add(passage.sound, used)
        if self.telephone is not None:
            self.telephone.add(over_telephone(passage.sound), used)
        self.spans += passage.ranges(frames)
        self.overlaps += passage.ranges(frames & overlapped)
        self.envelopes.append(envelope(passage.sound, frames))

    @property
    def shortfall(self) -> str | None:
        """Why it cannot support a result, if it cannot."""
        cause = self.sample.shortfall
        return f"{cause}; what it says while another speaks is not used" if cause and self.overlaps else cause

    def voice(self, number: int, track: int, channel: int | None) -> Voice:
        """Describe what has been counted."""
        conditions, detected, detector = self.sample.meter.conditions(), self.sample.detected, shipped_detector()
        found = ((), False) if self.shortfall else (detector.named(detected), detector.unfamiliar(detected))
        ranges, overlapped, levels = merge(self.spans, PAUSE_S), merge(self.overlaps), np.concatenate(self.envelopes)
        return Voice(number, track, channel, ranges, conditions, *found, overlapped, bool(self.readings), levels)


def analyse(
    passages: Passages, scorer: Scorer | None, *, telephone: bool = False, by_passage: bool = False
) -> tuple[Analysis, list[Part]]:
    """Find and measure the voices, in order of first speech. Nothing is refused here but audio that cannot be read.

    With `telephone`, each voice is also measured as a telephone would carry it. With `by_passage`, each minute of a
    voice is a `Voice` and a `Part` of its own, and so is each of the two people that a voice may be.
    """
    count = passages.reader.exhibit.voices
    parts: dict[tuple[int, int, int], Part] = {}  # by voice, reading and passage

    def add(voice: int, reading: int, passage: Passage, frames: Array, overlapped: Array) -> None:
        key = (voice, reading, passage.start if by_passage else 0)
        if frames.sum() >= FEWEST_FRAMES:
            if key not in parts:
                parts[key] = Part(Sample.of(scorer), Sample.of(scorer) if telephone else None)
            parts[key].add(passage, frames, overlapped)

    finder = shipped_extractor() if count != 1 else None
    rows, places, with_parties = [], [], set()
    for passage in passages:  # as one voice, which saves a second pass over most recordings
        add(0, 0, passage, passage.selected, np.zeros_like(passage.selected))
        rows += [shipped_turns().describe(finder, Cells.of(finder, passage.sound, passage.selected))] if finder else []
        cells = -(-passage.selected.sum() // CELL_FRAMES)
        places.append(np.tile([passage.track, passage.treated.channel + 1], (cells, 1)))
        with_parties |= {passage.track} if passage.treated.own is not None else set()
    meter = sum((part.sample.meter for part in parts.values()), Meter())
    speech = merge((span for part in parts.values() for span in part.spans), PAUSE_S)
    owners: list[tuple[int, int | None]] = []
    if parts:
        groups = np.concatenate(places)
        groups[~np.isin(groups[:, 0], list(with_parties)), 1] = 0
        division = _divide(rows, groups, count)
        owners = [(track, channel or None) for track, channel in groups[np.unique(division.labels, True)[1]].tolist()]
        wanted = division.readings(finest=by_passage)
        if len(wanted) > 1:
            parts.clear()
            for passage, own in zip(
                passages, np.split(np.arange(len(groups)), np.cumsum([*map(len, places)])), strict=False
            ):
                for (voice, reading), members in wanted.items():
                    add(
                        voice,
                        reading,
                        passage,
                        *(cell_frames(passage.selected, each[own]) for each in (members, division.overlapped)),
                    )
    for key in [key for key in parts if key[1] and not by_passage]:
        if (other := parts.pop(key)) and (key[0], 0, 0) in parts:
            parts[key[0], 0, 0].readings.append(other)
    ordered = sorted(((key[0], part) for key, part in parts.items() if part.spans), key=lambda each: each[1].spans[0])
    numbers = {voice: number for number, voice in enumerate(dict.fromkeys(voice for voice, _ in ordered), 1)}
    found = tuple(part.voice(numbers[voice], *owners[voice]) for voice, part in ordered)
    reading = record(passages.reader, passages.treatments, speech, meter.conditions(), passages.repeated_s)
    used = {role: digest for role, digest in current_helpers().items() if finder or role not in FINDERS}
    analysis = Analysis(
        **vars(replace(reading, models={**reading.models, **used})), voices=found, voices_found=len(numbers)
    )
    return analysis, [part for _, part in ordered]


def no_speech(analysis: Analysis) -> AudioError:
    """Return the refusal for a recording in which no voice was found."""
    name, needed = analysis.facts.file, f"{LEAST_SPEECH_S:.1f} s"
    if refusal := analysis.emptiness():
        return refusal
    if analysis.duration_s < LEAST_SPEECH_S:
        return AudioError(name, f"is {analysis.duration_s:.1f} s long, and {needed} of speech is needed")
    where = " in the chosen times" if analysis.chosen_times else ""
    return AudioError(name, f"holds no speech{where}, only noise or silence; {needed} is needed")


def _divide(rows: list[Array], places: Array, count: int | None) -> Division:
    """Give each cell to a voice. Cells of different (track, party's channel) places never share one."""
    names, groups = np.unique(places, return_inverse=True, axis=0)
    members = [np.flatnonzero(groups.reshape(-1) == group) for group in range(len(names))]
    if not rows or (len(names) > 1 and count is not None and count <= len(names)):
        return Division.joined(members, [Division.whole(len(own)) for own in members])
    joined, each = np.concatenate(rows), count if len(names) == 1 else None
    return Division.joined(members, [find_voices(shipped_turns(), joined[own], count=each) for own in members])
