"""Endless batches that NumPy code makes in worker processes, while the network trains."""

from collections import deque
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


def echoed(drawn: Iterator[list[Tensor]], lag: int) -> Iterator[list[Tensor]]:
    """Yield each batch again after `lag` others, which halves the work of making them (Choi et al., 2019)."""
    kept: deque[list[Tensor]] = deque()
    for batch in drawn:
        yield batch
        kept.append(batch)
        if len(kept) > lag:
            yield kept.popleft()


class _Endless(IterableDataset[Sequence[Array]]):
    def __init__(self, draw: Draw) -> None:
        self.draw = draw

    def __iter__(self) -> Iterator[Sequence[Array]]:
        rng = np.random.default_rng(torch.initial_seed())
        with single_threaded():
            while True:
                yield self.draw(rng)
