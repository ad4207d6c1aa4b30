"""Forge a recording from the synthetic clips: `python examples/trace_demo.py FOLDER`.

Writes `mains.csv`, six hours of a simulated grid, and `leak.wav`. That was "recorded" as AAC at 14:20:00, in a room
with that grid's hum. Then 7 s were cut out at 1:40, and the word at 0:20 was pasted in at 2:50.
"""

import sys
from pathlib import Path

import numpy as np
from device_demo import in_noise, speech, write
from scipy.signal import lfilter

from earwitness.audio.recording import RATE
from earwitness.simulate.codecs import through_codec

RECORD_BEGINS, RECORD_S, START_S = np.datetime64("2024-05-17T12:00:00"), 6 * 3_600, 8_400
CUT_S, WORD_S, PASTED_S = (100, 107.013), (20, 20.7), 170
VOICES = ("lj1", "lj2", "lj3", "lj4", "cori1", "cori3")


def simulated_grid(seconds, seed=0):
    """Return each second's frequency, which wanders about 50 Hz as a large grid's does."""
    return 50 + lfilter([0.0012], np.poly([0.99, 0.5]), np.random.default_rng(seed).standard_normal(seconds))


def hum(hertz, start_s, count):
    """Return `count` samples of the hum of a grid, with a power of 1."""
    turns = np.interp(start_s + np.arange(count) / RATE, np.arange(len(hertz)) + 0.5, hertz).cumsum() / RATE
    return sum(np.sin(2 * np.pi * harmonic * turns + harmonic) for harmonic in (2, 3, 4, 6)) / np.sqrt(2)


def between(signal, start_s, end_s):
    return signal[round(start_s * RATE) : None if end_s is None else round(end_s * RATE)]


def main(folder):
    hertz, talk = simulated_grid(RECORD_S), np.concatenate([speech(voice, (1, 2)) for voice in VOICES])
    room = in_noise(talk, 30) + 0.05 * talk.std() * hum(hertz, START_S, len(talk))
    recorded = through_codec(room.astype(np.float32), "aac", bit_rate=48_000)
    short = np.r_[between(recorded, 0, CUT_S[0]), between(recorded, CUT_S[1], None)]
    write(folder / "leak.wav", np.insert(short, PASTED_S * RATE, between(short, *WORD_S)))
    rows = (f"{time},{value:.4f}\n" for time, value in zip(RECORD_BEGINS + np.arange(RECORD_S), hertz, strict=True))
    (folder / "mains.csv").write_text("".join(["time,frequency\n", *rows]))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
    print(f"Wrote a simulated forgery to {sys.argv[1]}: leak.wav and mains.csv.")
