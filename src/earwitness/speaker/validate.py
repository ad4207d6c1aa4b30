"""Validation without a case: of engines on a population, or of any system's labelled scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from earwitness.base.errors import EarwitnessError, UsageError
from earwitness.base.jobs import Job, running
from earwitness.base.tables import Row, as_number, read_table
from earwitness.base.types import Array, PathLike
from earwitness.evidence.logistic import Trials
from earwitness.evidence.measured import HELD_OUT, measured_validation
from earwitness.evidence.validation import Validation
from earwitness.features.quality import NARROW_HZ
from earwitness.speaker.engines.engine import EngineIdentity, load_engine
from earwitness.speaker.population.calibration import calibrate_on
from earwitness.speaker.population.conditions import Setting, Target
from earwitness.speaker.population.prints import Plan, degrade_sessions
from earwitness.speaker.population.sessions import load_population

QUESTIONED_SPEECH_S = 8
FEWEST_PAIRS = 10  # of each kind, in a table
ROW_FOLDS = 10
SPEAKER_COLUMNS = ("known_speaker", "questioned_speaker")
DIGITS = {0.0: "0", 1.0: "1"}
SAME = {"1", "true", "yes", "same", "target", "ss"}
DIFFERENT = {"0", "false", "no", "different", "nontarget", "non-target", "ds"}


@dataclass(frozen=True)
class Validations:
    """One validation for each system, in the order asked for."""

    systems: tuple[Validation, ...]
    engines: tuple[EngineIdentity, ...]


def validate(
    population: PathLike,
    *,
    engines: Sequence[PathLike] = (),
    where: Mapping[str, str] | None = None,
    known_setting: Setting | None = None,
    questioned_setting: Setting | None = None,
    job: Job | None = None,
) -> Validations:
    """Validate engines on a folder of `<speaker>/<sessions>`, or the labelled scores in a table.

    A table has a `score` column, which is calibrated here, or a `log10_lr` column, which is judged as it stands. Its
    labels are a `same` column, or `known_speaker` and `questioned_speaker`.
    """
    if Path(population).is_file():
        if engines or where or known_setting or questioned_setting:
            raise UsageError("engines, filters and conditions apply to a folder of speakers, not to a table of scores")
        return Validations((_of_table(population),), ())
    loaded = [load_engine(choice) for choice in engines] or [load_engine()]
    known, asked = Target().overridden(known_setting), Target(QUESTIONED_SPEECH_S).overridden(questioned_setting)
    plan = Plan(known, asked, telephone=asked.highest_hz < NARROW_HZ <= known.highest_hz)
    with running(job):
        speakers = load_population(population, where)
        calibrations = [
            calibrate_on(engine, speakers, degrade_sessions(engine, speakers, [plan])[0], plan) for engine in loaded
        ]
    return Validations(tuple(each.validation for each in calibrations), tuple(engine.identity for engine in loaded))


def _of_table(path: PathLike) -> Validation:
    layouts = [[value, *labels] for value in ("log10_lr", "score") for labels in (SPEAKER_COLUMNS, ["same"])]
    rows = read_table(path, *layouts)
    column = "log10_lr" if rows and "log10_lr" in rows[0].cells else "score"
    scored = [row for row in rows if row.cells[column]]
    values = np.array([row.number(column) for row in scored])
    by_speaker = bool(scored) and set(SPEAKER_COLUMNS) <= set(scored[0].cells)
    first, second = _speakers(scored) if by_speaker else _row_folds(scored)
    trials = Trials((values - values.mean()) / (values.std() or 1) if scored else values, first, second)
    counts = int(trials.same.sum()), int((~trials.same).sum())
    if min(counts) < FEWEST_PAIRS or len(np.unique(first[trials.same])) < 4:
        raise EarwitnessError(
            f"{path}: has {counts[0]} same-speaker and {counts[1]} different-speaker pairs; {FEWEST_PAIRS} of each "
            "are needed, the first from at least 4 speakers"
        )
    if column == "log10_lr":
        steps = ["The table's ratios were judged as they stand."]
    elif by_speaker:
        steps = [HELD_OUT]
    else:
        steps = ["Scores were calibrated on other rows. The table names no speakers, so the figures may be too good."]
    if len(scored) < len(rows):
        steps.append(f"{len(rows) - len(scored)} rows with an empty {column} were left out.")
    return measured_validation(
        trials,
        system=column,
        population=str(path),
        speakers=trials.speakers if by_speaker else None,
        steps=steps,
        given=values.clip(-30, 30) if column == "log10_lr" else None,
    )


def _speakers(rows: list[Row]) -> Array:
    if blank := [row for row in rows if not all(row.cells[column] for column in SPEAKER_COLUMNS)]:
        raise EarwitnessError(f"{blank[0].place}: a speaker is missing")
    names = [[row.cells[column].casefold() for row in rows] for column in SPEAKER_COLUMNS]
    return np.unique(names, return_inverse=True)[1].reshape(2, -1)


def _row_folds(rows: list[Row]) -> Array:
    """Deal rows out to stand-in speakers, so that they can be left out in turn."""
    labels = [DIGITS.get(as_number(row.cells["same"]), row.cells["same"].casefold()) for row in rows]
    if strange := [row for row, label in zip(rows, labels, strict=True) if label not in SAME | DIFFERENT]:
        raise EarwitnessError(f"{strange[0].place}: same is '{strange[0].cells['same']}'; write 1 or 0")
    same = np.array([label in SAME for label in labels], bool)
    first = np.where(same, same.cumsum(), (~same).cumsum()) % ROW_FOLDS
    return np.array([first, np.where(same, first, (first + 1) % ROW_FOLDS)])
