"""Level, clipping and blank time, measured at a recording's own rate over all its channels."""

import numpy as np

from earwitness.audio.events import Chunk


class Meter:
    """Running totals over chunks. `count` and `clipped` count samples, and `energy` sums their squares."""

    def __init__(self) -> None:
        self.count = self.clipped = 0
        self.duration_s = self.blank_s = self.energy = self.peak = 0.0

    def add(self, chunk: Chunk) -> Chunk:
        """Measure a chunk, and hand it on."""
        samples, step = chunk.samples, chunk.rate // 100
        size = np.abs(samples)
        highest = float(size.max())
        if highest > self.peak * 1.001:
            self.clipped = 0
        self.peak = max(self.peak, highest)
        if highest >= self.peak * 0.999 > 0:
            at_peak = size >= self.peak * 0.999
            self.clipped += int(np.count_nonzero(at_peak[1:] & at_peak[:-1]))
        self.energy += float(np.square(size, out=size).sum())
        hundredths = samples[: len(samples) // step * step].reshape(-1, step * samples.shape[1])
        self.blank_s += int(np.count_nonzero(~hundredths[hundredths[:, 0] == 0].any(1))) * step / chunk.rate
        self.duration_s += len(samples) / chunk.rate
        self.count += samples.size
        return chunk
