"""Reading Praat's TextGrid, in its long and short text forms.

Praat's manual ("TextGrid file formats") defines both as one run of free-standing numbers, texts and flags. All else is
comment.
"""

import math
import re
from collections.abc import Iterator

from earwitness.base.errors import EarwitnessError
from earwitness.base.files import read_text
from earwitness.base.tables import as_number
from earwitness.base.types import PathLike

_WORD = re.compile(r'"(?:[^"]|"")*+"|"|!.*|[^\s"=]+')
_DATA = re.compile(r'["<]|[-+\N{MINUS SIGN}]?[.,]?\d')


def read_intervals(path: PathLike) -> list[tuple[float, float, str, str]]:
    """Return the start, the end, the tier's name and the text of every interval that has a text."""
    data = _Data(path)
    if not (data.text().startswith("ooTextFile") and data.text() == "TextGrid"):
        raise EarwitnessError(f"{path}: is not a TextGrid saved as text")
    data.number(), data.number()
    tiers = 0 if data.take("<exists> or <absent>", "<") == "<absent>" else data.count()
    intervals = [interval for _ in range(tiers) for interval in _tier(data)]
    data.finish()
    return intervals


class _Data:
    """The numbers, texts and flags of a file, taken in turn."""

    def __init__(self, path: PathLike) -> None:
        self._path, self._text, self._place = path, read_text(path), 0
        self._words = (word for word in _WORD.finditer(self._text) if _DATA.match(word[0]))

    def refusal(self, cause: str) -> EarwitnessError:
        line = self._text.count("\n", 0, self._place) + 1
        return EarwitnessError(f"{self._path}, line {line}: {cause}")

    def take(self, what: str, opening: str = "") -> str:
        word = next(self._words, None)
        if word is None or word[0] == '"':
            raise EarwitnessError(f"{self._path}: is cut off, or is not a TextGrid saved as text")
        self._place = word.start()
        if not word[0].startswith(opening):
            raise self.refusal(f"has {word[0][:30]!r} where a TextGrid has {what}")
        return word[0]

    def text(self) -> str:
        return self.take("a text in quotes", '"')[1:-1].replace('""', '"')

    def number(self) -> float:
        if not math.isfinite(value := as_number(word := self.take("a number"))):
            raise self.refusal(f"has {word[:30]!r} where a TextGrid has a number")
        return value

    def count(self) -> int:
        if (value := self.number()) < 0 or not value.is_integer():
            raise self.refusal(f"has {value:g} where a TextGrid has a count")
        return int(value)

    def finish(self) -> None:
        if next(self._words, None):
            raise self.refusal("more follows than the sizes above declare")


def _tier(data: _Data) -> Iterator[tuple[float, float, str, str]]:
    if (kind := data.text()) not in ("IntervalTier", "TextTier"):
        raise data.refusal(f"has {kind[:30]!r} where a TextGrid has the class of a tier")
    name, _, _ = data.text().strip(), data.number(), data.number()
    for _ in range(data.count()):
        start = data.number()
        end = data.number() if kind == "IntervalTier" else start
        if end < start:
            raise data.refusal("the interval ends before it starts")
        if (text := data.text().strip()) and end > start:
            yield start, end, name, text
