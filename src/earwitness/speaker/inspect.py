"""What a recording is, and what speech it holds."""

from dataclasses import dataclass

from earwitness.audio.recording import Source
from earwitness.audio.stream import Facts
from earwitness.base.workers import single_threaded
from earwitness.exhibit.reading import Exhibit, as_exhibit
from earwitness.speaker.diarisation.voices import Voice, analyse, no_speech


@dataclass(frozen=True)
class Inspection(Facts):
    """A recording's facts and speech. `unfit` says why it could not be compared, if it could not."""

    channel_use: str
    net_speech_s: float
    snr_db: float | None
    bandwidth_hz: float | None
    voices: tuple[Voice, ...]
    unfit: str | None


def inspect(recording: Source | Exhibit) -> Inspection:
    """Describe a recording. Raises `AudioError` only if it cannot be read."""
    with single_threaded():
        analysis, parts = analyse(as_exhibit(recording), None)
    shortfalls = [part.sample.shortfall for part in parts] or [no_speech(analysis).cause]
    conditions = analysis.conditions
    return Inspection(
        **vars(analysis.facts),
        channel_use=analysis.channels,
        net_speech_s=conditions.net_speech_s,
        snr_db=conditions.snr_db if parts else None,
        bandwidth_hz=conditions.bandwidth_hz if parts else None,
        voices=analysis.voices,
        unfit=shortfalls[0] if all(shortfalls) else None,
    )
