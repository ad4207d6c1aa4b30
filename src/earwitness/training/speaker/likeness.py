"""The recipe of `diarisation.clustering.LIKENESS`: how alike the two parts of one voice, and of two, come out."""

from dataclasses import replace
from functools import partial

import numpy as np

from earwitness.audio.recording import RATE
from earwitness.base.types import Array
from earwitness.base.workers import threaded
from earwitness.exhibit.passages import near_speech
from earwitness.features.presence import Sound
from earwitness.simulate.noise import log_uniform
from earwitness.simulate.scenery import Scenery, random_degradation
from earwitness.speaker.diarisation.clustering import best_cut, window_embeddings
from earwitness.speaker.engines.compact import CompactExtractor
from earwitness.speaker.population.sessions import Population
from earwitness.training.speaker.bank import joined_speech

THRESHOLDS = np.arange(0.5, 0.9, 0.01)
MOST_SPLIT = 0.015  # of single voices: a known recording that is split is refused


def fit_likeness(extractor: CompactExtractor, population: Population, scenery: Scenery) -> tuple[float, float, float]:
    """Return the highest safe threshold, and its shares of single sessions split and of conversations left whole."""
    read = threaded(lambda session: joined_speech(session.files, 30)[: 30 * RATE], population.sessions)
    kept = {
        session: signal for session, signal in zip(population.sessions, read, strict=True) if len(signal) > 8 * RATE
    }
    population, speech = replace(population, sessions=tuple(kept)), list(kept.values())
    task = partial(_likenesses, extractor, population, scenery, speech)
    one, two = np.array(list(threaded(task, range(len(speech))))).T
    split, missed = (one[:, None] < THRESHOLDS).mean(0), (two[:, None] >= THRESHOLDS).mean(0)
    best = np.flatnonzero(split <= MOST_SPLIT)[-1]
    return round(float(THRESHOLDS[best]), 2), float(split[best]), float(missed[best])


def _likenesses(
    extractor: CompactExtractor, population: Population, scenery: Scenery, speech: list[Array], place: int
) -> list[float]:
    rng, own = np.random.default_rng(place), population.sessions[place]
    others = [
        n for n, each in enumerate(population.sessions) if each.group == own.group and each.speaker != own.speaker
    ]
    first, second = speech[place], speech[rng.choice(others or [n for n in range(len(speech)) if n != place])]
    length = min(len(first), len(second))
    turns = np.searchsorted(np.cumsum(rng.uniform(1.5, 6, 20)) * RATE, np.arange(length))
    talk = np.where(turns % 2, first[:length] / first.std(), second[:length] / second.std())
    found = []
    for signal in (first[: int(log_uniform(rng, 8, 30) * RATE)], talk):
        sound = Sound(random_degradation(scenery, rng, noise=0.6, snr_db=(0, 25)).apply(signal, rng))
        windows = window_embeddings(extractor, extractor.cells(sound, near_speech(sound) | ~near_speech(sound).any()))
        found.append(best_cut(windows, np.arange(len(windows)))[0])
    return found
