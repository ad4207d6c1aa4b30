"""Refusing to compare a recording with itself, or with another part of itself."""

from collections.abc import Sequence
from itertools import combinations

from earwitness.base.errors import AudioError
from earwitness.exhibit.envelope import same_audio
from earwitness.speaker.extraction import Extraction


def shared_audio(one: Extraction, other: Extraction) -> AudioError | None:
    """Return the refusal for two exhibits that are, in part or whole, the same recording."""
    if any(
        same_audio(a.voice.envelope, b.voice.envelope) for a in one.voices for b in other.voices if a.print and b.print
    ):
        return AudioError(
            one.analysis.facts.file, f"holds the same audio as {other.analysis.facts.file}; two recordings are needed"
        )
    return None


def one_session(asked: Extraction, known: Extraction) -> AudioError | None:
    """Return the refusal for two sides that come from one file, whatever times, tracks, channels or voices of it."""
    if asked.analysis.facts.sha256 != known.analysis.facts.sha256:
        return None
    return shared_audio(asked, known) or AudioError(
        asked.analysis.facts.file,
        f"is the same file as {known.analysis.facts.file}; its parts share a session, a room and a device, and the "
        "ratio holds only across sessions, so two recordings are needed",
    )


def across_sides(asked: Extraction, knowns: Sequence[Extraction]) -> AudioError | None:
    """Return the first refusal for a questioned recording and a known speaker's."""
    return next(filter(None, (one_session(asked, known) or shared_audio(asked, known) for known in knowns)), None)


def within_side(knowns: Sequence[Extraction]) -> AudioError | None:
    """Parts of one file may be joined on the known side, as long as they do not overlap."""
    return next(filter(None, (shared_audio(*pair) for pair in combinations(knowns, 2))), None)
