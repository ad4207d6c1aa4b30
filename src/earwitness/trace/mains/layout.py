"""Where the time and the frequency stand in the lines of a grid operator's table.

A line's shape is its text with every digit made 0. A year of lines has only a few shapes, so each is parsed once.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from earwitness.base.tables import as_number
from earwitness.trace.mains.hum import NOMINALS_HZ

MOST_DEVIATION_HZ = 2.0  # a value further from the nominal frequency is a placeholder
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
DATE = (
    r"(?P<year>\d{4})[-/.]?(?P<month>\d\d?)[-/.]?(?P<day>\d\d?)"
    rf"|(?P<first>\d\d?)(?P<mark>[-/. ])(?:(?P<second>\d\d?)|(?P<name>{'|'.join(MONTHS)})[a-z]*)"
    r"[-/. ](?P<last>\d{4}|\d\d)"
)
CLOCK = r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<seconds>\d\d(?:\.\d+|,\d+(?=[;\t|\"]))?))?(?: ?(?P<half>[ap])m)?"
ZONE = r"(?P<zone> ?(?P<sign>[-+])(?P<zone_hour>\d\d):?(?P<zone_minute>\d\d)?| ?Z| UTC| GMT)?"
STAMP = re.compile(rf"(?<![\d.:])(?:(?:{DATE})[T\s,;|\"]+)?{CLOCK}{ZONE}", re.IGNORECASE)
NUMBER = re.compile(r"[\s\"']*\+?(-?\d+(?:[.,]\d*)?(?:e[-+]?\d{1,2})?)\s*(?:hz|s)?[\s\"']*", re.IGNORECASE)
TIME_NAME = re.compile(r"time|sec|zeit|epoch|unix|^\W*t\b", re.IGNORECASE)


def cells(line: str, separator: str) -> list[re.Match[str]]:
    """Split a line, in which a date and time count as one cell. A space stands for any run of blanks."""
    masked = STAMP.sub(lambda stamp: "T" * len(stamp[0]), line)
    if separator == " ":
        return list(re.finditer(r"\S+", masked))
    mark = re.escape(separator)
    return list(re.finditer(rf"(?:^|(?<={mark}))(?:\s*\"[^\"]*\"(?={mark}|\s*$)|[^{mark}]*)", masked))


def number_in(cell: re.Match[str]) -> slice | None:
    """Return where in its line a cell's number stands."""
    found = NUMBER.fullmatch(cell.string, *cell.span())
    return slice(*found.span(1)) if found else None


@dataclass(frozen=True)
class Layout:
    """Columns count from 0. Without a `time` column of plain seconds, each line has a time of day."""

    separator: str
    frequency: int
    time: int | None


def find_layout(lines: Sequence[str]) -> Layout | None:
    """Return the layout that most lines fit. The frequency is known by its values, so any heading will do."""
    for separator in ";\t|, ":
        rows = [
            [as_number(line[at]) if (at := number_in(cell)) else None for cell in cells(line, separator)]
            for line in lines
        ]
        for column in range(max(map(len, rows), default=0)):
            near = [i for i, row in enumerate(rows) if column < len(row) and _is_frequency(row[column])]
            if 2 * len(near) <= sum(any(value is not None for value in row) for row in rows) or len(near) < 2:
                continue
            if STAMP.search(lines[near[len(near) // 2]]):
                return Layout(separator, column, None)
            one, other = rows[near[-2]], rows[near[-1]]
            moving = [
                i
                for i, pair in enumerate(zip(one, other, strict=False))
                if i != column and None not in pair and pair[0] != pair[1]
            ]
            names = [cell[0] for cell in cells(lines[near[0] - 1], separator)] if near[0] else []
            named = [i for i in moving if i < len(names) and TIME_NAME.search(names[i])]
            if moving:
                return Layout(separator, column, (named or moving)[0])
    return None


def _is_frequency(value: float | None) -> bool:
    return value is not None and any(abs(value - each) < MOST_DEVIATION_HZ for each in NOMINALS_HZ)
