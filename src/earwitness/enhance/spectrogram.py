"""Log-power spectrograms, and the denoisers that treat them as images (Cuccovillo et al., sections 2 and 4).

A spectrogram is (frames, 256), in decibels: 512-point Hann frames at half overlap, without the bin at 8 kHz.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from earwitness.base.errors import UsageError
from earwitness.base.types import Array, PathLike
from earwitness.enhance import autoencoder
from earwitness.features.spectrum import FFT_SIZE, frames, power_spectra
from earwitness.models.file import load_model, shipped_model
from earwitness.models.network import Network

HOP = FFT_SIZE // 2
BINS = FFT_SIZE // 2
SEGMENT_SAMPLES = 256 * HOP  # 4.096 s
RANGE_DB = (-80.0, 40.0)  # about the mean power of a bin; the lower end is the spectrogram's floor
NETWORKS = ("dncnn", "autoencoder")

Denoiser = Callable[[Array], Array]
"""From a noisy 16 kHz signal to the spectrogram of the clean one."""

_WINDOW = np.hanning(FFT_SIZE + 1)[:-1].astype(np.float32)


def frame_power(signal: Array) -> Array:
    """Return the power of Hann frames, (samples // 256, 257). Frame n is centred on the nth 256 samples."""
    margin = np.zeros(HOP // 2, signal.dtype)
    return power_spectra(frames(np.concatenate([margin, signal, margin]), FFT_SIZE, HOP), _WINDOW)


def spectrogram(signal: Array) -> Array:
    """Return equation 1b, in decibels relative to the mean power of a bin, so that level drops out."""
    power = frame_power(signal)[:, :BINS]
    levels: Array = 10 * np.log10(power / max(float(power.mean()), 1e-30) + np.float32(10 ** (RANGE_DB[0] / 10)))
    return levels


def _total_variation(image: Array) -> Array:
    from skimage.restoration import denoise_tv_chambolle

    return np.asarray(denoise_tv_chambolle(image, weight=_deviation(image)))


def _non_local_means(image: Array) -> Array:
    from skimage.restoration import denoise_nl_means

    deviation = _deviation(image)
    return np.asarray(denoise_nl_means(image, patch_size=5, patch_distance=6, h=0.6 * deviation, sigma=deviation))


def _bilateral(image: Array) -> Array:
    from skimage.restoration import denoise_bilateral

    return np.asarray(denoise_bilateral(image, sigma_color=2 * _deviation(image), sigma_spatial=1, mode="edge"))


def _bayes_shrink(image: Array) -> Array:
    from skimage.restoration import denoise_wavelet

    return np.asarray(denoise_wavelet(image, method="BayesShrink", mode="soft"))


def _deviation(image: Array) -> float:
    from skimage.restoration import estimate_sigma

    return float(estimate_sigma(image))


FILTERS = {"tv": _total_variation, "nlm": _non_local_means, "bilateral": _bilateral, "wavelet": _bayes_shrink}
DENOISERS = ("none", *FILTERS, *NETWORKS)


def denoiser_graph(name: str, model: PathLike | None) -> Array | None:
    """Check a denoiser's name, and return the network in a model file of the user's where one is named."""
    if name not in DENOISERS:
        raise UsageError(f"there is no denoiser '{name}'; choose from {', '.join(DENOISERS)}")
    if model is not None and name not in NETWORKS:
        raise UsageError(f"the denoiser '{name}' has no weights; only {' and '.join(NETWORKS)} take a model file")
    return None if model is None else load_model(model, name).arrays["network"]


def denoiser(name: str, graph: Array | None = None) -> Denoiser:
    """Return a denoiser by name. A network is the shipped one unless its `graph` is given.

    The autoencoder runs before the transform and all others after it: the two orders of the paper's Figure 1.
    """
    denoiser_graph(name, None)
    if name not in NETWORKS:
        return partial(_filtered, FILTERS[name]) if name in FILTERS else spectrogram
    network = Network(shipped_model(name, name).arrays["network"] if graph is None else graph)
    if name == "autoencoder":
        return lambda signal: spectrogram(autoencoder.run(network, signal))
    return lambda signal: network(spectrogram(signal)[None])[0][0]


def _filtered(image_filter: Callable[[Array], Array], signal: Array) -> Array:
    """scikit-image's filters expect values from 0 to 1."""
    low, high = RANGE_DB
    image = image_filter((spectrogram(signal) - low) / (high - low))
    return (low + image * (high - low)).astype(np.float32)
