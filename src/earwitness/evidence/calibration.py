"""Calibration across conditions: from scores, and from how poor the two recordings are, to a bounded ratio.

    ln LR = exp(slopes . [1, quality]) x (score - thresholds . [1, quality])

Quality measures run from 0 up, larger for worse audio. Their slopes are held at or below 0, so worse audio can only
flatten the ratio toward 1. Trials are also sorted into grades by the strength of evidence that their quality allows;
each grade has its own validation and its own bounds.
"""

from dataclasses import dataclass

import numpy as np

from earwitness.base.types import Array
from earwitness.evidence.bounds import elub
from earwitness.evidence.logistic import Trials
from earwitness.evidence.metrics import Performance, performance, spread

GRADES = 8
FOLDS = 4
RIDGE = 2e-4


@dataclass(frozen=True, eq=False)
class Calibration:
    """`slopes` and `thresholds` have one number more than there are quality measures.

    The rest describe the grades, poorest first.
    """

    slopes: Array
    thresholds: Array
    strength: Array
    edges: Array
    bounds: Array
    figures: Array
    same: Array
    different: Array

    def grade(self, quality: Array) -> Array:
        """Return the grade of each row of (trials, measures)."""
        return np.searchsorted(self.edges, _with_one(quality) @ self.strength)

    def unbounded(self, scores: Array, quality: Array) -> Array:
        """Return the log10 ratio of each score, before the bounds."""
        return _log10_lr(self.slopes, self.thresholds, scores, _with_one(quality))

    def log10_lr(self, scores: Array, quality: Array) -> Array:
        """Return the bounded log10 ratios."""
        bounded: Array = np.clip(self.unbounded(scores, quality), *self.bounds[self.grade(quality)].T)
        return bounded

    def performance(self, grade: int) -> Performance:
        """Return how the system did in a grade, on speakers that the fit had not seen."""
        *rates, same, different = map(float, self.figures[grade])
        return Performance(*rates, int(same), int(different))  # type: ignore[arg-type, call-arg]


def fit_calibration(trials: Trials, quality: Array, pairs: Array) -> Calibration:
    """Fit and validate. `pairs` numbers the pair of recordings that each trial was made from."""
    same, design = trials.same, _with_one(quality)
    whole = _fit(trials.scores, design, same)
    held_out = np.empty(len(same))
    low, high = np.sort([trials.first % FOLDS, trials.second % FOLDS], 0)
    for one, other in np.unique(np.c_[low, high], axis=0):
        seen, held = ~np.isin(low, (one, other)) & ~np.isin(high, (one, other)), (low == one) & (high == other)
        fitted = _fit(trials.scores[seen], design[seen], same[seen], whole)
        held_out[held] = _log10_lr(fitted[0], fitted[1], trials.scores[held], design[held])
    strength = np.linalg.lstsq(design[same], held_out[same].clip(-3, 3))[0]
    edges = np.quantile(design[same] @ strength, np.linspace(0, 1, GRADES + 1)[1:-1])
    grades = [np.searchsorted(edges, design @ strength) == grade for grade in range(GRADES)]
    distinct = [(len(np.unique(pairs[grade & same])), len(np.unique(pairs[grade & ~same]))) for grade in grades]
    bounds = np.array([elub(held_out[g], same[g], distinct=count) for g, count in zip(grades, distinct, strict=True)])
    bounds = np.minimum.accumulate(np.abs(bounds)[::-1])[::-1] * [-1, 1]  # never wider for poorer audio
    ratios = [(held_out[grade].clip(*limits), same[grade]) for grade, limits in zip(grades, bounds, strict=True)]
    figures = np.array([list(vars(performance(*grade)).values()) for grade in ratios])
    kept = (
        np.array(kind, np.float32) for kind in zip(*(spread(*grade, exactly=True) for grade in ratios), strict=True)
    )
    return Calibration(whole[0], whole[1], strength, edges, bounds, figures, *kept)


def _with_one(quality: Array) -> Array:
    design: Array = np.c_[np.ones(len(quality)), quality]
    return design


def _log10_lr(slopes: Array, thresholds: Array, scores: Array, design: Array) -> Array:
    log10_lr: Array = np.exp(design @ slopes) * (scores - design @ thresholds) / np.log(10)
    return log10_lr


def _fit(scores: Array, design: Array, same: Array, start: Array | None = None) -> Array:
    """Minimise Cllr, and return slopes and thresholds as one (2, 1 + measures) array."""
    from scipy.optimize import Bounds, minimize
    from scipy.special import expit

    deviation = float(scores[~same].std())
    scaled, signs = scores / deviation, np.where(same, 1.0, -1.0)
    weights = np.where(same, 0.5 / same.sum(), 0.5 / (~same).sum())
    doubt = 1 / (2 + np.where(same, same.sum(), (~same).sum()))  # in each label (Platt 1999), for trials that separate
    shape = (2, design.shape[1])
    penalised = np.ones(shape)
    penalised[:, 0] = 0

    def cost(flat: Array) -> tuple[float, Array]:
        parameters = flat.reshape(shape)
        slopes = np.exp(np.minimum(design @ parameters[0], 10))
        terms = slopes * (scaled - design @ parameters[1])
        margins = signs * terms
        pull = -weights * signs * (expit(-margins) - doubt)
        gradient = np.stack([design.T @ (pull * terms), -design.T @ (pull * slopes)])
        value = weights @ (np.logaddexp(0, -margins) + doubt * margins) + RIDGE * (penalised * parameters**2).sum()
        return value, (gradient + 2 * RIDGE * penalised * parameters).ravel()

    if start is None:
        first = np.zeros(shape)
        first[1, 0] = (scaled[same].mean() + scaled[~same].mean()) / 2
    else:
        first = _rescaled(start, 1 / deviation)
    upper = np.full(shape, np.inf)
    upper[0, 1:] = 0
    options = {"maxiter": 300 if start is None else 80, "maxcor": 30}
    found = minimize(cost, first.ravel(), jac=True, bounds=Bounds(-np.inf, upper.ravel()), options=options)
    return _rescaled(found.x.reshape(shape), deviation)


def _rescaled(parameters: Array, factor: float) -> Array:
    """Return the parameters that give the same ratios for scores multiplied by `factor`."""
    rescaled = parameters.copy()
    rescaled[0, 0] -= np.log(factor)
    rescaled[1] *= factor
    return rescaled
