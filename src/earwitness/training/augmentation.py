"""Augmentation in torch, for the networks that need the true channel or the clean signal, made where they train.

Signals are (batch, samples) at 16 kHz. Gains are (batch, 257), in decibels at the bins of a 512-point spectrum.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from earwitness.base.types import Array
from earwitness.device.bands import BAND_FILTERS, FLOOR
from earwitness.enhance.spectrogram import HOP
from earwitness.features.spectrum import BIN_HZ, FFT_SIZE
from earwitness.simulate.responses import synthetic_microphone
from earwitness.training.loop import DEVICE

SPEEDS = (28, 30, 32, 32, 32, 35, 36)  # in 32nds; playing a talker slower or faster makes a new one
BINS = len(BIN_HZ)

FILTERS = torch.tensor(BAND_FILTERS, device=DEVICE)


def uniform(count: int, low: float = 0, high: float = 1) -> Tensor:
    """Draw one number for each item of a batch, (count, 1)."""
    return low + (high - low) * torch.rand(count, 1, device=DEVICE)


def chance(count: int, probability: float) -> Tensor:
    """Draw a column of booleans, (count, 1)."""
    return uniform(count) < probability


def one_of(values: Sequence[int]) -> int:
    """Draw one of the values."""
    return values[int(torch.randint(len(values), ()))]


def unit(signals: Tensor) -> Tensor:
    """Scale each signal to a mean power of 1."""
    return signals * torch.rsqrt(signals.square().mean(-1, keepdim=True) + 1e-12)


class Clips:
    """Recordings held end to end, from which excerpts are drawn."""

    def __init__(self, signals: Sequence[Array]) -> None:
        self.samples = torch.cat([unit(torch.tensor(signal, device=DEVICE)).half() for signal in signals])
        self.lengths = torch.tensor([len(signal) for signal in signals], device=DEVICE)
        self.starts = self.lengths.cumsum(0) - self.lengths

    def choose(self, count: int, *, at_least: int = 0) -> Tensor:
        """Draw recordings, the longer ones more often, and those of `at_least` samples wherever there are any."""
        weights = self.lengths.sqrt() * ((self.lengths >= at_least) + 1e-9)
        return torch.multinomial(weights, count, replacement=True)

    def excerpts(self, chosen: Tensor, length: int) -> Tensor:
        """Cut an excerpt from each chosen recording, going round again where it is shorter."""
        lengths = self.lengths[chosen, None]
        first = (uniform(len(chosen)) * (lengths - length).clamp(min=0)).long()
        places = (first + torch.arange(length, device=DEVICE)) % lengths
        return self.samples[self.starts[chosen, None] + places].float()


def coloured(signals: Tensor, gains_db: Tensor, length: int | None = None) -> Tensor:
    """Filter signals, without delay, and scale them to unit power. Another `length` changes their speed."""
    length = length or signals.shape[1]
    spectra = torch.fft.rfft(signals)[:, : length // 2 + 1]
    gains = functional.interpolate(10 ** (gains_db[:, None] / 20), length // 2 + 1, mode="linear", align_corners=True)
    return unit(torch.fft.irfft(spectra * gains[:, 0, : spectra.shape[1]], length))


def curves(count: int, knots: int, points: int) -> Tensor:
    """Draw smooth random curves of about unit variance, (count, points)."""
    values = torch.randn(count, 1, 1, knots, device=DEVICE)
    return functional.interpolate(values, (1, points), mode="bicubic", align_corners=True)[:, 0, 0]


def warped(gains_db: Tensor, places: Tensor) -> Tensor:
    """Read each row at fractional `places`."""
    places = places.clamp(0, gains_db.shape[1] - 1.001).expand(len(gains_db), -1)
    below = places.long()
    return torch.lerp(gains_db.gather(1, below), gains_db.gather(1, below + 1), places - below)


def colours(count: int, knots: int = 10) -> Tensor:
    """Draw gains of about 1 dB that are smooth on a scale of octaves."""
    octaves = torch.log1p(torch.arange(BINS, device=DEVICE) / 3)
    return warped(curves(count, knots, BINS), (octaves / octaves[-1] * (BINS - 1))[None] * uniform(count, 0.85, 1))


class Microphones:
    """An endless supply of responses: measured ones blended and stretched, and synthesised ones."""

    def __init__(self, responses: Sequence[Array]) -> None:
        rng = np.random.default_rng(0)
        self.synthetic = self._gains([synthetic_microphone(rng) for _ in range(2000)])
        self.measured = self._gains(responses) if responses else self.synthetic

    @staticmethod
    def _gains(responses: Sequence[Array]) -> Tensor:
        spectra = np.array([np.fft.rfft(response, 8 * FFT_SIZE)[::8] for response in responses])
        gains = torch.tensor(20 * np.log10(np.abs(spectra) + 1e-9), dtype=torch.float32, device=DEVICE)
        return (gains - gains.median(1, keepdim=True).values).clamp(min=-50)

    def pairs(self, count: int) -> tuple[Tensor, Tensor]:
        """Draw pairs of responses. Most pairs are as alike as two microphones measured on one bench."""
        stretch = torch.arange(BINS, device=DEVICE) * uniform(count, -0.3, 0.3).exp()
        synthetic = chance(count, 0.15)

        def draw(source: Tensor) -> Tensor:
            return source[torch.randint(len(source), (count,), device=DEVICE)]

        def one() -> Tensor:
            blend = torch.lerp(draw(self.measured), draw(self.measured), uniform(count, -0.3, 0.3))
            ripple = curves(count, one_of((16, 24, 40, 64)), BINS) * uniform(count, 0, 0.8)
            varied = warped(blend, stretch) + ripple + colours(count) * uniform(count, 0, 1.5)
            return torch.where(synthetic, draw(self.synthetic), varied)

        return one(), one()


def noises(recorded: Clips | None, speech: Clips, count: int, length: int) -> Tensor:
    """Draw noise of unit power: white, coloured, recorded where there are recordings, and babble."""
    white = torch.randn(count, length, device=DEVICE)
    real = recorded.excerpts(recorded.choose(count), length) if recorded else white.clone()
    if crowds := count // 8:
        voices = unit(speech.excerpts(speech.choose(6 * crowds), length))
        real[:crowds] = voices.view(crowds, 6, length).sum(1)
    steady = chance(count, 0.4)
    tilt = torch.log2(1 + torch.arange(BINS, device=DEVICE) / 2) * uniform(count, -7, 1) * chance(count, 0.5)
    gains = colours(count) * uniform(count, -3, 6).relu() + tilt * torch.where(steady, 1, uniform(count, -0.3, 0.3))
    return coloured(torch.where(steady, white, real), gains)[torch.randperm(count, device=DEVICE)]


def with_noise(speech: Tensor, noise: Tensor, snr_db: Tensor) -> Tensor:
    """Add noise to speech; both have unit power."""
    return speech + noise * 10 ** (-snr_db / 20)


def power(signals: Tensor, size: int = FFT_SIZE, hop: int = HOP) -> Tensor:
    """Return the power of Hann frames, (batch, frames, bins), as `enhance.spectrogram.frame_power` does."""
    framed = functional.pad(signals, ((size - hop) // 2,) * 2).unfold(1, size, hop)
    spectra = torch.fft.rfft(framed * torch.hann_window(size, device=signals.device))
    return torch.view_as_real(spectra).square().sum(-1)


def log_bands(signals: Tensor) -> Tensor:
    """Return what `device.bands.log_power` does, (batch, frames, bands)."""
    bands = power(signals) @ FILTERS
    return torch.log(bands / bands.mean((1, 2), keepdim=True).clamp(min=1e-30) + FLOOR)
