"""Extraction of one talker from two microphones in a room, where sound arrives with delay and echo.

Like independent vector analysis it works in each frequency, and weighs frames by a model of the talker. That model is
the speech presence network, so no output can be mistaken for another, within or across frequencies.

1. The generalised eigenvector of the mixture's and the noise's covariances gives the talker's transfer function from
   one microphone to the other.
2. With it the talker is cancelled, which leaves a reference of the noise alone.
3. Half a second of that reference, before and after each frame, predicts the noise at the first microphone, which is
   taken away. One frame is too short for a room's echo; this step gives half of the gain.
"""

import numpy as np

from earwitness.base.types import Array
from earwitness.features.presence import Sound
from earwitness.features.spectrum import BANDS, SPEECH_HOP, istft, nearest_bands, stft

SIZE, HOP = 2_048, 512
TAPS = np.arange(-8, 7, 2)  # frames of the noise reference, about the present one
ROUNDS = 2  # of each step
BINS_AT_ONCE = 128


def extract_talker(pair: Array, first: Sound) -> Sound:
    """Return the talker as picked up at the first of (samples, 2) microphones, whose own sound is `first`."""
    spectra = stft(pair / np.abs(pair).max(), SIZE, HOP)
    main, other = spectra[:, 0], spectra[:, 1]
    mixture = _covariance(main, other, np.ones(1, np.float32))
    sound = first
    for _ in range(ROUNDS):
        beam, transfer = _steer(_covariance(main, other, (1 - _share(sound, len(main))) ** 2), mixture)
        output = beam[0] * main + beam[1] * other
        sound = Sound(istft(output, HOP, len(pair)))
    reference = np.pad(other - transfer * main, [(-TAPS[0], TAPS[-1]), (0, 0)])
    for _ in range(ROUNDS):
        output = _cancel(main, reference, _variance(np.abs(output) ** 2, _share(sound, len(main))))
        sound = Sound(istft(output, HOP, len(pair)) * np.abs(pair).max())
    return sound


def _share(sound: Sound, count: int) -> Array:
    """Carry the talker's share from the network's frames and bands over to `count` long frames and their bins."""
    window = np.hanning(SIZE // SPEECH_HOP + 2) ** 2
    centres = (np.arange(count) * HOP + HOP - SIZE // 2) // SPEECH_HOP
    near = np.clip(centres[:, None] + np.arange(len(window)) - len(window) // 2, 0, len(sound.bands) - 1)
    speech, total = (window @ power[near] for power in (sound.presence.share * sound.bands, sound.bands))
    share: Array = (speech / (total + 1e-20)).astype(np.float32)[:, nearest_bands(BANDS, SIZE)]
    return share


def _covariance(main: Array, other: Array, weights: Array) -> Array:
    cross = (weights * main * other.conj()).mean(0)
    powers = [(weights * np.abs(spectra) ** 2).mean(0) for spectra in (main, other)]
    loading = 1e-6 * (powers[0] + powers[1]) + 1e-20
    rows = [[powers[0] + loading, cross], [cross.conj(), powers[1] + loading]]
    return np.array(rows, np.complex128).transpose(2, 0, 1)


def _steer(noise: Array, mixture: Array) -> tuple[Array, Array]:
    """Return the weights of both microphones, (2, bins), and the talker's transfer from the first to the second."""
    values, vectors = np.linalg.eig(np.linalg.solve(noise, mixture))
    beam = np.take_along_axis(vectors, values.real.argmax(1)[:, None, None], 2)
    steering = (mixture @ beam / (beam.conj().mT @ mixture @ beam))[:, :, 0]
    transfer = steering[:, 1] * steering[:, 0].conj() / (np.abs(steering[:, 0]) ** 2 + 1e-12)
    return (beam[:, :, 0].conj() * steering[:, :1]).T.astype(np.complex64), transfer.astype(np.complex64)


def _variance(power: Array, share: Array) -> Array:
    """Model the talker's power in each frame and bin, above a floor set by the noise that is left."""
    from scipy.ndimage import uniform_filter1d

    floor = 0.4 * uniform_filter1d((power * (1 - share)).mean(0), 5)
    variance: Array = np.abs(uniform_filter1d(power, 3, axis=1) * share + floor) + np.float32(1e-8) * power.mean()
    return variance


def _cancel(main: Array, reference: Array, variance: Array) -> Array:
    """Take from each bin of `main` its weighted least-squares prediction from the padded reference."""
    output = np.empty_like(main)
    for low in range(0, main.shape[1], BINS_AT_ONCE):
        bins = slice(low, low + BINS_AT_ONCE)
        taps = np.stack([reference[shift : shift + len(main), bins].T for shift in TAPS - TAPS[0]], 2)
        weighted = (taps.conj() / variance[:, bins].T[:, :, None]).mT
        normal = weighted @ taps
        normal += (1e-4 / len(TAPS) * np.linalg.trace(normal)[:, None, None] + 1e-20) * np.eye(len(TAPS), dtype="f")
        filters = np.linalg.solve(normal, weighted @ main[:, bins].T[:, :, None])
        output[:, bins] = main[:, bins] - (taps @ filters)[:, :, 0].T
    return output
