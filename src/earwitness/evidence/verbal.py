"""A likelihood ratio in words, and to the figures that it deserves.

The steps follow the example scale in ENFSI's Guideline for Evaluative Reporting in Forensic Science (2015).
"""

SCALE = (
    (1, "no support"),
    (2, "weak support"),
    (10, "moderate support"),
    (100, "moderately strong support"),
    (1_000, "strong support"),
    (10_000, "very strong support"),
    (1_000_000, "extremely strong support"),
)


def times(log10_lr: float) -> int:
    """Return how many times more probable the evidence is under the proposition that it favours.

    The number is cut down to one significant figure, so that it never overstates.
    """
    ratio = int(10 ** abs(log10_lr) + 1e-9)
    return int(str(ratio)[0]) * int(10 ** (len(str(ratio)) - 1))


def ratio_text(log10_lr: float) -> str:
    """Write a ratio as `300`, `1` or `1/40`."""
    count = times(log10_lr)
    return f"{count:,}" if log10_lr > 0 or count == 1 else f"1/{count:,}"


def strength(log10_lr: float) -> str:
    """Return the ratio's step on the scale, whichever way it points."""
    return next(words for least, words in reversed(SCALE) if times(log10_lr) >= least)


def direction(log10_lr: float) -> int:
    """Return 1 where a ratio supports the same speaker, -1 where a different one, and 0 where neither."""
    return 0 if times(log10_lr) == 1 else 1 if log10_lr > 0 else -1


def verbal(log10_lr: float) -> str:
    """Say how much support a ratio gives, and for which proposition."""
    if times(log10_lr) == 1:
        return "no support for either proposition"
    return f"{strength(log10_lr)} for the {'same' if log10_lr > 0 else 'different'}-speaker proposition"
