"""Simulated histories and edits of real speech, for the benchmarks of `trace`. Samples are (frames,) or (frames, 2)."""

import io
import sys
from functools import cache

import av
import numpy as np
import soundfile
from harness import KIT
from material import REFERENCE, noises

from earwitness.audio.recording import RATE, resample
from earwitness.audio.stream import Audio
from earwitness.simulate.noise import excerpt

CONTAINERS = {"aac": "mp4", "libmp3lame": "mp3", "libopus": "ogg"}
OPTIONS = {"aac": {"aac_coder": "fast"}, "libopus": {"compression_level": "3"}}


DESIGN = "--design" in sys.argv  # thresholds were chosen on these cases; the others are what is reported


@cache
def speech(index):
    """Return a real recording of about 30 s at 16 kHz: two in three are read speech, and the third is a call."""
    half = slice(0 if DESIGN else 1, None, 2)
    readers = [min(folder.iterdir()) for folder in sorted(REFERENCE.glob("*/"))[half]]
    calls = sorted(KIT.glob(f"speech/telephone/*/{1 if DESIGN else 2}.flac"))
    path = calls[index // 3 % len(calls)] if index % 3 == 2 else readers[(index - index // 3) % len(readers)]
    samples = Audio(path).read()[:, 0]
    return samples / samples.std()


def talk(index, seconds):
    """Return several recordings end to end."""
    return np.concatenate([speech(index + each) for each in range(seconds // 12 + 1)])[: seconds * RATE]


def generator(name, index):
    return np.random.default_rng([DESIGN, index, *name.encode()])


def in_real_noise(samples, snr_db, rng):
    return with_noise(samples, excerpt(noises()[rng.integers(len(noises()))], len(samples), rng), snr_db)


def stored(samples, rate, encoder, kbps):
    """Return the bytes of a file. Vorbis has libsndfile's usual quality, whatever `kbps` says."""
    samples, content = (0.7 * samples / np.abs(samples).max()).astype(np.float32), io.BytesIO()
    if encoder == "vorbis":
        with soundfile.SoundFile(content, "w", rate, samples.ndim, format="OGG") as file:
            for part in np.array_split(samples, len(samples) // rate + 1):
                file.write(part)
    else:
        layout = "mono" if samples.ndim == 1 else "stereo"
        with av.open(content, "w", CONTAINERS[encoder]) as file:
            stream = file.add_stream(encoder, rate, OPTIONS.get(encoder), layout=layout, bit_rate=1000 * kbps)
            for start in range(0, len(samples), rate):
                frame = av.AudioFrame.from_ndarray(samples[start : start + rate].reshape(1, -1), "flt", layout)
                frame.sample_rate, frame.pts = rate, start
                file.mux(stream.encode(frame))
            file.mux(stream.encode(None))
    return content.getvalue()


def coded(samples, rate, encoder, kbps):
    """Return what a player makes of the samples once they have been stored."""
    with av.open(io.BytesIO(stored(samples, rate, encoder, kbps))) as file:
        frames = [*file.decode(audio=0)]
    played = np.concatenate([frame.to_ndarray() for frame in frames], axis=1).T.squeeze()
    return resample(np.ascontiguousarray(played), frames[0].sample_rate, rate)


def with_noise(samples, noise, snr_db):
    return samples + noise * (samples.std() / noise.std() / 10 ** (snr_db / 20))


def captured(signal, rate, rng, *, stereo=False):
    """Bring 16 kHz speech to a recorder's rate, with the hiss of its converter."""
    samples = resample(signal, RATE, rate)
    samples = np.c_[samples, 0.8 * np.roll(samples, 7)] if stereo else samples
    return with_noise(samples, rng.standard_normal(samples.shape, np.float32), 45)


def as_16_bits(samples):
    return np.rint(samples * (0.6 * 32_767 / np.abs(samples).max())).astype(np.int16)


def cut(samples, rate, rng, *, fade_s=0.0, longest_s=2.0):
    """Take a stretch out near the middle. Return what is left, and the second of the cut."""
    start, fade = int(rng.uniform(0.35, 0.55) * len(samples)), int(fade_s * rate)
    before, after = samples[:start].copy(), samples[start + int(rng.uniform(0.2, longest_s) * rate) :]
    if fade:
        ramp = np.linspace(0, 1, fade)
        before[-fade:] = before[-fade:] * (1 - ramp) + after[:fade] * ramp
    return np.concatenate([before, after[fade:]]), start / rate


def paste(signal, length_s, rng, treat=lambda word: word):
    """Insert a loud stretch of the first half into the second. Return the result, and the two places in seconds."""
    length = int(length_s * RATE)
    loudness = np.sqrt(np.abs(signal[: len(signal) // 2 // length * length])).reshape(-1, length).sum(1)
    start, to = int(loudness.argmax()) * length, int(rng.uniform(0.6, 0.9) * len(signal))
    word = rng.uniform(0.6, 1.3) * treat(signal[start : start + length])
    return np.insert(signal, to, word), start / RATE, to / RATE


@cache
def grid():
    """The kit's record of a real grid: its frequency each second, and where each unbroken piece starts."""
    table = np.loadtxt(KIT / "mains.csv", delimiter=",", skiprows=1)
    return table[:, 1], np.flatnonzero(np.diff(table[:, 2], prepend=-1))


def hum(start_s, seconds, rng, *, nominal_hz=50, harmonics=(2, 4, 6), rate=RATE):
    """Hum that follows the grid's record, through a room that drifts, into a recorder whose clock is a little off."""
    times_s, record = np.arange(seconds * 10 + 1) / 10, grid()[0]
    hertz = np.interp(start_s + times_s, np.arange(len(record)) + 0.5, record - 50 + nominal_hz)
    turns = np.cumsum(hertz * (1 + rng.uniform(-80e-6, 80e-6))) / 10
    fine_s, total = np.arange(seconds * rate) / rate, 0
    for harmonic in harmonics:
        drift = rng.random() + np.cumsum(rng.normal(0, 0.002, len(turns)))
        phase = np.interp(fine_s, times_s, harmonic * turns + drift)
        total += np.float32(rng.uniform(0.2, 1)) * np.sin((2 * np.pi * (phase - np.floor(phase))).astype(np.float32))
    return total
