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
GLANCED, EDGE = 0.3, 0.13  # agreement at a first look, and where a copy ends
CORE_FRAMES, CORE = 16, 0.55  # a copy holds a quarter of a second with this agreement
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


def _agreement(one: Array, other: Array, focus: slice) -> Array:
    """Return each frame's mean cosine of the phase difference, at the delay and polarity that fit the `focus` best.

    Bins count by the fourth root of their power, so that neither a few harmonics nor the noise between them decide.
    """
    cross = other * one.conj()
    weights = np.sqrt(np.sqrt(np.abs(cross))) + np.float32(1e-9)
    turned = (cross / weights**3) @ DELAYS / weights.sum(1, keepdims=True)
    totals = turned[focus].sum(0)
    best = int(np.abs(totals).argmax())
    agreement: Array = np.real(turned[:, best] * np.exp(-1j * np.angle(totals[best])))
    return agreement


def _confirmed(sound: Narrowband, candidate: Candidate) -> list[Copy]:
    place, lag = candidate.best, candidate.lag
    one, other = (_spectra(sound, at - GLANCE, at + GLANCE) for at in (place, place + lag))
    if _agreement(one, other, slice(None)).mean() < GLANCED:
        return []
    start, end = candidate.first - AROUND, candidate.last + AROUND
    one, other = _spectra(sound, start, end), _spectra(sound, start + lag, end + lag)
    middle = (place - start) // HOP
    agreement = _agreement(one, other, slice(middle - GLANCE // HOP, middle + GLANCE // HOP))
    totals = np.r_[0, np.cumsum(agreement - EDGE)]
    low, high = int(totals[: middle + 1].argmin()), middle + int(totals[middle:].argmax())
    if high - low < CORE_FRAMES:
        return []
    cores = np.convolve(agreement[low:high], np.ones(CORE_FRAMES) / CORE_FRAMES, "valid")
    if cores.max() < CORE:
        return []
    first, second = (np.square(np.abs(each[low:high])).sum() for each in (one, other))
    gain_db, core = float(decibels(second / first)), start + (low + int(cores.argmax())) * HOP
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
    one, other = (_spectra(sound, start + lag - HOP // 2, end + lag + HOP // 2) for lag in (0, copy.lag))
    agreement = _agreement(one, other, slice(None))
    middles = HOP // 2 + HOP * np.arange(len(agreement))
    for lag in (0, copy.lag):
        spoken = speech_at(sound, start + lag + middles)
        if np.count_nonzero(spoken & (agreement >= CORE)) < max(SPEECH_FRAMES, np.count_nonzero(spoken) / 3):
            return False
    return not is_music(sound, start, end)


def _finding(copy: Copy) -> Finding:
    start_s, end_s, lag_s = copy.start / RATE, copy.end / RATE, copy.lag / RATE
    detail = (
        f"{end_s - start_s:.1f} s of speech repeat the waveform at {clock(start_s)}, at {copy.gain_db:+.0f} dB "
        f"(agreement in phase {copy.agreement:.2f}, where 1 is exact); either may be the original"
    )
    return finding(Sign.COPY, detail, start_s + lag_s, end_s + lag_s, other_s=start_s)
