"""Confirm a candidate by the phase of its two spectra, and keep it only if it is speech."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import fft

from earwitness.audio.ranges import clock
from earwitness.audio.recording import decibels
from earwitness.base.jobs import checkpoint
from earwitness.base.types import Array
from earwitness.features.spectrum import frames
from earwitness.trace.copies.candidates import Candidate, candidates
from earwitness.trace.copies.content import is_music, speech_at
from earwitness.trace.findings import Finding, finding
from earwitness.trace.narrowband import RATE, Narrowband
from earwitness.trace.signs import Sign

SIZE, HOP = 256, 128
BINS = np.arange(6, 112)  # 190 to 3,500 Hz
WINDOW = np.hanning(SIZE).astype(np.float32)
DELAYS = np.exp(2j * np.pi / SIZE * np.outer(BINS, np.arange(-2, 2.1, 0.25))).astype(np.complex64)
GLANCE, AROUND = RATE // 8, RATE  # samples on each side of a candidate, for a first look and for its extent
ABOVE_NOISE = 12  # times the lower quartile of its power, at which a bin counts half
GLANCED, EDGE = 0.25, 0.12  # agreement at a first look, and where a copy ends
CORES = ((16, 0.5), (32, 0.38))  # a copy holds so many frames with this agreement: a quarter or half a second
CHECKS, CHECKS_PER_S = 200, 0.5  # candidates that are looked at
PAUSE = 3 * RATE  # that may lie between two pieces of one copy
ECHO_LAG, ECHO_DB = 3 * RATE // 2, -9  # what comes back so soon and so much weaker is an echo
LONGEST = 20 * RATE  # samples of a copy in which speech is sought
SPEECH_FRAMES = 10


@dataclass(frozen=True)
class Copy:
    """The samples from `start` to `end` recur `lag` later, `gain_db` louder. `core` is where they agree best."""

    start: int
    end: int
    lag: int
    agreement: float
    gain_db: float
    core: int


def copy_findings(sound: Narrowband) -> list[Finding]:
    """Report each stretch of speech that occurs again, at its later place."""
    pieces = []
    for candidate in candidates(sound, int(CHECKS + CHECKS_PER_S * sound.size / RATE)):
        checkpoint()
        pieces += _confirmed(sound, candidate)
    kept: list[Copy] = []
    for copy in sorted(_joined(pieces), key=lambda each: (each.start - each.end) * each.agreement):
        is_echo = copy.lag < ECHO_LAG and copy.gain_db < ECHO_DB
        if not (is_echo or any(_same_paste(copy, other) for other in kept)) and _is_speech(sound, copy):
            kept.append(copy)
    return [_finding(copy) for copy in kept]


def _spectra(sound: Narrowband, start: int, end: int) -> Array:
    spectra: Array = fft.rfft(frames(sound.read(start, end), SIZE, HOP) * WINDOW)[:, BINS[0] : BINS[-1] + 1]
    return spectra


def _agreement(one: Array, other: Array, focus: slice, *, has_pauses: bool = True) -> Array:
    """Return each frame's mean cosine of the phase difference, at the delay and polarity that fit the `focus` best.

    Bins that stand above the noise count alike, so that a few harmonics do not decide. Frames without pauses do not
    show the noise, and their bins count by the fourth root of their power.
    """
    cross = other * one.conj()
    sizes = np.abs(cross) + np.float32(1e-20)
    if has_pauses:
        noise = np.prod(
            [np.partition(np.abs(each), len(each) // 4, axis=0)[len(each) // 4] for each in (one, other)], 0
        )
        weights = sizes / (sizes + ABOVE_NOISE * noise) + np.float32(1e-9)
    else:
        weights = np.sqrt(np.sqrt(sizes))
    turned = (cross * (weights / sizes)) @ DELAYS / weights.sum(1, keepdims=True)
    totals = turned[focus].sum(0)
    best = int(np.abs(totals).argmax())
    agreement: Array = np.real(turned[:, best] * np.exp(-1j * np.angle(totals[best])))
    return agreement


def _confirmed(sound: Narrowband, candidate: Candidate) -> list[Copy]:
    place, lag = candidate.best, candidate.lag
    one, other = (_spectra(sound, at - GLANCE, at + GLANCE) for at in (place, place + lag))
    if _agreement(one, other, slice(None), has_pauses=False).mean() < GLANCED:
        return []
    start, end = candidate.first - AROUND, candidate.last + AROUND
    one, other = _spectra(sound, start, end), _spectra(sound, start + lag, end + lag)
    middle = (place - start) // HOP
    agreement = _agreement(one, other, slice(middle - GLANCE // HOP, middle + GLANCE // HOP))
    totals = np.r_[0, np.cumsum(agreement - EDGE)]
    low, high = int(totals[: middle + 1].argmin()), middle + int(totals[middle:].argmax())
    means = ((frames(agreement[low:high], count, 1).mean(1), least) for count, least in CORES)
    if (cores := next((each for each, least in means if each.max(initial=0) >= least), None)) is None:
        return []
    one, other = one[low:high], other[low:high]
    gain = np.abs((other * one.conj()).sum(0)).sum() / np.square(np.abs(one)).sum()  # of the part that recurs
    gain_db, core = float(decibels(gain**2)), start + (low + int(cores.argmax())) * HOP
    return [
        Copy(
            max(start + low * HOP + HOP // 2, 0), start + high * HOP + HOP // 2, lag, float(cores.max()), gain_db, core
        )
    ]


def _joined(pieces: list[Copy]) -> list[Copy]:
    """Join the pieces that have one lag and lie close together."""
    joined: list[Copy] = []
    pieces = sorted(pieces, key=lambda piece: piece.lag)
    for group in np.split(np.arange(len(pieces)), 1 + np.flatnonzero(np.diff([each.lag for each in pieces]) > 2)):
        count = len(joined)
        for piece in sorted((pieces[index] for index in group), key=lambda each: each.start):
            if len(joined) > count and piece.start <= joined[-1].end + PAUSE:
                last = joined.pop()
                piece = replace(
                    max(last, piece, key=lambda each: each.agreement), start=last.start, end=max(last.end, piece.end)
                )
            joined.append(piece)
    return joined


def _same_paste(one: Copy, other: Copy) -> bool:
    """A word that was pasted twice repeats both the original and the first paste."""
    shared = min(one.end + one.lag, other.end + other.lag) - max(one.start + one.lag, other.start + other.lag)
    return 2 * shared > one.end - one.start


def _is_speech(sound: Narrowband, copy: Copy) -> bool:
    """Tell whether someone speaks in the frames that agree. Music may repeat under a talker who does not."""
    start = max(copy.start, copy.core - LONGEST // 2)
    end = min(copy.end, start + LONGEST)
    context = AROUND // HOP
    margin, inner = context * HOP + HOP // 2, slice(context, -context)
    one, other = (_spectra(sound, start + lag - margin, end + lag + margin) for lag in (0, copy.lag))
    agreement = _agreement(one, other, inner)[inner]
    middles = HOP // 2 + HOP * np.arange(len(agreement))
    for lag in (0, copy.lag):
        spoken = speech_at(sound, start + lag + middles)
        if np.count_nonzero(spoken & (agreement >= CORES[-1][1])) < max(SPEECH_FRAMES, np.count_nonzero(spoken) / 3):
            return False
    return not is_music(sound, start, end)


def _finding(copy: Copy) -> Finding:
    start_s, end_s, lag_s = copy.start / RATE, copy.end / RATE, copy.lag / RATE
    detail = (
        f"{end_s - start_s:.1f} s of speech repeat the waveform at {clock(start_s)}, at {copy.gain_db:+.0f} dB "
        f"(agreement in phase {copy.agreement:.2f}, where 1 is exact); either may be the original"
    )
    return finding(Sign.COPY, detail, start_s + lag_s, end_s + lag_s, other_s=start_s)
