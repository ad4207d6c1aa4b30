"""The i-vector extractor of Al-Ali et al., section IV: MFCCs, Sohn's detector, a UBM and total variability.

The posterior of an i-vector has precision I + sum over mixtures of count x T'T. Each mixture's T'T is kept as half
a matrix, in LAPACK's rectangular full packed form, so a batch of precisions is one matrix product, and each is
factored where it lies. The i-vectors are exact.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from earwitness.base.types import Array
from earwitness.features.activity import voice_activity
from earwitness.features.cepstra import cepstra, warp, with_derivatives
from earwitness.features.gmm import Gmm
from earwitness.features.presence import Sound
from earwitness.features.spectrum import mel_filters
from earwitness.models.file import Model, prefixed

MEL_CHANNELS = 32
COEFFICIENTS = 13
BATCH = 16  # always this many rows, so that rounding does not depend on what else is in a batch


def front_end(sound: Sound, selected: Array, *, warping: bool) -> Array:
    """Return the 39 features of the selected frames that Sohn's detector finds active."""
    bands = sound.power @ mel_filters(MEL_CHANNELS)
    active = voice_activity(bands) & selected
    active = active if 4 * active.sum() > selected.sum() else selected  # in loud noise the detector goes deaf
    features = with_derivatives(cepstra(bands, COEFFICIENTS))[active]
    features[:, 0] -= features[:, 0].mean()
    return warp(features) if warping else features


@dataclass(frozen=True, eq=False)
class TotalVariability:
    """`matrix` is float32 (mixtures, features, rank), in units of each mixture's standard deviations."""

    matrix: Array

    @property
    def rank(self) -> int:
        """The dimension of an i-vector."""
        return int(self.matrix.shape[2])

    @cached_property
    def products(self) -> Array:
        """Each mixture's T'T, packed."""
        products = np.empty((len(self.matrix), self.rank * (self.rank + 1) // 2), np.float32)
        for packed, block in zip(products, self.matrix, strict=True):
            lapack.ssfrk(self.rank, len(block), 1, block.T, 0, packed, overwrite_c=True)
        return products

    @cached_property
    def _diagonal(self) -> Array:
        return np.flatnonzero(lapack.strttf(np.eye(self.rank, dtype=np.float32))[0])

    def posteriors(self, counts: Array, sums: Array) -> tuple[Array, Array]:
        """Return i-vectors and the packed Cholesky factors of their precisions, from whitened statistics."""
        factors = counts @ self.products
        factors[:, self._diagonal] += 1
        vectors = sums @ self.matrix.reshape(-1, self.rank)
        for factor, vector in zip(factors, vectors, strict=True):
            if vector.any():
                lapack.spftrf(self.rank, factor, overwrite_a=True)
                vector[:] = lapack.spftrs(self.rank, factor, vector[:, None])[0][:, 0]
        return vectors, factors


def whitened(ubm: Gmm, statistics: Array) -> tuple[Array, Array]:
    """Split (batch, mixtures, 1 + features) into counts, and flat sums about the means in standard deviations."""
    counts = statistics[:, :, :1]
    sums = (statistics[:, :, 1:] - counts * ubm.means.astype(np.float32)) / np.sqrt(ubm.variances).astype(np.float32)
    return np.ascontiguousarray(counts[:, :, 0]), sums.reshape(len(sums), -1)


@dataclass(frozen=True, eq=False)
class IvectorExtractor:
    """Turns speech into i-vectors."""

    ubm: Gmm
    variability: TotalVariability
    warping: bool

    @classmethod
    def from_model(cls, model: Model) -> "IvectorExtractor":
        """Read what `arrays` stored."""
        stored = model.part("ivector")
        matrix = stored["matrix"] * stored["steps"]
        return cls(Gmm(**model.part("ubm")), TotalVariability(matrix), bool(stored["warping"]))

    def arrays(self) -> dict[str, Array]:
        """Return the arrays to store. The matrix is rounded to 8 bits, with a step for each mixture and column."""
        steps = np.abs(self.variability.matrix).max(1, keepdims=True) / 127 + np.float32(1e-12)
        matrix = np.round(self.variability.matrix / steps).astype(np.int8)
        own = {"matrix": matrix, "steps": steps, "warping": np.array(self.warping)}
        return prefixed("ubm", self.ubm.arrays()) | prefixed("ivector", own)

    def statistics(self, sound: Sound, selected: Array) -> Array:
        """Return Baum-Welch statistics."""
        return self.ubm.statistics(front_end(sound, selected, warping=self.warping))

    def embeddings(self, statistics: Array) -> Array:
        """Return an i-vector for each item of a batch of statistics."""
        padded = np.pad(statistics.astype(np.float32, copy=False), [(0, -len(statistics) % BATCH), (0, 0), (0, 0)])
        parts = np.split(padded, len(padded) // BATCH)
        vectors = [self.variability.posteriors(*whitened(self.ubm, part))[0] for part in parts]
        return np.concatenate(vectors)[: len(statistics)]
