"""Tables as people type and spreadsheets save them, in; CSV whose text stays text, out."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from earwitness.base.errors import EarwitnessError
from earwitness.base.files import atomic, read_text
from earwitness.base.types import PathLike

SEPARATORS = ",;\t|"
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")

Cell = str | float | None


@dataclass(frozen=True)
class Row:
    """One row of a user's table: its cells by lower-case column name, and where it stands."""

    cells: dict[str, str]
    place: str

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


def read_table(path: PathLike, *layouts: Sequence[str]) -> list[Row]:
    """Read the rows under the first line that names all columns of one of the `layouts`, whatever its separator."""
    lines = io.StringIO(read_text(path)).readlines()
    try:
        for index, line in enumerate(lines):
            for separator in SEPARATORS:
                header = [column_name(cell) for cell in next(_reader([line], separator), [])]
                if required := next((layout for layout in layouts if set(layout) <= set(header)), None):
                    if repeated := [name for name in required if header.count(name) > 1]:
                        raise EarwitnessError(f"{path}, line {index + 1}: two columns are named {repeated[0]}")
                    return _rows(path, header, lines[index + 1 :], separator, index + 1)
    except csv.Error as error:
        raise EarwitnessError(f"{path}: is not a table: {error}") from error
    raise EarwitnessError(f"{path}: has no header line with the columns {'; or '.join(map(', '.join, layouts))}")


def _reader(lines: list[str], separator: str) -> "csv.Reader":  # type: ignore[name-defined]
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _rows(path: PathLike, header: list[str], lines: list[str], separator: str, offset: int) -> list[Row]:
    rows = []
    reader = _reader(lines, separator)
    for raw in reader:
        cells = [cell.strip() for cell in raw]
        if not any(cells) or (column_name(cells[0]) == header[0] and [column_name(c) for c in cells] == header):
            continue
        place = f"{path}, line {offset + reader.line_num}"
        if any(cells[len(header) :]):
            raise EarwitnessError(f"{place}: has more cells than the header; quote a value that holds '{separator}'")
        rows.append(Row(dict(zip(header, cells + [""] * len(header), strict=False)), place))
    return rows


def write_table(path: PathLike, columns: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    """Write CSV atomically. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    with atomic(path) as temporary, temporary.open("w", newline="", encoding="utf-8", errors="backslashreplace") as out:
        writer = csv.writer(out)
        writer.writerow(columns)
        writer.writerows(
            [f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_STARTS) else cell for cell in row]
            for row in rows
        )
