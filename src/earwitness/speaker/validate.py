"""Validation without a case: of engines on a population, or of any system's labelled scores."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from earwitness.base.brief import brief
from earwitness.base.errors import UsageError
from earwitness.base.jobs import Job, running
from earwitness.base.types import PathLike
from earwitness.evidence.metrics import TARGET_PRIOR
from earwitness.evidence.validation import Validation
from earwitness.features.quality import NARROW_HZ
from earwitness.speaker import labelled
from earwitness.speaker.engines.engine import EngineIdentity, load_engine
from earwitness.speaker.population.calibration import calibrate_on
from earwitness.speaker.population.conditions import Setting, Target
from earwitness.speaker.population.prints import Plan, degrade_sessions
from earwitness.speaker.population.sessions import load_population
from earwitness.speaker.roster import Roster, roster_of
from earwitness.speaker.trials import Scores

QUESTIONED_SPEECH_S = 8


@dataclass(frozen=True)
class Validations:
    """One validation for each system, in the order asked for."""

    systems: tuple[Validation, ...]
    engines: tuple[EngineIdentity, ...]
    population: Roster | None = None

    __repr__ = brief


def validate(
    population: PathLike | Scores | Mapping[str, ArrayLike] | ArrayLike,
    same: ArrayLike | None = None,
    *,
    engines: Sequence[PathLike] = (),
    where: Mapping[str, str] | None = None,
    known_setting: Setting | None = None,
    questioned_setting: Setting | None = None,
    target_prior: float = TARGET_PRIOR,
    job: Job | None = None,
) -> Validations:
    """Validate engines on a folder of `<speaker>/<sessions>`, or else labelled scores.

    Those are an array with the labels in `same`, a result of `score`, or columns: a table's file, a dict of arrays or
    a data frame. A `score` column is calibrated here, and a `log10_lr` column is judged as it stands. The labels are a
    `same` column, or `known_speaker` and `questioned_speaker`. `target_prior` is that of minDCF.
    """
    if not 0 < target_prior < 1:
        raise UsageError(f"the prior of a target must lie between 0 and 1, unlike {target_prior}")
    is_path = isinstance(population, str | os.PathLike)
    if same is not None and (is_path or isinstance(population, Scores) or hasattr(population, "columns")):
        raise UsageError("labels are given apart only for an array of scores")
    if not isinstance(population, str | os.PathLike) or Path(population).is_file():
        if engines or where or known_setting or questioned_setting:
            raise UsageError("engines, filters and conditions apply to a folder of speakers, not to a table of scores")
        with running(job):
            systems = labelled.validations(_labelled(population, same), target_prior)
        return Validations(tuple(systems), (population.engine,) if isinstance(population, Scores) else ())
    loaded = [load_engine(choice) for choice in engines] or [load_engine()]
    known, asked = Target().overridden(known_setting), Target(QUESTIONED_SPEECH_S).overridden(questioned_setting)
    plan = Plan(known, asked, telephone=asked.highest_hz < NARROW_HZ <= known.highest_hz)
    with running(job):
        speakers = load_population(population, where)
        calibrations = [
            calibrate_on(engine, speakers, degrade_sessions(engine, speakers, [plan])[0], plan) for engine in loaded
        ]
    systems = [each.validation.with_cost(each.trials.scores, each.trials.same, target_prior) for each in calibrations]
    return Validations(tuple(systems), tuple(engine.identity for engine in loaded), roster_of(speakers))


def _labelled(given: Any, same: ArrayLike | None) -> labelled.Labelled:
    if isinstance(given, str | os.PathLike):
        return labelled.of_table(given)
    if isinstance(given, Scores):
        names, rows = given.table()
        return labelled.of_arrays(dict(zip(names, zip(*rows, strict=True), strict=False)))
    if same is not None:
        return labelled.of_arrays({"score": given, "same": same})
    return labelled.of_arrays(given if hasattr(given, "keys") else {"score": given})
