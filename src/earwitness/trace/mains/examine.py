"""What the hum says of a recording: that it is there, where it was cut, and when it was made."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from earwitness.base.types import Array
from earwitness.trace.findings import Check, Finding, HumTrack, finding
from earwitness.trace.mains import dating
from earwitness.trace.mains.dating import Fit
from earwitness.trace.mains.hum import FRAMES, SHORTEST_S, SPAN, Hum, find_hum
from earwitness.trace.mains.phase import jump_findings
from earwitness.trace.mains.reference import Reference
from earwitness.trace.narrowband import RATE, Narrowband
from earwitness.trace.signs import Sign

JUMPS, DATE = "jumps in the phase of mains hum", "the date, by mains hum"
SAME_START_S = 1.5  # pieces that agree so well on the start of the file have one date


@dataclass(frozen=True, eq=False)
class Mains:
    """The findings, the checks and the track of the hum."""

    findings: list[Finding]
    checks: list[Check]
    track: HumTrack | None = None


def examine_mains(sound: Narrowband, band_hz: float, reference: Reference | None, cuts_s: Sequence[float]) -> Mains:
    """Track the hum, look for jumps, and date each stretch between those and the `cuts_s` that other checks found."""
    hum = find_hum(sound, band_hz, reference.nominal_hz if reference else None)
    if hum is None or not hum.heard.any():
        note = f"it needs {SHORTEST_S} s of sound" if sound.size < SHORTEST_S * RATE else "no hum was found"
        return Mains([], [Check(JUMPS, False, note), Check(DATE, False, note)])
    jumps = jump_findings(hum)
    attempts: list[list[Fit]] = []
    if reference is None:
        check = Check(DATE, False, "no record of the grid was given (--mains)")
    elif reference.nominal_hz != hum.nominal_hz:
        check = Check(DATE, False, f"the hum is at {hum.nominal_hz} Hz and the reference at {reference.nominal_hz} Hz")
    else:
        attempts = [*dating.fits(hum, reference, [*cuts_s, *(each.start_s or 0 for each in jumps)])]
        check = _date_check(attempts)
    dated = [each[-1] for each in attempts if each[-1].is_unique]
    dates = [_date(fit, before, reference) for before, fit in zip([None, *dated], dated, strict=False) if reference]
    hertz = np.where(hum.heard, hum.nominal_hz + hum.deviation_hz, np.nan).round(4)
    expected = _expected_hz(hum, dated, reference) if dated and reference else None
    track = HumTrack(hum.nominal_hz, tuple(hum.harmonics.tolist()), hum.times_s, hertz, expected)
    return Mains([_presence(hum), *jumps, *dates], [Check(JUMPS), check], track)


def _presence(hum: Hum) -> Finding:
    times_s, half_s = hum.times_s[hum.heard], SPAN / FRAMES / 2
    low, high = hum.nominal_hz + np.quantile(hum.deviation_hz[hum.heard], [0.02, 0.98])
    detail = (
        f"{hum.nominal_hz} Hz mains hum, at harmonic{'s' * (len(hum.harmonics) > 1)} "
        f"{', '.join(map(str, hum.harmonics))}, is heard for {hum.heard.mean():.0%} of the time and moves between "
        f"{low:.3f} and {high:.3f} Hz"
    )
    return finding(Sign.HUM, detail, max(times_s[0] - half_s, 0), times_s[-1] + half_s)


def _date_check(attempts: list[list[Fit]]) -> Check:
    if not attempts:
        return Check(DATE, False, f"it needs {dating.SHORTEST_S} s of unbroken hum")
    if any(each[-1].is_unique for each in attempts):
        return Check(DATE)
    if any(fit.misfit <= dating.MOST_MISFIT for each in attempts for fit in each):
        return Check(DATE, True, "no date is given: the hum is too weak or too short to single out one time")
    return Check(DATE, True, "no time in the reference fits")


def _date(fit: Fit, before: Fit | None, reference: Reference) -> Finding:
    second = reference.first_s + fit.offset_s
    when = f"second {second:.1f} of the reference"
    if reference.begins:
        when = f"{reference.begins + timedelta(seconds=round(fit.offset_s)):%Y-%m-%d %H:%M:%S} on the reference's clock"
    detail = (
        f"by this stretch of hum, the file starts at {when}. Its misfit is {fit.misfit:.1f}, where noise alone gives "
        f"about 1; the next best time in {_span(len(reference.deviation_hz))} of reference has {fit.rival:.1f}"
    )
    if before and abs(skipped_s := fit.offset_s - before.offset_s) > SAME_START_S:
        change = "are missing since" if skipped_s > 0 else "earlier is where it belongs, counted from"
        detail += f". {abs(skipped_s):.0f} s {change} the stretch before"
    return finding(Sign.DATE, detail, max(fit.start_s, 0), fit.end_s, reference_s=second)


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
