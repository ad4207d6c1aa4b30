"""What a recording is, and what speech it holds."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from earwitness.audio.recording import Source
from earwitness.audio.stream import Facts
from earwitness.base.brief import brief
from earwitness.base.jobs import Job, running
from earwitness.base.workers import single_threaded
from earwitness.enhance import mark
from earwitness.exhibit.passages import Passages
from earwitness.exhibit.reader import Reader
from earwitness.exhibit.reading import Track
from earwitness.exhibit.selection import Exhibit, as_exhibit
from earwitness.speaker.diarisation.voices import Voice, analyse, no_speech


@dataclass(frozen=True)
class Inspection(Facts):
    """A recording's facts and speech. `unfit` says why it could not be compared, if it could not.

    The facts and the `tags` are those of the first of `tracks_read`; `damage` and the speech cover them all.
    """

    channel_use: str
    net_speech_s: float
    snr_db: float | None
    bandwidth_hz: float | None
    voices: tuple[Voice, ...]
    unfit: str | None
    enhanced: bool
    tracks_read: tuple[Track, ...]
    models: Mapping[str, str]
    tags: Mapping[str, str]

    __repr__ = brief


def inspect(recording: Source | Exhibit, *, job: Job | None = None) -> Inspection:
    """Describe a recording. Raises `AudioError` only if it cannot be read."""
    with running(job), single_threaded():
        reader = Reader(as_exhibit(recording))
        analysis, parts = analyse(Passages(reader), None)
    shortfalls = [part.sample.shortfall for part in parts] or [no_speech(analysis).cause]
    conditions = analysis.conditions
    return Inspection(
        **vars(replace(analysis.facts, damage=analysis.damage)),
        channel_use=analysis.channels,
        net_speech_s=conditions.net_speech_s,
        snr_db=conditions.snr_db if parts else None,
        bandwidth_hz=conditions.bandwidth_hz if parts else None,
        voices=analysis.voices,
        unfit=mark.REFUSAL if analysis.enhanced else shortfalls[0] if all(shortfalls) else None,
        enhanced=analysis.enhanced,
        tracks_read=analysis.tracks_read,
        models=analysis.models,
        tags=reader.audio(analysis.facts.track).tags(),
    )
