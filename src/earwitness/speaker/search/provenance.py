"""Everything that a stored voiceprint depends on. Voiceprints are scored together only if all of it is the same."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from earwitness.base.types import Array
from earwitness.speaker.engines.engine import Engine, first_helpers
from earwitness.speaker.voiceprint import Voiceprint

ANALYSIS_VERSION = 3
"""Raise this when the same file and models would give other voiceprints, times or refusals."""

Layout = tuple[tuple[str, int], ...]
FIRST_LAYOUT: Layout = (("tail", 3), ("quality", 5))


def numbers(voiceprint: Voiceprint) -> dict[str, Array]:
    """Return what a row holds beside the points' coordinates."""
    return {"tail": voiceprint.points[:, -3:].ravel(), "quality": voiceprint.measures}


@dataclass(frozen=True)
class Provenance:
    """`engine` and `helpers` are SHA-256 hashes of models. `layout` gives the name and count of a row's `numbers`."""

    engine: str
    helpers: dict[str, str]
    analysis: int
    layout: Layout

    @classmethod
    def of(cls, engine: Engine, voiceprint: Voiceprint) -> "Provenance":
        """Describe the voiceprints that this release makes with an engine, given one of them."""
        layout = tuple((name, len(values)) for name, values in numbers(voiceprint).items())
        return cls(engine.identity.sha256, engine.identity.helpers, ANALYSIS_VERSION, layout)

    @classmethod
    def first_release(cls, engine: str) -> "Provenance":
        """Describe what a version 1 index holds under an engine's hash, which is all that it recorded."""
        return cls(engine, {role: each for role, each in first_helpers().items() if each != engine}, 1, FIRST_LAYOUT)

    @classmethod
    def parse(cls, text: str) -> "Provenance":
        """Read what `text` wrote."""
        data = json.loads(text)
        return cls(data["engine"], data["helpers"], data["analysis"], tuple(map(tuple, data["layout"])))

    @property
    def text(self) -> str:
        """The record, as JSON."""
        return json.dumps(vars(self), sort_keys=True)

    @property
    def key(self) -> str:
        """What the index files these voiceprints under."""
        return self.engine if self.analysis == 1 else hashlib.sha256(self.text.encode()).hexdigest()

    def row(self, width: int) -> np.dtype[Any]:
        """Return the type of a row, for points of `width` numbers."""
        stored = [(name, "<f4", (count,)) for name, count in self.layout]
        count = dict(self.layout)["tail"] // 3
        return np.dtype(
            [
                ("recording", "<i4"),
                ("place", "<i4"),
                ("step", "<f4"),
                *stored,
                ("coordinates", "i1", (count, width - 3)),
            ]
        )

    def changes(self, fresh: "Provenance") -> tuple[str, ...]:
        """Name what has been replaced since."""
        then, now = (each.helpers | {"engine": each.engine} for each in (self, fresh))
        changed = [role for role in now if then.get(role, self.engine) != now[role]]
        return (*changed, *["analysis"] * ((self.analysis, self.layout) != (fresh.analysis, fresh.layout)))
