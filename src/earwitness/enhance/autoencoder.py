"""The waveform autoencoder of Défossez et al. (2020), which takes noise out of mono speech."""

from functools import cache

import numpy as np

from earwitness.base.types import Array, PathLike
from earwitness.models.file import load_model, shipped_model
from earwitness.models.network import Network

STRIDE = 256  # samples to one step of the innermost layer; the network reads a whole number of steps


def denoise(signal: Array, model: PathLike | None = None) -> Array:
    """Return the speech in a mono 16 kHz signal, at its length and level. `model` is a file of the user's."""
    return run(_shipped() if model is None else Network(load_model(model, "autoencoder").arrays["network"]), signal)


def run(network: Network, signal: Array) -> Array:
    """Pass a signal through an autoencoder, which works at unit power."""
    level = np.float32(np.sqrt(np.mean(np.square(signal, dtype=np.float64)))) if len(signal) else 0
    if not level:
        return np.zeros(len(signal), np.float32)
    padded = np.pad(signal / level, (0, -len(signal) % STRIDE)).astype(np.float32)
    speech: Array = network(padded[None])[0][0, : len(signal)] * level
    return speech


@cache
def _shipped() -> Network:
    return Network(shipped_model("autoencoder", "autoencoder").arrays["network"])
