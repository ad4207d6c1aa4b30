"""One channel of one track, untreated, for work on devices: each channel may be a microphone of its own."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from earwitness.audio.ranges import merge
from earwitness.audio.recording import RATE, resample
from earwitness.audio.stream import BLOCK_SAMPLES, Block
from earwitness.base.errors import AccessError, AudioError
from earwitness.base.jobs import checkpoint
from earwitness.base.types import Array
from earwitness.enhance.treatment import Method, Treatment
from earwitness.exhibit.guard import detached
from earwitness.exhibit.reader import Reader
from earwitness.exhibit.reading import Reading, record
from earwitness.features.presence import Sound, runs
from earwitness.features.quality import Meter
from earwitness.features.spectrum import FRAME_RATE

DEAD_CHANNEL = 0.01  # power, as a share of the strongest channel's
HIGHEST_RATE_HZ = 48_000
LEAST_SPEECH_S = 0.5
PAUSE_S = 0.3  # a shorter one does not end a time range

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Part:
    """A block of one channel. `signal` is at 16 kHz; `stored` is at `sample_rate`, and always has its offset."""

    signal: Array
    stored: Array
    sample_rate: int


class Mono:
    """The channel that the user chose; else the first that is alive where the chosen sound begins."""

    def __init__(self, reader: Reader, track: int) -> None:
        self.reader, self.track = reader, track
        self._index: int | None = None

    def blocks(self, size: int = BLOCK_SAMPLES) -> Iterator[Array]:
        """Yield the channel at 16 kHz, in the blocks of `Audio.blocks`. What was not chosen is digital silence."""
        return (part.signal for part in self.parts(size))

    def parts(self, size: int = BLOCK_SAMPLES, *, native: bool = False) -> Iterator[Part]:
        """Yield those blocks with their stored sound, which with `native` is at the file's own rate, up to 48 kHz."""
        for block in self._native_blocks(size) if native else self.reader.blocks(self.track, size):
            stored = centred = block.samples
            if self.reader.ranges is not None:
                chosen = self.reader.chosen(block.start, len(stored), block.sample_rate)
                offset = stored[chosen].mean(0) if chosen.any() else 0  # else the silence would be a step from it
                stored, centred = stored * chosen[:, None], (stored - offset) * chosen[:, None]
            if self._index is None and stored.shape[1] > 1 and (power := centred.var(0)).any():
                self._index = int(np.argmax(power >= DEAD_CHANNEL * power.max()))
            signal, own = (np.ascontiguousarray(samples[:, self._index or 0]) for samples in (centred, stored))
            rate = min(block.sample_rate, HIGHEST_RATE_HZ)
            yield Part(at_rate(signal, block.sample_rate, RATE), at_rate(own, block.sample_rate, rate), rate)
        if self.track in self.reader.unread:
            raise self.reader.unread[self.track]

    def _native_blocks(self, size: int) -> Iterator[Block]:
        block = None
        try:
            for block in self.reader.audio(self.track).native_blocks(size / RATE):
                checkpoint()
                yield block
        except AudioError as error:
            if block is not None or isinstance(error, AccessError):
                raise
            self.reader.unread[self.track] = detached(error)
        else:
            self.reader.finished.add(self.track)

    @property
    def chosen_s(self) -> float:
        """How long the chosen part of the track lasts."""
        whole_s = self.reader.audio(self.track).facts.duration_s
        return sum(min(end, whole_s) - min(start, whole_s) for start, end in self.reader.ranges or [(0, whole_s)])

    def reading(self, meter: Meter, speech: Iterable[tuple[float, float]], *, shortest_s: float) -> Reading:
        """Describe the track once it has been read, or refuse it if it is enhanced, short, silent or without speech."""
        chosen, name = self.reader.exhibit.channel, self.reader.name
        treatment = Treatment(Method.CHOSEN, chosen) if chosen else Treatment(Method.FIRST_LIVE, (self._index or 0) + 1)
        found = record(self.reader, {self.track: [treatment]}, merge(speech, PAUSE_S), meter.conditions())
        self.reader.refuse_enhanced()
        if refusal := found.emptiness():
            raise refusal
        where = " in the chosen times" if found.chosen_times else ""
        if self.chosen_s < shortest_s:
            raise AudioError(name, f"lasts {self.chosen_s:.1f} s{where}, and {shortest_s:g} s are needed")
        if meter.speech_frames < LEAST_SPEECH_S * FRAME_RATE:
            raise AudioError(name, f"holds too little speech{where} to judge a microphone by")
        return found


def at_rate(signal: Array, from_hz: int, to_hz: int) -> Array:
    """Resample a block that was cut from a longer signal, so that its offset makes no step at either end."""
    if from_hz == to_hz:
        return signal
    resampled: Array = resample(signal - signal.mean(), from_hz, to_hz) + signal.mean()
    return resampled


def on_first_usable(reader: Reader, task: Callable[[Mono], Result]) -> Result:
    """Run a task on the chosen track, or else on the first that it does not refuse."""
    refusals = []
    for track in reader.tracks():
        try:
            return task(Mono(reader, track))
        except AudioError as error:
            refusals.append(detached(error))
    raise refusals[0]


def speech_in(signal: Array, start_s: float) -> tuple[list[tuple[float, float]], Meter]:
    """Return the times of speech in a signal that begins at `start_s`, and the measure of that speech."""
    sound, meter = Sound(signal), Meter()
    if not sound.presence.credible:
        return [], meter
    meter.add(sound, np.ones(len(sound.bands), bool))
    spans = (start_s + runs(sound.presence.speech) / FRAME_RATE).round(2)
    return [(start, end) for start, end in spans.tolist()], meter
