"""Scoring a list of pairs. Each file is analysed once, and each pair gets the values that `compare` gives it."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from earwitness.audio.damage import Damage
from earwitness.audio.recording import Recording, Source
from earwitness.audio.stream import Audio
from earwitness.base.cache import Cache
from earwitness.base.errors import AudioError, EarwitnessError
from earwitness.base.jobs import Job, running
from earwitness.base.progress import track as tracked
from earwitness.base.types import PathLike
from earwitness.base.workers import Workers
from earwitness.exhibit.selection import Exhibit, as_exhibit, with_channel
from earwitness.speaker.engines.engine import Engine, load_engine
from earwitness.speaker.examined import Examined
from earwitness.speaker.extraction import Extraction, Request, extract
from earwitness.speaker.overlap import across_sides, one_session, shared_audio
from earwitness.speaker.population.conditions import Setting
from earwitness.speaker.population.sessions import load_population
from earwitness.speaker.roster import roster_of
from earwitness.speaker.trial_list import TrialList, read_trials
from earwitness.speaker.trials import Scores, Trial, Values
from earwitness.speaker.voiceprint import Voiceprint, needs_telephone, weigh
from earwitness.speaker.weighing import Side, Weigher, check_stated


def score(
    trials: PathLike | TrialList | Iterable[tuple[Source | Exhibit, Source | Exhibit]],
    *,
    engine: PathLike | None = None,
    channel: int | None = None,
    voices: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    track: int | None = None,
    format: str | None = None,
    root: PathLike | None = None,
    wav_scp: PathLike | None = None,
    population: PathLike | None = None,
    where: Mapping[str, str] | None = None,
    known_setting: Setting | None = None,
    questioned_setting: Setting | None = None,
    job: Job | None = None,
) -> Scores:
    """Score (known, questioned) pairs, or a list of them: a table with those columns, VoxCeleb's or Kaldi's.

    A list's paths are relative to `root`, or else to the list. `voices`, `track` and `format` apply to every recording
    that has no such choice of its own, and `channel` to those of them that have several. With a `population`, each
    pair is calibrated on it in the pair's own conditions, as `compare` does.
    """
    check_stated(population, where, known_setting, questioned_setting)
    if isinstance(trials, str | os.PathLike):
        trials = read_trials(trials, root=root, wav_scp=wav_scp)
    elif not isinstance(trials, TrialList):
        named = [(_named(known), _named(asked)) for known, asked in trials]
        trials = TrialList(named, [{}] * len(named))
    pairs, loaded = trials.pairs, load_engine(engine)
    keys = {id(exhibit): _key(exhibit) for exhibit in {id(e): e for pair in pairs for e in pair}.values()}
    places: dict[object, int] = {}
    exhibits: list[Exhibit] = []
    for exhibit in (each for pair in pairs for each in pair):
        if places.setdefault(keys[id(exhibit)], len(exhibits)) == len(exhibits):
            own = replace(exhibit, voices=exhibit.voices or voices, track=exhibit.track or track)
            exhibits.append(replace(own, format=exhibit.format or format))
    numbered = [(places[keys[id(known)]], places[keys[id(asked)]]) for known, asked in pairs]
    with running(job):
        others = None if population is None else load_population(population, where)
        exhibits = with_channel(exhibits, channel)
        results = _extract_all(loaded, exhibits, numbered, Workers(workers, scheduler))
        values = _weigh_all(loaded, results, numbered)
        if others:
            read = {n: (Examined(exhibits[n], r, n),) for n, r in results.items() if isinstance(r, Extraction)}
            sides = [
                {n: Side(own, stated) for n, own in read.items()} for stated in (known_setting, questioned_setting)
            ]
            values = _on_population(Weigher(loaded, others, Cache()), sides[0], sides[1], numbered, values)
    about = {place: _about(result) for place, result in results.items()}
    scored = (
        Trial(a.title, b.title, *own[:3], about[k][0], about[q][0], about[k][1], about[q][1], own[3], columns)
        for (a, b), own, (k, q), columns in zip(pairs, values, numbered, trials.columns, strict=True)
    )
    return Scores(tuple(scored), loaded.identity, roster_of(others))


def _about(result: Extraction | AudioError) -> tuple[tuple[Damage, ...], int | None]:
    """Return a file's damage, and the number of its one voice."""
    if isinstance(result, AudioError):
        return (), None
    return result.analysis.damage, result.voices[0].voice.number if len(result.voices) == 1 else None


