"""From exhibits to voiceprints, in batches that any worker can take."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from earwitness.audio.ranges import describe
from earwitness.base.errors import AudioError
from earwitness.base.progress import track
from earwitness.base.workers import MOST_THREADS, Workers, chunks, cores, threaded
from earwitness.exhibit.guard import guarded, or_raise
from earwitness.exhibit.passages import Passages
from earwitness.exhibit.reader import Reader
from earwitness.exhibit.selection import Exhibit
from earwitness.speaker.diarisation.parts import Part
from earwitness.speaker.diarisation.voices import Analysis, Voice, analyse, no_speech
from earwitness.speaker.engines.engine import Engine, load_engine
from earwitness.speaker.sample import Sample
from earwitness.speaker.voiceprint import Voiceprint, voiceprints

BATCH = 16


@dataclass(frozen=True)
class Request:
    """An exhibit, with the options of `analyse`."""

    exhibit: Exhibit
    telephone: bool = False
    by_passage: bool = False


@dataclass(frozen=True, eq=False)
class EmbeddedVoice:
    """A voice with its voiceprint, or with the reason why it has none."""

    voice: Voice
    print: Voiceprint | None
    over_telephone: Voiceprint | None
    problem: str | None

    def against(self, questioned: Voice) -> Voiceprint:
        """Return this known voice's print in the band that suits a questioned voice."""
        return self.in_band(narrow=questioned.conditions.narrow)

    def in_band(self, *, narrow: bool) -> Voiceprint:
        """Return the print as it is or, if `narrow` and it is not so already, as a telephone would carry it."""
        assert self.print is not None
        return (
            self.over_telephone if narrow and self.over_telephone and not self.voice.conditions.narrow else self.print
        )


@dataclass(frozen=True, eq=False)
class Extraction:
    """An exhibit's analysis, and those of its voices that the user's choice leaves. One at least has a print."""

    analysis: Analysis
    voices: tuple[EmbeddedVoice, ...]

    def only_voice(self, how_to_choose: str) -> EmbeddedVoice:
        """Return the one voice, or refuse to blend several."""
        if len(self.voices) > 1:
            listed = "; ".join(
                f"{each.voice.number}{each.voice.place(self.analysis.facts.tracks)} at {describe(each.voice.ranges, 2)}"
                for each in self.voices
            )
            raise AudioError(self.analysis.facts.file, f"holds {len(self.voices)} voices ({listed}); {how_to_choose}")
        return self.voices[0]


def extract(engine: Engine, requests: Sequence[Request], workers: Workers) -> Iterator[Extraction | AudioError]:
    """Yield each request's result or refusal, in order."""
    size = int(np.clip(len(requests) // (2 * (workers.count or cores())), 1, BATCH))
    task = partial(_extract_batch, engine.reference)
    portable = [replace(request, exhibit=request.exhibit.portable()) for request in requests]
    for batch in workers.map(task, chunks(portable, size), "Analysing"):
        yield from batch


def extract_case(engine: Engine, exhibits: Sequence[Passages], *, telephone: bool = False) -> list[Extraction]:
    """Extract a few exhibits in this process, so that their audio can be used again. Raises the first refusal."""

    def one(passages: Passages) -> Extraction:
        draft = _draft(engine, passages, telephone=telephone)
        return _embedded(draft, _prints(engine, [draft]))

    results = threaded(lambda each: guarded(each.reader.name, one, each), exhibits, min(cores(), MOST_THREADS))
    return [or_raise(result) for result in list(track(results, "Analysing", len(exhibits)))]


@dataclass(frozen=True, eq=False)
class _Draft:
    analysis: Analysis
    chosen: list[tuple[Voice, Part]]


def _extract_batch(reference: str, requests: list[Request]) -> list[Extraction | AudioError]:
    engine = load_engine(reference)

    def draft(request: Request) -> _Draft:
        passages = Passages(Reader(request.exhibit))
        return _draft(engine, passages, telephone=request.telephone, by_passage=request.by_passage)

    drafts = [guarded(request.exhibit.title, draft, request) for request in requests]
    together = guarded("the batch", _prints, engine, [each for each in drafts if isinstance(each, _Draft)])

    def finished(own: _Draft) -> Extraction:
        """Where the batch failed, find whose fault it was."""
        return _embedded(own, _prints(engine, [own]) if isinstance(together, AudioError) else together)

    return [d if isinstance(d, AudioError) else guarded(d.analysis.facts.file, finished, d) for d in drafts]


def _draft(engine: Engine, passages: Passages, *, telephone: bool, by_passage: bool = False) -> _Draft:
    analysis, parts = analyse(passages, engine, telephone=telephone, by_passage=by_passage)
    name, wanted = analysis.facts.file, passages.reader.exhibit.voice
    passages.reader.refuse_enhanced()
    if not parts:
        raise no_speech(analysis)
    chosen = [pair for pair in zip(analysis.voices, parts, strict=True) if wanted in (None, pair[0].number)]
    if not chosen:
        raise AudioError(name, f"holds {analysis.voices_found} voice(s), so there is no voice {wanted}")
    shortfalls = [part.shortfall for _, part in chosen]
    if all(shortfalls):
        raise AudioError(name, str(shortfalls[0]))
    return _Draft(analysis, chosen)


def _prints(engine: Engine, drafts: Sequence[_Draft]) -> dict[Sample, Voiceprint]:
    parts = [
        each for draft in drafts for _, part in draft.chosen if not part.shortfall for each in (part, *part.readings)
    ]
    samples = [sample for part in parts for sample in (part.sample, part.telephone) if sample and not sample.shortfall]
    return dict(zip(samples, voiceprints(engine, samples), strict=True))


def _embedded(draft: _Draft, prints: dict[Sample, Voiceprint]) -> Extraction:
    def with_readings(own: Sample | None, *others: Sample | None) -> Voiceprint | None:
        readings = tuple(prints[each] for each in others if each in prints)
        return replace(prints[own], readings=readings) if own in prints else None

    def embedded(voice: Voice, part: Part) -> EmbeddedVoice:
        wide, narrow = zip(*((each.sample, each.telephone) for each in (part, *part.readings)), strict=True)
        return EmbeddedVoice(voice, with_readings(*wide), with_readings(*narrow), part.shortfall)

    return Extraction(draft.analysis, tuple(embedded(*pair) for pair in draft.chosen))
