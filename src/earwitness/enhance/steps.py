"""What restoration did, gathered over the blocks of a recording and put in words."""

from dataclasses import dataclass, field

from earwitness.audio.ranges import describe, merge


@dataclass
class Steps:
    """Each step is a sentence, with `{}` for the range of its values. Those that share a `rank` keep their order."""

    _done: dict[tuple[int, str], list[tuple[float, float, float]]] = field(default_factory=dict)
    _end_s: float = 0

    def note(self, rank: int, sentence: str, span: tuple[float, float], value: float = 0) -> None:
        """Record that a step was taken in some seconds of the output."""
        self._done.setdefault((rank, sentence), []).append((*span, value))
        self._end_s = max(self._end_s, span[1])

    def sentences(self) -> list[str]:
        """Return the steps in the order in which they work, each with its times unless it was taken throughout."""
        sentences = []
        for (_, sentence), rows in sorted(self._done.items(), key=lambda item: item[0][0]):
            ends = dict.fromkeys(f"{pick(row[2] for row in rows):g}" for pick in (min, max))
            times = merge((row[:2] for row in rows), 0.1)
            whole = len(times) == 1 and times[0][1] - times[0][0] > self._end_s - 0.1
            sentences.append(sentence.format(" to ".join(ends)) + ("" if whole else f" (at {describe(times, 3)})"))
        return sentences
