"""The blind estimate of reverberation: `python -m earwitness.training.speaker.reverberation OUT KIT`.

It learns from every other LibriSpeech and speechocean762 talker of `speech/train`, taken to be dry, in simulated rooms
and the measured ones of `rooms/train`, with noise, clipping and telephone bands.
"""

import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from earwitness.audio.recording import RATE, decibels
from earwitness.audio.stream import Audio
from earwitness.base.types import Array
from earwitness.features.reverberation import DRY_DB, level_descriptors, response_c50_db
from earwitness.models.file import Model, save_model
from earwitness.simulate.chain import Degradation
from earwitness.simulate.distortions import Distortion
from earwitness.simulate.filters import TELEPHONE_BAND_HZ
from earwitness.simulate.noise import log_uniform
from earwitness.simulate.responses import synthetic_room
from earwitness.simulate.scenery import Scenery, read_folder

EXAMPLES = 6_000
HIDDEN = 48
SCALES = np.array([0.5, 5])  # of the log decay time and the C50, so that both weigh alike
DRY_DECAY_S = 0.3


def response_decay_s(response: Array) -> float:
    """Return a response's reverberation time, from 15 dB of its decay after the direct sound (Schroeder 1965)."""
    start = int(np.abs(response).argmax()) + RATE // 50
    left_db = decibels(np.square(response[start:], dtype=float)[::-1].cumsum()[::-1])
    return 4 * int(np.argmax(left_db < left_db[0] - 15)) / RATE


def example(speech: Sequence[Array], scenery: Scenery, rng: np.random.Generator) -> tuple[Array, list[float]]:
    """Return the descriptors of some degraded speech, and the log decay time and the C50 of its room."""
    signal, length = speech[int(rng.integers(len(speech)))], int(log_uniform(rng, 3, 20) * RATE)
    signal = signal[rng.integers(max(len(signal) - length, 1)) :][:length]
    measured, kind = read_folder(scenery.rooms), rng.random()
    room = None if kind < 0.3 else synthetic_room(rng, log_uniform(rng, 0.2, 3), rng.uniform(-18, 12))
    room = measured[rng.integers(len(measured))] if measured and kind > 0.85 else room
    chain = Degradation(
        room=room,
        noise=partial(scenery.draw_noise, talkers=speech) if rng.random() < 0.6 else None,
        snr_db=rng.uniform(-8, 30),
        distortions=(Distortion.drawn(rng, ["clipping"]),) * (rng.random() < 0.15),
        band_hz=TELEPHONE_BAND_HZ if rng.random() < 0.2 else None,
    )
    c50_db = DRY_DB if room is None else min(response_c50_db(room), DRY_DB)
    decay_s = DRY_DECAY_S if room is None or c50_db == DRY_DB else response_decay_s(room)
    return level_descriptors(chain.apply(signal, rng)), [np.log(decay_s), c50_db]


def train_reverberation(speech: Sequence[Array], scenery: Scenery, examples: int = EXAMPLES) -> Model:
    """Fit the perceptron, and fold the scaling of its inputs and outputs into its weights."""
    from sklearn.neural_network import MLPRegressor

    rng = np.random.default_rng(0)
    inputs, truth = map(np.array, zip(*(example(speech, scenery, rng) for _ in range(examples)), strict=True))
    mean, deviation = inputs.mean(0), inputs.std(0) + 1e-3
    network = MLPRegressor(hidden_layer_sizes=(HIDDEN,), alpha=0.3, max_iter=400, random_state=0)
    network.fit((inputs - mean) / deviation, truth / SCALES)
    arrays = {
        "hidden.weights": network.coefs_[0] / deviation[:, None],
        "hidden.offsets": network.intercepts_[0] - mean / deviation @ network.coefs_[0],
        "output.weights": network.coefs_[1] * SCALES,
        "output.offsets": network.intercepts_[1] * SCALES,
    }
    return Model("reverberation", {"examples": examples}, {name: a.astype(np.float32) for name, a in arrays.items()})


if __name__ == "__main__":
    kit = Path(sys.argv[2])
    talkers = sorted([*kit.glob("speech/train/ls*"), *kit.glob("speech/train/so*")])[::2]
    signals = [Audio(min(talker.iterdir())).start(30)[:, 0] for talker in talkers]
    save_model(train_reverberation(signals, Scenery.of_kit(kit)), sys.argv[1])
