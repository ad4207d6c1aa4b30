"""The paper's model of ideal speech: `python -m earwitness.training.device.speech_spectra OUT FOLDER...`.

A Gaussian mixture over phonetic features, and the average spectrum of each of its components (equation 9).
"""

import sys
from collections.abc import Sequence

import numpy as np

from earwitness.audio.corpus import recordings
from earwitness.audio.recording import RATE
from earwitness.base import progress
from earwitness.base.errors import EarwitnessError
from earwitness.base.types import Array
from earwitness.device.paper.blind import normalised, phonetic_features
from earwitness.device.reading import read_signals
from earwitness.enhance.spectrogram import SEGMENT_SAMPLES, spectrogram
from earwitness.features.gmm import fit_gmm
from earwitness.features.spectrum import frames
from earwitness.models.file import Model, prefixed, save_model

MIXTURES = 1024
DURATION_S = 3600


def train_speech_spectra(speech: Sequence[Array], mixtures: int = MIXTURES) -> Model:
    """Learn from an hour of segments, taken from each recording in turn."""
    cut = [frames(signal, SEGMENT_SAMPLES, SEGMENT_SAMPLES) for signal in speech]
    segments = [parts[turn] for turn in range(max(map(len, cut))) for parts in cut if turn < len(parts)]
    if not segments:
        raise EarwitnessError("the speech model needs recordings of 4.1 s or more")
    images = [spectrogram(segment) for segment in segments[: round(DURATION_S * RATE / SEGMENT_SAMPLES)]]
    features = [phonetic_features(image) for image in images]
    gmm = fit_gmm(np.concatenate(features), mixtures)
    totals = sum(
        gmm.posteriors(cepstra).T.astype(np.float64) @ np.c_[np.ones(len(image)), normalised(image)]
        for cepstra, image in zip(features, images, strict=True)
    )
    counts, sums = np.hsplit(np.asarray(totals), [1])  # equation 9c is an average only once divided by these counts
    arrays = prefixed("gmm", {name: array.astype(np.float32) for name, array in gmm.arrays().items()})
    metadata = {"duration_s": len(images) * SEGMENT_SAMPLES / RATE}
    return Model("speech-spectra", metadata, arrays | {"spectra": (sums / counts).astype(np.float16)})


if __name__ == "__main__":
    progress.show()
    files = [file for folder in sys.argv[2:] for file in recordings(folder)]
    save_model(train_speech_spectra(read_signals(files)), sys.argv[1])