def _named(source: Source | Exhibit) -> Exhibit:
    """Give an exhibit the name that its results are to carry."""
    exhibit = as_exhibit(source)
    return exhibit if exhibit.name else replace(exhibit, name=exhibit.title)


def _key(exhibit: Exhibit) -> object:
    inner = Audio(exhibit.source).source
    source = (id(inner.samples), inner.sample_rate) if isinstance(inner, Recording) else inner.absolute()
    return source, exhibit.channel, exhibit.ranges, exhibit.voice, exhibit.voices, exhibit.track, exhibit.format


def _extract_all(
    engine: Engine, exhibits: list[Exhibit], pairs: list[tuple[int, int]], workers: Workers
) -> dict[int, Extraction | AudioError]:
    """Take the questioned files first, since their bands decide whether the known ones pass through a telephone."""
    asked = sorted({place for _, place in pairs})
    results = dict(zip(asked, extract(engine, [Request(exhibits[place]) for place in asked], workers), strict=True))
    bands = {place: r.voices[0].voice.conditions for place, r in results.items() if isinstance(r, Extraction)}
    narrow = {
        known
        for known, other in pairs
        if other in bands and (needs_telephone(bands[known], bands[other]) if known in bands else bands[other].narrow)
    }
    rest = sorted(({known for known, _ in pairs} - set(results)) | narrow)
    requests = [Request(exhibits[place], place in narrow) for place in rest]
    return results | dict(zip(rest, extract(engine, requests, workers), strict=True))


def _weigh_all(
    engine: Engine, results: dict[int, Extraction | AudioError], pairs: Sequence[tuple[int, int]]
) -> list[Values]:
    extractions = {place: result for place, result in results.items() if isinstance(result, Extraction)}
    problems = {place: str(result) for place, result in results.items() if isinstance(result, AudioError)}
    for place, result in extractions.items():
        try:
            result.only_voice("choose one in a known_voice or questioned_voice column")
        except AudioError as error:
            problems[place] = str(error)
    values: list[Values] = [(None, None, problems.get(known) or problems.get(asked), ()) for known, asked in pairs]
    usable = [index for index, value in enumerate(values) if value[2] is None]
    prints: dict[Voiceprint, int] = {}
    sides = []
    for known, asked in ((extractions[place].voices[0] for place in pairs[index]) for index in usable):
        assert asked.print is not None
        sides.append([prints.setdefault(each, len(prints)) for each in (known.against(asked.voice), asked.print)])
    if usable:
        weighed = weigh(engine, list(prints), *np.array(sides).T)
        for index, mean, log10_lr in zip(usable, weighed.score.tolist(), weighed.log10_lr.tolist(), strict=True):
            both = [extractions[place] for place in pairs[index][::-1]]
            refusal = one_session(*both) or (shared_audio(*both) if log10_lr >= 0 else None)
            values[index] = (None, None, str(refusal), ()) if refusal else (mean, log10_lr, None, ())
    return values


def _on_population(
    weigher: Weigher, known: dict[int, Side], asked: dict[int, Side], pairs: list[tuple[int, int]], values: list[Values]
) -> list[Values]:
    """Weigh again each pair that was not refused, a known recording at a time."""
    partners: dict[int, dict[int, None]] = {}
    found: dict[tuple[int, int], Values] = {}
    for (first, second), own in zip(pairs, values, strict=True):
        if own[2] is None:
            if refusal := across_sides(asked[second].recordings[0].extraction, [known[first].recordings[0].extraction]):
                found[first, second] = None, None, str(refusal), ()
            else:
                partners.setdefault(first, {})[second] = None
    for first, seconds in tracked(partners.items(), "Calibrating"):
        for second, each in zip(seconds, weigher.findings(known[first], [asked[n] for n in seconds]), strict=True):
            if isinstance(each, EarwitnessError):
                found[first, second] = None, None, str(each), ()
            else:
                found[first, second] = each[0].score, each[0].log10_lr, each[0].problem, each[0].notes
    return [found.get(pair, own) for pair, own in zip(pairs, values, strict=True)]
