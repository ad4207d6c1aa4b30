"""What noise reduction does to speech when it is set too hard. Arguments are those of `interference`."""

import numpy as np
from numpy.random import Generator

from earwitness.base.types import Array
from earwitness.simulate.filters import spectra, through_ffmpeg, through_spectra
from earwitness.simulate.noise import hissing, log_uniform, noise_at_snr, synthetic_noise


def subtraction(signal: Array, setting: Generator, rng: Generator) -> Array:
    """Take away noise, real or supposed, by spectral subtraction or by a gate in each bin."""
    size, snr_db = setting.choice([256, 512, 1_024]), setting.uniform(3, 28)
    noise = synthetic_noise(len(signal), rng) if setting.random() < 0.5 else rng.standard_normal(len(signal))
    noise = noise_at_snr(signal, noise, snr_db)
    floor = np.square(np.abs(spectra(noise, size, size // 2))).mean(1, keepdims=True) * setting.uniform(1, 4)

    def cleaned(noisy: Array) -> Array:
        kept = (1 - floor / (np.square(np.abs(noisy)) + 1e-30)).clip(0)
        result: Array = noisy * np.maximum(kept ** setting.choice([0.01, 0.5, 1, 2]), log_uniform(setting, 0.003, 0.1))
        return result

    return through_spectra(signal + noise * setting.integers(2), cleaned, size, size // 2)


def masking(signal: Array, setting: Generator, rng: Generator) -> Array:
    """Take away noise as a neural network does: it keeps a blurred and partly wrong guess at the speech."""
    from scipy.ndimage import gaussian_filter

    noise = noise_at_snr(signal, synthetic_noise(len(signal), rng), setting.uniform(-4, 14))
    speech = np.square(np.abs(spectra(signal)))
    floor = np.square(np.abs(spectra(noise))).mean(1, keepdims=True) + 1e-8 * speech.mean() + 1e-30
    audible = np.log(speech + floor * log_uniform(setting, 0.01, 0.3))
    blurred = gaussian_filter(audible, (log_uniform(setting, 0.4, 4), setting.uniform(0.3, 1.5)))
    sure = speech / (speech + 10 * floor) * setting.uniform(0, 1)  # loud harmonics keep their detail
    errors = gaussian_filter(rng.standard_normal(speech.shape), (4, 2)) * setting.uniform(0, 12)
    guess = np.exp(sure * audible + (1 - sure) * (blurred + errors))
    if setting.random() < 0.4:  # the network writes a spectrum of its own, and not a mask
        return through_spectra(signal + noise, lambda noisy: noisy / (np.abs(noisy) + 1e-20) * np.sqrt(guess))
    return through_spectra(signal + noise, lambda noisy: noisy * (guess / (guess + floor)) ** setting.uniform(0.5, 2))


def peak_picking(signal: Array, setting: Generator, _: Generator) -> Array:
    """Keep only the strongest bins of each frame."""
    kept = int(log_uniform(setting, 8, 60))
    return through_spectra(signal, lambda bins: bins * (np.abs(bins) >= np.partition(np.abs(bins), -kept, 0)[-kept]))


def fft_denoiser(signal: Array, setting: Generator, rng: Generator) -> Array:
    """Run FFmpeg's spectral denoiser too hard."""
    noisy = hissing(signal, setting.uniform(10, 60), rng)
    return through_ffmpeg(noisy, f"afftdn=nr={setting.uniform(12, 50):.0f}:nf={setting.uniform(-45, -20):.0f}")


def wavelet_denoiser(signal: Array, setting: Generator, rng: Generator) -> Array:
    """Run FFmpeg's wavelet denoiser too hard."""
    return through_ffmpeg(hissing(signal, 30, rng), f"afwtdn=sigma={log_uniform(setting, 0.005, 0.04):.3f}")


def gate(signal: Array, setting: Generator, _: Generator) -> Array:
    """Mute all that is quiet, as a voice-operated switch does."""
    threshold, release = log_uniform(setting, 0.02, 0.09), setting.uniform(5, 80)
    return through_ffmpeg(signal, f"agate=threshold={threshold:.3f}:ratio=9:range=0.003:attack=3:release={release:.0f}")
