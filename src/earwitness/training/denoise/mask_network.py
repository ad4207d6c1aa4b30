"""The layers of the mask network: a U-Net over time and frequency, with a stage for the whole band and one for pitch.

Maps are (batch, channels, frames, bands). Every layer looks ahead as far as it looks back.
"""

import numpy as np
import torch
from torch import Tensor, nn

from earwitness.enhance.mask import BANDS, FEATURES, FINE, spread
from earwitness.features.spectrum import BIN_HZ

PITCHES_HZ = np.geomspace(65, 420, 160)


class Block(nn.Module):
    """A residual block whose frames lie `gap` apart."""

    def __init__(self, width: int, gap: int = 1, bands: int = 3) -> None:
        super().__init__()
        self.wide = nn.Conv2d(width, width, (3, bands), padding=(gap, bands // 2), dilation=(gap, 1))
        self.back = nn.Conv2d(width, width, 1, bias=False)

    def forward(self, maps: Tensor) -> Tensor:
        changed: Tensor = self.back(self.wide(maps).relu_()).add_(maps)
        return changed


class WholeBand(nn.Module):
    """Sees all bands at once, and about a second of time."""

    def __init__(self, width: int, bands: int, narrow: int = 24, inner: int = 128) -> None:
        super().__init__()
        self.bands, self.into, self.back = bands, nn.Conv2d(width, narrow, 1), nn.Conv2d(narrow, width, 1)
        blocks = [Block(inner, gap, 1) for gap in (1, 3, 6, 12, 2)]
        self.inner = nn.Sequential(nn.Conv2d(narrow * bands, inner, 1), *blocks, nn.Conv2d(inner, narrow * bands, 1))

    def forward(self, maps: Tensor) -> Tensor:
        found = self.inner(_regrouped(self.into(maps).relu_(), 1))
        changed: Tensor = self.back(_regrouped(found, self.bands)).add_(maps)
        return changed


class Comb(nn.Module):
    """Scores each pitch by its harmonics, follows it in time, and marks the harmonics of the likely ones."""

    harmonics: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        hertz = BIN_HZ[:FINE, None]
        teeth = np.cos(2 * np.pi * hertz / PITCHES_HZ) * (hertz > PITCHES_HZ / 4)
        self.register_buffer("harmonics", torch.tensor(np.pad(teeth, [(0, BANDS - FINE), (0, 0)]), dtype=torch.float32))
        self.into, self.back = nn.Conv2d(width, 2, 1), nn.Conv2d(2, width, 1, bias=False)
        self.follow = nn.Sequential(nn.Conv2d(8, 32, 3, padding=1), nn.ReLU(), nn.Conv2d(32, 8, 3, padding=1))

    def forward(self, maps: Tensor, above_floor: Tensor) -> Tensor:
        peaks = (_regrouped(self.into(maps), BANDS).sigmoid() * above_floor.relu()) @ self.harmonics / 2
        scores = peaks + 4 * _regrouped(self.follow(_regrouped(peaks, len(PITCHES_HZ) // 8)), len(PITCHES_HZ))
        marks = scores.softmax(-1) @ self.harmonics.T
        changed: Tensor = self.back(_regrouped(marks, BANDS // 2)).add_(maps)
        return changed


class MaskNetwork(nn.Module):
    """From `enhance.mask.features` to a gain for each bin, (batch, frames, bins)."""

    spread: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("spread", torch.tensor(spread()))
        self.stem = nn.Conv2d(FEATURES, 32, (3, 4), (1, 2), 1)
        self.place = nn.Parameter(torch.zeros(32, 1, BANDS // 2))
        self.down = nn.Sequential(nn.Conv2d(32, 48, (1, 4), (1, 2), (0, 1)), Block(48))
        self.bottom = nn.Sequential(
            nn.Conv2d(48, 64, (1, 4), (1, 2), (0, 1)),
            Block(64, 2),
            Block(64, 5, 1),
            WholeBand(64, BANDS // 8),
            Block(64),
            nn.Conv2d(64, 96, 1),
        )
        self.up = nn.Sequential(Block(48), nn.Conv2d(48, 64, 1))
        self.comb = Comb(32)
        self.head = nn.Sequential(Block(32), nn.Conv2d(32, 2, 1))
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d):
                nn.init.normal_(layer.weight, std=0.8 / layer.weight[0].numel() ** 0.5)
        for layer in self.modules():
            if isinstance(layer, Block | WholeBand):
                nn.init.zeros_(layer.back.weight)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, features: Tensor) -> Tensor:
        fine = self.stem(features.contiguous(memory_format=torch.channels_last))
        fine = fine.add_(self.place.to(fine.dtype)).relu_()
        middle = self.down(fine)
        middle = middle + _regrouped(self.bottom(middle), BANDS // 4)
        fine = self.comb(fine + _regrouped(self.up(middle), BANDS // 2), features[:, 1:2])
        logits = _regrouped(self.head(fine), BANDS)[:, 0]
        with torch.autocast(logits.device.type, enabled=False):
            return logits.float().sigmoid() @ self.spread


def _regrouped(maps: Tensor, bands: int) -> Tensor:
    """Trade channels for bands, or bands for channels. With channels last in memory, nothing moves."""
    return maps.permute(0, 2, 3, 1).reshape(maps.shape[0], maps.shape[2], bands, -1).permute(0, 3, 1, 2)
