"""Every sign that `trace` reports, with its innocent causes and how often untouched recordings show it.

The counts in `untouched.json` are written by `benchmarks/untouched.py`.
"""

import json
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from importlib.resources import files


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
    TIME_JUMP = "time_jump"
    JOIN = "join"
    EDIT_LIST = "edit_list"
    SILENCE = "silence"
    BACKGROUND_STEP = "background_step"
    COPY = "copy"
    HUM = "hum"
    DATE = "date"
    MICROPHONE = "microphone"


class Topic(StrEnum):
    """What a check looks for."""

    FILE = "tags, structure and damage"
    CODING = "earlier MP3, AAC or Vorbis coding, and limits of the band"
    OTHER_CODING = "earlier Opus or telephone coding"
    GRID_JUMPS = "jumps in a frame grid"
    SILENCE = "digital silence"
    STEPS = "steps in the background"
    COPIES = "copied speech"
    PHASE_JUMPS = "jumps in the phase of mains hum"
    DATE = "the date, by mains hum"
    MICROPHONE = "changes of microphone"
    SOUND = "signs in the sound"
    OTHER_TRACKS = "signs in the other audio tracks"
    SYNTHETIC = "synthetic speech"


@dataclass(frozen=True)
class About:
    """What a reader needs to weigh a sign. One with a `topic` is counted wherever that check could be made."""

    kind: Kind
    innocent: str
    topic: Topic | None = None


FORGEABLE = "Tags and structure can be forged or stripped, and sharing or converting a file rewrites them."
DESCRIBES = "It describes the file, and is no sign of editing."

SIGNS = {
    Sign.FORMAT: About(Kind.ORIGIN, FORGEABLE),
    Sign.WRITER: About(Kind.ORIGIN, FORGEABLE),
    Sign.HISTORY: About(Kind.ORIGIN, FORGEABLE),
    Sign.CONTRADICTION: About(
        Kind.ORIGIN, "A wrong clock, or a program that converted or renamed the file and kept old tags.", Topic.FILE
    ),
    Sign.DAMAGE: About(Kind.ORIGIN, "A recorder that died, or a broken transfer.", Topic.FILE),
    Sign.GATING: About(Kind.ORIGIN, "A noise gate, or a call that sends nothing in pauses."),
    Sign.FRAME_GRID: About(
        Kind.CODING, "Most recorders store MP3 or AAC, and exporting or sharing a file converts it.", Topic.CODING
    ),
    Sign.BAND_LIMIT: About(
        Kind.BAND, "A call, a headset, or a recorder that works at a lower rate than it stores.", Topic.CODING
    ),
    Sign.GRID_JUMP: About(
        Kind.CUT, "Samples dropped in capture, or recordings joined or shortened openly.", Topic.GRID_JUMPS
    ),
    Sign.PHASE_JUMP: About(
        Kind.CUT, "A pause, dropped samples, a moved microphone, or an appliance that switches.", Topic.PHASE_JUMPS
    ),
    Sign.TIME_JUMP: About(Kind.CUT, "A recorder that was paused, or a fault in the clock of the reference."),
    Sign.JOIN: About(Kind.CUT, "A stream that was saved in pieces, or a recorder that was paused.", Topic.FILE),
    Sign.EDIT_LIST: About(Kind.CUT, "A recording that was shortened openly in a player or a phone.", Topic.FILE),
    Sign.SILENCE: About(Kind.CUT, "A mute button, lost packets, or a recorder that fell behind.", Topic.SILENCE),
    Sign.BACKGROUND_STEP: About(
        Kind.CUT, "A machine that starts or stops, a door, or a change of gain or of noise suppression.", Topic.STEPS
    ),
    Sign.COPY: About(Kind.COPY, "A recorded announcement, a replay, or an echo on the line.", Topic.COPIES),
    Sign.HUM: About(Kind.HUM, "Hum is usual near mains power. It can also be added, or come from a replay."),
    Sign.DATE: About(
        Kind.TIME, "It dates the hum: a replay that was recorded again, or added hum, has its own time.", Topic.DATE
    ),
    Sign.MICROPHONE: About(
        Kind.MICROPHONE, "A phone that was moved or covered, or a talker who changed seats.", Topic.MICROPHONE
    ),
}


@cache
def on_untouched(sign: Sign) -> str:
    """Say how often recordings that nobody edited showed a sign."""
    if sign is Sign.TIME_JUMP:
        return "Not measured, for want of real recordings with a record of their grid."
    if SIGNS[sign].topic is None:
        return DESCRIBES
    own = json.loads(files(__package__).joinpath("untouched.json").read_text())[sign]
    amount = f"{own['shown']} of {own['recordings']} real recordings ({own['seconds'] // 60} minutes in all)"
    return f"{amount} were given a date in a record of other days." if sign is Sign.DATE else f"{amount} showed it."
