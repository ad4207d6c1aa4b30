"""One channel of one track, untreated, for work on devices: each channel may be a microphone of its own."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import numpy as np

from earwitness.audio.ranges import merge
from earwitness.audio.recording import RATE
from earwitness.audio.stream import BLOCK_SAMPLES
from earwitness.base.errors import AudioError
from earwitness.base.types import Array
from earwitness.enhance.treatment import Method, Treatment
from earwitness.exhibit.guard import detached
from earwitness.exhibit.reader import Reader
from earwitness.exhibit.reading import Reading, record
from earwitness.features.presence import Sound, runs
from earwitness.features.quality import Meter
from earwitness.features.spectrum import FRAME_RATE

DEAD_CHANNEL = 0.01  # power, as a share of the strongest channel's
LEAST_SPEECH_S = 0.5
PAUSE_S = 0.3  # a shorter one does not end a time range

Result = TypeVar("Result")


class Mono:
    """The channel that the user chose; else the first that is alive where the chosen sound begins."""

    def __init__(self, reader: Reader, track: int) -> None:
        self.reader, self.track = reader, track
        self._index: int | None = None

    def blocks(self, size: int = BLOCK_SAMPLES) -> Iterator[Array]:
        """Yield the channel at 16 kHz, in the blocks of `Audio.blocks`. What was not chosen is digital silence."""
        for block in self.reader.blocks(self.track, size):
            samples = block.samples
            if self.reader.ranges is not None:
                chosen = self.reader.chosen(block.start, len(samples), RATE)
                offset = samples[chosen].mean(0) if chosen.any() else 0  # else the silence would be a step from it
                samples = (samples - offset) * chosen[:, None]
            if self._index is None and samples.shape[1] > 1 and (power := samples.var(0)).any():
                self._index = int(np.argmax(power >= DEAD_CHANNEL * power.max()))
            yield np.ascontiguousarray(samples[:, self._index or 0])
        if self.track in self.reader.unread:
            raise self.reader.unread[self.track]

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
