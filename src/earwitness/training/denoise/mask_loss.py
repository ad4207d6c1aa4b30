"""What the mask network minimises: errors of the waveform, the compressed spectrum, loudness and the bands' envelopes.

Spectra are complex (batch, frames, bins), of speech that has about unit power.
"""

import numpy as np
import torch
from torch import Tensor

from earwitness.enhance.mask import HOP, window
from earwitness.features.spectrum import BIN_HZ, FFT_SIZE
from earwitness.training.loop import DEVICE

COMPRESSION, PHASE_SHARE = 0.3, 0.3  # as in Braun and Tashev (2021)
WAVE_WEIGHT, LOUDNESS_WEIGHT, ENVELOPE_WEIGHT = 0.03, 0.06, 0.6
SPEECH_SPL = 1e8  # the power of speech over that at the threshold of hearing
SYLLABLE = 24  # frames


def _groups(edges_hz: np.ndarray) -> Tensor:
    members = (BIN_HZ[:, None] >= edges_hz[:-1]) & (BIN_HZ[:, None] < edges_hz[1:])
    return torch.tensor(members[:, members.any(0)], dtype=torch.float32, device=DEVICE)


WINDOW = torch.tensor(window(FFT_SIZE), device=DEVICE)
BARKS = _groups(600 * np.sinh(np.linspace(0.13, 3.29, 47)))
THIRD_OCTAVES = _groups(150 * 2 ** ((np.arange(16) - 0.5) / 3))
_KHZ = torch.tensor(BIN_HZ / 1000, dtype=torch.float32, device=DEVICE) @ BARKS / BARKS.sum(0)
THRESHOLD = 10 ** (0.364 * _KHZ**-0.8)  # of hearing, from the first term of Terhardt's formula


def mask_loss(masked: Tensor, clean: Tensor) -> Tensor:
    """Judge masked spectra as they are once they have been a waveform."""
    pieces = torch.fft.irfft(masked) * WINDOW
    halves = pieces[:, 1:, :HOP] + pieces[:, :-1, HOP:]
    heard = torch.view_as_real(torch.fft.rfft(torch.cat([halves[:, :-1], halves[:, 1:]], 2) * WINDOW))
    true = torch.view_as_real(clean[:, 1:-1])
    (a, b), (c, d) = heard.unbind(-1), true.unbind(-1)
    found, wanted = (a * a + b * b) / HOP + 1e-7, (c * c + d * d) / HOP + 1e-7
    ours, theirs = (torch.exp(power.log() * (COMPRESSION / 2)) for power in (found, wanted))
    cosine = (product := (a * c + b * d) / HOP) * (found * wanted).rsqrt()
    spectrum = ((ours - theirs).square() + 2 * PHASE_SHARE * ours * theirs * (1 - cosine)).mean()
    wave = ((found + wanted - 2 * product).mean((1, 2)) + 3e-3).log().mean()
    perceived = LOUDNESS_WEIGHT * _disturbance(found, wanted) + ENVELOPE_WEIGHT * _unlikeness(found, wanted)
    return spectrum + WAVE_WEIGHT * wave + perceived


def _disturbance(found: Tensor, wanted: Tensor) -> Tensor:
    """Compare loudness in critical bands. As in PESQ, an added sound counts for more, and so does the worst moment.

    The levels are made equal first, or turning everything down would pass for taking noise away.
    """
    ours, theirs = found @ BARKS, wanted @ BARKS
    ours = ours * ((theirs.mean((1, 2), keepdim=True) + 0.1) / (ours.mean((1, 2), keepdim=True) + 0.1))
    ours, theirs = (power * (SPEECH_SPL / HOP) + THRESHOLD for power in (ours, theirs))
    loud, true = 0.187 * ours**0.23, 0.187 * theirs**0.23
    gap = ((loud - true).abs() - 0.25 * torch.minimum(loud, true)).relu()
    added = (((ours + 50) / (theirs + 50)) ** 1.2).clamp(max=12)
    kinds = (gap.square().mean(2) + 1e-6).sqrt(), (gap * added * (added - 2).clamp(0, 1)).mean(2)
    worst = [(each.unfold(1, 20, 10).pow(6).mean(2) + 1e-12).pow(1 / 3).mean(1).sqrt().mean() for each in kinds]
    return 1.4 * worst[0] + 0.65 * worst[1]


def _unlikeness(found: Tensor, wanted: Tensor) -> Tensor:
    """As in STOI, correlate each band's envelope over a syllable, where there is speech."""
    ours, theirs = ((power @ THIRD_OCTAVES).sqrt().unfold(1, SYLLABLE, SYLLABLE // 3) for power in (found, wanted))
    spoken = (theirs.square().sum(2).mean(2) > 1).float()
    ours, theirs = ours - ours.mean(3, keepdim=True), theirs - theirs.mean(3, keepdim=True)
    likeness = (ours * theirs).sum(3) * ((ours.square().sum(3) + 1e-3) * (theirs.square().sum(3) + 1e-3)).rsqrt()
    return ((1 - likeness.mean(2)) * spoken).sum() / (spoken.sum() + 1)
