"""How the cells of a recording's speech are divided among voices, and how else they might be."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from earwitness.base.types import Array

BLEND = 0.25  # of a voice's cells: a smaller part is too little to pass for the whole


@dataclass(frozen=True, eq=False)
class Division:
    """Each cell's voice, from 0, and whether someone else speaks in it too.

    Where the count is in doubt, `halves` has the cells of the two people that a voice may be, and `wholes` those of
    each one person that it may be with another voice.
    """

    labels: Array
    overlapped: Array
    halves: dict[int, list[Array]] = field(default_factory=dict)
    wholes: dict[int, list[Array]] = field(default_factory=dict)

    @classmethod
    def whole(cls, cells: int) -> "Division":
        """Give all cells to one voice."""
        return cls(np.zeros(cells, int), np.zeros(cells, bool))

    @classmethod
    def joined(cls, members: Sequence[Array], divisions: Sequence["Division"]) -> "Division":
        """Join the divisions of sets of cells that share no voice. `members` has each set's places in the whole."""
        joined, first = cls.whole(sum(map(len, members))), 0
        for cells, own in zip(members, divisions, strict=True):
            joined.labels[cells], joined.overlapped[cells] = first + own.labels, own.overlapped
            for kept, added in ((joined.halves, own.halves), (joined.wholes, own.wholes)):
                kept |= {first + voice: [cells[each] for each in groups] for voice, groups in added.items()}
            first += int(own.labels.max()) + 1
        return joined

    def readings(self, *, finest: bool) -> dict[tuple[int, int], Array]:
        """Return masks over the cells, by voice and reading. Reading 0 is the voice as it was found.

        With `finest`, only the smallest parts are given, each of which is one person under any count.
        """
        found, places = {}, np.arange(len(self.labels))
        for voice in range(self.labels.max() + 1):
            own, halves = np.flatnonzero(self.labels == voice), self.halves.get(voice, [])
            others = [half for half in halves if len(half) >= BLEND * len(own)] + self.wholes.get(voice, [])
            for reading, cells in enumerate(halves or [own] if finest else [own, *others]):
                found[voice, reading] = np.isin(places, cells)
        return found
