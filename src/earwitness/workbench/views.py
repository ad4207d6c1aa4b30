"""Results as the page shows them. The sentences are the report's own, so that the two never disagree."""

from typing import TYPE_CHECKING, Any

import earwitness
from earwitness.base.records import plain
from earwitness.evidence import verbal
from earwitness.exhibit.losses import loss, losses
from earwitness.report import text
from earwitness.report.matrix import Layout, in_words
from earwitness.speaker.comparison import Cell, Matrix
from earwitness.speaker.inspect import Inspection
from earwitness.workbench.folder import Folder

if TYPE_CHECKING:
    from earwitness.device.identify.identification import Identification
    from earwitness.device.identify.model import DeviceModel
    from earwitness.speaker.search.ranking import Search
    from earwitness.trace.findings import Trace

View = dict[str, Any]


def engines() -> View:
    """Describe each engine, by its name."""
    return {each.name: plain(each) for each in earwitness.list_models()}


def inspection(found: Inspection) -> View:
    """Describe a recording and its voices."""
    tracks = [
        {"stored_as": text.stored_as(own.facts), "level": text.level(own.facts), "treated": str(own)} | plain(own.facts)
        for own in found.tracks_read
    ]
    voices = [plain(each) | {"quality": text.conditions(each.conditions)} for each in found.voices]
    damage = [plain(each) | {"text": loss(each)} for each in found.damage]
    view: View = plain(found)
    return view | {"tracks_read": tracks, "voices": voices, "damage": damage}


def trace(found: "Trace") -> View:
    """List the signs of origin and editing."""
    from earwitness.trace.signs import DESCRIBES

    edits = found.edits
    findings = [
        plain(each) | {"edit": each in edits, "describes": each.on_untouched == DESCRIBES} for each in found.findings
    ]
    return {"summary": found.summary, "findings": findings, "checks": plain(found.checks)}


def matrix(found: Matrix, folder: Folder) -> View:
    """Lay out the ratios, with a row for each questioned voice."""
    layout, parties = Layout(found), (*found.known, *found.questioned)
    validation = next((c.finding.validation for c in found.cells if c.finding and c.finding.validation), None)
    used = {
        side: {each.name: [*map(text.selection, each.analyses, each.voices)] for each in own}
        for side, own in (("known", found.known), ("questioned", found.questioned))
    }
    damaged = {each.facts.file: losses(each.damage) for party in parties for each in party.analyses if each.damage}
    return {
        "known": [each.name for each in found.known],
        "rows": [
            {
                "name": layout.voice(row[0]),
                "heard": layout.heard(row[0]),
                "cells": [_cell(c, layout, folder) for c in row],
            }
            for row in layout.rows
        ],
        "used": used,
        "comparisons": found.comparisons,
        "propositions": plain(found.propositions),
        "population": validation and folder.plain(text.population(validation, found.population)),
        "engine": plain(found.engine),
        "notes": [*found.notes, *(f"Damage in {name}: {lost}." for name, lost in damaged.items())],
        "caution": text.NOT_IDENTITY,
        "scale": verbal.SCALE,
    }


def _cell(cell: Cell, layout: Layout, folder: Folder) -> View:
    view: View = plain(cell) | {"problem": cell.problem and folder.plain(cell.problem)}
    if cell.log10_lr is None or cell.allowed_log10_lr is None or cell.finding is None:
        return view
    validation = cell.finding.validation
    return view | {
        "ratio": verbal.ratio_text(cell.log10_lr),
        "direction": verbal.direction(cell.log10_lr),
        "in_words": in_words(cell.log10_lr),
        "verbal": verbal.verbal(cell.log10_lr),
        "conclusion": text.conclusion(cell.log10_lr, cell.known),
        "allowed": [verbal.ratio_text(cell.allowed_log10_lr), verbal.strength(cell.allowed_log10_lr)],
        "by_chance": cell in layout.supporting and not layout.stands_out(cell),
        "remarks": text.remarks(cell.finding),
        "interval": cell.finding.interval and [*map(verbal.ratio_text, cell.finding.interval)],
        "bounds": validation and [*map(verbal.ratio_text, validation.bounds)],
    }


def devices(model: "DeviceModel", folder: Folder) -> View:
    """Describe an enrolment."""
    left_out = [f"Left out {each.file}: it {each.reason}." for each in model.left_out]
    notes = [*map(folder.plain, [*model.warnings, *left_out])]
    return {"devices": plain(model.devices), "validation": plain(model.validation), "notes": notes}


def device(found: "Identification") -> View:
    """Give the answer for one recording."""
    view: View = plain(found)
    return view | {"exhibit": None}


def search(found: "Search", folder: Folder) -> View:
    """List the leads, and what was not searched."""
    hits = [plain(each) | {"file": folder.name(each.file), "times": text.turns(each.ranges, 3)} for each in found.hits]
    skipped = [{"file": folder.name(each.file), "reason": folder.plain(each.reason)} for each in found.skipped]
    return {"hits": hits, "skipped": skipped, "recordings": found.recordings, "engine": found.engine.name}
