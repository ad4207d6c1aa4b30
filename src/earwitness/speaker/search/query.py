"""The voice to look for, as each engine in an index needs it."""

from collections.abc import Sequence
from dataclasses import dataclass

from earwitness.exhibit.selection import Exhibit
from earwitness.speaker.compare import accepted
from earwitness.speaker.diarisation.voices import Analysis
from earwitness.speaker.engines.engine import Engine
from earwitness.speaker.extraction import Request
from earwitness.speaker.voiceprint import Voiceprint, combine


@dataclass(frozen=True, eq=False)
class Query:
    """One engine's prints of the voice: as it is, and as a telephone would carry it."""

    engine: Engine
    wide: Voiceprint
    narrow: Voiceprint
    analyses: tuple[Analysis, ...]

    @property
    def width(self) -> int:
        """The length of the engine's points."""
        return int(self.wide.points.shape[1])


def embed_query(engine: Engine, exhibits: Sequence[Exhibit]) -> Query:
    """Join the recordings of one voice."""
    extractions = accepted(engine, [Request(exhibit, telephone=True) for exhibit in exhibits])
    speakers = [each.only_voice("choose one with --voice, --time or --labels") for each in extractions]
    wide = combine(engine, [each.print for each in speakers if each.print])
    narrow = combine(engine, [each.in_band(narrow=True) for each in speakers])
    return Query(engine, wide, narrow, tuple(each.analysis for each in extractions))
