"""What is known of each 0.4 s of speech before any voice is looked for."""

from dataclasses import dataclass

import numpy as np

from earwitness.base.types import Array
from earwitness.features.cepstra import cosine_basis
from earwitness.features.presence import Sound
from earwitness.features.spectrum import BANDS, log_bands
from earwitness.speaker.engines.compact import CELL_FRAMES, CompactExtractor, pooled

CEPSTRA = cosine_basis(BANDS, 40)


@dataclass(frozen=True, eq=False)
class Cells:
    """Sums over each cell: the network's `statistics`, and `spectra` as a weight and then the weighted cepstra.

    The network was taught to ignore level and colour. Within one recording they help to tell voices apart, since
    people sit in different places and speak into different phones. `clarity` is the talker's share of the bands.
    """

    statistics: Array
    spectra: Array
    clarity: Array

    @classmethod
    def of(cls, extractor: CompactExtractor, sound: Sound, selected: Array) -> "Cells":
        """Analyse a sound's selected frames."""
        share, starts = sound.presence.share[selected].mean(1), np.arange(0, selected.sum(), CELL_FRAMES)
        weights = np.sqrt(share)[:, None] * sound.presence.speech[selected, None] + np.float32(1e-3)
        spectra = np.add.reduceat(np.hstack([weights, weights * (log_bands(sound.bands[selected]) @ CEPSTRA)]), starts)
        return cls(extractor.cells(sound, selected), spectra, np.add.reduceat(share, starts) / CELL_FRAMES)

    def windows(self) -> "Cells":
        """Give each cell half of both its neighbours."""

        def widened(sums: Array) -> Array:
            wide = sums.copy()
            wide[1:] += sums[:-1] / 2
            wide[:-1] += sums[1:] / 2
            return wide

        return Cells(*map(widened, (self.statistics, self.spectra, self.clarity)))

    @property
    def colours(self) -> Array:
        """The mean cepstrum of each."""
        means: Array = self.spectra[:, 1:] / self.spectra[:, :1]
        return means

    @property
    def activity(self) -> Array:
        """What the network's channels did in each, before all but the voice is projected away, and the rest."""
        channels = np.sqrt(pooled(self.statistics).clip(0)), np.log(self.statistics[:, 0])
        return np.column_stack([*channels, self.spectra[:, :2], self.clarity])
