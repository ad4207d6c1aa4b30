"""Comparing a questioned recording with one or more of a known speaker."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np

from earwitness.audio.recording import Source
from earwitness.base.errors import AudioError, UsageError
from earwitness.base.jobs import Job, running
from earwitness.base.records import PRIVATE
from earwitness.base.types import PathLike
from earwitness.base.workers import Workers
from earwitness.evidence.verbal import ratio_text, verbal
from earwitness.exhibit.envelope import same_audio
from earwitness.exhibit.guard import or_raise
from earwitness.exhibit.passages import Passages
from earwitness.exhibit.reader import Reader
from earwitness.exhibit.selection import Exhibit, as_exhibit
from earwitness.speaker.diarisation.voices import Analysis
from earwitness.speaker.engines.engine import Engine, EngineIdentity, load_engine
from earwitness.speaker.extraction import Extraction, Request, extract, extract_case
from earwitness.speaker.finding import Finding, built_in_finding
from earwitness.speaker.population.casework import Case, measured_target
from earwitness.speaker.population.conditions import Setting
from earwitness.speaker.population.sessions import load_population
from earwitness.speaker.voiceprint import weigh

CHOOSE_KNOWN = "choose the known speaker's with --known-voice, --known-time or --known-labels"
DOUBTFUL_LOG10_LR = -1  # between two recordings that are both said to be of the known speaker


@dataclass(frozen=True)
class Propositions:
    """The ratio is the probability of the evidence under `same`, over that under `different`."""

    same: str = "The known speaker is the one speaking in the questioned recording."
    different: str = "Someone else from the population is speaking in the questioned recording."


@dataclass(frozen=True, eq=False)
class Comparison:
    """`log10_lr`, `ratio` and `verbal` are those of the one finding; they are None where there are several."""

    log10_lr: float | None
    ratio: str | None
    verbal: str | None
    propositions: Propositions
    findings: tuple[Finding, ...]
    known: tuple[Analysis, ...]
    known_voices: tuple[int, ...]
    questioned: Analysis
    engine: EngineIdentity
    notes: tuple[str, ...]
    exhibits: tuple[Exhibit, ...] = field(repr=False, metadata=PRIVATE)  # the known ones, then the questioned


def compare(
    known: Source | Exhibit | list[Source | Exhibit],
    questioned: Source | Exhibit,
    *,
    engine: PathLike | None = None,
    population: PathLike | None = None,
    where: Mapping[str, str] | None = None,
    known_setting: Setting | None = None,
    questioned_setting: Setting | None = None,
    job: Job | None = None,
) -> Comparison:
    """Weigh the evidence that the known speaker is the one in the questioned recording, for each voice in it.

    With a `population` of `<speaker>/<sessions>`, filtered by `where` on its `speakers.csv`, the system is calibrated
    and validated on it in this case's conditions; the two settings override what is measured of those.

    Raises `AudioError` where a recording cannot support a result.
    """
    exhibits = (*known_exhibits(known), as_exhibit(questioned))
    if population is None and (where or known_setting or questioned_setting):
        raise UsageError("a filter or stated conditions apply to a population; name one with --population")
    loaded, passages = load_engine(engine), [Passages(Reader(each, keep=True)) for each in exhibits]
    with running(job):
        asked, *knowns = _extract_sides(loaded, passages[-1], passages[:-1])
        speakers = [each.only_voice(CHOOSE_KNOWN) for each in knowns]
        _refuse_shared_audio(asked, knowns)
        if population is None:
            findings = [built_in_finding(loaded, speakers, voice) for voice in asked.voices]
        else:
            case = Case(loaded, load_population(population, where), [asked, *knowns])
            known_target = measured_target(passages[:-1], knowns, speakers, case.population).overridden(known_setting)
            targets = {
                voice: measured_target(passages[-1:], [asked], [voice], case.population).overridden(questioned_setting)
                for voice in asked.voices
                if voice.print
            }
            findings = case.findings(speakers, asked.voices, known_target, targets)
    analyses = [replace(each.analysis, reader=own.reader) for each, own in zip([*knowns, asked], passages, strict=True)]
    only = findings[0].log10_lr if len(findings) == 1 else None
    return Comparison(
        log10_lr=only,
        ratio=None if only is None else ratio_text(only),
        verbal=None if only is None else verbal(only),
        propositions=Propositions(),
        findings=tuple(findings),
        known=tuple(analyses[:-1]),
        known_voices=tuple(speaker.voice.number for speaker in speakers),
        questioned=analyses[-1],
        engine=loaded.identity,
        notes=(*_several_voices(len(findings)), *_doubts(loaded, knowns)),
        exhibits=exhibits,
    )


def known_exhibits(known: Source | Exhibit | list[Source | Exhibit]) -> list[Exhibit]:
    """Take one recording of a speaker, or a list of them."""
    if isinstance(known, list) and not known:
        raise UsageError("at least one recording of the known speaker is needed")
    return [as_exhibit(each) for each in (known if isinstance(known, list) else [known])]


def accepted(engine: Engine, requests: Sequence[Request]) -> list[Extraction]:
    """Extract exhibits, and raise the first refusal."""
    return [or_raise(result) for result in list(extract(engine, requests, Workers()))]


def _extract_sides(engine: Engine, questioned: Passages, knowns: list[Passages]) -> list[Extraction]:
    """Extract all at once, and the known ones again in the rarer case that a questioned voice has a narrow band."""
    asked, *plain = extract_case(engine, [questioned, *knowns])
    if not any(voice.voice.conditions.narrow for voice in asked.voices):
        return [asked, *plain]
    return [asked, *extract_case(engine, knowns, telephone=True)]


def shared_audio(one: Extraction, other: Extraction) -> AudioError | None:
    """Return the refusal for two exhibits that are, in part or whole, the same recording."""
    if any(
        same_audio(a.voice.envelope, b.voice.envelope) for a in one.voices for b in other.voices if a.print and b.print
    ):
        return AudioError(
            one.analysis.facts.file, f"holds the same audio as {other.analysis.facts.file}; two recordings are needed"
        )
    return None


def one_session(asked: Extraction, known: Extraction) -> AudioError | None:
    """Return the refusal for two sides that come from one file, whatever times, tracks, channels or voices of it."""
    if asked.analysis.facts.sha256 != known.analysis.facts.sha256:
        return None
    return shared_audio(asked, known) or AudioError(
        asked.analysis.facts.file,
        f"is the same file as {known.analysis.facts.file}; its parts share a session, a room and a device, and the "
        "ratio holds only across sessions, so two recordings are needed",
    )


def _refuse_shared_audio(asked: Extraction, knowns: list[Extraction]) -> None:
    """Parts of one file may be joined on the known side, as long as they do not overlap."""
    refusals = [one_session(asked, known) for known in knowns]
    for refusal in filter(None, [*refusals, *(shared_audio(*pair) for pair in combinations([asked, *knowns], 2))]):
        raise refusal


def _several_voices(count: int) -> list[str]:
    if count < 2:
        return []
    return [
        f"{count} voices were compared. Each ratio speaks of its own voice, and the more voices are looked at, the "
        f"likelier it is that one resembles the known speaker by chance: the highest ratio, divided by {count}, is a "
        "cautious figure for 'the known speaker is one of them'."
    ]


def _doubts(engine: Engine, knowns: list[Extraction]) -> list[str]:
    prints = [each.voices[0].print for each in knowns if each.voices[0].print]
    first, second = np.triu_indices(len(prints), 1)
    names = [each.analysis.facts.file for each in knowns]
    return [
        f"The known recordings {names[one]} and {names[other]} sound like different speakers (ratio "
        f"{ratio_text(log10_lr)}). They were joined as you asked; if they are two people, this result is void."
        for one, other, log10_lr in zip(first, second, weigh(engine, prints, first, second).log10_lr, strict=True)
        if log10_lr <= DOUBTFUL_LOG10_LR
    ]
