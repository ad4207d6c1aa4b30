"""One block at 16 kHz, made fit to listen to: hum, then channels, then noise, then uneven levels."""

from dataclasses import dataclass, field

import numpy as np

from earwitness.base.errors import AudioError
from earwitness.base.types import Array, PathLike
from earwitness.enhance import autoencoder, mask
from earwitness.enhance.beamformer import extract_talker
from earwitness.enhance.channels import CLEAN_DB, ica_speech, one_signal, snr_db, treat_channels
from earwitness.enhance.dehum import RUMBLE_HZ, dehum, without_rumble
from earwitness.enhance.level import MOST_DB, amplified, evening_db, speech_level_db
from earwitness.enhance.treatment import Method, Treatment
from earwitness.features.presence import Sound

CLIPPING, HUM, CHANNELS, NOISE, EVENING, LEVEL = range(6)  # the order of the steps
DENOISERS = ("mask", "autoencoder")
OFFSET = 0.1  # of a channel's RMS; a larger one would pass for level


@dataclass
class Cleaned:
    """`level_db` is that of the speech, if any is plain. `steps` gives the value of each (rank, sentence)."""

    signal: Array
    spoken: bool = False
    level_db: float | None = None
    steps: dict[tuple[int, str], float] = field(default_factory=dict)


def clean(samples: Array, *, name: str, method: str, model: PathLike | None, level: bool) -> Cleaned:
    """Turn (samples, channels) into one signal. Parties on channels of their own are brought to one level and added."""
    done = Cleaned(samples[:, 0])
    if (samples == samples[0]).all():
        return Cleaned(np.zeros(len(samples), np.float32))
    if (np.abs(offsets := samples.mean(0)) > OFFSET * samples.std(0)).any():
        samples, done.steps[HUM, "constant offset removed"] = samples - offsets, 0
    if method == "auto":
        samples = np.stack([_without_hum(np.ascontiguousarray(channel), done) for channel in samples.T], 1)
    parts = []
    for sound, separated in _sounds(samples, name, method, done):
        done.spoken |= sound.presence.credible
        if method in DENOISERS or (snr_db(sound) < CLEAN_DB and not separated):
            own = method == "autoencoder" or model is not None
            done.steps[NOISE, f"denoised by the {'autoencoder' if own else 'mask network'}"] = 0
            denoised = Sound(autoencoder.denoise(sound.signal, model) if own else mask.denoise(sound.signal))
        else:
            done.steps |= {} if separated else {(NOISE, "not denoised, being clean"): 0}
            denoised = sound
        parts.append(_evened(denoised, done) if level and sound.presence.credible else (denoised.signal, None))
    levels = [own for _, own in parts if own is not None]
    done.level_db = max(levels, default=None)
    gains = [0 if own is None else min(max(levels) - own, MOST_DB) for _, own in parts]
    if (most := round(max(gains))) > 0:
        done.steps[EVENING, "quieter party raised by {} dB"] = most
    done.signal = np.sum(
        [signal * np.float32(10 ** (db / 20)) for (signal, _), db in zip(parts, gains, strict=True)], 0
    )
    return done


def _without_hum(signal: Array, done: Cleaned) -> Array:
    signal, hertz = dehum(signal)
    if len(hertz):
        done.steps[HUM, "hum or buzz removed, strongest near {} Hz"] = round(hertz[0], -1)
    if (cut := without_rumble(signal)) is None:
        return signal
    done.steps[HUM, f"rumble and hum under {RUMBLE_HZ[1]} Hz removed"] = 0
    return cut


def _sounds(samples: Array, name: str, method: str, done: Cleaned) -> list[tuple[Sound, bool]]:
    """Return each sound to listen to, and whether it was separated from its noise."""
    if method not in ("ica", "beamformer"):
        found = treat_channels(samples)
        done.steps |= {(CHANNELS, str(each.treatment)): 0 for each in found if each.method is not Method.MONO}
        return [(each.sound, each.method.separates) for each in found]
    if samples.shape[1] != 2 or one_signal(samples[:, 0], samples[:, 1]):
        raise AudioError(name, f"does not hold two different channels, which {method} needs")
    done.steps[CHANNELS, str(Treatment(Method.FASTICA if method == "ica" else Method.BEAMFORMER))] = 0
    return [(ica_speech(samples) if method == "ica" else extract_talker(samples, Sound(samples[:, 0])), True)]


def _evened(sound: Sound, done: Cleaned) -> tuple[Array, float | None]:
    gains = evening_db(sound)
    if (most := round(float(np.abs(gains).max(initial=0)))) == 0:
        return sound.signal, speech_level_db(sound)
    step = EVENING, "loud and quiet speech evened out by up to {} dB"
    done.steps[step] = max(most, done.steps.get(step, 0))
    return amplified(sound.signal, gains), speech_level_db(sound)
