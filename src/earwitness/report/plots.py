"""The plots of a validation. Blue is always the same speaker, and orange a different one."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from earwitness.base.types import Array
from earwitness.evidence.metrics import best_calibrated, cross_entropy, error_curve
from earwitness.evidence.validation import Validation
from earwitness.report.page import BLUE, GREY, INK, ORANGE, new_plot

LOG10_LR = "log10 likelihood ratio"
DET_PERCENT = (0.2, 1, 5, 20, 50)
LINES = ((BLUE, "-"), (ORANGE, "--"), (INK, ":"), (GREY, "-."))


def tippett(validation: Validation, cases: Sequence[float] = (), height_in: float = 2.8) -> Figure:
    """Draw the share of same-speaker ratios below each value, and of different-speaker ratios above it."""
    figure, axes = new_plot(height_in=height_in)
    same, different = validation.same, validation.different
    axes.step(np.r_[same[0], same], np.linspace(0, 100, len(same) + 1), BLUE, where="post", label="same speaker")
    falling = np.linspace(100, 0, len(different) + 1)
    axes.step(np.r_[different[0], different], falling, ORANGE, where="post", linestyle="--", label="different speakers")
    axes.axvline(0, color=GREY, linewidth=0.6)
    axes.set(xlabel=LOG10_LR, ylabel="Share of pairs (%)", ylim=(-1, 120), yticks=range(0, 101, 20))
    _finish(axes, cases)
    return figure


def distributions(validation: Validation, cases: Sequence[float] = ()) -> Figure:
    """Draw how the calibrated scores of both kinds of pair are spread."""
    figure, axes = new_plot()
    edges = np.histogram_bin_edges(np.r_[validation.same, validation.different], 24)
    kinds = ((validation.same, BLUE, "same speaker", ""), (validation.different, ORANGE, "different speakers", "////"))
    for values, colour, label, hatch in kinds:
        shares = 100 * np.histogram(values, edges)[0] / len(values)
        axes.stairs(shares, edges, fill=True, facecolor=f"{colour}50", edgecolor=colour, hatch=hatch, label=label, lw=1)
    axes.set(xlabel=LOG10_LR, ylabel="Share of pairs (%)", ylim=(0, 1.2 * axes.get_ylim()[1]))
    _finish(axes, cases)
    return figure


def detection_error(validations: Sequence[Validation]) -> Figure:
    """Draw misses against false alarms on normal-deviate axes (a DET plot)."""
    figure, axes = new_plot()
    for index, validation in enumerate(validations):
        colour, style = LINES[index % len(LINES)]
        alarms, misses = error_curve(*_trials(validation))
        axes.plot(_deviates(alarms), _deviates(misses), color=colour, linestyle=style, label=validation.system)
    ticks, ends = _deviates(np.array(DET_PERCENT) / 100), tuple(_deviates(np.array([0.001, 0.6])))
    axes.plot(ends, ends, color=GREY, linewidth=0.6)
    axes.set_xticks(ticks, map(str, DET_PERCENT))
    axes.set_yticks(ticks, map(str, DET_PERCENT))
    axes.grid(color="#e4e4e4", linewidth=0.5)
    axes.set(xlim=ends, ylim=ends, xlabel="Different speakers taken for one (%)", ylabel="Same speaker missed (%)")
    if len(validations) > 1:
        for text in axes.legend(fontsize=7, frameon=False).get_texts():
            text.set_parse_math(False)
    return figure


def entropy(validation: Validation) -> Figure:
    """Draw the empirical cross-entropy at each prior."""
    figure, axes = new_plot()
    log10_lr, same = _trials(validation)
    priors = np.linspace(-2.5, 2.5, 41)
    curves = (
        (np.zeros(len(same)), GREY, ":", "saying nothing"),
        (log10_lr, BLUE, "-", "system"),
        (best_calibrated(log10_lr, same), INK, "--", "best calibration"),
    )
    for values, colour, style, label in curves:
        axes.plot(priors, [cross_entropy(values, same, p) for p in priors], color=colour, linestyle=style, label=label)
    axes.set(xlabel="log10 prior odds", ylabel="Cross-entropy (bits)", ylim=(0, 1.2 * axes.get_ylim()[1]))
    _finish(axes, ())
    return figure


def _trials(validation: Validation) -> tuple[Array, Array]:
    log10_lr = np.r_[validation.same, validation.different]
    return log10_lr, np.arange(len(log10_lr)) < len(validation.same)


def _deviates(rates: Array) -> Array:
    return np.array([NormalDist().inv_cdf(rate) for rate in rates.clip(1e-6, 1 - 1e-6)])


def _finish(axes: Axes, cases: Sequence[float]) -> None:
    for place, case in enumerate(cases):
        axes.axvline(case, ymax=0.86, color=INK, linewidth=1.8, label=None if place else "this case")
    axes.legend(
        fontsize=6,
        frameon=False,
        ncols=3,
        loc="upper center",
        handlelength=1.4,
        columnspacing=0.7,
        handletextpad=0.4,
        borderaxespad=0,
    )
