"""Fitting an extractor's back end and cohort to augmented excerpts of a bank's speakers."""

from dataclasses import replace
from functools import partial

import numpy as np

from earwitness.audio.recording import RATE, resample
from earwitness.base.types import Array
from earwitness.base.workers import MOST_THREADS, Workers, chunks, cores, threaded
from earwitness.features.presence import Sound
from earwitness.simulate.chain import Degradation
from earwitness.simulate.distortions import LEARNT, Distortion
from earwitness.simulate.scenery import Scenery, random_degradation
from earwitness.speaker.engines.backend import Backend
from earwitness.speaker.engines.engine import Extractor
from earwitness.speaker.sample import COPY_SPEEDS
from earwitness.training.speaker.backend import adapted, fit_backend
from earwitness.training.speaker.bank import Bank

MOST_VOICES = 3_200  # a voice is a speaker at one speed
CALLERS, NEAREST_SHARE = 2_000, 0.015
DIMENSIONS = 200  # at most, after LDA
EXCERPTS = 5  # of a voice: one as it is, two with noise, rooms or codecs, and two distorted


def bank_backend(extractor: Extractor, bank: Bank, scenery: Scenery, emphasis: Array | float = 1) -> Backend:
    """Draw voices, the speakers with more speech or more `emphasis` more often, and fit a back end to them."""
    embeddings, voices = _drawn(extractor, bank, scenery, emphasis, MOST_VOICES)
    return fit_backend(embeddings, voices, min(DIMENSIONS, embeddings.shape[1]), np.ones(len(embeddings), bool))


def with_distortion(backend: Backend, extractor: Extractor, bank: Bank, scenery: Scenery, emphasis: Array) -> Backend:
    """Adapt a back end that has met no distortion. Its LDA stays, as one fitted to these excerpts is worse in noise."""
    embeddings, voices = _drawn(extractor, bank, scenery, emphasis, MOST_VOICES // 2)
    return adapted(backend, backend.directions(embeddings), np.unique(voices, return_inverse=True)[1])


def with_telephones(backend: Backend, extractor: Extractor, bank: Bank, scenery: Scenery) -> Backend:
    """Add voices on telephone lines to the cohort, and normalise against fewer and nearer voices."""
    speakers = np.random.default_rng(0).permutation(np.flatnonzero(bank.lengths > 3 * RATE))[:CALLERS]
    calls = list(threaded(partial(_call, extractor, bank, scenery), speakers.tolist()))
    added = backend.directions(np.reshape(calls, (-1, len(backend.mean)))).astype(np.float16)
    return replace(backend, cohort=np.vstack([backend.cohort, added]), nearest=np.array(NEAREST_SHARE))


def _drawn(
    extractor: Extractor, bank: Bank, scenery: Scenery, emphasis: Array | float, most: int
) -> tuple[Array, Array]:
    """Return the embeddings of so many voices' excerpts, and the voice of each."""
    speeds = np.tile([1, *COPY_SPEEDS], len(bank.names))
    weights = (emphasis * np.minimum(bank.lengths, 30.0 * RATE) ** 1.5).repeat(3) * np.where(speeds == 1, 1, 0.15)
    count = min(most, len(speeds))
    voices = np.random.default_rng(0).choice(len(speeds), count, replace=False, p=weights / weights.sum())
    task = partial(_embeddings, extractor, bank, scenery)
    jobs = chunks(zip(voices.tolist(), speeds[voices].tolist(), strict=True), 16)
    return np.concatenate(list(Workers(min(cores(), MOST_THREADS)).map(task, jobs, "Embeddings"))), voices.repeat(
        EXCERPTS
    )


def _call(extractor: Extractor, bank: Bank, scenery: Scenery, speaker: int) -> Array:
    rng = np.random.default_rng([4, speaker])
    plan = random_degradation(scenery, rng, room=0.1, microphone=0.6, noise=0.4, codec=0, snr_db=(10, 30))
    band, codec = (rng.uniform(100, 400), rng.uniform(3_200, 3_800)), (None, "gsm", "gsm", "mulaw")[rng.integers(4)]
    sound = Sound(
        replace(plan, band_hz=band, sample_rate=8_000, codec=codec).apply(bank.speech(speaker, 0, 8 * RATE), rng)
    )
    return extractor.embeddings(extractor.statistics(sound, np.ones(len(sound.bands), bool))[None])


def _embeddings(extractor: Extractor, bank: Bank, scenery: Scenery, voices: list[tuple[int, float]]) -> Array:
    rng, statistics = np.random.default_rng([3, voices[0][0]]), []
    talkers = bank.talkers(16, rng)
    for voice, speed in voices:
        plans = [Degradation(), *(random_degradation(scenery, rng, talkers, snr_db=(-7, 22)) for _ in range(2))]
        for _ in range(EXCERPTS - len(plans)):
            mild = random_degradation(scenery, rng, talkers, room=0.1, noise=0.2, codec=0.1, snr_db=(8, 30))
            plans.append(replace(mild, distortions=(Distortion.drawn(rng, LEARNT),)))
        for plan in plans:
            length = int(np.clip(0.5 * bank.lengths[voice // 3], 1.5 * RATE, rng.uniform(3, 9) * RATE))
            sound = Sound(plan.apply(resample(bank.crop(voice // 3, length, rng), RATE * speed, RATE), rng))
            statistics.append(extractor.statistics(sound, np.ones(len(sound.bands), bool)))
    return extractor.embeddings(np.array(statistics))
