"""Fitting the judge of whether anyone speaks in a sound, on what the shipped speech presence network makes of it."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from earwitness.audio.recording import RATE, resample
from earwitness.base.progress import track
from earwitness.base.types import Array
from earwitness.base.workers import threaded
from earwitness.features.presence import FEWEST_FRAMES, Sound
from earwitness.models.file import Model, prefixed
from earwitness.models.perceptron import Perceptron, fit_perceptron
from earwitness.simulate.distortions import Distortion
from earwitness.simulate.music import piece, signalling
from earwitness.simulate.noise import babble, log_uniform, noise_at_snr
from earwitness.simulate.scenery import Scenery, random_degradation
from earwitness.training.speaker.bank import Bank

PAIRS = 2_000  # of a background alone, and of the same with a talker
ACCEPTED_SHARES = 0.02, 0.005  # of the backgrounds alone, at the thresholds for brief and for long sounds


def with_judge(presence: Model, bank: Bank, scenery: Scenery, pairs: int = PAIRS) -> Model:
    """Add the judge, and its thresholds, to the model whose network is the shipped one."""
    made = track(threaded(partial(_pair, bank, scenery), range(pairs)), "Backgrounds", pairs)
    described, spoken = map(np.array, zip(*(example for pair in made for example in pair), strict=True))
    judge = fit_perceptron(described, spoken, (16,), alpha=0.3, learning_rate_init=1e-2, max_iter=400)
    alone = np.sort(Perceptron.read(judge)(described[~spoken])[:, 0])
    arrays = {
        "graph": presence.arrays["graph"],
        "thresholds": alone[[-math.ceil(each * pairs) for each in ACCEPTED_SHARES]],
    }
    return replace(presence, arrays=arrays | prefixed("judge", judge))


def _pair(bank: Bank, scenery: Scenery, seed: int) -> list[tuple[Array, bool]]:
    """The network has learnt the recorded noise, so it is played at other speeds and backwards."""
    rng = np.random.default_rng([6, seed])
    length = int(RATE * (log_uniform(rng, 2, 20) if rng.random() < 0.8 else rng.uniform(20, 70)))
    if (kind := rng.random()) < 0.25:
        other = babble(bank.talkers(16, rng), length, rng)
    elif kind < 0.45:
        other = (piece if rng.random() < 0.85 else signalling)(length, rng) + np.float32(1e-9)
    else:
        other = resample(
            scenery.draw_noise(length, rng, bank.talkers(16, rng)), RATE * log_uniform(rng, 0.7, 1.4), RATE
        )
        other = np.resize(other, length)[:: rng.choice([1, -1])]
    said = min(int(log_uniform(rng, 0.5, 200) * RATE), length)
    speech = bank.crop(rng.choice(np.flatnonzero(bank.lengths > 8 * RATE)), said, rng)
    distorted = rng.random() < 0.25
    speech = np.resize(Distortion.drawn(rng)(speech, rng), said) if distorted else speech
    mixed = noise_at_snr(speech, other, rng.uniform(0, 40) if distorted or rng.random() < 0.15 else rng.uniform(-14, 0))
    mixed[rng.integers(length - said + 1) :][:said] += speech
    plan = random_degradation(scenery, rng, room=0.15, noise=0, codec=0.2)
    found = [Sound(plan.apply(signal.astype(np.float32), rng)).presence for signal in (other, mixed)]
    return [(each.summary(), bool(spoken)) for spoken, each in enumerate(found) if each.speech.sum() >= FEWEST_FRAMES]
