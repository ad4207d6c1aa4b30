"""The audio of the microphone experiment: a corpus laid out as MOBIPHONE is, or one simulated from responses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from earwitness.audio.corpus import labelled, recordings
from earwitness.base.errors import EarwitnessError, UsageError
from earwitness.base.types import Array, PathLike
from earwitness.device.reading import read_signals
from earwitness.enhance.spectrogram import SEGMENT_SAMPLES
from earwitness.simulate.responses import convolve

TRAINING_SHARE = 19 / 24  # of the speakers, the first in natural order


@dataclass(frozen=True, eq=False)
class Corpus:
    """Mono 16 kHz signals by device, one for each speaker. No speaker is in both `train` and `test`."""

    train: Mapping[str, Sequence[Array]]
    test: Mapping[str, Sequence[Array]]
    simulated: bool


def load_corpus(corpus: PathLike | None, speech: PathLike | None, microphones: PathLike | None) -> Corpus:
    """Read `<device>/<speaker>` recordings, or play each file of `speech` through each impulse response."""
    if corpus is not None and speech is None and microphones is None:
        devices = {name: read_signals(files) for name, files in labelled(corpus, "device").items()}
    elif corpus is None and speech is not None and microphones is not None:
        talkers, files = read_signals(recordings(speech)), recordings(microphones)
        devices = {
            str(file.relative_to(microphones) if len(files) > 1 else file): [convolve(one, response) for one in talkers]
            for file, response in zip(files, read_signals(files), strict=True)
        }
    else:
        raise UsageError("name either a corpus, or both speech and microphones to simulate one")
    speakers = min(map(len, devices.values()))
    if len(devices) < 2 or speakers < 2:
        raise EarwitnessError(f"{corpus or speech}: the experiment needs two or more devices, each with two speakers")
    if len({len(signals) for signals in devices.values()}) > 1:
        raise EarwitnessError(f"{corpus}: every device needs the same speakers, one file each, or the split mixes them")
    split = min(round(TRAINING_SHARE * speakers), speakers - 1)
    for name, signals in devices.items():
        if not all(any(len(one) >= SEGMENT_SAMPLES for one in part) for part in (signals[:split], signals[split:])):
            raise EarwitnessError(f"{name}: needs recordings of 4.1 s or more, to train on and to test on")
    train, test = ({name: one[part] for name, one in devices.items()} for part in (slice(split), slice(split, None)))
    return Corpus(train, test, simulated=corpus is None)
