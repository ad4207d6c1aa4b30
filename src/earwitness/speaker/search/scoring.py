"""Scoring one part of an index against a query, and merging the parts' best recordings into hits."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from earwitness.audio.ranges import Ranges, merge
from earwitness.base.jobs import checkpoint
from earwitness.base.types import Array
from earwitness.evidence.calibration import Grades
from earwitness.speaker.diarisation.voices import PAUSE_S
from earwitness.speaker.engines.backend import normalised
from earwitness.speaker.engines.measures import NARROW, pair_measures
from earwitness.speaker.search.index import Part
from earwitness.speaker.search.query import Query


@dataclass(frozen=True)
class Hit:
    """A recording, and the voice in it that is nearest. `score` has the safeguards of a ratio, and only ranks.

    A `stale` hit comes from voiceprints of an earlier release. `engine` is the SHA-256 of the engine that scored it.
    """

    rank: int
    file: str
    sha256: str
    voice: int
    ranges: Ranges
    score: float
    expected_false: float
    engine: str
    stale: bool


@dataclass(frozen=True, eq=False)
class Scored:
    """For each segment of a part: its recording's number, its place there, its calibrated score and its grade."""

    part: Part
    validated: Grades
    stale: bool
    numbers: Array
    places: Array
    scores: Array
    grades: Array

    @property
    def recordings(self) -> int:
        """How many recordings the segments belong to."""
        return int(np.count_nonzero(self.places == 0))

    def leaders(self, top: int) -> Iterator[tuple[float, int]]:
        """Yield the best score and the number of the `top` recordings, and of any that tie with the last."""
        best = np.full(self.numbers.max(initial=0) + 1, -np.inf)
        np.maximum.at(best, self.numbers, self.scores)
        present = np.flatnonzero(np.isfinite(best))
        least = np.sort(best[present])[-top:].min(initial=np.inf)
        return ((float(best[number]), int(number)) for number in present[best[present] >= least])

    def false_alarms(self, scores: Sequence[float]) -> Array:
        """Count on the validation's rate of false alarms at each score, taken no lower than it could have shown."""
        bounds, different = self.validated.bounds[:, 1:], self.validated.different
        rates = [(different >= np.minimum(score, bounds) - 1e-3).mean(1) for score in scores]
        counts = np.bincount(self.grades, minlength=len(bounds))
        expected: Array = np.maximum(np.reshape(rates, (-1, len(bounds))), 1 / different.shape[1]) @ counts
        return expected


def score_part(part: Part, query: Query, only: Collection[int] | None, *, stale: bool) -> Scored:
    """Score all segments, or `only` those of some recordings, with the engine that made them."""
    assert query.engine.identity.sha256 == part.provenance.engine
    calibration, prints = query.engine.calibration, (query.wide, query.narrow)
    points = np.array([each.points for each in prints], np.float32)
    own, count = np.array([each.measures for each in prints], np.float32), points.shape[1]
    found = []
    for rows in part.sheets():
        checkpoint()
        narrow = (rows["quality"][:, NARROW] > 0).astype(int)
        coordinates = rows["coordinates"].astype(np.float32).reshape(-1, points.shape[2] - 3)
        products = (coordinates @ points.reshape(2 * count, -1)[:, :-3].T).reshape(-1, count, 2, count)[
            np.arange(len(rows)), :, narrow
        ]
        tails = rows["tail"].reshape(-1, count, 1, 3), points[narrow, None, :, -3:]
        table = normalised(products * rows["step"][:, None, None], *tails)
        measures = pair_measures(table, rows["quality"], own[narrow])
        scores = calibration.unbounded(table[:, 0, 0], measures)
        found.append((rows["recording"].copy(), rows["place"].copy(), scores.round(3), calibration.grade(measures)))
    columns = [np.concatenate(column) for column in zip(*found, strict=True)]
    if only is not None:
        wanted = np.isin(columns[0], list(only))
        columns = [column[wanted] for column in columns]
    return Scored(part, calibration.grades, stale, *columns)


def best_hits(parts: Sequence[Scored], files: Mapping[int, str], top: int) -> tuple[Hit, ...]:
    """Rank the parts' recordings together: each engine's own calibration has put its scores on the one scale."""
    candidates = [
        (-score, scored.part.recording(number), number, scored)
        for scored in parts
        for score, number in scored.leaders(top)
    ]
    leaders = sorted(candidates, key=lambda each: each[:3])[:top]
    false = sum((scored.false_alarms([-each[0] for each in leaders]) for scored in parts), np.zeros(len(leaders)))
    chosen = {scored: np.flatnonzero(np.isin(scored.numbers, [each[2] for each in leaders])) for scored in parts}
    hits = []
    for place, (lead, (sha256, path, segments), number, scored) in enumerate(leaders):
        mine = chosen[scored][scored.numbers[chosen[scored]] == number]
        scores, places = scored.scores[mine], scored.places[mine]
        voice = segments[places[scores.argmax()]][0]
        near = [segments[each] for each in places[scores >= min(-lead, 0)]]
        ranges = merge((span for whose, spans in near if whose == voice for span in spans), PAUSE_S)
        file, expected, engine = files.get(number, path), float(f"{false[place]:.2g}"), scored.part.provenance.engine
        hits.append(Hit(place + 1, file, sha256, voice, ranges, -lead, expected, engine, scored.stale))
    return tuple(hits)
