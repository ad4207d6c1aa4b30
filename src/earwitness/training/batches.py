"""Endless batches that NumPy code makes in worker processes, while the network trains."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, IterableDataset

from earwitness.base.types import Array
from earwitness.base.workers import cores, single_threaded
from earwitness.training.loop import DEVICE

Draw = Callable[[np.random.Generator], Sequence[Array]]


def batches(draw: Draw) -> Iterator[list[Tensor]]:
    """Yield what `draw` returns, on `DEVICE`. It runs on every core but one, seeded from torch's generator."""
    for batch in DataLoader(_Endless(draw), None, num_workers=max(cores() - 1, 1), prefetch_factor=4):
        yield [part.to(DEVICE) for part in batch]


class _Endless(IterableDataset[Sequence[Array]]):
    def __init__(self, draw: Draw) -> None:
        self.draw = draw

    def __iter__(self) -> Iterator[Sequence[Array]]:
        rng = np.random.default_rng(torch.initial_seed())
        with single_threaded():
            while True:
                yield self.draw(rng)
