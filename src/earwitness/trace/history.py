"""Run every check on each recording, and put the findings on one timeline."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from operator import call
from typing import Any

from earwitness.audio.recording import Source
from earwitness.audio.stream import Facts
from earwitness.base.errors import AudioError
from earwitness.base.jobs import Job, running
from earwitness.base.types import PathLike
from earwitness.base.workers import Workers, threaded
from earwitness.device.reading import Sources, device_exhibit, each_recording
from earwitness.device.scan.changes import Change, Scan, scan_device
from earwitness.exhibit.mono import Mono
from earwitness.exhibit.reading import SILENT_DBFS
from earwitness.exhibit.selection import Exhibit, as_exhibit
from earwitness.models.file import shipped_model
from earwitness.trace.examine import examine_sound
from earwitness.trace.findings import Check, finding
from earwitness.trace.findings import Trace as Trace
from earwitness.trace.findings import Traces as Traces
from earwitness.trace.mains.reference import Reference, read_reference
from earwitness.trace.origin.account import origin_findings
from earwitness.trace.signs import Sign, Topic

SYNTHETIC = Check(Topic.SYNTHETIC, False, "it is not tested")


def trace_recording(
    recordings: Sources,
    *,
    mains: PathLike | None = None,
    channel: int | None = None,
    track: int | None = None,
    format: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    job: Job | None = None,
) -> Traces:
    """Look for signs of origin and of editing in a file, a folder, an array, an `Exhibit`, or a list of those.

    Each recording is examined whole, whatever times or voice an `Exhibit` chooses. `mains` is a record of the grid to
    date the hum against: a table of time and frequency, a folder of such tables, or a recording from a socket.
    """

    def whole(source: Source | Exhibit) -> Exhibit:
        return device_exhibit(replace(as_exhibit(source), times=None, voice=None, voices=None), channel, track, format)

    with running(job):
        where = Workers(workers, scheduler)
        reference = None if mains is None else read_reference(mains)
        task = partial(_trace, reference)
        results = each_recording(task, Trace, recordings, choose=whole, workers=where, description="Tracing")
    models = {name: digest for one in results for name, digest in one.models.items()}
    return Traces(results, reference.files if reference else {}, models)


def _trace(reference: Reference | None, threads: int, mono: Mono) -> Trace:
    audio = mono.reader.audio(mono.track)
    exhibit = replace(mono.reader.exhibit, track=mono.track)
    tasks: list[Callable[[], Any]] = [
        partial(examine_sound, audio, reference),
        partial(scan_device, exhibit, workers=max(threads - 1, 1)),
    ]
    sound, scans = threaded(call, tasks, 2) if threads > 1 else map(call, tasks)
    facts, tags, scan = audio.facts, audio.tags(), scans.results[0]
    if facts.peak_dbfs <= SILENT_DBFS and facts.track < facts.tracks and not mono.reader.exhibit.track:
        raise AudioError(facts.file, "is silent")  # so the next track is examined
    coded_earlier = any(each.sign is Sign.FRAME_GRID for each in sound.findings)
    found = [*origin_findings(facts, tags, audio.structure(), coded_earlier=coded_earlier), *sound.findings]
    found += [finding(Sign.MICROPHONE, _change(each), each.time_s) for each in scan.changes]
    found.sort(key=lambda each: -1 if each.start_s is None else each.start_s)
    checks = [*_checks_of_file(facts), *sound.checks, _check_of_microphone(scan), SYNTHETIC]
    models = {name.replace("_", " "): digest for name, digest in vars(scans).items() if isinstance(digest, str)}
    models["speech detector"] = shipped_model("presence", "presence").sha256
    return Trace(facts.file, "", facts, found, checks, tags, sound.hum, sound.levels_db, models)


def _change(change: Change) -> str:
    talker = ", and the voice seems to change too" if change.new_talker else ""
    return f"the sound changes as it does with another microphone (strength {change.strength:.2f} of 1){talker}"


def _check_of_microphone(scan: Scan) -> Check:
    if scan.problem:
        return Check(Topic.MICROPHONE, False, f"the recording {scan.problem}")
    return Check(Topic.MICROPHONE, True, f"inconclusive: {scan.reason}" if scan.reason else "")


def _checks_of_file(facts: Facts) -> Iterator[Check]:
    is_file = facts.container != "array"
    yield Check(Topic.FILE, is_file, "" if is_file else "samples in memory have none")
    if facts.tracks > 1:
        yield Check(Topic.OTHER_TRACKS, False, "one track is examined at a time (--track)")
