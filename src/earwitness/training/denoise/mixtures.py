"""Clean speech and the same speech in noise, mixed as spectra, which is cheap enough to do between steps."""

import numpy as np

from earwitness.audio.recording import RATE
from earwitness.base.types import Array
from earwitness.enhance.mask import CONTEXT, HOP, spectra
from earwitness.features.spectrum import BIN_HZ, frames
from earwitness.simulate.noise import babble, excerpt, synthetic_noise, tune
from earwitness.simulate.responses import convolve
from earwitness.simulate.scenery import Scenery, read_folder
from earwitness.training.speaker.bank import Bank

CLEAN_DB = 42  # from a speaker's mean power down to that of the quietest twentieth of the frames
BOOK_DB, BOOK_WEIGHT = 30, 3  # LibriSpeech's readers pause less, and are the only ones with good microphones
FULL_S = 30  # a speaker with less speech is drawn less often
SPEECH_SIZES = (448, 480, 512, 512, 512, 512, 540, 576)  # a longer frame, read as one of 512, is a higher voice
NOISE_SIZES = (480, 512, 512, 512, 576, 640, 768)
OCTAVES = np.log2(1 + BIN_HZ / 100)
MADE, MADE_S = 60, 8  # noises of each simulated kind, and their length


class Mixtures:
    """Draws from a bank's cleanest speakers, a scenery's noise and rooms, and simulated babble, hiss and tunes."""

    def __init__(self, bank: Bank, scenery: Scenery, rng: np.random.Generator) -> None:
        self.bank, self.scenery, length = bank, scenery, MADE_S * RATE
        clean = np.array([_range_db(bank.speech(speaker, 0, length)) for speaker in range(len(bank.names))])
        book = np.strings.startswith(bank.names, "ls")
        weights = np.interp(clean - np.where(book, BOOK_DB, CLEAN_DB), (-4, 0), (1e-9, 1))
        weights *= np.minimum(bank.lengths, FULL_S * RATE) * np.where(book, BOOK_WEIGHT, 1)
        self.shares = weights / weights.sum()
        talkers = [bank.speech(speaker, 0, 2 * length) for speaker in rng.choice(len(weights), 400, p=self.shares)]
        crowds = [babble(talkers, length, rng, voices=int(rng.integers(4, 14))) for _ in range(2 * MADE)]
        crowds[::2] = [convolve(crowd, scenery.draw_room(rng)) for crowd in crowds[::2]]
        hisses, tunes = ([make(length, rng) for _ in range(MADE)] for make in (synthetic_noise, tune))
        self.noises = [*[read_folder(scenery.noise) or hisses] * 14, *[crowds] * 3, *[hisses] * 2, tunes]

    def draw(self, rng: np.random.Generator) -> tuple[Array, Array]:
        """Return noisy and clean spectra, (CONTEXT, bins)."""
        size = rng.choice(SPEECH_SIZES)
        speech = self.bank.crop(rng.choice(len(self.shares), p=self.shares), (CONTEXT + 1) * size // 2, rng)
        power = speech.var()
        if rng.random() < 0.4:  # the bank has no long pauses
            quiet = frames(speech, HOP, HOP).var(1)
            cut = HOP * int(np.argmin(quiet * rng.uniform(1, 30, len(quiet))))
            speech = np.r_[speech[:cut], np.zeros(rng.integers(RATE * 3 // 2), np.float32), speech[cut:]][: len(speech)]
        if rng.random() < 0.15:
            speech = convolve(speech, self.scenery.draw_room(rng)[: RATE // 2])
            power = max(speech.var(), power / 100)
        clean = _coloured(speech, size, 2.5, rng) * np.sqrt(speech.var() / (power + np.float32(1e-12)))
        noise = self._noise(rng)
        if rng.random() < 0.3:
            noise += self._noise(rng) * np.float32(rng.uniform(0.2, 1))
        snr_db = rng.uniform(-4, 12) if rng.random() < 0.8 else rng.uniform(12, 40)
        if rng.random() < 0.12:  # the noise stops, or all of the sound drops out
            start, dip = rng.integers(-20, CONTEXT), np.ones((CONTEXT, 1), np.float32)
            dip[max(start, 0) : max(start + rng.integers(4, 80), 0)] = 10 ** rng.uniform(-4, -0.5)
            noise, clean = noise * dip, clean * dip if rng.random() < 0.5 else clean
        noisy = clean + noise * np.float32(10 ** (-snr_db / 20))
        if rng.random() < 0.1:
            line = np.interp(BIN_HZ, (0, rng.uniform(10, 400), top := rng.uniform(3300, 3800), top + 200), (0, 1, 1, 0))
            return noisy * line.astype(np.float32), clean * line.astype(np.float32)
        return noisy, clean

    def _noise(self, rng: np.random.Generator) -> Array:
        kind, size = self.noises[rng.integers(len(self.noises))], rng.choice(NOISE_SIZES)
        noise = excerpt(kind[rng.integers(len(kind))], (CONTEXT + 1) * size // 2, rng)
        return _coloured(noise[:: rng.choice([1, 1, 1, -1])], size, 5, rng)


def _coloured(signal: Array, size: int, spread_db: float, rng: np.random.Generator) -> Array:
    """Return the spectra of a signal at another speed and colour, at unit power."""
    own, found = spectra(signal, size)[:, : HOP + 1], np.zeros((CONTEXT, HOP + 1), np.complex64)
    gains_db = np.interp(OCTAVES, np.linspace(0, OCTAVES[-1], 7), rng.normal(0, spread_db, 7))
    found[:, : own.shape[1]] = own * (10 ** (gains_db[: own.shape[1]] / 20)).astype(np.float32)
    scaled: Array = found * np.float32(np.sqrt(HOP / (2 * np.square(found.view(np.float32)).mean() + 1e-20)))
    return scaled


def _range_db(speech: Array) -> float:
    power = np.square(frames(speech[1:] - np.float32(0.7) * speech[:-1], HOP, HOP)).mean(1)
    return float(10 * np.log10(power.mean() / (np.quantile(power, 0.05) + 1e-12)))
