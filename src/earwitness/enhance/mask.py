"""The mask network, which takes noise out of mono speech by turning down each bin of its spectrum.

Each gain lies between 0 and 1 and the phase is kept, so the network cannot add a sound that was not recorded.
"""

from functools import cache

import numpy as np
from scipy import fft

from earwitness.base.types import Array
from earwitness.features.spectrum import FFT_SIZE, frames
from earwitness.models.file import shipped_model
from earwitness.models.network import Network

HOP = FFT_SIZE // 2
FINE, BANDS = 96, 128  # up to 3 kHz a band is one bin, which resolves a voice's harmonics
CONTEXT = 192  # frames over which the level and the noise floor are taken
FEATURES = 8
SOFTENING = 0.75  # a power of the gains; as trained, they take faint speech away with the noise
FLOOR = 1e-8  # of a band's power, as a share of the mean around it


def denoise(signal: Array) -> Array:
    """Return the speech in a mono 16 kHz signal, at its length and level."""
    return run(_shipped(), signal)


def run(network: Network, signal: Array) -> Array:
    """Pass a signal through a mask network."""
    if not (peak := np.float32(np.abs(signal).max(initial=0))):
        return np.zeros(len(signal), np.float32)
    found = spectra(np.pad((signal / peak).astype(np.float32), (HOP, HOP + -len(signal) % HOP)))
    live = found.any(1)  # digital silence would pass for the noise floor
    found[live] *= network(features(found[live])[None])[0][0] ** np.float32(SOFTENING)
    pieces = fft.irfft(found) * window(FFT_SIZE)
    speech: Array = (pieces[1:, :HOP] + pieces[:-1, HOP:]).ravel()[: len(signal)] * peak
    return speech


def spectra(signal: Array, size: int = FFT_SIZE) -> Array:
    """Return the spectra of frames that overlap by half, (frames, bins)."""
    found: Array = fft.rfft(frames(signal, size, size // 2) * window(size))
    return found


def features(found: Array) -> Array:
    """Describe spectra to the network, (FEATURES, frames, BANDS), whatever their level.

    The power is given against the level, the floor and the usual value of its surroundings. The turn of phase from
    frame to frame and from bin to bin is steady in a harmonic, and random in noise.
    """
    from scipy.ndimage import uniform_filter1d

    power = np.square(found.real) + np.square(found.imag)
    bands = power @ (spread().T / spread().sum(1))
    level = np.maximum(_around(bands.mean(1, keepdims=True)), np.float32(1e-20))
    bands += np.float32(FLOOR) * level
    logs, smooth = np.log(bands), uniform_filter1d(bands, 5, 0)
    floor = -np.log(_around(1 / np.maximum(smooth, bands / 5)))
    phase = found[:, : FINE + 1] / np.sqrt(power[:, : FINE + 1] + np.float32(1e-30))
    onward = phase[1:, :FINE] * phase[:-1, :FINE].conj() * np.resize(np.array([1, -1], np.float32), FINE)
    upward = phase[:, 1:] * phase[:, :-1].conj()
    stack = np.zeros((FEATURES, *bands.shape), np.float32)
    stack[:3] = (logs - np.log(level)) / 3 + 1, (logs - floor) / 2 - 0.5, (logs - _around(logs)) / 2
    stack[3:5, 1:, :FINE], stack[5:7, :, :FINE] = (onward.real / 2, onward.imag / 2), (upward.real / 2, upward.imag / 2)
    stack[7] = np.minimum(np.sqrt(bands / level), 8) / 2
    return stack


@cache
def spread() -> Array:
    """Return the triangles by which bands share out their gains among the bins, (BANDS, bins)."""
    centres = np.r_[np.arange(FINE - 1), np.geomspace(FINE - 1, HOP, BANDS - FINE + 1)]
    return np.array([np.interp(np.arange(HOP + 1), centres, row) for row in np.eye(BANDS)], np.float32)


@cache
def window(size: int) -> Array:
    """Return the sine window, which serves for both analysis and synthesis."""
    return np.sin(np.pi * (np.arange(size) + 0.5) / size).astype(np.float32)


def _around(values: Array) -> Array:
    """Average over the context. A running sum would lose a quiet passage in the rounding of a loud one."""
    step = 8
    starts = np.arange(0, len(values), step)
    sums, counts = np.add.reduceat(values, starts), np.diff(starts, append=len(values))
    weights = np.maximum(1 - np.abs(starts[:, None] - starts) / CONTEXT, 0)
    means: Array = ((weights / (weights @ counts)[:, None]).astype(np.float32) @ sums).repeat(counts, 0)
    return means


@cache
def _shipped() -> Network:
    return Network(shipped_model("mask", "mask").arrays["network"])
