"""A user's own extractor: any object whose `embed(samples)` returns a vector."""

import threading
from typing import Protocol

import numpy as np

from earwitness.audio.recording import RATE
from earwitness.base.errors import ModelError, UsageError
from earwitness.base.types import Array
from earwitness.features.presence import Sound
from earwitness.features.spectrum import SPEECH_HOP
from earwitness.speaker.engines.backend import unit

LONGEST, SHORTEST = 20 * RATE, RATE  # samples in one call
PEAK = 0.5
PROBE_TOLERANCE = 0.01  # distance between unit vectors; another processor rounds differently


class Embedder(Protocol):
    """What a user brings."""

    def embed(self, samples: Array) -> Array:
        """Return a vector for 1 to 20 s of one voice, given as float32 at 16 kHz."""


class OwnExtractor:
    """Turns speech into the mean of the directions of its pieces, each weighed by its length.

    The user's object is called by one thread at a time. `probe` is its answer to a fixed signal, to know it again by.
    """

    def __init__(self, embedder: Embedder) -> None:
        if not callable(getattr(embedder, "embed", None)):
            raise UsageError("an extractor needs a method embed(samples), which returns a vector")
        self._embedder, self._lock, self._size = embedder, threading.Lock(), 0
        time_s = np.arange(3 * RATE) / RATE
        buzz = sum(np.sin(2 * np.pi * n * (110 * time_s + 15 * time_s**2)) / n for n in range(1, 40))
        self.probe = self._direction(PEAK / 4 * buzz * (1 + np.sin(23 * time_s)))
        self._size = len(self.probe)

    def is_like(self, probe: Array) -> bool:
        """Tell whether this is the extractor that gave another probe."""
        return probe.shape == self.probe.shape and bool(np.linalg.norm(probe - self.probe) < PROBE_TOLERANCE)

    def statistics(self, sound: Sound, selected: Array) -> Array:
        """Return the sum of the pieces' directions. A piece under a second is repeated to fill one."""
        speech = sound.signal[: len(selected) * SPEECH_HOP][selected.repeat(SPEECH_HOP)]
        pieces = np.array_split(speech * (PEAK / max(float(np.abs(speech).max()), 1e-30)), -(-len(speech) // LONGEST))
        total: Array = np.sum([len(p) * self._direction(np.resize(p, max(len(p), SHORTEST))) for p in pieces], 0)
        return total

    def embeddings(self, statistics: Array) -> Array:
        """Return an embedding of length 1 for each item of a batch of statistics."""
        return unit(statistics)

    def _direction(self, samples: Array) -> Array:
        with self._lock:
            vector = np.array(np.asarray(self._embedder.embed(samples.astype(np.float32))), np.float64).squeeze()
        if vector.ndim != 1 or len(vector) != (self._size or len(vector)):
            raise ModelError(f"embed must return a vector of one length each time, not the shape {vector.shape}")
        if not (np.isfinite(vector).all() and vector.any()):
            raise ModelError("embed returned a vector that is all zeros, or that holds NaN or infinity")
        return unit(vector)
