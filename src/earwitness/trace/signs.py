"""Every sign that `trace` reports, with its innocent causes and how often untouched recordings show it.

The rates are those that `benchmarks/trace.py` prints.
"""

from dataclasses import dataclass
from enum import StrEnum


class Kind(StrEnum):
    """What a finding is about."""

    ORIGIN = "origin"
    CODING = "coding"
    BAND = "band"
    CUT = "cut"
    COPY = "copy"
    HUM = "hum"
    TIME = "time"
    MICROPHONE = "microphone"


class Sign(StrEnum):
    """What was measured. Programs test these; `Finding.detail` is only for people."""

    FORMAT = "format"
    WRITER = "writer"
    HISTORY = "history"
    CONTRADICTION = "contradiction"
    DAMAGE = "damage"
    GATING = "gating"
    FRAME_GRID = "frame_grid"
    BAND_LIMIT = "band_limit"
    GRID_JUMP = "grid_jump"
    PHASE_JUMP = "phase_jump"
    JOIN = "join"
    EDIT_LIST = "edit_list"
    SILENCE = "silence"
    BACKGROUND_STEP = "background_step"
    COPY = "copy"
    HUM = "hum"
    DATE = "date"
    MICROPHONE = "microphone"


@dataclass(frozen=True)
class About:
    """What a reader needs to weigh a sign."""

    kind: Kind
    innocent: str
    on_untouched: str


FORGEABLE = "Tags and structure can be forged or stripped, and sharing or converting a file rewrites them."
DESCRIBES = "It describes the file, and is no sign of editing."
UNMEASURED = "Not measured."

SIGNS = {
    Sign.FORMAT: About(Kind.ORIGIN, FORGEABLE, DESCRIBES),
    Sign.WRITER: About(Kind.ORIGIN, FORGEABLE, DESCRIBES),
    Sign.HISTORY: About(Kind.ORIGIN, FORGEABLE, DESCRIBES),
    Sign.CONTRADICTION: About(
        Kind.ORIGIN,
        "A wrong clock, or a program that converted, trimmed or tagged the file and kept old tags.",
        UNMEASURED,
    ),
    Sign.DAMAGE: About(
        Kind.ORIGIN, "A recorder that died, a broken transfer, or a stream saved in pieces.", UNMEASURED
    ),
    Sign.GATING: About(Kind.ORIGIN, "A noise gate, or a call that sends nothing in pauses.", UNMEASURED),
    Sign.FRAME_GRID: About(
        Kind.CODING, "Most recorders store MP3 or AAC, and exporting or sharing a file converts it.", UNMEASURED
    ),
    Sign.BAND_LIMIT: About(
        Kind.BAND, "A call, a Bluetooth headset, or a recorder that works at a lower rate than it stores.", UNMEASURED
    ),
    Sign.GRID_JUMP: About(
        Kind.CUT, "Samples dropped in playback or capture, or recordings joined or shortened openly.", UNMEASURED
    ),
    Sign.PHASE_JUMP: About(
        Kind.CUT, "A paused recorder, dropped samples, a moved microphone, or an appliance that switches.", UNMEASURED
    ),
    Sign.JOIN: About(Kind.CUT, "A stream that was saved in pieces, or a recorder that was paused.", UNMEASURED),
    Sign.EDIT_LIST: About(Kind.CUT, "A recording that was shortened openly in a player or a phone.", UNMEASURED),
    Sign.SILENCE: About(Kind.CUT, "A mute button, lost packets, or a recorder that fell behind.", UNMEASURED),
    Sign.BACKGROUND_STEP: About(
        Kind.CUT, "A machine that starts or stops, a door, or a change of gain or of noise suppression.", UNMEASURED
    ),
    Sign.COPY: About(Kind.COPY, "A recorded announcement, a replay, or an echo on the line.", UNMEASURED),
    Sign.HUM: About(Kind.HUM, "Hum is usual near mains power. It can also be added, or come from a replay.", DESCRIBES),
    Sign.DATE: About(
        Kind.TIME, "It dates the hum: a replay that was recorded again, or added hum, has its own time.", UNMEASURED
    ),
    Sign.MICROPHONE: About(
        Kind.MICROPHONE, "A phone that was moved or covered, or a talker who changed seats.", UNMEASURED
    ),
}
