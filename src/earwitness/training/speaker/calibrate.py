"""An engine's built-in calibration, from a population put through many simulated conditions."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from earwitness.audio.recording import RATE
from earwitness.base.errors import AudioError
from earwitness.base.progress import log, track
from earwitness.base.types import Array
from earwitness.base.workers import single_threaded, threaded
from earwitness.evidence.calibration import fit_calibration
from earwitness.evidence.logistic import Trials
from earwitness.exhibit.reading import near_speech
from earwitness.features.presence import Sound
from earwitness.features.quality import Conditions
from earwitness.models.file import Model, prefixed
from earwitness.simulate.chain import Degradation
from earwitness.simulate.scenery import Scenery, random_degradation
from earwitness.speaker.diarisation.voices import Sample, over_telephone
from earwitness.speaker.engines.domain import fit_domain
from earwitness.speaker.engines.engine import Extractor, Scorer
from earwitness.speaker.population.sessions import Population, Session
from earwitness.speaker.voiceprint import from_directions, quality_matrix, score_pairs


@dataclass(frozen=True, eq=False)
class Views:
    """Simulated recordings of a population: each one's session, embeddings and conditions.

    `known` is (count, 2): the places of a known view as it is and over a telephone. `questioned` holds places too.
    """

    sessions: Array
    embeddings: Array
    conditions: list[Conditions]
    known: Array
    questioned: Array


def simulate_views(extractor: Extractor, population: Population, scenery: Scenery, *, variety: int) -> Views:
    """Make, `variety` times for each session, a good known view, a poorer one, and six questioned views."""
    task = partial(_session_views, extractor, scenery, population.talkers, variety)
    results = threaded(task, enumerate(population.sessions))
    sessions: list[int] = []
    questioned: list[int] = []
    known, embeddings, conditions = [], [], []
    for place, (own, measured, pairs) in enumerate(track(results, "Calibration", len(population.sessions))):
        known += (len(sessions) + np.arange(2 * pairs).reshape(-1, 2)).tolist()
        questioned += range(len(sessions) + 2 * pairs, len(sessions) + len(measured))
        sessions += [place] * len(measured)
        embeddings += [own] if measured else []
        conditions += measured
    population.check(np.array(sessions, int))
    return Views(np.array(sessions), np.concatenate(embeddings), conditions, np.array(known), np.array(questioned))


def calibrated(model: Model, scorer: Scorer, population: Population, views: Views) -> Model:
    """Add the calibration, its validation, and the record of what the population's voices are like."""
    directions = scorer.backend.directions(views.embeddings)
    prints = from_directions(scorer, directions, views.conditions)
    left, right = population.pair(views.sessions[views.known[:, 0]], views.sessions[views.questioned])
    narrow = np.array([each.narrow for each in views.conditions])
    asked = views.questioned[right]
    known = views.known[left, (narrow[asked] & ~narrow[views.known[left, 0]]).astype(int)]
    scores, quality = score_pairs(prints, known, asked)
    first, second = views.sessions[known], views.sessions[asked]
    trials = Trials(scores, population.speaker_numbers(first), population.speaker_numbers(second))
    pairs = population.pair_numbers(first, second)
    with single_threaded():
        arrays = prefixed("calibration", vars(fit_calibration(trials, quality, pairs)))
    domain = fit_domain(directions, quality_matrix(prints), population.speaker_numbers(views.sessions))
    metadata = {"population": population.name, "speakers": population.speakers} | dict(model.metadata)
    return Model("speaker", metadata, {**model.arrays, **arrays, **prefixed("domain", vars(domain))})


def _session_views(
    extractor: Extractor, scenery: Scenery, talkers: list[Array], variety: int, job: tuple[int, Session]
) -> tuple[Array, list[Conditions], int]:
    """Return the embeddings and conditions of a session's views, and how many pairs of known views come first."""
    rng = np.random.default_rng(job[0])
    try:
        signal = job[1].read()[0].signal
    except AudioError as error:
        log.warning("left out %s", error)
        return np.zeros(0), [], 0

    def view(shortest_s: float, longest_s: float, degradation: Degradation) -> Sound:
        length = min(len(signal), int(RATE * np.exp(rng.uniform(np.log(shortest_s), np.log(longest_s)))))
        return Sound(degradation.apply(signal[rng.integers(len(signal) - length + 1) :][:length], rng))

    def sample(treated: Sound, frames_of: Sound) -> Sample:
        return Sample(extractor).add(treated, near_speech(frames_of))

    known = [view(15, 40, Degradation()) for _ in range(variety)]
    known += [
        view(2, 30, random_degradation(scenery, rng, talkers, room=0.15, microphone=0.2, noise=0.6, snr_db=(-8, 25)))
        for _ in range(variety)
    ]
    pairs = [(sample(each, each), sample(over_telephone(each), each)) for each in known]
    samples = [each for pair in pairs if not (pair[0].shortfall or pair[1].shortfall) for each in pair]
    count = len(samples) // 2
    for _ in range(6 * variety):
        asked = view(
            1.5, 25, random_degradation(scenery, rng, talkers, room=0.15, microphone=0.2, noise=0.75, snr_db=(-14, 22))
        )
        samples += [each for each in [sample(asked, asked)] if not each.shortfall]
    embeddings = extractor.embeddings(np.array([each.statistics for each in samples])) if samples else np.zeros(0)
    return embeddings, [each.meter.conditions() for each in samples], count
