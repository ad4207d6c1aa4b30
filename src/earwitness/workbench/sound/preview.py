"""The parts of a long recording that the spool has not reached yet, by FFmpeg's seeking.

Seeking trusts the file's timestamps, which damage can make wrong. So the page marks these parts as a preview, and they
give way to the spool's as it passes.
"""

import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import av
import numpy as np

from earwitness.audio import container, survey
from earwitness.audio.decode import decoder_of, float_samples
from earwitness.audio.formats.file import Part
from earwitness.audio.recording import resample
from earwitness.audio.stream import Audio
from earwitness.base.errors import AudioError
from earwitness.base.types import Array
from earwitness.workbench.sound.spectra import codes, power
from earwitness.workbench.sound.spool import Spool

LEAD_S = 0.06  # for a decoder to settle after a seek
GLIMPSE_FRAMES = 2
MOST_GLIMPSES = 20_000


class Preview:
    """Seeks in a file's first recording. One that FFmpeg cannot open is not `usable`."""

    def __init__(self, audio: Audio, spool: Spool) -> None:
        self._spool, self._lock, self._open = spool, threading.Lock(), ExitStack()
        self._glimpses: dict[int, tuple[Array, Array]] = {}
        self.usable = False
        assert isinstance(audio.source, Path)
        with suppress(AudioError, av.FFmpegError):
            file = self._open.enter_context(survey.evidence(audio.source, audio.name))
            part = next(each for each in survey.parts(file, audio.format) if isinstance(each, Part))
            self._container = self._open.enter_context(container.opened(file, part))
            self._stream = container.audio_track(self._container, audio.track, audio.name)
            self.usable = self._stream.codec_context is not None and bool(self._stream.time_base)

    def close(self) -> None:
        """Let go of the file."""
        with self._lock:
            self.usable = False
            self._open.close()

    def samples(self, start: int, count: int) -> Array:
        """Return (count, channels) at the spool's rate, with silence for what does not decode."""
        rate, found = self._spool.rate, np.zeros((count, self._spool.channels), np.float32)
        with self._lock, suppress(av.FFmpegError, ValueError):
            if self.usable:
                decoded = self._decoded(start / rate, count / rate)[:count]
                found[: len(decoded)] = decoded
        return found

    def glimpses(self, places: Array, budget_s: float) -> tuple[Array, Array, bool]:
        """Return the peaks and levels at evenly spaced samples, and whether each place has had a look of its own.

        Places are visited from coarse to fine for as long as the budget lasts. The rest take after the nearest.
        """
        frame, deadline = self._spool.frame, time.monotonic() + budget_s
        seen = self._glimpses if len(self._glimpses) < MOST_GLIMPSES else {}
        order = np.arange(len(places))
        waiting = [place for place in places[np.argsort(-(order & -order))].tolist() if place not in seen]
        for place in waiting:
            frames = self.samples(place, GLIMPSE_FRAMES * frame).T.reshape(-1, GLIMPSE_FRAMES, frame)
            seen[place] = np.stack([frames.min((1, 2)), frames.max((1, 2))]), codes(power(frames).mean(1))
            if time.monotonic() > deadline:
                break
        self._glimpses, known = seen, np.sort(list(seen))
        nearest = known[np.searchsorted((known[1:] + known[:-1]) / 2, places)].tolist()
        peaks, levels = map(np.array, zip(*(seen[place] for place in nearest), strict=True))
        return peaks, levels, not waiting or waiting[-1] in seen

    def _decoded(self, start_s: float, seconds: float) -> Array:
        stream, frames = self._stream, list[av.AudioFrame]()
        tick_s, origin = float(stream.time_base or 0), stream.start_time or 0
        self._container.seek(origin + int(max(start_s - LEAD_S, 0) / tick_s), stream=stream)
        decoder = decoder_of(stream)
        for packet in self._container.demux(stream):
            if packet.pts is None or (time_s := (packet.pts - origin) * tick_s) > start_s + seconds:
                break
            if time_s + (packet.duration or np.inf) * tick_s > start_s - LEAD_S:
                frames += decoder.decode(packet)
        samples = np.concatenate([float_samples(each) for each in frames])
        last, rate = frames[-1], frames[-1].sample_rate
        first_s = ((last.pts or 0) - origin) * tick_s - (len(samples) - last.samples) / rate
        late = round((first_s - start_s) * rate)
        samples = np.pad(samples[max(-late, 0) :], ((max(late, 0), 0), (0, 0)))
        return resample(np.ascontiguousarray(samples), rate, self._spool.rate)
