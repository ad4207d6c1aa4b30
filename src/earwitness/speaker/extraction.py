"""From exhibits to voiceprints, in batches that any worker can take."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from earwitness.audio.ranges import describe
from earwitness.audio.recording import Recording
from earwitness.base.errors import AudioError
from earwitness.base.workers import Workers, chunks, cores
from earwitness.exhibit.reading import Exhibit
from earwitness.speaker.diarisation.voices import Analysis, Part, Voice, analyse, no_speech
from earwitness.speaker.engines.engine import Engine, load_engine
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
            listed = "; ".join(f"{each.voice.number} at {describe(each.voice.ranges, 2)}" for each in self.voices)
            raise AudioError(self.analysis.facts.file, f"holds {len(self.voices)} voices ({listed}); {how_to_choose}")
        return self.voices[0]


def extract(engine: Engine, requests: Sequence[Request], workers: Workers) -> Iterator[Extraction | AudioError]:
    """Yield each request's result or refusal, in order."""
    size = int(np.clip(len(requests) // (2 * (workers.count or cores())), 1, BATCH))
    task = partial(_extract_batch, engine.reference)
    for batch in workers.map(task, chunks(map(_portable, requests), size), "Analysing"):
        yield from batch


def _portable(request: Request) -> Request:
    """Make a path absolute, since a worker may have another working folder, and keep the name as typed."""
    exhibit = request.exhibit
    if isinstance(exhibit.source, Recording | tuple):
        return request
    moved = replace(exhibit, source=Path(exhibit.source).absolute(), name=exhibit.name or str(exhibit.source))
    return replace(request, exhibit=moved)


def _extract_batch(reference: str, requests: list[Request]) -> list[Extraction | AudioError]:
    engine = load_engine(reference)
    drafts: list[tuple[Analysis, list[tuple[Voice, Part]]] | AudioError] = []
    for request in requests:
        try:
            drafts.append(_draft(engine, request))
        except AudioError as error:
            drafts.append(AudioError(error.name, error.cause))  # without the traceback, which holds the audio
    parts = [part for draft in drafts if isinstance(draft, tuple) for _, part in draft[1] if not part.sample.shortfall]
    samples = [sample for part in parts for sample in (part.sample, part.telephone) if sample and not sample.shortfall]
    prints = dict(zip(samples, voiceprints(engine, samples), strict=True))

    def embedded(voice: Voice, part: Part) -> EmbeddedVoice:
        narrow = prints.get(part.telephone) if part.telephone else None
        return EmbeddedVoice(voice, prints.get(part.sample), narrow, part.sample.shortfall)

    return [d if isinstance(d, AudioError) else Extraction(d[0], tuple(embedded(*v) for v in d[1])) for d in drafts]


def _draft(engine: Engine, request: Request) -> tuple[Analysis, list[tuple[Voice, Part]]]:
    analysis, parts = analyse(
        request.exhibit, engine.extractor, telephone=request.telephone, by_passage=request.by_passage
    )
    name, wanted = analysis.facts.file, request.exhibit.voice
    if not parts:
        raise no_speech(analysis)
    chosen = [pair for pair in zip(analysis.voices, parts, strict=True) if wanted in (None, pair[0].number)]
    if not chosen:
        raise AudioError(name, f"holds {analysis.voices_found} voice(s), so there is no voice {wanted}")
    shortfalls = [part.sample.shortfall for _, part in chosen]
    if all(shortfalls):
        raise AudioError(name, str(shortfalls[0]))
    return analysis, chosen
