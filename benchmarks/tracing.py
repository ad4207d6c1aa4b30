"""Speed and memory of `trace`: `python benchmarks/tracing.py [--ten-hours]`.

Ten hours are the kit's training and reference speech end to end, with hum. Any copies found in it are listed.
"""

import csv
import sys
from pathlib import Path

import forgeries as forge
import numpy as np
import soundfile
from harness import KIT, call, command, heading, row, scratch

from earwitness import trace_recording
from earwitness.audio.recording import RATE
from earwitness.audio.stream import Audio
from earwitness.base.workers import threaded


def measure(title, path, seconds):
    speeds = [seconds / call(trace_recording, path, workers=workers, repeats=2) for workers in (1, None)]
    cost = command("trace", path)
    row(title, *speeds, seconds / cost.seconds, round(cost.peak_mb))


def ten_hours(folder):
    files = [path for part in ("train", "reference") for path in sorted(KIT.glob(f"speech/{part}/*/*"))]
    path = folder / "long.wav"
    hum = 0.002 * forge.hum(0, 600, np.random.default_rng(0))
    with soundfile.SoundFile(path, "w", RATE, 1, "PCM_16") as file:
        for samples in threaded(lambda each: Audio(each).read()[:, 0], files):
            mixed = 0.04 * samples / samples.std() + hum.take(file.frames + np.arange(len(samples)), mode="wrap")
            file.write(mixed[: 36_000 * RATE - file.frames])
        seconds = file.frames / RATE
    cost = command("trace", path, "--out", folder / "long.csv")
    row(f"{seconds / 3600:.0f} hours, 16 kHz WAV", "", "", seconds / cost.seconds, round(cost.peak_mb))
    with (folder / "long.csv").open(encoding="utf-8-sig") as file:
        print(
            *(f"{each['start_s']}: {each['detail']}" for each in csv.DictReader(file) if each["kind"] == "copy"),
            sep="\n",
        )


def main():
    heading("Trace, times real time", "Recording", "Function, one core", "Function", "Command", "Command, MB")
    with scratch() as name:
        folder, rng = Path(name), np.random.default_rng(0)
        if "--ten-hours" in sys.argv:
            ten_hours(folder)
            return
        speech = forge.with_noise(forge.talk(0, 600), forge.hum(0, 600, rng), 25)
        samples = forge.captured(speech, 48_000, rng)
        (folder / "a.mp3").write_bytes(forge.stored(samples, 48_000, "libmp3lame", 96))
        played = np.concatenate([each.samples for each in Audio(folder / "a.mp3").native_blocks()])
        for title, own in {
            "30 s": samples[: 30 * 48_000],
            "10 minutes": samples,
            "10 minutes, once MP3": played,
        }.items():
            soundfile.write(folder / "a.wav", forge.as_16_bits(own), 48_000)
            measure(f"{title}, 48 kHz WAV", folder / "a.wav", len(own) / 48_000)
        measure("10 minutes, 48 kHz MP3", folder / "a.mp3", 600)


if __name__ == "__main__":
    main()
