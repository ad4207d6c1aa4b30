"""Voices while they are being measured, passage by passage."""

from dataclasses import dataclass, field

import numpy as np

from earwitness.base.types import Array
from earwitness.exhibit.envelope import envelope
from earwitness.exhibit.passages import FEWEST_FRAMES, Passage
from earwitness.features.presence import widen
from earwitness.speaker.engines.engine import Scorer
from earwitness.speaker.sample import Sample, over_telephone

EDGE_FRAMES = 15  # beside another voice's, which may be that one's


@dataclass
class Part:
    """A voice, or one passage of it. `readings` are the same under other counts of the voices."""

    sample: Sample
    telephone: Sample | None
    spans: list[tuple[float, float]] = field(default_factory=list)
    overlaps: list[tuple[float, float]] = field(default_factory=list)
    envelopes: list[Array] = field(default_factory=list)
    readings: list["Part"] = field(default_factory=list)

    def add(self, passage: Passage, frames: Array, overlapped: Array) -> None:
        """Count some frames of a passage. Those that are `overlapped` or that border on another voice are not used."""
        used = frames & ~overlapped & ~widen(passage.selected & ~frames, EDGE_FRAMES)
        self.sample.add(passage.sound, used)
        if self.telephone is not None:
            self.telephone.add(over_telephone(passage.sound), used)
        self.spans += passage.ranges(frames)
        self.overlaps += passage.ranges(frames & overlapped)
        self.envelopes.append(envelope(passage.sound, frames))

    @property
    def shortfall(self) -> str | None:
        """Why it cannot support a result, if it cannot."""
        cause = self.sample.shortfall
        return f"{cause}; what it says while another speaks is not used" if cause and self.overlaps else cause


@dataclass
class Tally:
    """The parts of one recording, by voice, reading and, with `by_passage`, the passage's start."""

    scorer: Scorer | None
    telephone: bool
    by_passage: bool
    parts: dict[tuple[int, int, int], Part] = field(default_factory=dict)

    def add(self, voice: int, reading: int, passage: Passage, frames: Array, overlapped: Array | None = None) -> None:
        """Count some frames of a passage, unless they are too few."""
        key = voice, reading, passage.start if self.by_passage else 0
        if frames.sum() >= FEWEST_FRAMES:
            if key not in self.parts:
                self.parts[key] = Part(Sample.of(self.scorer), Sample.of(self.scorer) if self.telephone else None)
            self.parts[key].add(passage, frames, np.zeros_like(frames) if overlapped is None else overlapped)

    def finish(self) -> list[tuple[int, Part]]:
        """Return each part with its voice, in order of first speech. Other readings go to their voice's part."""
        found = []
        for (voice, reading, _), part in self.parts.items():
            if self.by_passage or not reading:
                found += [(voice, part)] * bool(part.spans)
            elif (voice, 0, 0) in self.parts:
                self.parts[voice, 0, 0].readings.append(part)
        return sorted(found, key=lambda each: each[1].spans[0])
