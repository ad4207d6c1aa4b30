"""The shipped model of turns: how it describes each 0.4 s of speech, and how it judges a cut between two voices."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from earwitness.base.types import Array
from earwitness.models.file import Model, shipped_model
from earwitness.models.perceptron import Perceptron
from earwitness.speaker.diarisation.cells import Cells
from earwitness.speaker.diarisation.cuts import cut_measures
from earwitness.speaker.engines.backend import unit
from earwitness.speaker.engines.compact import CompactExtractor

SMOOTHING = np.array([1, 2, 3, 2, 1], np.float32) / 9  # of the probability of overlap, over neighbouring cells


@dataclass(frozen=True, eq=False)
class TurnModel:
    """`mean` and `basis` take a window's embedding, and `palette` its colour, to spaces in which one voice varies by 1.

    `cut_measures` explains `steady`. `overlap` judges a window's activity, and `two` the measures of a cut.
    """

    mean: Array
    basis: Array
    palette: Array
    steady: Array
    overlap: Perceptron
    two: Perceptron

    @classmethod
    def from_model(cls, model: Model) -> "TurnModel":
        """Read a model file's content."""
        mean, basis, palette, steady = (model.arrays[name] for name in ("mean", "basis", "palette", "steady"))
        return cls(mean, basis, palette, steady, *(Perceptron.read(model.part(name)) for name in ("overlap", "two")))

    def describe(self, extractor: CompactExtractor, cells: Cells) -> Array:
        """Return a row for the window around each cell, with the columns that `cuts` names."""
        own = cells.windows()
        overlap = np.convolve(np.pad(self.overlap(own.activity)[:, 0], len(SMOOTHING) // 2, "edge"), SMOOTHING, "valid")
        voice = (unit(extractor.embeddings(own.statistics)) - self.mean) @ self.basis
        return np.column_stack([voice, own.colours @ self.palette, own.clarity, overlap]).astype(np.float32)

    def differ(self, rows: Array, side: Array) -> float:
        """Return the probability that the sides of a cut are not one person."""
        return float(self.two(cut_measures(rows, side, self.steady))[0])


@cache
def shipped_turns() -> TurnModel:
    """Return the model inside the package, which suits the shipped `compact` network."""
    return TurnModel.from_model(shipped_model("turns", "turns"))
