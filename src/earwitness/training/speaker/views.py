"""Views of a population: its sessions in many simulated conditions, alone and in sets that share one."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from earwitness.audio.recording import RATE
from earwitness.base.errors import AudioError
from earwitness.base.progress import log, track
from earwitness.base.types import Array
from earwitness.base.workers import threaded
from earwitness.evidence.calibration import FOLDS
from earwitness.exhibit.passages import near_speech
from earwitness.features.presence import Sound
from earwitness.features.quality import Conditions
from earwitness.simulate.chain import Degradation
from earwitness.simulate.distortions import KINDS, NEW_VOICE, Distortion
from earwitness.simulate.noise import excerpt, log_uniform
from earwitness.simulate.scenery import Scenery, random_degradation
from earwitness.speaker.engines.engine import Extractor
from earwitness.speaker.population.sessions import Population, Session
from earwitness.speaker.sample import Sample, over_telephone

SET_SPEAKERS = 6  # who share one channel or distortion
ORDINARY_VIEWS, SHARED_VIEWS = 5, 7  # of a session, at a variety of 1
SHARED_ORDINARY = 0.15  # of the sets: those that share noise, a room or a line, and no distortion
SHARED_KINDS = (*KINDS, *NEW_VOICE, "whisper", "hall", "muffling")


@dataclass(frozen=True, eq=False)
class Views:
    """One row a view. `embeddings` is (views, 3, dimensions): the voice and its copies.

    `shared` numbers the set of views that were degraded alike, and `kinds` their kind of distortion. A `known` view is
    followed by the same over a telephone. What does not apply is -1.
    """

    sessions: Array
    shared: Array
    kinds: Array
    known: Array
    embeddings: Array
    detected: Array
    conditions: list[Conditions]


@dataclass(frozen=True)
class _Set:
    """Seeds one degradation for several sessions."""

    number: int
    kind: int

    def degradation(self, scenery: Scenery, talkers: list[Array]) -> Degradation:
        rng = np.random.default_rng([2, self.number])
        if self.kind < 0:
            plan = random_degradation(scenery, rng, talkers, room=0.5, microphone=0.8, noise=0.7, codec=0.6)
        else:
            plan = random_degradation(scenery, rng, talkers, room=0.1, noise=0.2, codec=0.12, snr_db=(8, 30))
            plan = replace(plan, distortions=(Distortion(list(KINDS)[self.kind], self.number),))
        if plan.noise is None:
            return plan
        return replace(plan, noise=partial(excerpt, plan.noise(20 * RATE, rng)))


def simulate_views(extractor: Extractor, population: Population, scenery: Scenery, *, variety: int) -> Views:
    """Make `variety` times about 16 views of each session."""
    sets: list[list[_Set]] = [[] for _ in population.sessions]
    for each, places in _sets(population, variety):
        for place in places:
            sets[place].append(each)
    task = partial(_session_views, extractor, scenery, population.talkers, variety)
    results = threaded(task, zip(range(len(sets)), population.sessions, sets, strict=True))
    rows = [row for own in track(results, "Calibration", len(sets)) for row in own]
    population.check(np.array([row[0] for row in rows], int))
    *columns, conditions = zip(*rows, strict=True)
    sessions, shared, kinds, known, embeddings, detected = map(np.array, columns)
    return Views(sessions, shared, kinds, known, embeddings, detected, list(conditions))


def _sets(population: Population, variety: int) -> Iterator[tuple[_Set, list[int]]]:
    """Deal out the kinds in turn, each to speakers of one group and, as far as there are any, of the kind's fold."""
    rng, speakers = np.random.default_rng(0), population.speaker_numbers(np.arange(len(population.sessions)))
    groups = np.array([session.group for session in population.sessions])
    count = max(variety * SHARED_VIEWS * len(speakers) // (2 * SET_SPEAKERS), len(SHARED_KINDS))
    for number in range(count):
        kind = list(KINDS).index(SHARED_KINDS[number % len(SHARED_KINDS)])
        chosen = rng.permutation(np.unique(speakers[groups == rng.choice(groups)]))
        chosen = chosen[np.argsort((chosen - kind) % FOLDS, kind="stable")][:SET_SPEAKERS]
        places = [place for speaker in chosen for place in rng.permutation(np.flatnonzero(speakers == speaker))[:2]]
        yield _Set(number, -1 if rng.random() < SHARED_ORDINARY else kind), places


def _session_views(
    extractor: Extractor, scenery: Scenery, talkers: list[Array], variety: int, job: tuple[int, Session, list[_Set]]
) -> list[tuple[int, int, int, bool, Array, Array, Conditions]]:
    place, session, sets = job
    rng = np.random.default_rng(place)
    try:
        signal = session.read()[0].signal
    except AudioError as error:
        log.warning("left out %s", error)
        return []

    def view(shortest_s: float, longest_s: float, degradation: Degradation) -> Sound:
        length = min(len(signal), int(RATE * log_uniform(rng, shortest_s, longest_s)))
        return Sound(degradation.apply(signal[rng.integers(len(signal) - length + 1) :][:length], rng))

    def ordinary(noise: float, lowest_db: float) -> Degradation:
        return random_degradation(scenery, rng, talkers, room=0.15, microphone=0.2, noise=noise, snr_db=(lowest_db, 24))

    def sample(sound: Sound, frames_of: Sound | None = None) -> Sample:
        return Sample(extractor).add(sound, near_speech(frames_of or sound))

    made: list[tuple[int, int, bool, Sample]] = []
    for _ in range(variety):
        for known in (view(10, 32, Degradation()), view(2, 20, ordinary(0.6, -8))):
            pair = sample(known), sample(over_telephone(known), known)
            made += [] if any(each.shortfall for each in pair) else [(-1, -1, True, pair[0]), (-1, -1, False, pair[1])]
        plans = [Degradation(), *(ordinary(0.8, -14) for _ in range(ORDINARY_VIEWS - 1))]
        made += [(-1, -1, False, sample(view(1.5, 18, plan))) for plan in plans]
    made += [(each.number, each.kind, False, sample(view(3, 20, each.degradation(scenery, talkers)))) for each in sets]
    made = [each for each in made if not each[3].shortfall]
    if not made:
        return []
    embeddings = extractor.embeddings(np.concatenate([np.asarray(each.statistics) for *_, each in made]))
    return [
        (place, shared, kind, known, own, each.detected, each.meter.conditions())
        for (shared, kind, known, each), own in zip(made, np.split(embeddings, len(made)), strict=True)
    ]
