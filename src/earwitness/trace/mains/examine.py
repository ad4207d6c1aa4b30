"""What the hum says of a recording: that it is there, where it was cut, and when it was made."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from itertools import pairwise

import numpy as np

from earwitness.base.types import Array
from earwitness.trace.findings import Check, Finding, HumTrack, finding
from earwitness.trace.mains import dating
from earwitness.trace.mains.dating import Fit
from earwitness.trace.mains.hum import FRAMES, SHORTEST_S, SPAN, Hum, find_hums
from earwitness.trace.mains.phase import jump_findings
from earwitness.trace.mains.reference import Reference
from earwitness.trace.narrowband import RATE, Narrowband
from earwitness.trace.signs import Sign, Topic

SAME_START_S = 2.0  # pieces that agree so well on the start of the file have one date


@dataclass(frozen=True, eq=False)
class Mains:
    """The findings, the checks and the track of the hum."""

    findings: list[Finding]
    checks: list[Check]
    track: HumTrack | None = None


def examine_mains(sound: Narrowband, band_hz: float, reference: Reference | None, cuts_s: Sequence[float]) -> Mains:
    """Track the hum, look for jumps, and date each stretch between those and the `cuts_s` that other checks found."""
    hums = find_hums(sound, band_hz)
    if not hums:
        note = f"it needs {SHORTEST_S} s of sound" if sound.size < SHORTEST_S * RATE else "no hum was found"
        return Mains([], [Check(Topic.PHASE_JUMPS, False, note), Check(Topic.DATE, False, note)])
    hum = next((each for each in hums if reference and each.nominal_hz == reference.nominal_hz), hums[0])
    others = [each for each in hums if each is not hum]
    jumps = jump_findings(hum)
    attempts: list[Fit] = []
    breaks_s = [*cuts_s, *(each.start_s or 0 for each in jumps)]
    if reference is None:
        check = Check(Topic.DATE, False, "no record of the grid was given (--mains)")
    elif reference.nominal_hz != hum.nominal_hz:
        check = Check(
            Topic.DATE, False, f"the hum is at {hum.nominal_hz} Hz and the reference at {reference.nominal_hz} Hz"
        )
    else:
        attempts = [*dating.fits(hum, reference, breaks_s)]
        check = _date_check(attempts)
    dated = _merged([fit for fit in attempts if fit.is_unique])
    dates = [*(_date(fit, reference) for fit in dated if reference), *map(_skip, dated, dated[1:])]
    hertz = np.where(hum.heard, hum.nominal_hz + hum.deviation_hz, np.nan).round(4)
    expected = _expected_hz(hum, dated, reference) if dated and reference else None
    track = HumTrack(hum.nominal_hz, tuple(hum.harmonics.tolist()), hum.times_s, hertz, expected)
    return Mains([*map(_presence, [hum, *others]), *jumps, *dates], [Check(Topic.PHASE_JUMPS), check], track)


def _presence(hum: Hum) -> Finding:
    times_s, half_s = hum.times_s[hum.heard], SPAN / FRAMES / 2
    low, high = hum.nominal_hz + np.quantile(hum.deviation_hz[hum.heard], [0.02, 0.98])
    detail = (
        f"{hum.nominal_hz} Hz mains hum, at harmonic{'s' * (len(hum.harmonics) > 1)} "
        f"{', '.join(map(str, hum.harmonics))}, is heard for {hum.heard.mean():.0%} of the time and moves between "
        f"{low:.3f} and {high:.3f} Hz"
    )
    return finding(Sign.HUM, detail, max(times_s[0] - half_s, 0), times_s[-1] + half_s)


def _date_check(attempts: list[Fit]) -> Check:
    if not attempts:
        return Check(Topic.DATE, False, f"it needs {dating.SHORTEST_S} s of unbroken hum")
    if any(fit.is_unique for fit in attempts):
        return Check(Topic.DATE)
    if any(fit.misfit <= dating.MOST_MISFIT for fit in attempts):
        return Check(Topic.DATE, True, "no date is given: the hum is too weak or too short to single out one time")
    return Check(Topic.DATE, True, "no time in the reference fits")


def _merged(dated: list[Fit]) -> list[Fit]:
    """Join the pieces that agree on when the file starts, as far as a recorder's clock allows."""
    merged = dated[:1]
    for before, fit in pairwise(dated):
        if abs(fit.offset_s - before.offset_s) <= SAME_START_S + 2 * dating.CLOCK * (fit.end_s - before.start_s):
            merged[-1] = replace(merged[-1], end_s=fit.end_s)
        else:
            merged.append(fit)
    return merged


def _skip(before: Fit, after: Fit) -> Finding:
    skipped_s = after.offset_s - before.offset_s
    change = f"{skipped_s:.0f} s are missing here" if skipped_s > 0 else f"time goes back by {-skipped_s:.0f} s here"
    return finding(Sign.TIME_JUMP, f"by the dates of the hum on either side, {change}", before.end_s, after.start_s)


def _date(fit: Fit, reference: Reference) -> Finding:
    start_s, second = max(fit.start_s, 0), reference.first_s + fit.offset_s
    when = f"second {second + start_s:.1f} of the reference"
    if reference.begins:
        moment = reference.begins + timedelta(seconds=round(fit.offset_s + start_s))
        when = f"{moment:%Y-%m-%d %H:%M:%S} " + (moment.tzname() or "in the reference's time zone")
    detail = (
        f"this stretch of hum begins at {when}. Its misfit is {fit.misfit:.1f}, where noise alone gives about 1; "
        f"the next best time in {_span(len(reference.deviation_hz))} of reference has {fit.rival:.1f}"
    )
    return finding(Sign.DATE, detail, start_s, fit.end_s, reference_s=second)


def _span(seconds: int) -> str:
    size, unit = next(each for each in ((86_400, "days"), (3_600, "hours"), (1, "s")) if seconds >= 2 * each[0])
    return f"{seconds / size:.0f} {unit}"


def _expected_hz(hum: Hum, dated: list[Fit], reference: Reference) -> Array:
    """Return the reference's frequency at each estimate, by the last dated piece that starts before it."""
    pieces = (np.searchsorted([fit.start_s for fit in dated], hum.times_s) - 1).clip(0)
    seconds = np.floor(hum.times_s + np.array([fit.offset_s for fit in dated])[pieces]).astype(int)
    record = reference.deviation_hz
    deviation_hz = np.where((seconds >= 0) & (seconds < len(record)), record.take(seconds, mode="clip"), np.nan)
    hertz: Array = (hum.nominal_hz + deviation_hz.astype(float)).round(4)
    return hertz
