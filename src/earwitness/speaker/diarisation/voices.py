"""From an exhibit to its voices, each with its times, its conditions and the statistics that an engine needs."""

from dataclasses import dataclass, field, replace

import numpy as np

from earwitness.audio.ranges import Ranges, merge
from earwitness.base.brief import brief
from earwitness.base.errors import AudioError
from earwitness.base.records import PRIVATE
from earwitness.base.types import Array
from earwitness.exhibit.passages import Passages
from earwitness.exhibit.reading import Reading, record
from earwitness.features.distortion import shipped_detector
from earwitness.features.quality import Conditions, Meter
from earwitness.speaker.diarisation.cells import Cells
from earwitness.speaker.diarisation.clustering import find_voices
from earwitness.speaker.diarisation.division import Division
from earwitness.speaker.diarisation.parts import Part, Tally
from earwitness.speaker.diarisation.turns import shipped_turns
from earwitness.speaker.engines.compact import CELL_FRAMES, cell_frames, shipped_extractor
from earwitness.speaker.engines.engine import FINDERS, Scorer, current_helpers
from earwitness.speaker.sample import LEAST_SPEECH_S

PAUSE_S = 0.6  # a shorter one does not end a time range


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

    __repr__ = brief


def analyse(
    passages: Passages, scorer: Scorer | None, *, telephone: bool = False, by_passage: bool = False
) -> tuple[Analysis, list[Part]]:
    """Find and measure the voices, in order of first speech. Nothing is refused here but audio that cannot be read.

    With `telephone`, each voice is also measured as a telephone would carry it. With `by_passage`, each minute of a
    voice is a `Voice` and a `Part` of its own, and so is each of the two people that a voice may be.
    """
    count, tally = passages.reader.exhibit.voices, Tally(scorer, telephone, by_passage)
    finder = shipped_extractor() if count != 1 else None
    rows, places, with_parties = [], [], set()
    for passage in passages:  # as one voice, which saves a second pass over most recordings
        tally.add(0, 0, passage, passage.selected)
        rows += [shipped_turns().describe(finder, Cells.of(finder, passage.sound, passage.selected))] if finder else []
        cells = -(-passage.selected.sum() // CELL_FRAMES)
        places.append(np.tile([passage.track, passage.treated.channel + 1], (cells, 1)))
        with_parties |= {passage.track} if passage.treated.own is not None else set()
    meter = sum((part.sample.meter for part in tally.parts.values()), Meter())
    speech = merge((span for part in tally.parts.values() for span in part.spans), PAUSE_S)
    owners: list[tuple[int, int | None]] = []
    if places:
        groups = np.concatenate(places)
        groups[~np.isin(groups[:, 0], list(with_parties)), 1] = 0
        division = _divide(rows, groups, count)
        owners = [(track, channel or None) for track, channel in groups[np.unique(division.labels, True)[1]].tolist()]
        if len(readings := division.readings(finest=by_passage)) > 1:
            tally, ends = replace(tally, parts={}), np.cumsum([*map(len, places)])
            for passage, own in zip(passages, np.split(np.arange(len(groups)), ends[:-1]), strict=True):
                overlapped = cell_frames(passage.selected, division.overlapped[own])
                for key, members in readings.items():
                    tally.add(*key, passage, cell_frames(passage.selected, members[own]), overlapped)
    ordered = tally.finish()
    numbers = {voice: number for number, voice in enumerate(dict.fromkeys(voice for voice, _ in ordered), 1)}
    found = tuple(_voice(part, numbers[voice], *owners[voice]) for voice, part in ordered)
    reading = record(passages.reader, passages.treatments, speech, meter.conditions(), passages.repeated_s)
    models = {role: digest for role, digest in current_helpers().items() if finder or role not in FINDERS}
    analysis = Analysis(**vars(replace(reading, models=models)), voices=found, voices_found=len(numbers))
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


def _voice(part: Part, number: int, track: int, channel: int | None) -> Voice:
    conditions, detected, detector = part.sample.meter.conditions(), part.sample.detected, shipped_detector()
    found = ((), False) if part.shortfall else (detector.named(detected), detector.unfamiliar(detected))
    ranges, overlapped, levels = merge(part.spans, PAUSE_S), merge(part.overlaps), np.concatenate(part.envelopes)
    return Voice(number, track, channel, ranges, conditions, *found, overlapped, bool(part.readings), levels)


def _divide(rows: list[Array], places: Array, count: int | None) -> Division:
    """Give each cell to a voice. Cells of different (track, party's channel) places never share one."""
    names, groups = np.unique(places, return_inverse=True, axis=0)
    members = [np.flatnonzero(groups.reshape(-1) == group) for group in range(len(names))]
    if not rows or (len(names) > 1 and count is not None and count <= len(names)):
        return Division.joined(members, [Division.whole(len(own)) for own in members])
    joined, each = np.concatenate(rows), count if len(names) == 1 else None
    return Division.joined(members, [find_voices(shipped_turns(), joined[own], count=each) for own in members])
