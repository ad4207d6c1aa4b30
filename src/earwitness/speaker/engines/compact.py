"""Running the `compact` network."""

from functools import cache

import numpy as np

from earwitness.base.types import Array
from earwitness.features.presence import Sound
from earwitness.features.spectrum import log_bands
from earwitness.models.file import shipped_model
from earwitness.models.network import Network

STEP = 4  # frames to one step of the network
CELL_STEPS = 10
CELL_FRAMES = STEP * CELL_STEPS


class CompactExtractor:
    """Turns speech into embeddings by attentive statistics pooling."""

    def __init__(self, arrays: dict[str, Array]) -> None:
        self._network = Network(arrays["graph"])
        self._projection = arrays["projection"].astype(np.float32)
        self._offset = arrays["offset"]

    def cells(self, sound: Sound, selected: Array) -> Array:
        """Return the statistics of each 0.4 s of the selected frames: (cells, 3, channels) of weight, sum, square."""
        key = (self, selected.tobytes())
        if key not in sound.memo:
            values, weights = (output[0] for output in self._network(log_bands(sound.bands[selected])[None]))
            moments = np.zeros((len(values) + -len(values) % CELL_STEPS, 3, values.shape[1]), np.float32)
            moments[: len(values), 0] = weights
            for order in (1, 2):
                np.multiply(moments[: len(values), order - 1], values, out=moments[: len(values), order])
            sound.memo[key] = moments.reshape(-1, CELL_STEPS, *moments.shape[1:]).sum(1)
        return sound.memo[key]

    def statistics(self, sound: Sound, selected: Array) -> Array:
        """Return the statistics of all selected frames."""
        total: Array = self.cells(sound, selected).sum(0)
        return total

    def embeddings(self, statistics: Array) -> Array:
        """Return an embedding for each item of a batch of statistics."""
        embeddings: Array = (pooled(statistics)[:, None] @ self._projection)[:, 0] + self._offset  # repeatable by row
        return embeddings

    def contributions(self, cells: Array) -> Array:
        """Return a vector for each cell, whose mean over some cells is, to first order, the embedding of those cells.

        The mean of the cells' own embeddings is not: it loses the attention, and the deviations between cells.
        """
        whole = cells.mean(0)[None]
        mean, deviation = np.split(pooled(whole)[0], 2)
        weights, sums, squares = (cells / whole[:, :1]).swapaxes(0, 1)
        variances = squares - 2 * mean * sums + (mean**2 - deviation**2) * weights
        moves = np.hstack([sums - mean * weights, variances / (2 * deviation)])
        found: Array = self.embeddings(whole) + moves @ self._projection
        return found


def pooled(statistics: Array) -> Array:
    """Return the weighted mean and deviation of each channel, for a batch of statistics."""
    mean, square = (statistics[:, order] / statistics[:, 0] for order in (1, 2))
    return np.hstack([mean, np.sqrt(np.maximum(square - mean**2, 1e-5))])


def cell_frames(selected: Array, cells: Array) -> Array:
    """Turn a mask over the cells of some selected frames into one over all frames."""
    frames = np.zeros_like(selected)
    frames[selected] = cells.repeat(CELL_FRAMES)[: selected.sum()]
    return frames


@cache
def shipped_extractor() -> CompactExtractor:
    """Return the shipped network, which also tells the voices of a recording apart for every engine."""
    return CompactExtractor(shipped_model("compact", "speaker").part("compact"))
