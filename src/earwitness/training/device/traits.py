"""The recipe of the shipped model of traits: `python -m earwitness.training.device.traits KIT CLONES --out FILE`."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from earwitness.audio.recording import RATE
from earwitness.base import progress
from earwitness.base.files import check_output
from earwitness.base.types import Array
from earwitness.base.workers import Workers
from earwitness.device.likeness import GRADES, Pairs, grade_of, log_odds
from earwitness.device.profile import shared
from earwitness.device.scan.steps import either_has
from earwitness.evidence.bounds import elub
from earwitness.evidence.metrics import performance
from earwitness.models.file import Model, prefixed, save_model
from earwitness.simulate.scenery import Scenery
from earwitness.training.device import scenes
from earwitness.training.device.pair_network import train_pairs
from earwitness.training.device.pairs import ONE_MICROPHONE, Trial, join_trials, ratio_trials, real_trials
from earwitness.training.device.scenes import Scene

SCENES = 800
REAL_REPEATS = 8  # draws of each pair of real recordings, which are few
HELD_REPEATS = 6  # draws of each held-out join, which is cut short or narrowed at random
FALSE_STEPS = 0.002  # share of the held-out joins of one device that reach the odds which a step needs


def fit_traits(simulated: Sequence[Scene], real: Sequence[Scene]) -> Model:
    """Train both networks, and calibrate them on the scenes that they have not met: a fifth, and half of the real."""
    rng = np.random.default_rng(0)
    seen, held = (
        [one for index, one in enumerate(simulated) if bool(index // 5 % 5) == kept] for kept in (True, False)
    )
    met, unmet = real[::2], real[1::2]

    def repeated() -> list[Trial]:
        return [trial for _ in range(REAL_REPEATS) for trial in real_trials(met, rng)]

    ratio = train_pairs(*_compared([*ratio_trials(seen, rng), *repeated()]))
    calibration, validation = _calibrated(ratio, held, unmet, rng)
    join = train_pairs(*_joined([*join_trials([*seen, *met], rng), *repeated()]))
    needed = [
        _needed(join, [s for s in (*held, *unmet) if (s.sample_rate > RATE) == wide], rng) for wide in (False, True)
    ]
    arrays = prefixed("ratio", ratio) | prefixed("join", join) | {"calibration": calibration}
    metadata = {"validation": validation, "needed_odds": needed}
    return Model("traits", metadata, {name: array.astype(np.float32) for name, array in arrays.items()})


def _needed(network: dict[str, Array], held_out: Sequence[Scene], rng: np.random.Generator) -> float:
    pairs, changes = _joined([trial for _ in range(HELD_REPEATS) for trial in join_trials(held_out, rng)])
    return round(float(np.quantile(-log_odds(network, pairs).min(1)[changes == 0], 1 - FALSE_STEPS)), 2)


def _compared(trials: Sequence[Trial]) -> tuple[Pairs, Array]:
    return Pairs.of([trial[:2] for trial in trials]), np.array([trial.change for trial in trials])


def _joined(trials: Sequence[Trial]) -> tuple[Pairs, Array]:
    usable = np.array([either_has(*trial[:2]) for trial in trials])
    return Pairs.of([trial[:2] for trial in trials], usable), np.array([trial.change for trial in trials])


def _calibrated(
    network: dict[str, Array], simulated: Sequence[Scene], real: Sequence[Scene], rng: np.random.Generator
) -> tuple[Array, dict[str, Any]]:
    """Return each grade's slope, offset and bounds, and its figures. Each half is judged as the other calibrates."""
    trials, origins = [], []
    for is_real, group in enumerate((simulated, real)):
        for half in range(2):
            own = real_trials(group[half::2], rng, coded=True) if is_real else ratio_trials(group[half::2], rng)
            trials += (found := list(own))
            origins += [(is_real, half)] * len(found)
    (pairs, changes), (is_reals, halves) = _compared(trials), np.array(origins).T
    scores, grades = log_odds(network, pairs)[:, 0], np.array([grade_of(shared(*trial[:2])) for trial in trials])
    rows, validation = [], {}
    for grade, name in enumerate(GRADES):
        own_scores, same, is_real, half = (each[grades == grade] for each in (scores, changes == 0, is_reals, halves))
        held_out = np.zeros(len(same))
        for seen in (half == 0, half == 1):
            slope, offset, *bounds = _fit(own_scores[seen], same[seen], is_real[seen])
            held_out[~seen] = (slope * own_scores[~seen] + offset).clip(*bounds)
        rows.append(_fit(own_scores, same, is_real))
        kinds = {"simulated": is_real == 0, "real": is_real == 1}
        validation[name] = {kind: asdict(performance(held_out[part], same[part])) for kind, part in kinds.items()}
    return np.array(rows), validation


def _fit(scores: Array, same: Array, is_real: Array) -> tuple[float, ...]:
    """Fit log10 ratios to scores, and bound them. Simulated and real pairs weigh equally, of one device and of two."""
    from sklearn.linear_model import LogisticRegression

    kinds = 2 * is_real + same
    weights = len(kinds) / 4 / np.bincount(kinds)[kinds]
    fitted = LogisticRegression(C=100).fit(scores[:, None], same, weights)
    slope, offset = float(fitted.coef_[0, 0] / np.log(10)), float(fitted.intercept_[0] / np.log(10))
    distinct = max(same.sum() // 6, 1), max((~same).sum() // 6, 1)  # a take is in about six pairs of each kind
    return slope, offset, *elub(slope * scores + offset, same, distinct=distinct, counts=weights)


def main(
    kit: Annotated[Path, typer.Argument(help="The data kit.")],
    clones: Annotated[Path, typer.Argument(help="Folder of the public repositories of speech.")],
    out: Annotated[Path, typer.Option(help="Model file to write.")],
) -> None:
    """Simulate, measure and fit."""
    check_output(out)
    people = scenes.read_people(kit, clones)
    voices = scenes.talkers([signal for name, signal in people.items() if name[:2] != ONE_MICROPHONE])
    simulate = partial(scenes.simulated_scene, voices, Scenery(kit / "noise/train"))
    simulated = list(Workers().map(simulate, range(SCENES), "Simulating"))
    real = list(Workers().map(scenes.real_scene, list(enumerate(people.items())), "Measuring"))
    save_model(fit_traits(simulated, real), out)


if __name__ == "__main__":
    progress.show()
    typer.run(main)
