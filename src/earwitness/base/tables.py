"""Tables as people type and spreadsheets save them, in; CSV whose text stays text, out."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

from earwitness.base.errors import EarwitnessError
from earwitness.base.files import atomic, read_text
from earwitness.base.types import PathLike

SEPARATORS = ",;\t|"
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
NEGATIVE = re.compile(r"-\d+([.,]\d+)?(e[-+]?\d+)?", re.ASCII | re.IGNORECASE)  # a number that was read as text

Cell = str | float | None


@dataclass(frozen=True)
class Row:
    """One row of a user's table: its cells by lower-case column name, and where it stands."""

    cells: dict[str, str]
    place: str
    headings: Sequence[str] = ()
    values: Sequence[str] = ()

    def besides(self, columns: Sequence[str]) -> dict[str, str]:
        """Return the other cells, under their headings as typed."""
        pairs = zip(self.headings, self.values, strict=False)
        return {heading: value for heading, value in pairs if _folded(heading) not in columns}

    def number(self, column: str) -> float:
        """Read a cell as a finite number, with a decimal point or comma."""
        text = self.cells[column]
        if not math.isfinite(value := as_number(text)):
            raise EarwitnessError(f"{self.place}: {column} is '{text}', which is not a number")
        return value


def as_number(text: str) -> float:
    """Read a number with a decimal point or comma, or else give NaN."""
    try:
        return float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return math.nan


def column_name(text: str) -> str:
    """Fold a heading as typed (`Log10 LR`) to a column name (`log10_lr`)."""
    return re.sub(r"[\s-]+", "_", text.strip().casefold())


_folded = lru_cache(1_024)(column_name)


def read_table(path: PathLike, *layouts: Sequence[str], needed: str = "") -> list[Row]:
    """Read the rows under the first line that names all columns of one of the `layouts`, whatever its separator.

    `needed` says in words what those columns are, for a table that lacks them.
    """
    return parse_table(path, read_text(path), *layouts, needed=needed)


def parse_table(path: PathLike, text: str, *layouts: Sequence[str], needed: str = "") -> list[Row]:
    """Do the same for a file's text."""
    lines = io.StringIO(text).readlines()
    try:
        for index, line in enumerate(lines):
            for separator in SEPARATORS:
                headings = [cell.strip() for cell in next(_reader([line], separator), [])]
                header = [*map(column_name, headings)]
                if required := next((layout for layout in layouts if set(layout) <= set(header)), None):
                    if repeated := [name for name in required if header.count(name) > 1]:
                        raise EarwitnessError(f"{path}, line {index + 1}: two columns are named {repeated[0]}")
                    return _rows(path, headings, lines[index + 1 :], separator, index + 1)
    except csv.Error as error:
        raise EarwitnessError(f"{path}: is not a table: {error}") from error
    needed = needed or "; or ".join(map(", ".join, layouts))
    raise EarwitnessError(f"{path}: has no header line with the columns {needed}")


def _reader(lines: list[str], separator: str) -> "csv.Reader":  # type: ignore[name-defined]
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _rows(path: PathLike, typed: list[str], lines: list[str], separator: str, offset: int) -> list[Row]:
    rows, header = [], [*map(column_name, typed)]
    headings = [  # one that is blank or comes again gets its column's number
        text if text and text not in typed[:place] else f"{text or 'column'}_{place + 1}"
        for place, text in enumerate(typed)
    ]
    reader = _reader(lines, separator)
    for raw in reader:
        cells = [cell.strip() for cell in raw]
        if not any(cells) or (column_name(cells[0]) == header[0] and [column_name(c) for c in cells] == header):
            continue
        place = f"{path}, line {offset + reader.line_num}"
        if any(cells[len(header) :]):
            raise EarwitnessError(f"{place}: has more cells than the header; quote a value that holds '{separator}'")
        cells += [""] * (len(header) - len(cells))
        rows.append(Row(dict(zip(header, cells, strict=False)), place, headings, cells))
    return rows


def write_table(path: PathLike, columns: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    """Write CSV atomically. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    with atomic(path) as temporary, temporary.open("w", newline="", encoding="utf-8", errors="backslashreplace") as out:
        writer = csv.writer(out)
        writer.writerows(
            [f"'{cell}" if isinstance(cell, str) and _is_formula(cell) else cell for cell in row]
            for row in chain([columns], rows)
        )


def _is_formula(text: str) -> bool:
    return text.startswith(FORMULA_STARTS) and not NEGATIVE.fullmatch(text)
