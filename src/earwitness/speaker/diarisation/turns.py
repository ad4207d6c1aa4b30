"""The shipped model of turns: how it describes each 0.4 s of speech, and how it judges a cut between two voices."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from earwitness.base.types import Array
from earwitness.models.file import Model, shipped_model
from earwitness.models.perceptron import Perceptron
from earwitness.speaker.diarisation.cells import Cells
from earwitness.speaker.diarisation.cuts import cut_measures, likeness, side_embeddings
from earwitness.speaker.engines.backend import unit
from earwitness.speaker.engines.compact import CompactExtractor

SMOOTHING = np.array([1, 2, 3, 2, 1], np.float32) / 9  # of the probability of overlap, over neighbouring cells


@dataclass(frozen=True, eq=False)
class TurnModel:
    """`mean` and `basis` take a window's embedding, and `palette` its colour, to spaces in which one voice varies by 1.

    `cut_measures` explains `steady`. `centre` and `projection` are the back end's, for longer speech. `overlap`
    judges a window's activity, and `two` the measures of a cut.
    """

    mean: Array
    basis: Array
    palette: Array
    steady: Array
    centre: Array
    projection: Array
    overlap: Perceptron
    two: Perceptron

    @classmethod
    def from_model(cls, model: Model) -> "TurnModel":
        """Read a model file's content."""
        spaces = {name: array for name, array in model.arrays.items() if "." not in name}
        return cls(**spaces, overlap=Perceptron.read(model.part("overlap")), two=Perceptron.read(model.part("two")))

    def describe(self, extractor: CompactExtractor, cells: Cells) -> Array:
        """Return a row for the window around each cell, with the columns that `cuts` names."""
        own = cells.windows()
        overlap = np.convolve(np.pad(self.overlap(own.activity)[:, 0], len(SMOOTHING) // 2, "edge"), SMOOTHING, "valid")
        voice = (unit(extractor.embeddings(own.statistics)) - self.mean) @ self.basis
        columns = voice, own.colours @ self.palette, extractor.contributions(cells.statistics), own.clarity, overlap
        return np.column_stack(columns).astype(np.float32)

    def measures(self, rows: Array, side: Array) -> Array:
        """Describe a cut by its windows, and by the embeddings of its sides in several spaces."""
        plain = side_embeddings(rows, side)
        voice = (unit(plain) - self.mean) @ self.basis
        spaces = plain, voice, voice @ self.steady, (plain - self.centre) @ self.projection
        lengths = np.log(np.linalg.norm(plain[:, 0], axis=1))
        return np.concatenate(
            [cut_measures(rows, side, self.steady), *map(likeness, spaces), lengths], dtype=np.float32
        )

    def differ(self, rows: Array, side: Array) -> float:
        """Return the probability that the sides of a cut are not one person."""
        return float(self.two(self.measures(rows, side))[0])


@cache
def shipped_turns() -> TurnModel:
    """Return the model inside the package, which suits the shipped `compact` network."""
    return TurnModel.from_model(shipped_model("turns", "turns"))
