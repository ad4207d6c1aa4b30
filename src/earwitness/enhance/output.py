"""Audio that is written to be listened to, a block at a time."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np

from earwitness.audio.stream import Block
from earwitness.base.errors import EarwitnessError, UsageError
from earwitness.base.files import atomic, check_output
from earwitness.base.types import Array, PathLike

SUFFIXES = (".wav", ".flac", ".mp3", ".ogg")
MP3_RATES = (8_000, 11_025, 12_000, 16_000, 22_050, 24_000, 32_000, 44_100, 48_000)
AT_ONCE = 1 << 16  # frames; libsndfile's Vorbis encoder keeps a whole write on the stack


def check_audio_output(out: PathLike, inputs: Iterable[PathLike]) -> None:
    """Refuse an output of an unknown kind, or one that is an input."""
    if Path(out).suffix.lower() not in SUFFIXES:
        raise UsageError(f"{out}: the output must end in one of {', '.join(SUFFIXES)}")
    check_output(out, inputs=inputs)


def write_audio(out: PathLike, blocks: Iterator[Block], comment: str, *, deep: bool = False) -> None:
    """Write blocks atomically at their own rate or, where a lossy format lacks it, at 48 kHz. `deep` is 24 bits."""
    import soundfile

    first, suffix = next(blocks), Path(out).suffix.lower()
    lossless, channels = suffix in (".wav", ".flac"), first.samples.shape[1]
    rate = first.sample_rate if lossless or first.sample_rate in MP3_RATES else MP3_RATES[-1]
    if suffix != ".wav" and channels > (2 if suffix == ".mp3" else 8):
        raise EarwitnessError(f"{out}: cannot hold {channels} channels; write a .wav file, or choose a channel")
    subtype = "PCM_24" if deep and lossless else None
    try:
        with atomic(out) as temporary, soundfile.SoundFile(temporary, "w", rate, channels, subtype) as file:
            file.comment = comment
            for samples in at_rate(chain([first], blocks), rate):
                for start in range(0, len(samples), AT_ONCE):
                    file.write(samples[start : start + AT_ONCE].clip(-1, 1))
    except soundfile.LibsndfileError as error:
        raise EarwitnessError(f"{out}: cannot be written: {error.error_string}") from error


def at_rate(blocks: Iterable[Block], rate: int) -> Iterator[Array]:
    """Yield the samples of blocks that share a rate, resampled as one stream."""
    import soxr

    resampler, empty = None, np.zeros(0)
    try:
        for block in blocks:
            if block.sample_rate == rate:
                yield block.samples
                continue
            resampler = resampler or soxr.ResampleStream(block.sample_rate, rate, block.samples.shape[1])
            empty = np.zeros((0, block.samples.shape[1]), np.float32)
            yield resampler.resample_chunk(np.ascontiguousarray(block.samples))
        if resampler:
            yield resampler.resample_chunk(empty, last=True)
    finally:
        del resampler  # a traceback would hold it until exit, where nanobind reports it as a leak
