"""How far a voice lies from the speakers that an engine was calibrated on, and how far to trust a ratio there.

Strangers who share a language or a device that the calibration never met sound alike to any engine. Normalising
against the nearest cohort takes away most of that; what is left is met by moving support for the same speaker toward 1.
"""

from dataclasses import dataclass

import numpy as np

from earwitness.base.types import Array

FOLDS = 10
RIDGE = 10  # times the mean variance: a few dozen speakers outline their spread only roughly
STRANGENESS = (0.2, 1.2, 3.0)  # of a pair, and the share of the log ratio that is kept there
TRUST = (1.0, 0.5, 0.2)


@dataclass(frozen=True, eq=False)
class Domain:
    """`usual` predicts a calibration speaker's distance from [1, quality]; `deviation` is that prediction's error."""

    centre: Array
    whitening: Array
    usual: Array
    deviation: Array

    def strangeness(self, directions: Array, quality: Array) -> Array:
        """Return how many deviations farther out each voice lies than an unseen speaker of the population does."""
        excess = _distances(self.centre, self.whitening, directions) - self.usual[0] - quality @ self.usual[1:]
        strangeness: Array = excess / self.deviation
        return strangeness


def trust(known: Array, questioned: Array) -> Array:
    """Return the share of a log ratio to keep, given the strangeness of both sides."""
    kept: Array = np.interp((known + questioned) / 2, STRANGENESS, TRUST)
    return kept


def fit_domain(directions: Array, quality: Array, speakers: Array) -> Domain:
    """Learn the population's spread, and measure on speakers left out how far from it its own members lie."""
    distances = np.empty(len(directions))
    for fold in np.unique(speakers % FOLDS):
        held = speakers % FOLDS == fold
        distances[held] = _distances(*_spread(directions[~held]), directions[held])
    design = np.c_[np.ones(len(quality)), quality]
    usual = np.linalg.lstsq(design, distances)[0]
    return Domain(*_spread(directions), usual, np.std(distances - design @ usual)[None])


def _spread(directions: Array) -> tuple[Array, Array]:
    variances, axes = np.linalg.eigh(np.cov(directions, rowvar=False))
    return directions.mean(0), (axes / np.sqrt(variances + RIDGE * variances.mean())).astype(np.float32)


def _distances(centre: Array, whitening: Array, directions: Array) -> Array:
    squares: Array = np.square((directions - centre) @ whitening).sum(1)
    return squares
