"""Speech without the noise, written to a file to listen to. Comparison never uses this output."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from earwitness.audio.recording import RATE, Source
from earwitness.audio.stream import Audio
from earwitness.base.errors import AudioError, EarwitnessError, UsageError
from earwitness.base.files import atomic, check_output
from earwitness.base.types import Array, PathLike
from earwitness.base.workers import cores, threaded
from earwitness.enhance import autoencoder
from earwitness.enhance.beamformer import extract_talker
from earwitness.enhance.channels import CLEAN_DB, ica_speech, one_signal, snr_db, treat_channels
from earwitness.features.presence import Sound

METHODS = ("auto", "ica", "beamformer", "autoencoder")
SUFFIXES = (".wav", ".flac", ".mp3", ".ogg")
BLOCK = 30 * RATE
OVERLAP = RATE // 2  # taken from the block before, and cross-faded
MOST_THREADS = 2  # each holds a block's spectra


@dataclass(frozen=True)
class Enhancement:
    """What was written, at 16 kHz in mono, and the steps that were taken for some or all of it."""

    out: Path
    duration_s: float
    steps: tuple[str, ...]


def enhance_speech(
    recording: Source, out: PathLike, *, method: str = "auto", channel: int | None = None, model: PathLike | None = None
) -> Enhancement:
    """Write a recording's speech without its noise.

    `auto` separates two microphones where that helps, denoises what is left noisy with the autoencoder (`model`, or
    the shipped one), and leaves clean speech alone. The other methods force one step.
    """
    import soundfile

    if method not in METHODS:
        raise UsageError(f"there is no method '{method}'; choose from {', '.join(METHODS)}")
    if Path(out).suffix.lower() not in SUFFIXES:
        raise UsageError(f"{out}: the output must end in one of {', '.join(SUFFIXES)}")
    audio = Audio(recording, channel=channel)
    check_output(out, inputs=[path for path in (audio.source, model) if isinstance(path, str | Path)])
    steps: dict[str, None] = {}
    gain = 1.0
    try:
        with atomic(out) as temporary, soundfile.SoundFile(temporary, "w", RATE, 1) as file:
            for signal in restored(audio, steps, method=method, model=model):
                gain = min(gain, 0.999 / max(float(np.abs(signal).max(initial=0)), 1e-9))  # lower it, never clip
                file.write(signal * gain)
    except soundfile.LibsndfileError as error:
        raise EarwitnessError(f"{out}: cannot be written: {error.error_string}") from error
    return Enhancement(Path(out), audio.facts.duration_s, tuple(steps))


def restored(
    audio: Audio, steps: dict[str, None], *, method: str = "auto", model: PathLike | None = None
) -> Iterator[Array]:
    """Yield the enhanced signal in pieces, and note each step in `steps`."""
    fade, tail, spoken = np.linspace(0, 1, OVERLAP, dtype=np.float32), np.zeros(0, np.float32), False
    blocks = _overlapping(audio)
    for signal, done, speech in threaded(
        lambda b: _restore(audio.name, b, method, model), blocks, min(cores(), MOST_THREADS)
    ):
        steps |= dict.fromkeys(done)
        spoken |= speech
        if len(tail):
            signal = np.r_[tail * (1 - fade) + signal[:OVERLAP] * fade, signal[OVERLAP:]]
        yield signal[:-OVERLAP]
        tail = signal[-OVERLAP:]
    if not spoken:
        raise AudioError(audio.name, "is silent" if audio.facts.peak_dbfs <= -200 else "holds no speech to enhance")
    yield tail


def _overlapping(audio: Audio) -> Iterator[Array]:
    before = None
    for block in audio.blocks(BLOCK):
        yield block.samples if before is None else np.concatenate([before, block.samples])
        before = block.samples[-OVERLAP:]


def _restore(name: str, samples: Array, method: str, model: PathLike | None) -> tuple[Array, list[str], bool]:
    """Return a block's enhanced signal, the steps taken, and whether anyone speaks in it."""
    if len(samples) < OVERLAP:
        raise AudioError(name, f"is {len(samples) / RATE:.2f} s long, and {OVERLAP / RATE} s is needed")
    if not samples.any():
        return samples[:, 0], [], False
    if method in ("ica", "beamformer"):
        if samples.shape[1] != 2 or one_signal(samples[:, 0], samples[:, 1]):
            raise AudioError(name, f"does not hold two different channels, which {method} needs")
        sound = ica_speech(samples) if method == "ica" else extract_talker(samples, Sound(samples[:, 0]))
        return sound.signal, [f"two microphones, separated by {method}"], sound.presence.credible
    signals, done, found = [], [], treat_channels(samples)
    for treated in found:
        noisy = method == "autoencoder" or (snr_db(treated.sound) < CLEAN_DB and not treated.separated)
        signals.append(autoencoder.denoise(treated.sound.signal, model) if noisy else treated.sound.signal)
        done += [treated.method] if treated.method else []
        done += ["denoised by the autoencoder"] if noisy else [] if treated.separated else ["left as it is where clean"]
    return np.sum(signals, 0), done, any(treated.sound.presence.credible for treated in found)
