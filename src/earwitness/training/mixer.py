"""Batches of degraded speech, made on the training device: crops, rooms, microphones, noise and lines."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from earwitness.audio.recording import RATE, resample
from earwitness.base.types import Array
from earwitness.features.spectrum import BANDS, FFT_SIZE, FLOOR, SPEECH_HOP, SPEECH_WINDOW, mel_filters
from earwitness.simulate.chain import Scenery
from earwitness.training.loop import DEVICE
from earwitness.training.speaker.bank import Bank

RESPONSE_TAPS = 8_192
NOISE_CLIP = 8 * RATE


def uniform(count: int, low: float = 0, high: float = 1) -> Tensor:
    """Draw one number for each item of a batch, (count, 1)."""
    return low + (high - low) * torch.rand(count, 1, device=DEVICE)


class Mixer:
    """Draws speech and noise. `shares` is the probability of each kind of copy in the bank."""

    def __init__(self, bank: Bank, scenery: Scenery, shares: tuple[float, float, float], *, variety: int) -> None:
        rng = np.random.default_rng(0)
        talkers = bank.talkers(min(variety, 400), rng)
        self.samples = torch.from_numpy(bank.samples).to(DEVICE)
        self.starts, self.lengths, self.labels, self.kinds = (
            torch.tensor(column, device=DEVICE) for column in (bank.starts, bank.lengths, bank.labels, bank.kinds)
        )
        weights = np.sqrt(bank.lengths)  # between equal time for each recording and for each second
        weights *= np.array(shares)[bank.kinds] / np.bincount(bank.kinds, weights)[bank.kinds]
        self.weights = torch.tensor(weights, dtype=torch.float32, device=DEVICE)
        self.noises = _stack([_noise_clip(scenery, talkers, rng) for _ in range(variety)], NOISE_CLIP)
        self.rooms = _stack([scenery.draw_room(rng) for _ in range(variety)], RESPONSE_TAPS)
        self.microphones = _stack([scenery.draw_microphone(rng) for _ in range(variety)], FFT_SIZE)
        self.window = torch.tensor(SPEECH_WINDOW, device=DEVICE)
        self.filters = torch.tensor(mel_filters(BANDS), device=DEVICE)

    def speech(self, count: int, length: int) -> tuple[Tensor, Tensor]:
        """Return crops, (count, length), and their places in the bank. A short recording goes round again."""
        chosen = torch.multinomial(self.weights, count, replacement=True)
        lengths = self.lengths[chosen, None]
        places = ((uniform(count) * lengths).long() + torch.arange(length, device=DEVICE)) % lengths
        return self.samples[self.starts[chosen, None] + places].float(), chosen

    def noise(self, count: int, length: int) -> Tensor:
        """Return mixtures of two noise clips, (count, length)."""
        clips = self.noises.unfold(1, length, 1)
        first, second = clips[torch.randint(len(clips), (2, count), device=DEVICE), _below(clips.shape[1], count)]
        mixed: Tensor = first + second * uniform(count) ** 3
        return mixed

    def mix(self, speech: Tensor, snr_db: Tensor, *, room: float, microphone: float, line: float) -> Tensor:
        """Return degraded speech and its noise apart, (2, count, length). The options are probabilities."""
        count, length = speech.shape
        size = -(-(length + RESPONSE_TAPS) // 4_096) * 4_096

        def response(pool: Tensor, share: float) -> Tensor:
            return torch.where(uniform(count) < share, torch.fft.rfft(pool[_below(len(pool), count)], size), 1)

        voice = torch.fft.rfft(speech, size) * response(self.rooms, room) * response(self.microphones, microphone)
        noise = torch.fft.rfft(self.noise(count, length), size) * response(self.microphones, 0.5)
        noise = noise * (_norm(voice) / _norm(noise) * 10 ** (-snr_db / 20))
        parts = torch.stack([voice, noise]) * torch.where(uniform(count) < line, _line(count, size), 1)
        signals: Tensor = torch.fft.irfft(parts, size)[..., :length]
        return signals

    def power(self, signals: Tensor) -> Tensor:
        """The twin of `features.spectrum.speech_spectra`, for batches."""
        framed = functional.pad(signals, (SPEECH_HOP, SPEECH_HOP)).unfold(-1, len(self.window), SPEECH_HOP)
        return torch.view_as_real(torch.fft.rfft(framed * self.window, FFT_SIZE)).square().sum(-1)


def log_bands(bands: Tensor) -> Tensor:
    """The twin of `features.spectrum.log_bands`, for batches."""
    return torch.log(bands / (bands.mean((1, 2), keepdim=True) + 1e-20) + FLOOR)


def _below(limit: int, count: int) -> Tensor:
    return torch.randint(limit, (count,), device=DEVICE)


def _norm(spectra: Tensor) -> Tensor:
    norm: Tensor = torch.linalg.vector_norm(torch.view_as_real(spectra), dim=(1, 2))[:, None] + 1e-6
    return norm


def _line(count: int, size: int) -> Tensor:
    """Return the gains of a telephone band or of a lower sample rate."""
    hertz = torch.linspace(1, RATE / 2, size // 2 + 1, device=DEVICE)
    telephone = (
        (1 + (uniform(count, 100, 400) / hertz) ** 8) * (1 + (hertz / uniform(count, 3200, 4200)) ** 8)
    ) ** -0.5
    return torch.where(uniform(count) < 0.6, telephone * (hertz < 3_900), (hertz < uniform(count, 3_600, 7_600)) * 1.0)


def _noise_clip(scenery: Scenery, talkers: list[Array], rng: np.random.Generator) -> Array:
    if rng.random() < 0.04:
        return _notes(rng)
    speed = rng.choice([0.7, 0.8, 0.9, 1, 1, 1, 1.1, 1.25])
    clip = resample(scenery.draw_noise(int(NOISE_CLIP * speed) + 8, rng, talkers), RATE * speed, RATE)
    return clip[::-1] if rng.random() < 0.2 else clip


def _notes(rng: np.random.Generator) -> Array:
    """Make hum, beeps or a tune, which are periodic as a voice is."""
    notes = []
    for length in np.diff(np.sort(np.r_[0, rng.integers(NOISE_CLIP, size=rng.choice([0, 8, 24])), NOISE_CLIP])):
        time_s, pitch_hz = np.arange(length, dtype=np.float32) / RATE, np.exp(rng.uniform(np.log(50), np.log(1_500)))
        harmonics = np.arange(1, min(int(rng.integers(2, 12)), int(7_900 / pitch_hz)), dtype=np.float32)[:, None]
        tone = (np.sin(np.float32(2 * np.pi * pitch_hz) * harmonics * time_s) / harmonics ** rng.uniform(0, 2)).sum(0)
        notes.append(tone * np.exp(-time_s * rng.choice([0, 0, 3, 8])))
    return np.concatenate(notes)


def _stack(clips: list[Array], length: int) -> Tensor:
    stacked = np.zeros((len(clips), length), np.float32)
    for row, clip in zip(stacked, clips, strict=True):
        row[: len(clip)] = clip[:length] / (clip[:length].std() + 1e-9)
    return torch.from_numpy(stacked).to(DEVICE)
