"""Training the detector of distortion, on simulated recordings whose distortions are known."""

from dataclasses import replace
from functools import partial

import numpy as np
from sklearn.cluster import MiniBatchKMeans

from earwitness.audio.recording import RATE
from earwitness.base.types import Array
from earwitness.base.workers import Workers
from earwitness.exhibit.passages import near_speech
from earwitness.features.descriptors import descriptors
from earwitness.features.distortion import NAMED, Detector
from earwitness.features.presence import Sound
from earwitness.models.file import Model
from earwitness.models.perceptron import Perceptron, fit_perceptron
from earwitness.simulate.distortions import FAMILIES, Distortion
from earwitness.simulate.noise import log_uniform
from earwitness.simulate.scenery import Scenery, random_degradation
from earwitness.training.speaker.bank import Bank

EXAMPLES, AT_ONCE = 15_000, 200
CENTRES = 128
NOVEL_SHARE = 0.005


def simulate_examples(bank: Bank, scenery: Scenery, count: int = EXAMPLES) -> tuple[Array, Array]:
    """Return descriptors, and for each whether it has each family of distortion, and any."""
    parts = list(Workers().map(partial(_examples, bank, scenery), range(-(-count // AT_ONCE)), "Distortions"))
    described, labels = zip(*(example for part in parts for example in part), strict=True)
    return np.array(described), np.array(labels)


def fit_detector(described: Array, labels: Array) -> Model:
    """Fit on nine tenths of the examples. The rest set the limit of novelty, and give the figures in the metadata."""
    held = np.arange(len(labels)) % 10 == 0
    arrays = fit_perceptron(described[~held], labels[~held], (192, 96), alpha=0.4, tol=2e-3)
    standard = Perceptron.read(arrays).standard(described)
    variances, axes = np.linalg.eigh(np.cov(standard[~held], rowvar=False))
    whitening = axes / np.sqrt(variances + 0.02)
    clusters = MiniBatchKMeans(CENTRES, batch_size=2_048, random_state=0).fit(standard[~held] @ whitening)
    limit = np.quantile(clusters.transform(standard[held] @ whitening).min(1), 1 - NOVEL_SHARE)
    novelty = {"whitening": whitening, "centres": clusters.cluster_centers_}
    arrays |= {name: (array / limit).astype(np.float16) for name, array in novelty.items()}
    model = Model("distortion", {"families": list(FAMILIES)}, arrays)
    named = Detector.from_model(model)(described[held])[:, :-1] > NAMED
    rates = {
        family: [round(100 * float(named[labels[held, place] == truth, place].mean()), 1) for truth in (True, False)]
        for place, family in enumerate([*FAMILIES, "any"])
    }
    return replace(model, metadata={**model.metadata, "named_percent_with_and_without": rates})


def _examples(bank: Bank, scenery: Scenery, seed: int) -> list[tuple[Array, list[bool]]]:
    """Noise, ordinary rooms, microphones and codecs count as no distortion."""
    rng, examples = np.random.default_rng([1, seed]), []
    talkers, weights = bank.talkers(16, rng), np.sqrt(bank.lengths) * (bank.lengths > 5 * RATE) + 1e-9
    for speaker in rng.choice(len(weights), AT_ONCE, p=weights / weights.sum()):
        speech = bank.crop(speaker, min(int(log_uniform(rng, 2, 11) * RATE), bank.lengths[speaker]), rng)
        distortions = tuple(Distortion.drawn(rng) for _ in range(rng.choice(3, p=[0.35, 0.6, 0.05])))
        if distortions:
            plan = random_degradation(scenery, rng, talkers, room=0.1, noise=0.25, codec=0.12, snr_db=(8, 30))
        else:
            plan = random_degradation(scenery, rng, talkers, noise=0.5, codec=0.3, snr_db=(-10, 30))
        signal = replace(plan, distortions=distortions).apply(speech, rng)
        sound = Sound(np.round(signal * (log_uniform(rng, 2_000, 32_000) / np.abs(signal).max())))  # as a file holds it
        if (selected := near_speech(sound)).sum() >= 100:
            families = [any(each.family == family for each in distortions) for family in FAMILIES]
            examples.append((descriptors(sound, selected), [*families, any(families)]))
    return examples
