"""From an exhibit to its voices, each with its times, its conditions and the statistics that an engine needs."""

from collections.abc import Iterator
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
from earwitness.features.quality import Conditions, Meter
from earwitness.models.file import shipped_model
from earwitness.speaker.diarisation.clustering import find_voices, window_embeddings
from earwitness.speaker.engines.compact import CELL_FRAMES, shipped_extractor
from earwitness.speaker.engines.engine import Scorer
from earwitness.speaker.sample import LEAST_SPEECH_S, Sample, over_telephone

PAUSE_S = 0.6  # a shorter one does not end a time range


@dataclass(frozen=True, eq=False)
class Voice:
    """One voice of a recording. `track` and `channel` count from 1; a channel is given where each party has its own.

    `distortions` names what the detector found in it. An `unfamiliar` voice is unlike all audio that was simulated.
    """

    number: int
    track: int
    channel: int | None
    ranges: Ranges
    conditions: Conditions
    distortions: tuple[str, ...]
    unfamiliar: bool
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
    """A voice, or one passage of it, while it is being measured."""

    sample: Sample
    telephone: Sample | None
    spans: list[tuple[float, float]] = field(default_factory=list)
    envelopes: list[Array] = field(default_factory=list)

    def add(self, passage: Passage, frames: Array) -> None:
        """Count some frames of a passage."""
        self.sample.add(passage.sound, frames)
        if self.telephone is not None:
            self.telephone.add(over_telephone(passage.sound), frames)
        self.spans += passage.ranges(frames)
        self.envelopes.append(envelope(passage.sound, frames))

    def voice(self, number: int, track: int, channel: int | None) -> Voice:
        """Describe what has been counted."""
        conditions, detected, ranges = self.sample.meter.conditions(), self.sample.detected, merge(self.spans, PAUSE_S)
        detector = shipped_detector()
        found = ((), False) if self.sample.shortfall else (detector.named(detected), detector.unfamiliar(detected))
        return Voice(number, track, channel, ranges, conditions, *found, np.concatenate(self.envelopes))


def analyse(
    passages: Passages, scorer: Scorer | None, *, telephone: bool = False, by_passage: bool = False
) -> tuple[Analysis, list[Part]]:
    """Find and measure the voices, in order of first speech. Nothing is refused here but audio that cannot be read.

    With `telephone`, each voice is also measured as a telephone would carry it. With `by_passage`, each minute of a
    voice is a `Voice` and a `Part` of its own.
    """
    count = passages.reader.exhibit.voices
    parts: dict[tuple[int, int], Part] = {}

    def add(voice: int, passage: Passage, frames: Array) -> None:
        key = (voice, passage.start if by_passage else 0)
        if key not in parts:
            parts[key] = Part(Sample.of(scorer), Sample.of(scorer) if telephone else None)
        parts[key].add(passage, frames)

    finder = shipped_extractor() if count != 1 else None
    windows, places, with_parties = [], [], set()
    for passage in passages:  # as one voice, which saves a second pass over most recordings
        add(0, passage, passage.selected)
        windows += [window_embeddings(finder, finder.cells(passage.sound, passage.selected))] if finder else []
        cells = -(-passage.selected.sum() // CELL_FRAMES)
        places.append(np.tile([passage.track, passage.treated.channel + 1], (cells, 1)))
        with_parties |= {passage.track} if passage.treated.own is not None else set()
    meter = sum((part.sample.meter for part in parts.values()), Meter())
    speech = merge((span for part in parts.values() for span in part.spans), PAUSE_S)
    owners: list[tuple[int, int | None]] = []
    if parts:
        groups = np.concatenate(places)
        groups[~np.isin(groups[:, 0], list(with_parties)), 1] = 0
        labels = _cluster(windows, groups, count)
        owners = [(track, channel or None) for track, channel in groups[np.unique(labels, True)[1]].tolist()]
        if labels.max():
            parts.clear()
            for passage, own in zip(passages, np.split(labels, np.cumsum([*map(len, places)])[:-1]), strict=True):
                for voice, frames in _frames_by_voice(passage, own):
                    add(voice, passage, frames)
    ordered = sorted(((voice, part) for (voice, _), part in parts.items() if part.spans), key=lambda v: v[1].spans[0])
    numbers = {voice: number for number, voice in enumerate(dict.fromkeys(voice for voice, _ in ordered), 1)}
    found = tuple(part.voice(numbers[voice], *owners[voice]) for voice, part in ordered)
    reading = record(passages.reader, passages.treatments, speech, meter.conditions(), passages.repeated_s)
    models = {**reading.models, **({"voice finder": shipped_model("compact", "speaker").sha256} if finder else {})}
    models["distortion detector"] = shipped_model("distortion", "distortion").sha256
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


def _cluster(windows: list[Array], places: Array, count: int | None) -> Array:
    """Label each cell with a voice. Cells of different (track, party's channel) places never share one."""
    names, groups = np.unique(places, return_inverse=True, axis=0)
    labels: Array = groups.reshape(-1).copy()
    if windows and (len(names) == 1 or count is None or count > len(names)):
        joined, found = np.concatenate(windows), 0
        for own in (groups.reshape(-1) == group for group in range(len(names))):
            labels[own] = found + find_voices(joined[own], count=count if len(names) == 1 else None)
            found = labels[own].max() + 1
    return labels


def _frames_by_voice(passage: Passage, labels: Array) -> Iterator[tuple[int, Array]]:
    owner = np.full(len(passage.selected), -1)
    owner[passage.selected] = labels.repeat(CELL_FRAMES)[: passage.selected.sum()]
    for voice in np.unique(labels):
        if np.count_nonzero(owner == voice) >= FEWEST_FRAMES:
            yield int(voice), owner == voice
