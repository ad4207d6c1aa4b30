"""Run every check on each recording, and put the findings on one timeline."""

from dataclasses import replace
from functools import partial

from earwitness.audio.recording import Source
from earwitness.base.jobs import Job, running
from earwitness.base.types import PathLike
from earwitness.base.workers import Workers
from earwitness.device.reading import Sources, device_exhibit, each_recording
from earwitness.device.scan.changes import scan_device
from earwitness.exhibit.mono import Mono
from earwitness.exhibit.selection import Exhibit, as_exhibit
from earwitness.trace.findings import Check, finding
from earwitness.trace.findings import Trace as Trace
from earwitness.trace.findings import Traces as Traces
from earwitness.trace.signs import Sign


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

    Each recording is examined whole, whatever times or voice an `Exhibit` chooses.
    """

    def whole(source: Source | Exhibit) -> Exhibit:
        return device_exhibit(replace(as_exhibit(source), times=None, voice=None, voices=None), channel, track, format)

    with running(job):
        where = Workers(workers, scheduler)
        return Traces(
            each_recording(partial(_trace), Trace, recordings, choose=whole, workers=where, description="Tracing")
        )


def _trace(threads: int, mono: Mono) -> Trace:
    audio = mono.reader.audio(mono.track)
    facts = audio.facts
    found = [finding(Sign.FORMAT, f"{facts.codec} in {facts.container}, {facts.sample_rate} Hz")]
    found += [finding(Sign.DAMAGE, each.detail, each.start_s, each.end_s) for each in facts.damage]
    scan = scan_device(replace(mono.reader.exhibit, track=mono.track), workers=threads).results[0]
    found += [finding(Sign.MICROPHONE, "the colour of the sound changes", each.time_s) for each in scan.changes]
    checks = [
        Check("changes of microphone", not scan.problem, scan.problem),
        Check("synthetic speech", False, "it is not tested"),
    ]
    return Trace(facts.file, "", facts, found, checks, audio.tags())
