"""Inputs for the benchmarks, cut from the data kit."""

import csv
from functools import cache

import numpy as np
import soundfile
from harness import KIT

from earwitness.audio.recording import RATE
from earwitness.audio.stream import Audio
from earwitness.base.workers import threaded
from earwitness.simulate.noise import excerpt, noise_at_snr
from earwitness.simulate.scenery import read_folder

REFERENCE = KIT / "speech/reference"


@cache
def sessions():
    """Every reference session's samples, by path."""
    paths = sorted(REFERENCE.glob("*/*"))
    return dict(zip(paths, threaded(lambda path: Audio(path).read()[:, 0], paths), strict=True))


@cache
def sexes():
    return dict(csv.reader((REFERENCE / "speakers.csv").read_text().splitlines()))


def halves():
    """Design choices were made on the first half of the reference speakers; the second is what is measured."""
    speakers = sorted({path.parent for path in sessions()})
    return speakers[::2], speakers[1::2]


def noises():
    return read_folder(KIT / "noise/test")


def noisy(speech, snr_db, rng, noise=None):
    """Add a noise, or else any of the kit's test noises."""
    noise = excerpt(noises()[rng.integers(len(noises()))] if noise is None else noise, len(speech), rng)
    return speech + noise_at_snr(speech, noise, snr_db)


def save(path, samples, rate=RATE, subtype="PCM_16"):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, 0.7 * samples / np.abs(samples).max(), rate, subtype)
    return path


def linked(folder, entries):
    """Make a folder of links to some files or folders."""
    folder.mkdir()
    for entry in entries:
        (folder / entry.name).symlink_to(entry)
    return folder


def clips(folder, count, seconds=10):
    """Write `count` different clips of reference speech."""
    speech, rng = list(sessions().values()), np.random.default_rng(0)
    starts = rng.permutation(len(speech) * 1_000)[:count]
    cuts = [speech[start % len(speech)][start // len(speech) * 400 :][: seconds * RATE] for start in starts]
    return [save(folder / f"{index}.wav", cut) for index, cut in enumerate(cuts)]


def long_recording(path, seconds, snr_db=15):
    """Write one speaker's sessions, over and over, in noise."""
    first = next(iter(sessions())).parent
    speech, rng = np.concatenate([x for p, x in sessions().items() if p.parent == first]), np.random.default_rng(0)
    with soundfile.SoundFile(path, "w", RATE, 1, "PCM_16") as file:
        for start in range(0, seconds * RATE, len(speech)):
            file.write(0.05 / speech.std() * noisy(speech, snr_db, rng)[: seconds * RATE - start])
    return path


def trial_list(path, files):
    """Pair the files off, so that each is analysed once."""
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("known", "questioned"), *zip(files[::2], files[1::2], strict=True)])
    return path
