"""Speech made fit to listen to. Its file is marked, and is refused as an exhibit."""

from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from earwitness.audio.damage import Damage
from earwitness.audio.recording import RATE, Source, decibels
from earwitness.audio.stream import Audio, Block, Facts
from earwitness.base.brief import brief
from earwitness.base.errors import AudioError, UsageError
from earwitness.base.jobs import Job, running
from earwitness.base.types import Array, PathLike
from earwitness.base.workers import cores, threaded
from earwitness.enhance.cleaning import CLIPPING, DENOISERS, LEVEL, Cleaned, clean
from earwitness.enhance.declip import declip
from earwitness.enhance.level import SLACK_DB, TARGET_DBFS, limited
from earwitness.enhance.mark import COMMENT
from earwitness.enhance.output import at_rate, check_audio_output, write_audio
from earwitness.enhance.steps import Steps

METHODS = ("auto", "ica", "beamformer", *DENOISERS)
NATIVE_S = 10  # read at a time, at the recording's own rate
BLOCK = 30 * RATE
OVERLAP = RATE // 2  # taken from the block before, and cross-faded
MOST_THREADS = 2  # each holds a block's spectra
PAUSE_DBFS = TARGET_DBFS - 12  # a block without speech is raised no higher


@dataclass(frozen=True)
class Enhancement:
    """What was written, at 16 kHz in mono, the steps for some or all of it, and what the source had lost."""

    out: Path
    duration_s: float
    steps: tuple[str, ...]
    damage: tuple[Damage, ...]

    __repr__ = brief


def enhance_speech(
    recording: Source,
    out: PathLike,
    *,
    method: str = "auto",
    level: bool = True,
    channel: int | None = None,
    model: PathLike | None = None,
    track: int | None = None,
    format: str | None = None,
    job: Job | None = None,
) -> Enhancement:
    """Write a recording's speech without its noise and, with `level`, at one comfortable level.

    `auto` mends clipping, removes hum, separates two microphones where that helps, and denoises what is left noisy
    with the mask network, or with the user's own autoencoder in `model`. Each step is taken only where it is needed.
    The other methods force one step in place of those. Of several audio tracks the first is written, unless `track`
    names another.
    """
    if method not in METHODS:
        raise UsageError(f"there is no method '{method}'; choose from {', '.join(METHODS)}")
    if method == "mask" and model is not None:
        raise UsageError("a model of your own is an autoencoder, and does not go with the method mask")
    audio, steps = Audio(recording, channel=channel, track=track, format=format), Steps()
    check_audio_output(out, [path for path in (audio.source, model) if isinstance(path, str | Path)])

    def signals() -> Iterator[Block]:
        blocks = audio.native_blocks(NATIVE_S)
        if not (yield from restored(blocks, steps, name=audio.name, method=method, model=model, level=level)):
            cause = "is silent" if audio.facts.peak_dbfs <= -200 else "holds no speech to enhance"
            raise AudioError(audio.name, " in ".join([cause, *_one_of_several(audio.facts)]))

    with running(job):
        write_audio(out, signals(), COMMENT)
    facts = audio.facts
    return Enhancement(Path(out), facts.duration_s, (*_one_of_several(facts), *steps.sentences()), facts.damage)


def _one_of_several(facts: Facts) -> list[str]:
    return [f"track {facts.track} of {facts.tracks} only (--track picks another)"] if facts.tracks > 1 else []


def restored(
    blocks: Iterable[Block],
    steps: Steps,
    *,
    name: str,
    method: str = "auto",
    model: PathLike | None = None,
    level: bool = True,
) -> Generator[Block, None, bool]:
    """Turn blocks of one rate into enhanced ones at 16 kHz, note each step, and return whether anyone spoke."""
    count, task = min(cores(), MOST_THREADS), partial(clean, name=name, method=method, model=model, level=level)
    mended = _mended(blocks, steps, count) if method == "auto" else blocks
    fade, tail = np.linspace(0, 1, OVERLAP, dtype=np.float32), np.zeros(0, np.float32)
    start, gain_db, spoken = 0, 0.0, False
    for block in threaded(task, _overlapping(mended, name), count):
        span, spoken = (start / RATE, (start + len(block.signal)) / RATE), spoken or block.spoken
        gain_db, applied_db = _gains_db(block, gain_db) if level else (0, 0)
        if rounded := round(applied_db):
            block.steps[LEVEL, f"level {'raised' if rounded > 0 else 'lowered'} by {{}} dB"] = abs(rounded)
        for (rank, sentence), value in block.steps.items():
            steps.note(rank, sentence, span, value)
        signal = limited(block.signal * np.float32(10 ** (applied_db / 20)))
        if len(tail):
            signal = np.r_[tail * (1 - fade) + signal[:OVERLAP] * fade, signal[OVERLAP:]]
        yield Block(start, signal[:-OVERLAP, None])
        tail, start = signal[-OVERLAP:], start + len(signal) - OVERLAP
    yield Block(start, tail[:, None])
    return spoken


def _gains_db(block: Cleaned, before_db: float) -> tuple[float, float]:
    """Return the gain for speech from here on, and that for this block. A peak limiter catches what is left."""
    own_db = float(decibels(float(np.square(block.signal, dtype=float).mean())))
    if not block.spoken:
        return before_db, min(before_db, max(PAUSE_DBFS - own_db, 0))
    wanted_db = TARGET_DBFS - (own_db + SLACK_DB if block.level_db is None else block.level_db)
    gain_db = before_db if abs(wanted_db - before_db) < SLACK_DB else wanted_db
    return gain_db, gain_db


def _mended(blocks: Iterable[Block], steps: Steps, threads: int) -> Iterator[Block]:
    def mend(block: Block) -> tuple[Block, int]:
        channels, counts = zip(*(declip(each, block.sample_rate) for each in block.samples.T), strict=True)
        return replace(block, samples=np.stack(channels, 1)) if any(counts) else block, max(counts)

    for block, count in threaded(mend, blocks, threads):
        if count:
            span = block.start / block.sample_rate, (block.start + len(block.samples)) / block.sample_rate
            percent = float(f"{100 * count / len(block.samples):.1g}")
            steps.note(CLIPPING, "clipping mended in {}% of the samples", span, percent)
        yield block


def _overlapping(blocks: Iterable[Block], name: str) -> Iterator[Array]:
    """Yield 16 kHz blocks that each begin with the end of the one before. The last holds up to half as much again."""
    held: list[Array] = []
    for samples in at_rate(blocks, RATE):
        held.append(samples)
        while sum(map(len, held)) >= 1.5 * BLOCK:
            joined = np.concatenate(held)
            yield joined[:BLOCK]
            held = [joined[BLOCK - OVERLAP :]]
    if (count := sum(map(len, held))) < OVERLAP:
        raise AudioError(name, f"is {count / RATE:.2f} s long, and {OVERLAP / RATE} s is needed")
    yield np.concatenate(held)
