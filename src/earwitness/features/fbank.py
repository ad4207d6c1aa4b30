"""Kaldi's log mel filter bank at the settings that sherpa-onnx gives speaker models."""

import numpy as np

from earwitness.base.types import Array
from earwitness.features.spectrum import SPEECH_HOP, frames, mel_filters, power_spectra

LENGTH = 400  # 25 ms
POVEY_WINDOW = (np.hanning(LENGTH) ** 0.85).astype(np.float32)
PRE_EMPHASIS = np.float32(0.97)


def fbank(signal: Array) -> Array:
    """Return (samples // 160, 80), with frames centred as in `speech_spectra`, and no dither."""
    margin = (LENGTH - SPEECH_HOP) // 2
    framed = frames(np.pad(signal, margin, "symmetric"), LENGTH, SPEECH_HOP)
    framed = framed - framed.mean(1, keepdims=True)
    framed[:, 1:] -= PRE_EMPHASIS * framed[:, :-1]  # the first sample needs none, as the window is 0 there
    logs: Array = np.log(np.maximum(power_spectra(framed, POVEY_WINDOW) @ mel_filters(80), np.finfo(np.float32).eps))
    return logs
