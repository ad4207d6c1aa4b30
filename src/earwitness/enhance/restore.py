"""Speech without the noise, written to a file to listen to. The file is marked, and is refused as an exhibit."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from earwitness.audio.damage import Damage
from earwitness.audio.recording import RATE, Source
from earwitness.audio.stream import Audio, Facts
from earwitness.base.errors import AudioError, EarwitnessError, UsageError
from earwitness.base.files import atomic, check_output
from earwitness.base.jobs import Job, running
from earwitness.base.types import Array, PathLike
from earwitness.base.workers import cores, threaded
from earwitness.enhance import autoencoder
from earwitness.enhance.beamformer import extract_talker
from earwitness.enhance.channels import CLEAN_DB, ica_speech, one_signal, snr_db, treat_channels
from earwitness.enhance.mark import COMMENT
from earwitness.enhance.treatment import Method, Treatment
from earwitness.features.presence import Sound

METHODS = ("auto", "ica", "beamformer", "autoencoder")
SUFFIXES = (".wav", ".flac", ".mp3", ".ogg")
BLOCK = 30 * RATE
OVERLAP = RATE // 2  # taken from the block before, and cross-faded
MOST_THREADS = 2  # each holds a block's spectra


@dataclass(frozen=True)
class Enhancement:
    """What was written, at 16 kHz in mono, the steps for some or all of it, and what the source had lost."""

    out: Path
    duration_s: float
    steps: tuple[str, ...]
    damage: tuple[Damage, ...]


def enhance_speech(
    recording: Source,
    out: PathLike,
    *,
    method: str = "auto",
    channel: int | None = None,
    model: PathLike | None = None,
    track: int | None = None,
    format: str | None = None,
    job: Job | None = None,
) -> Enhancement:
    """Write a recording's speech without its noise.

    `auto` separates two microphones where that helps, denoises what is left noisy with the autoencoder (`model`, or
    the shipped one), and leaves clean speech alone. The other methods force one step. Of several audio tracks the
    first is written, unless `track` names another, and the steps say so.
    """
    import soundfile

    if method not in METHODS:
        raise UsageError(f"there is no method '{method}'; choose from {', '.join(METHODS)}")
    if Path(out).suffix.lower() not in SUFFIXES:
        raise UsageError(f"{out}: the output must end in one of {', '.join(SUFFIXES)}")
    audio = Audio(recording, channel=channel, track=track, format=format)
    check_output(out, inputs=[path for path in (audio.source, model) if isinstance(path, str | Path)])
    steps: dict[str, None] = {}
    gain = 1.0
    try:
        with running(job), atomic(out) as temporary, soundfile.SoundFile(temporary, "w", RATE, 1) as file:
            file.comment = COMMENT
            for signal in restored(audio, steps, method=method, model=model):
                gain = min(gain, 0.999 / max(float(np.abs(signal).max(initial=0)), 1e-9))  # lower it, never clip
                file.write(signal * gain)
    except soundfile.LibsndfileError as error:
        raise EarwitnessError(f"{out}: cannot be written: {error.error_string}") from error
    facts = audio.facts
    return Enhancement(Path(out), facts.duration_s, (*_one_of_several(facts), *steps), facts.damage)


def _one_of_several(facts: Facts) -> list[str]:
    return [f"track {facts.track} of {facts.tracks} only (--track picks another)"] if facts.tracks > 1 else []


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
        cause = "is silent" if audio.facts.peak_dbfs <= -200 else "holds no speech to enhance"
        raise AudioError(audio.name, " in ".join([cause, *_one_of_several(audio.facts)]))
    yield tail


def _overlapping(audio: Audio) -> Iterator[Array]:
    before = None
    for block in audio.blocks(BLOCK):
        yield block.samples if before is None else np.concatenate([before, block.samples])
        before = block.samples[-OVERLAP:]


def _restore(name: str, samples: Array, method: str, model: PathLike | None) -> tuple[Array, list[str], bool]:
    """Return a block's enhanced signal, its steps, and whether anyone speaks in it."""
    if len(samples) < OVERLAP:
        raise AudioError(name, f"is {len(samples) / RATE:.2f} s long, and {OVERLAP / RATE} s is needed")
    if not samples.any():
        return samples[:, 0], [], False
    if method in ("ica", "beamformer"):
        if samples.shape[1] != 2 or one_signal(samples[:, 0], samples[:, 1]):
            raise AudioError(name, f"does not hold two different channels, which {method} needs")
        sound = ica_speech(samples) if method == "ica" else extract_talker(samples, Sound(samples[:, 0]))
        return (
            sound.signal,
            [str(Treatment(Method.FASTICA if method == "ica" else Method.BEAMFORMER))],
            sound.presence.credible,
        )
    signals, done, found = [], [], treat_channels(samples)
    for treated in found:
        separated = treated.method.separates
        noisy = method == "autoencoder" or (snr_db(treated.sound) < CLEAN_DB and not separated)
        signals.append(autoencoder.denoise(treated.sound.signal, model) if noisy else treated.sound.signal)
        done += [] if treated.method is Method.MONO else [str(treated.treatment)]
        done += ["denoised by the autoencoder"] if noisy else [] if separated else ["left as it is where clean"]
    return np.sum(signals, 0), done, any(treated.sound.presence.credible for treated in found)
