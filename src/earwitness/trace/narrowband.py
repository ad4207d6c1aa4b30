"""A whole recording in memory at 8 kHz and a byte a sample, 29 MB an hour, for checks that compare distant places."""

import numpy as np
import soxr

from earwitness.base.types import Array

RATE = 8_000
GROUP = 160  # samples that share a scale
PAGE = 60 * RATE  # samples that are stored together
EMPHASIS = 0.9  # lifts the weak high band of speech above the noise of rounding


class Narrowband:
    """Takes a mono signal in order, and once it is finished gives any stretch of it, pre-emphasised."""

    def __init__(self, rate: int) -> None:
        self._resampler = soxr.ResampleStream(rate, RATE, 1, quality="MQ")
        self._held = np.zeros(1, np.float32)  # the first is the last sample that was stored
        self._pages: list[tuple[Array, Array]] = []
        self.size = 0

    def add(self, signal: Array) -> None:
        """Append samples at the rate given."""
        self._held = np.r_[self._held, self._resampler.resample_chunk(np.ascontiguousarray(signal))]
        while len(self._held) > PAGE:
            self._store(PAGE)

    def finish(self) -> "Narrowband":
        """Store what is still held."""
        self._held = np.r_[self._held, self._resampler.resample_chunk(np.zeros(0, np.float32), last=True)]
        while len(self._held) > GROUP:
            self._store(min((len(self._held) - 1) // GROUP * GROUP, PAGE))
        return self

    def _store(self, count: int) -> None:
        groups = (self._held[1 : count + 1] - np.float32(EMPHASIS) * self._held[:count]).reshape(-1, GROUP)
        scales = np.abs(groups).max(1, keepdims=True) / 127 + np.float32(1e-20)
        self._pages.append((np.rint(groups / scales).astype(np.int8), scales))
        self._held, self.size = self._held[count:], self.size + count

    def read(self, start: int, end: int) -> Array:
        """Return float32 samples, with silence for what lies outside the recording."""
        first = start // GROUP
        groups = np.zeros((-(-end // GROUP) - first, GROUP), np.float32)
        for page in range(max(start // PAGE, 0), min(-(-end // PAGE), len(self._pages))):
            (codes, scales), shift = self._pages[page], page * PAGE // GROUP - first
            low, high = max(-shift, 0), min(len(groups) - shift, len(codes))
            if low < high:
                np.multiply(codes[low:high], scales[low:high], out=groups[low + shift : high + shift])
        return groups.ravel()[start - first * GROUP :][: end - start]
