"""The `inspect` and `search` commands."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from earwitness.base.errors import AudioError, UsageError
from earwitness.base.files import walk
from earwitness.cli import options, output
from earwitness.cli.output import say

if TYPE_CHECKING:
    from earwitness.speaker.search.ranking import Search


def inspect(
    files: Annotated[list[str], typer.Argument(help="Recordings, or folders of them.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")] = False,
    track: options.Track = None,
    channel: options.AnyChannel = None,
    format: options.Format = None,
    time: options.Times = None,
    labels: options.Labels = None,
    label: options.Label = None,
    voices: options.VoiceCount = None,
    rttm: Annotated[Path | None, typer.Option(help="Write the voices' times as RTTM.")] = None,
    audacity: Annotated[Path | None, typer.Option(help="Write the voices' times as Audacity labels.")] = None,
) -> None:
    """Show format, hash, level, speech, noise and voices."""
    from earwitness.audio.labels import write_audacity, write_rttm
    from earwitness.base.workers import threaded
    from earwitness.exhibit.guard import guarded
    from earwitness.exhibit.selection import with_channel
    from earwitness.report.text import inspection_lines
    from earwitness.speaker.inspect import inspect as run

    names = [str(each) for file in files for each in (walk([file])[0] if Path(file).is_dir() else [file])]
    if not names or (len(names) > 1 and (rttm or audacity)):
        raise UsageError("--rttm and --audacity take one recording" if names else f"{files[0]}: holds no files")
    output.check_outputs([*names, labels], rttm, audacity)
    exhibits = options.exhibits(
        names, track=track, format=format, time=time, labels=labels, label=label, voices=voices, batch=True
    )
    refused = 0
    for found in threaded(lambda exhibit: guarded(exhibit.title, run, exhibit), with_channel(exhibits, channel)):
        if isinstance(found, AudioError):
            refused += 1
            say(f"error: {found}", err=True)
            continue
        if as_json:
            output.say_json(found)
        else:
            say(*inspection_lines(found))
        turns = {f"voice{voice.number}": voice.ranges for voice in found.voices}
        if rttm:
            write_rttm(rttm, found.file, turns)
        if audacity:
            write_audacity(audacity, turns)
    if refused == len(names):
        raise typer.Exit(1)
    output.finish_batch(refused, len(names))


def search(
    recordings: Annotated[list[str], typer.Argument(metavar="VOICE...", help="Recordings of the voice to look for.")],
    folder: Annotated[Path | None, typer.Option("--in", help="The archive.")] = None,
    index: Annotated[Path | None, typer.Option(help="Keep voiceprints in this file, for later searches.")] = None,
    top: Annotated[int, typer.Option(min=1, help="How many recordings to list.")] = 20,
    out: Annotated[Path | None, typer.Option(help="Write the hits to a .csv or an .html file.")] = None,
    as_json: output.Json = False,
    report: output.Report = None,
    engine: options.EngineChoice = None,
    track: options.Track = None,
    channel: options.AnyChannel = None,
    format: options.Format = None,
    time: options.Times = None,
    labels: options.Labels = None,
    label: options.Label = None,
    voice: options.VoiceNumber = None,
    workers: output.WorkerCount = None,
    scheduler: output.Scheduler = None,
) -> None:
    """Rank an archive by a voice. Hits are leads, not evidence."""
    from earwitness.exhibit.losses import losses
    from earwitness.exhibit.selection import with_channel
    from earwitness.speaker.search.ranking import search as run

    if out and out.suffix.lower() in (".html", ".htm"):
        out, report = None, out
    output.check_outputs([*recordings, folder, labels, engine], out, report=report)
    if index and index.resolve() in [path.resolve() for path in (out, report) if path]:
        raise UsageError(f"{index}: cannot be both the index and the list of hits")
    chosen = options.exhibits(
        recordings, track=track, format=format, time=time, labels=labels, label=label, voice=voice
    )
    wanted = with_channel(chosen, channel)
    result = run([*wanted], folder, index=index, top=top, engine=engine, workers=workers, scheduler=scheduler)
    if as_json:
        output.say_json(result)
    if out or not (as_json or report):
        _hit_table(result, out)
    if report:
        from earwitness.report.page import CaseDetails
        from earwitness.report.speaker import write_search

        write_search(result, report, CaseDetails(command=output.command_line()))
    for analysis in result.voice:
        if analysis.damage:
            say(f"damage in {analysis.facts.file}: {losses(analysis.damage)}", err=True)
    for each in result.skipped:
        say(f"not searched: {each.file}: {each.reason}", err=True)
    kinds = Counter(each.duplicate for each in result.skipped)
    say(
        f"Searched {result.recordings} recordings ({result.segments} segments) with {result.engine.name}; analysed "
        f"{result.analysed} new files; left out {kinds[True]} duplicates and {kinds[False]} others.",
        result.caution,
        err=True,
    )
    if kinds[False]:
        raise typer.Exit(output.PARTIAL)


def _hit_table(result: "Search", out: Path | None) -> None:
    from earwitness.audio.ranges import describe

    columns = ("rank", "file", "score", "expected_false", "voice", "times", *(["sha256"] if out else []))
    rows = [
        (h.rank, h.file, h.score, h.expected_false, h.voice, describe(h.ranges, None if out else 3), h.sha256)[
            : len(columns)
        ]
        for h in result.hits
    ]
    output.say_table(columns, rows, out)
