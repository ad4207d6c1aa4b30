"""Speed and memory of the device commands and functions: `python benchmarks/device.py [--ten-hours]`.

Devices are the kit's studio talkers through its enrolled microphones. The peer is the paper's method with DnCNN in
plain float32 torch, of which only the network is timed.
"""

import sys
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import soundfile
from harness import KIT, call, command, heading, row, scratch

from earwitness.audio.corpus import recordings
from earwitness.audio.recording import RATE
from earwitness.device.compare import compare_devices
from earwitness.device.identify.enrolment import train_devices
from earwitness.device.identify.identification import identify_device
from earwitness.device.reading import read_signals
from earwitness.device.scan.changes import scan_device
from earwitness.enhance.spectrogram import SEGMENT_SAMPLES
from earwitness.simulate.noise import noise_at_snr
from earwitness.simulate.responses import convolve

SEGMENT_S = SEGMENT_SAMPLES / RATE


def write(path, pieces):
    """Write signals end to end, and return their duration."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with soundfile.SoundFile(path, "w", RATE, 1) as file:
        for piece in pieces:
            file.write(0.7 * piece / np.abs(piece).max())
        return file.frames / RATE


def torch_seconds():
    """Time DnCNN on one segment, on all cores."""
    import torch

    from earwitness.training.denoise.dncnn import DnCnn

    with torch.inference_mode():
        return call(DnCnn().eval(), torch.randn(1, 256, 256), repeats=4)


def measure(title, audio_s, words, function, *arguments, peer_s=None):
    cost, seconds = command("device", *words), call(function, *arguments)
    ratios = "" if peer_s is None else f"{peer_s / cost.seconds:.0f}, {peer_s / seconds:.0f}"
    speeds = f"{audio_s / cost.seconds:,.0f}, {audio_s / seconds:,.0f}"
    row(title, cost.seconds, seconds, speeds, ratios, round(cost.peak_mb))


def main():
    peer = torch_seconds()  # first: reading audio makes the allocator keep freed memory, which speeds torch up too
    talkers, microphones = (read_signals(recordings(KIT / part)) for part in ("speech/studio", "microphones/enrolled"))
    talkers, rng = [talker[: 30 * RATE] for talker in talkers], np.random.default_rng(0)
    heading("Devices", "Job", "Command, s", "Function, s", "Times real time", "Times the peer", "Command, MB")
    with scratch() as name:
        folder = Path(name)
        model, table = folder / "devices.model", folder / "out.csv"
        for minutes in (1, 10):
            enrol = folder / f"enrol{minutes}"
            audio_s = sum(
                write(enrol / str(device) / f"{number}.wav", [convolve(talker, response)])
                for device, response in enumerate(microphones)
                for number, talker in enumerate(talkers[: 2 * minutes])
            )
            title = f"train, {len(microphones)} devices of {minutes} min"
            measure(title, audio_s, ("train", enrol, "--out", model), train_devices, enrol)

        played = [convolve(talker, response) for response in microphones for talker in talkers[20:]]
        noisy = [one + noise_at_snr(one, rng.standard_normal(len(one), np.float32), 20) for one in played]
        clips = [clip for one in noisy for clip in one[: 7 * SEGMENT_SAMPLES].reshape(7, -1)]
        jobs = []
        for count in (200, 2000):
            batch = folder / f"clips{count}"
            audio_s = sum(write(batch / f"{n}.wav", [clip]) for n, clip in enumerate(islice(cycle(clips), count)))
            jobs.append((f"{count} files of 4.1 s", batch, audio_s))
        for minutes in (12, 120):
            path = folder / f"{minutes}.wav"
            jobs.append((f"one file of {minutes} min", path, write(path, islice(cycle(noisy[:4]), 2 * minutes))))
        for title, path, audio_s in jobs:
            words = ("identify", path, "--model", model, "--out", table)
            measure(
                f"identify, {title}", audio_s, words, identify_device, path, model, peer_s=peer * audio_s / SEGMENT_S
            )
        for title, path, audio_s in jobs[2:]:
            measure(f"scan, {title}", audio_s, ("scan", path, "--out", table), scan_device, path)
        short, long = folder / "clips200/0.wav", folder / "12.wav"
        for title, other, audio_s in (
            ("4.1 s", folder / "clips200/9.wav", 2 * SEGMENT_S),
            ("12 min", long, 720 + SEGMENT_S),
        ):
            measure(f"compare, 4.1 s with {title}", audio_s, ("compare", short, other), compare_devices, short, other)
    print(f"\nEach pair is command, function. The peer takes {peer:.2f} s a segment.")


def ten_hours():
    talkers, microphones = (read_signals(recordings(KIT / part)) for part in ("speech/studio", "microphones/enrolled"))
    played = [[(convolve(talker[: 30 * RATE], response), RATE) for talker in talkers] for response in microphones[:2]]
    heading("Ten hours in one file", "Command", "Seconds", "MB")
    with scratch() as name:
        path, model = Path(name) / "long.wav", Path(name) / "devices.model"
        write(path, islice(cycle(signal for signal, _ in played[0]), 1200))
        train_devices({"one": played[0][:4], "other": played[1][:4]}, model)
        for words in (("identify", path, "--model", model), ("scan", path)):
            cost = command("device", *words)
            row(words[0], cost.seconds, round(cost.peak_mb))


if __name__ == "__main__":
    (ten_hours if "--ten-hours" in sys.argv else main)()
