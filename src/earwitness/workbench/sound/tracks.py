"""The tracks that are open for looking and listening."""

import threading
from collections.abc import Hashable
from functools import lru_cache
from pathlib import Path
from typing import Any

from earwitness.audio.recording import RATE, Recording
from earwitness.audio.stream import Audio
from earwitness.base.cache import stamp
from earwitness.base.errors import AudioError
from earwitness.base.lazy import lazy
from earwitness.base.types import Array
from earwitness.speaker.excerpt import excerpt
from earwitness.workbench.sound.picture import draw
from earwitness.workbench.sound.preview import Preview
from earwitness.workbench.sound.spectra import CODES_PER_DB, FLOOR_DB
from earwitness.workbench.sound.spool import Spool

MOST_OPEN = 6
SOON_S, SHORT_WAIT_S, LONG_WAIT_S = 120, 0.4, 10  # a recording of under two minutes is worth waiting for
MOST_HEARD_S = 30  # in one answer
PIECE_S, PIECE_MARGIN_S = 20, 2  # speech is enhanced a piece at a time, as it is listened to

Answer = tuple[dict[str, Any], bytes]


class Track:
    """One track of a file. Times are in seconds, and channels count from 1."""

    def __init__(self, audio: Audio, scratch: Path) -> None:
        self._audio, self.spool = audio, Spool(audio, scratch)
        self._piece = lru_cache(8)(self._enhanced_piece)
        if self.spool.declared_s < SOON_S:
            self.spool.wait_for(SOON_S * self.spool.rate, SHORT_WAIT_S)

    @lazy
    def _preview(self) -> Preview:
        return Preview(self._audio, self.spool)

    def close(self) -> None:
        """Stop decoding."""
        self.spool.wanted = False
        if "_preview" in vars(self):
            self._preview.close()

    def picture(self, start_s: float, end_s: float | None, columns: int, channel: int | None, wide: bool) -> Answer:
        """Return what is known of the track, and the peaks as float32 followed by the levels."""
        spool = self.spool
        if not spool.wait_for(1, LONG_WAIT_S) or spool.problem:
            raise AudioError(self._audio.name, spool.problem.removeprefix(f"{self._audio.name}: ") or "is slow to open")
        preview = None if spool.finished else self._preview
        with spool.turn:
            start, end = (round(max(each, 0) * spool.rate) for each in (start_s, end_s or spool.duration_s))
            drawn = draw(spool, preview, start, end, columns, self._channels(channel), wide=wide)
            about = {
                "start_s": drawn.start / spool.rate,
                "end_s": (drawn.start + drawn.hop * len(drawn.peaks)) / spool.rate,
                "columns": len(drawn.peaks),
                "complete": drawn.complete,
                "duration_s": spool.duration_s,
                "read_s": spool.length / spool.rate,
                "finished": spool.finished,
                "loudest": spool.loudest,
                "floor_db": FLOOR_DB,
                "codes_per_db": CODES_PER_DB,
            }
        shape = {name: getattr(spool, name) for name in ("rate", "own_rate", "channels", "tracks")}
        return about | shape, drawn.peaks.tobytes() + drawn.levels.tobytes()

    def sound(self, start_s: float, end_s: float, channel: int | None, enhanced: bool) -> Answer:
        """Return float32 samples, a channel after another. They stop where the track or an enhanced piece does."""
        rate = RATE if enhanced else self.spool.rate
        start, end = (round(max(each, 0) * rate) for each in (start_s, min(end_s, start_s + MOST_HEARD_S)))
        if enhanced:
            piece, within = divmod(start, PIECE_S * RATE)
            samples = self._piece(piece, channel)[within : within + max(end - start, 0)]
        else:
            samples = self._samples(start, end, channel)
            samples = samples if samples.shape[1] <= 2 else samples.mean(1, keepdims=True)
        return {"rate": rate, "channels": samples.shape[1], "start_s": start / rate}, samples.T.tobytes()

    def _channels(self, channel: int | None) -> slice:
        if channel is not None and not 1 <= channel <= self.spool.channels:
            raise AudioError(self._audio.name, f"has no channel {channel}")
        return slice(channel - 1, channel) if channel else slice(None)

    def _samples(self, start: int, end: int, channel: int | None) -> Array:
        spool = self.spool
        reader: Spool | Preview = spool
        if not spool.finished and spool.length < end:
            if self._preview.usable:
                reader = self._preview
            elif not spool.wait_for(end, LONG_WAIT_S):
                raise AudioError(self._audio.name, "has not been read that far yet; try again in a moment")
        count = max(min(end, round(spool.duration_s * spool.rate)) - start, 0)
        return reader.samples(start, count)[:, self._channels(channel)]

    def _enhanced_piece(self, piece: int, channel: int | None) -> Array:
        start_s, rate = max(piece * PIECE_S - PIECE_MARGIN_S, 0), self.spool.rate
        samples = self._samples(start_s * rate, ((piece + 1) * PIECE_S + PIECE_MARGIN_S) * rate, channel)
        if not len(samples):
            return samples[:, :1]
        restored = excerpt(Recording(samples, rate, self._audio.name), enhance=True).audio
        assert restored is not None
        return restored.floats()[(piece * PIECE_S - start_s) * RATE :][: PIECE_S * RATE]


class Tracks:
    """Keeps the tracks that were used last."""

    def __init__(self, scratch: Path) -> None:
        self._scratch, self._lock, self._open = scratch, threading.Lock(), dict[Hashable, Track]()

    def get(self, path: Path, name: str, track: int, format: str | None) -> Track:
        """Open a track, unless it is open and its file is unchanged."""
        key = stamp(path), track, format
        with self._lock:
            found = self._open.pop(key, None) or Track(
                Audio(path, track=track, format=format, name=name), self._scratch
            )
            self._open[key] = found
            if len(self._open) > MOST_OPEN:
                self._open.pop(next(iter(self._open))).close()
        return found

    def close(self) -> None:
        """Stop all decoding."""
        with self._lock:
            while self._open:
                self._open.popitem()[1].close()
