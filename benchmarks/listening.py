"""`enhance` on simulated faults in real speech. Needs `pip install pesq pystoi pyloudnorm`."""

from pathlib import Path

import numpy as np
import soundfile
from harness import KIT, heading, row, scratch
from scipy.signal import correlate

import earwitness
from earwitness.audio.recording import RATE, resample
from earwitness.audio.stream import Audio
from earwitness.simulate import interference
from earwitness.simulate.codecs import through_codec
from earwitness.simulate.noise import noise_at_snr

SECONDS, TALKERS = 10, 8
MAINS_HZ = np.loadtxt(KIT / "mains.csv", delimiter=",", skiprows=1, usecols=1, max_rows=600)


def clipped(signal, share):
    limit = np.quantile(np.abs(signal), 1 - share)
    return signal.clip(-limit, limit)


def coded(signal, codec, bit_rate):
    """Take the codec's delay away."""
    heard = through_codec(signal, codec, bit_rate=bit_rate)
    return np.roll(heard, len(signal) - 1 - correlate(heard, signal).argmax())


def mains(signal, rng):
    """Forty harmonics that follow a real grid's frequency, 6 dB under the speech."""
    hertz = np.interp(rng.integers(500) + np.arange(len(signal)) / RATE, np.arange(len(MAINS_HZ)), MAINS_HZ)
    phase = 2 * np.pi * np.cumsum(hertz) / RATE
    return signal + noise_at_snr(signal, sum(np.sin(n * phase + rng.uniform(0, 7)) / n**0.5 for n in range(1, 41)), 6)


FAULTS = {
    "None": lambda signal, rng: (signal, RATE),
    "3% clipped, at 48 kHz": lambda signal, rng: (clipped(resample(signal, RATE, 48_000), 0.03), 48_000),
    "20% clipped": lambda signal, rng: (clipped(signal, 0.2), RATE),
    "10% clipped, then AAC": lambda signal, rng: (coded(clipped(signal, 0.1), "aac", 48_000), RATE),
    "10% clipped, then Opus": lambda signal, rng: (coded(clipped(signal, 0.1), "opus", 24_000), RATE),
    "Mains hum at 6 dB": lambda signal, rng: (mains(signal, rng), RATE),
    "Buzz at 3 to 25 dB": lambda signal, rng: (interference.buzz(signal, rng, rng), RATE),
}


def enhanced(signal, rate, out):
    earwitness.enhance_speech((signal, rate), out)
    return soundfile.read(out, dtype="float32")[0]


def faults(speech, out):
    from pesq import pesq
    from pystoi import stoi

    heading("Mending", "Fault", "PESQ before", "PESQ after", "STOI before", "STOI after")
    for name, fault in FAULTS.items():
        figures = []
        for seed, clean in enumerate(speech):
            signal, rate = fault(clean, np.random.default_rng(seed))
            both = resample(signal, rate, RATE)[: len(clean)], enhanced(signal, rate, out)[: len(clean)]
            figures.append([*(pesq(RATE, clean, s, "wb") for s in both), *(stoi(clean, s, RATE) for s in both)])
        row(name, *np.mean(figures, 0).tolist())


def levels(speech, out):
    from pyloudnorm import Meter

    loudness = Meter(RATE).integrated_loudness
    quiet = [loudness(enhanced(each * 10 ** (-62 / 20) / each.std(), RATE, out)) for each in speech]
    gaps = []
    for near, far in zip(speech, [*speech[1:], speech[0]], strict=True):
        far = far * 10 ** ((loudness(near) - loudness(far) - 25) / 20)
        turns = np.split(enhanced(np.stack([near, far]).reshape(2, 2, -1).swapaxes(0, 1).ravel(), RATE, out), 4)
        gaps.append(abs(loudness(np.concatenate(turns[::2])) - loudness(np.concatenate(turns[1::2]))))
    heading("Levelling", "Input", "Measure after", "Lowest", "Median", "Highest")
    row("Speech at -62 dBFS", "Loudness (LUFS)", *np.percentile(quiet, [0, 50, 100]).tolist())
    row("Turns of 5 s, 25 dB apart", "Their difference (dB)", *np.percentile(gaps, [0, 50, 100]).tolist())


def main(folder="reference"):
    files = [min(speaker.iterdir()) for speaker in sorted((KIT / "speech" / folder).glob("ls*"))[::7][:TALKERS]]
    speech = [Audio(file).read()[: SECONDS * RATE, 0] for file in files]
    with scratch() as name:
        for part in (faults, levels):
            part(speech, Path(name, "out.wav"))


if __name__ == "__main__":
    main()
