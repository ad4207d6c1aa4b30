"""Calibration across conditions: a mapping from scores and measures to ratios, with its validation and its bounds.

Trials are sorted into grades by the strength of evidence that their conditions allow. Each grade has its own figures
and bounds, from mappings that had seen neither the trials' speakers nor their kinds of distortion.
"""

from dataclasses import dataclass, replace

import numpy as np

from earwitness.base.types import Array
from earwitness.base.workers import threaded
from earwitness.evidence.bounds import elub
from earwitness.evidence.mapping import Mapping, fit_mapping
from earwitness.evidence.metrics import Performance, performance, spread

GRADES = 8
FOLDS = 4  # of speakers, and of kinds of distortion


@dataclass(frozen=True, eq=False)
class Grades:
    """`strength` predicts a same-speaker ratio from [1, measures]. The rest describe the grades, poorest first."""

    strength: Array
    edges: Array
    bounds: Array
    figures: Array
    same: Array
    different: Array

    def of(self, measures: Array) -> Array:
        """Return the grade of each row of (trials, measures)."""
        grades: Array = np.searchsorted(self.edges, self.strength[0] + measures @ self.strength[1:])
        return grades

    def performance(self, grade: int) -> Performance:
        """Return how the system did in a grade."""
        *rates, same, different = map(float, self.figures[grade])
        return Performance(*rates, int(same), int(different))  # type: ignore[arg-type, call-arg]


@dataclass(frozen=True, eq=False)
class CalibrationTrials:
    """One row a trial. `speakers` and `kinds` number those of its two sides, with -1 for no kind of distortion.

    `pairs` numbers the pair of sessions that it was made from. `weights` count in the fit alone, and only the trials
    marked `quoted` count in the validation.
    """

    scores: Array
    measures: Array
    speakers: Array
    kinds: Array
    pairs: Array
    weights: Array
    quoted: Array


def fit_calibration(trials: CalibrationTrials, graded: int) -> tuple[Mapping, Grades]:
    """Fit and validate. The first `graded` measures, which say nothing of who is speaking, decide the grade."""
    same, folds = np.equal(*trials.speakers.T), np.sort(trials.speakers % FOLDS, 1)
    kinds = np.where(trials.kinds < 0, -1, trials.kinds % FOLDS)

    def fit(left_out: Array) -> Mapping:
        seen = ~np.isin(np.c_[folds, kinds], left_out).any(1)
        seen = seen if len(np.unique(same[seen])) == 2 else ~np.isin(folds, left_out).any(1)
        speakers = len(np.unique(trials.speakers[seen]))
        return fit_mapping(trials.scores[seen], trials.measures[seen], same[seen], trials.weights[seen], speakers)

    splits, held_out = np.unique(folds, axis=0), np.full(len(same), np.nan)
    whole, *mappings = threaded(fit, [np.zeros(0), *splits])
    for split, mapping in zip(splits, mappings, strict=True):
        held = (folds == split).all(1) & np.isin(kinds, [-1, *split]).all(1) & trials.quoted
        held_out[held] = mapping.log10_lr(trials.scores[held], trials.measures[held])
    held = np.isfinite(held_out)
    return whole, _grades(held_out[held], same[held], trials.measures[held], trials.pairs[held], graded)


def _grades(log10_lr: Array, same: Array, measures: Array, pairs: Array, graded: int) -> Grades:
    design = np.c_[np.ones(len(same)), measures[:, :graded]]
    fitted = np.linalg.lstsq(design[same], log10_lr[same].clip(-3, 3), rcond=1e-3)[0]
    edges = np.quantile(design[same] @ fitted, np.linspace(0, 1, GRADES + 1)[1:-1])
    grades = [np.searchsorted(edges, design @ fitted) == grade for grade in range(GRADES)]
    distinct = [(len(np.unique(pairs[grade & same])), len(np.unique(pairs[grade & ~same]))) for grade in grades]
    bounds = np.array([elub(log10_lr[g], same[g], distinct=count) for g, count in zip(grades, distinct, strict=True)])
    bounds = np.minimum.accumulate(np.abs(bounds)[::-1])[::-1] * [-1, 1]  # never wider for poorer audio
    ratios = [(log10_lr[grade].clip(*limits), same[grade]) for grade, limits in zip(grades, bounds, strict=True)]
    figures = [
        list(vars(replace(performance(*grade), same_pairs=targets, different_pairs=others)).values())
        for grade, (targets, others) in zip(ratios, distinct, strict=True)
    ]
    kept = zip(*(spread(*grade, exactly=True) for grade in ratios), strict=True)
    strength = np.pad(fitted, (0, measures.shape[1] - graded))
    return Grades(strength, edges, bounds, np.array(figures), *(np.array(kind, np.float32) for kind in kept))
