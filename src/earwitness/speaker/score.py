"""Scoring a list of pairs. Each file is analysed once, and each pair gets the values that `compare` gives it."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from earwitness.audio.damage import Damage
from earwitness.audio.ranges import parse_ranges
from earwitness.audio.recording import Recording, Source
from earwitness.audio.stream import Audio
from earwitness.base.errors import AudioError, EarwitnessError, UsageError
from earwitness.base.jobs import Job, running
from earwitness.base.tables import Row, as_number, read_table
from earwitness.base.types import PathLike
from earwitness.base.workers import Workers
from earwitness.exhibit.selection import Exhibit, as_exhibit, with_channel
from earwitness.speaker.compare import one_session, shared_audio
from earwitness.speaker.engines.engine import Engine, EngineIdentity, load_engine
from earwitness.speaker.extraction import Extraction, Request, extract
from earwitness.speaker.voiceprint import Voiceprint, needs_telephone, weigh

SIDES = ("known", "questioned")
CHOICES = ("channel", "time", "voice", "track", "format")
Pair = tuple[Exhibit, Exhibit]


@dataclass(frozen=True, slots=True)
class Trial:
    """One pair, named as typed. A refused pair has a `problem` and no numbers. Each side has its file's damage."""

    known: str
    questioned: str
    score: float | None = None
    log10_lr: float | None = None
    problem: str | None = None
    known_damage: tuple[Damage, ...] = ()
    questioned_damage: tuple[Damage, ...] = ()


@dataclass(frozen=True)
class Scores:
    """The trials in the order given, and the engine that scored them."""

    trials: tuple[Trial, ...]
    engine: EngineIdentity


def score(
    trials: PathLike | Iterable[tuple[Source | Exhibit, Source | Exhibit]],
    *,
    engine: PathLike | None = None,
    channel: int | None = None,
    voices: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    track: int | None = None,
    format: str | None = None,
    job: Job | None = None,
) -> Scores:
    """Score (known, questioned) pairs, or a table with those two columns whose paths are relative to it.

    `voices`, `track` and `format` apply to every recording that has no such choice of its own, and `channel` to those
    of them that have several.
    """
    pairs = (
        read_trials(trials) if isinstance(trials, str | os.PathLike) else [(_named(a), _named(b)) for a, b in trials]
    )
    loaded = load_engine(engine)
    keys = {id(exhibit): _key(exhibit) for exhibit in {id(e): e for pair in pairs for e in pair}.values()}
    places: dict[object, int] = {}
    exhibits: list[Exhibit] = []
    for exhibit in (each for pair in pairs for each in pair):
        if places.setdefault(keys[id(exhibit)], len(exhibits)) == len(exhibits):
            own = replace(exhibit, voices=exhibit.voices or voices, track=exhibit.track or track)
            exhibits.append(replace(own, format=exhibit.format or format))
    numbered = [(places[keys[id(known)]], places[keys[id(asked)]]) for known, asked in pairs]
    with running(job):
        results = _extract_all(loaded, with_channel(exhibits, channel), numbered, Workers(workers, scheduler))
    damage = {place: each.analysis.damage if isinstance(each, Extraction) else () for place, each in results.items()}
    rows = zip(pairs, _weigh_all(loaded, results, numbered), numbered, strict=True)
    scored = (Trial(a.title, b.title, *values, damage[known], damage[asked]) for (a, b), values, (known, asked) in rows)
    return Scores(tuple(scored), loaded.identity)


def read_trials(path: PathLike) -> list[Pair]:
    """Read a trial list. Optional columns, for either side: `known_channel`, `_time`, `_voice`, `_track`, `_format`."""

    @cache
    def exhibit(name: str, channel: str, times: str, voice: str, track: str, format: str) -> Exhibit:
        if not name:
            raise UsageError("a file name is missing")
        if wrong := [text for text in (channel, voice, track) if text and not as_number(text).is_integer()]:
            raise UsageError(f"a track, a channel or a voice must be a whole number, not {wrong[0]!r}")
        file = Path(path).parent / name
        file = file if file.exists() else Path(path).parent / name.replace("\\", "/")  # a list typed on Windows
        numbers = [int(as_number(text)) if text else None for text in (channel, voice, track)]
        ranges = parse_ranges(times) if times else None
        return Exhibit(file, numbers[0], ranges, numbers[1], name=name, track=numbers[2], format=format or None)

    def pair(row: Row) -> Pair:
        try:
            known, asked = (exhibit(*(row.cells.get(column, "") for column in side)) for side in columns)
        except UsageError as error:
            raise EarwitnessError(f"{row.place}: {error}") from error
        return known, asked

    columns = [(side, *(f"{side}_{choice}" for choice in CHOICES)) for side in SIDES]
    pairs = [pair(row) for row in read_table(path, SIDES)]
    if not pairs:
        raise EarwitnessError(f"{path}: lists no pairs")
    return pairs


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
) -> list[tuple[float | None, float | None, str | None]]:
    extractions = {place: result for place, result in results.items() if isinstance(result, Extraction)}
    problems = {place: str(result) for place, result in results.items() if isinstance(result, AudioError)}
    for place, result in extractions.items():
        try:
            result.only_voice("choose one in a known_voice or questioned_voice column")
        except AudioError as error:
            problems[place] = str(error)
    values: list[tuple[float | None, float | None, str | None]] = [
        (None, None, problems.get(known) or problems.get(asked)) for known, asked in pairs
    ]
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
            values[index] = (None, None, str(refusal)) if refusal else (mean, log10_lr, None)
    return values
