"""Where the time and the frequency stand in the lines of a grid operator's table.

A line's shape is its text with every digit made 0. A year of lines has only a few shapes, so each is parsed once.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from earwitness.base.tables import as_number
from earwitness.base.types import Array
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


@dataclass(frozen=True, eq=False)
class Lines:
    """The lines of one `shape`, which begin at `starts` in `letters`."""

    shape: str
    letters: Array
    starts: Array

    def number(self, at: slice) -> Array:
        """Read the digits at one place of the shape, in every line."""
        text, _, power = self.shape[at].replace(",", ".").lower().partition("e")
        value: Array = np.zeros(len(self.starts))
        for place in (at.start + index for index, letter in enumerate(text) if letter == "0"):
            value *= 10
            value += self.letters[place:].take(self.starts) - ord("0")
        value /= 10.0 ** len(text.partition(".")[2]) * (-1 if text.startswith("-") else 1)
        if power:
            value *= 10 ** self.number(slice(at.stop - len(power), at.stop))
        return value

    def field(self, stamp: re.Match[str], name: str) -> Array:
        """Read one named part of the time, or 0 where it is absent."""
        return self.number(slice(*stamp.span(name)))

    def day(self, stamp: re.Match[str]) -> Array:
        """Return the date as YYYYMMDD, which is negative if day and month may be the other way round."""
        if not stamp["first"]:
            day: Array = (
                10_000 * self.field(stamp, "year") + 100 * self.field(stamp, "month") + self.field(stamp, "day")
            )
            return day
        month = MONTHS.index(stamp["name"].lower()) + 1 if stamp["name"] else self.field(stamp, "second")
        year = self.field(stamp, "last") + 2_000 * (len(stamp["last"]) == 2)
        written: Array = 10_000 * year + 100 * month + self.field(stamp, "first")
        written *= 1 if stamp["name"] or stamp["mark"] == "." else -1
        return written

    def time_of_day(self, stamp: re.Match[str]) -> Array:
        """Return the seconds since midnight, in UTC where a zone is stated."""
        hour = self.field(stamp, "hour")
        if stamp["half"]:
            hour = hour % 12 + 12 * (stamp["half"] in "pP")
        zone = (60 * self.field(stamp, "zone_hour") + self.field(stamp, "zone_minute")) * (
            -1 if stamp["sign"] == "-" else 1
        )
        seconds: Array = 60 * (60 * hour + self.field(stamp, "minute") - zone) + self.field(stamp, "seconds")
        return seconds
