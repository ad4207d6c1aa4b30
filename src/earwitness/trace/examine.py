"""The checks that listen to the sound itself."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from earwitness.audio.stream import Audio, Facts
from earwitness.base.types import Array
from earwitness.exhibit.reading import SILENT_DBFS
from earwitness.trace.background import SHORTEST_STEP_S, silence_findings, step_findings
from earwitness.trace.coding import band
from earwitness.trace.coding.grids import grid_findings
from earwitness.trace.copies.agreement import copy_findings
from earwitness.trace.findings import Check, Finding, HumTrack
from earwitness.trace.mains.examine import examine_mains
from earwitness.trace.mains.reference import Reference
from earwitness.trace.signs import Kind, Sign, Topic
from earwitness.trace.sweep import LOWEST_CODED_HZ, sweep

PICTURE_STEPS = 1_500
LOWEST_SPEECH_HZ = 4_000  # the lowest rate at which speech can be told from other sound


@dataclass(frozen=True, eq=False)
class Examined:
    """The findings in the sound, what was looked for, the hum, and the level for a picture."""

    findings: list[Finding]
    checks: list[Check]
    hum: HumTrack | None
    levels_db: Array


def examine_sound(audio: Audio, reference: Reference | None) -> Examined:
    """Look for earlier coding, cuts, copies and hum."""
    swept = sweep(audio)
    facts = audio.facts
    if facts.peak_dbfs <= SILENT_DBFS:
        return Examined([], [Check(Topic.SOUND, False, "the track is silent")], None, swept.levels_db[:0])
    found = [
        *band.band_findings(swept.power, facts),
        *grid_findings(swept.grids, facts),
        *silence_findings(swept.levels_db),
        *step_findings(swept.sound),
        *(copy_findings(swept.sound) if facts.sample_rate >= LOWEST_SPEECH_HZ else ()),
    ]
    cuts_s = [each.start_s for each in found if each.kind in (Kind.CUT, Kind.COPY) and each.start_s is not None]
    mains = examine_mains(swept.sound, facts.sample_rate / 2, reference, cuts_s)
    checks = [*_checks(facts, {each.sign for each in found}), *mains.checks]
    steps = np.unique(np.linspace(0, len(swept.levels_db), PICTURE_STEPS, endpoint=False).astype(int))
    levels_db = np.maximum.reduceat(swept.levels_db, steps) if len(swept.levels_db) else swept.levels_db
    return Examined([*found, *mains.findings], checks, mains.track, levels_db)


def _checks(facts: Facts, signs: set[Sign]) -> Iterator[Check]:
    """Say what was looked for. Each check is given with what stood in its way, if anything did."""
    too_low = f"a rate of {facts.sample_rate} Hz is too low"
    has_grid = bool(signs & {Sign.FRAME_GRID, Sign.GRID_JUMP})
    obstacles = {
        Topic.CODING: too_low * (facts.sample_rate < LOWEST_CODED_HZ),
        Topic.OTHER_CODING: "those codecs leave no frame grid that can be measured here",
        Topic.GRID_JUMPS: "no earlier MP3, AAC or Vorbis coding was found" * (not has_grid),
        Topic.SILENCE: "the recording falls silent by itself" * (Sign.GATING in signs),
        Topic.STEPS: f"it needs {SHORTEST_STEP_S:g} s of sound" * (facts.duration_s < SHORTEST_STEP_S),
        Topic.COPIES: too_low * (facts.sample_rate < LOWEST_SPEECH_HZ),
    }
    return (Check(name, not obstacle, obstacle) for name, obstacle in obstacles.items())
