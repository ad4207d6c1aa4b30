"""Any system's labelled scores, from a table or from arrays, as trials to validate."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from earwitness.base.errors import EarwitnessError, UsageError
from earwitness.base.tables import as_number, column_name, read_table
from earwitness.base.types import Array, PathLike
from earwitness.evidence.logistic import Trials
from earwitness.evidence.measured import HELD_OUT, measured_validation
from earwitness.evidence.validation import Validation

FEWEST_PAIRS = 10  # of each kind
ROW_FOLDS = 10
VALUES = ("log10_lr", "score")
SPEAKERS = ("known_speaker", "questioned_speaker")
LABELS = ("same", "label", "target")
LAYOUTS = [[value, *labels] for value in VALUES for labels in (SPEAKERS, *([label] for label in LABELS))]
NEEDED = "score or log10_lr, and either same or both known_speaker and questioned_speaker"
SAME = {"1", "true", "yes", "same", "target", "ss"}
DIFFERENT = {"0", "false", "no", "different", "nontarget", "non-target", "ds"}


@dataclass(frozen=True)
class Labelled:
    """Columns of one length by their names. `place` names a row in a message."""

    name: str
    columns: Mapping[str, Array]
    place: Callable[[int], str]


def of_table(path: PathLike) -> Labelled:
    """Read a table of scores."""
    rows = read_table(path, *LAYOUTS, needed=NEEDED)
    names = [name for name in (*VALUES, *SPEAKERS, *LABELS) if name in rows[0].cells] if rows else ["score", "same"]
    columns = {name: np.array([row.cells[name] for row in rows], str) for name in names}
    return Labelled(str(path), columns, lambda index: rows[index].place)


def of_arrays(given: Mapping[str, Any]) -> Labelled:
    """Take a dict of arrays, a data frame or an open `.npz`, with a table's columns."""
    names = {column_name(str(name)): name for name in given}
    columns = {name: np.asarray(given[names[name]]) for name in (*VALUES, *SPEAKERS, *LABELS) if name in names}
    if not any(set(layout) <= columns.keys() for layout in LAYOUTS):
        raise UsageError(f"scores to validate need {NEEDED}")
    if len(shapes := {each.shape for each in columns.values()}) > 1 or len(min(shapes)) != 1:
        raise UsageError(f"scores and their labels must be flat and of one length, not of the shapes {sorted(shapes)}")
    return Labelled("the scores given", columns, lambda index: f"item {index}")


def validations(table: Labelled, target_prior: float) -> list[Validation]:
    """Judge the ratios as they stand, and the scores once calibrated, whichever there are."""
    present = {name: _numbers(table.columns[name]) for name in VALUES if name in table.columns}
    first, *others = present
    missing = np.isnan(present[first])
    if table.columns[first].dtype.kind == "U":
        missing = table.columns[first] == ""
    if len(wrong := np.flatnonzero(~missing & ~np.isfinite(present[first]))):
        text = table.columns[first][wrong[0]]
        raise EarwitnessError(f"{table.place(wrong[0])}: {first} is '{text}', which is not a number")
    rows = np.flatnonzero(~missing)
    by_speaker = set(SPEAKERS) <= table.columns.keys()
    sides = _speakers(table, rows) if by_speaker else _row_folds(table, rows)
    same = sides[0] == sides[1]
    if min(same.sum(), (~same).sum()) < FEWEST_PAIRS or len(np.unique(sides[0][same])) < 4:
        raise EarwitnessError(
            f"{table.name}: has {same.sum()} same-speaker and {(~same).sum()} different-speaker pairs; {FEWEST_PAIRS} "
            "of each are needed, the first from at least 4 speakers"
        )
    left_out = [f"{missing.sum()} rows with an empty {first} were left out."] * bool(missing.any())
    usable = [first, *(name for name in others if np.isfinite(present[name][rows]).all())]
    return [
        replace(_judged(name, present[name][rows], sides, by_speaker, left_out, target_prior), population=table.name)
        for name in usable
    ]


def _judged(name: str, values: Array, sides: Array, by_speaker: bool, steps: list[str], prior: float) -> Validation:
    trials, given = Trials((values - values.mean()) / (values.std() or 1), *sides), name == "log10_lr"
    if given:
        how = "The ratios were judged as they stand."
    elif by_speaker:
        how = HELD_OUT
    else:
        how = "Scores were calibrated on other rows. No speakers are named, so the figures may be too good."
    found = measured_validation(
        trials,
        system=name,
        population="",
        speakers=trials.speakers if by_speaker else None,
        steps=[how, *steps],
        given=values.clip(-30, 30) if given else None,
    )
    return found.with_cost(values if given or trials.coefficients[0] >= 0 else -values, trials.same, prior)


def _numbers(column: Array) -> Array:
    try:
        return column.astype(float)
    except (ValueError, TypeError):
        return np.array([as_number(str(cell)) for cell in column.tolist()])


def _speakers(table: Labelled, rows: Array) -> Array:
    names = np.array([np.strings.lower(table.columns[column][rows].astype(str)) for column in SPEAKERS])
    if len(blank := np.flatnonzero(np.isin(names, ["", "nan", "none"]).any(0))):
        raise EarwitnessError(f"{table.place(rows[blank[0]])}: a speaker is missing")
    return np.unique(names, return_inverse=True)[1].reshape(2, -1)


def _row_folds(table: Labelled, rows: Array) -> Array:
    """Deal rows out to stand-in speakers, so that they can be left out in turn."""
    column = next(name for name in LABELS if name in table.columns)
    texts, places = np.unique(table.columns[column][rows].astype(str), return_inverse=True)
    digits = {0.0: "0", 1.0: "1"}
    words = np.array([digits.get(as_number(text), text.casefold()) for text in texts], np.str_)
    if len(strange := np.flatnonzero(~np.isin(words, [*SAME, *DIFFERENT])[places])):
        raise EarwitnessError(
            f"{table.place(rows[strange[0]])}: {column} is '{texts[places[strange[0]]]}'; write 1 or 0"
        )
    same = np.isin(words, [*SAME])[places]
    first = np.where(same, same.cumsum(), (~same).cumsum()) % ROW_FOLDS
    return np.array([first, np.where(same, first, (first + 1) % ROW_FOLDS)])
