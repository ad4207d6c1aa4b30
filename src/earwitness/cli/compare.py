"""The `compare` command."""

from typing import Annotated, Any

import typer

from earwitness.cli import options, output
from earwitness.cli.output import say


def compare(
    known: Annotated[list[str], typer.Option(metavar="FILE...", help="One or more recordings of the known speaker.")],
    questioned: Annotated[list[str], typer.Option(metavar="FILE...", help="One or more recordings in question.")],
    engine: options.EngineChoice = None,
    as_json: output.Json = False,
    report: output.Report = None,
    population: options.Population = None,
    population_description: output.Description = "",
    where: options.Where = None,
    track: options.Track = None,
    channel: options.AnyChannel = None,
    format: options.Format = None,
    known_track: options.Track = None,
    known_channel: options.Channel = None,
    known_format: options.Format = None,
    known_time: options.Times = None,
    known_labels: options.Labels = None,
    known_label: options.Label = None,
    known_voice: options.VoiceNumber = None,
    known_voices: options.VoiceCount = None,
    known_conditions: options.Conditions = None,
    questioned_track: options.Track = None,
    questioned_channel: options.Channel = None,
    questioned_format: options.Format = None,
    questioned_time: options.Times = None,
    questioned_labels: options.Labels = None,
    questioned_label: options.Label = None,
    questioned_voice: options.VoiceNumber = None,
    questioned_voices: options.VoiceCount = None,
    questioned_conditions: options.Conditions = None,
    case: output.CaseNumber = "",
    examiner: output.Examiner = "",
    notes: output.Notes = "",
    audio: output.Players = False,
) -> None:
    """Weigh questioned voices against a known speaker."""
    from earwitness.exhibit.selection import with_channel
    from earwitness.report.text import comparison_lines
    from earwitness.speaker.compare import compare as run
    from earwitness.speaker.comparison import Comparison, Matrix

    noises = options.noises(known_conditions, questioned_conditions)
    others = [known_labels, questioned_labels, population, engine]
    output.check_outputs([*known, *questioned, *others, *noises], report=report)
    knowns = options.exhibits(
        known,
        track=known_track or track,
        channel=known_channel,
        format=known_format or format,
        time=known_time,
        labels=known_labels,
        label=known_label,
        voice=known_voice,
        voices=known_voices,
    )
    asked = options.exhibits(
        questioned,
        track=questioned_track or track,
        channel=questioned_channel,
        format=questioned_format or format,
        time=questioned_time,
        labels=questioned_labels,
        label=questioned_label,
        voice=questioned_voice,
        voices=questioned_voices,
    )
    exhibits = with_channel([*knowns, *asked], channel)
    sides: list[Any] = [exhibits[: len(known)], exhibits[len(known) :] if len(questioned) > 1 else exhibits[-1]]
    result: Comparison | Matrix = run(
        sides[0],
        sides[1],
        engine=engine,
        population=population,
        where=options.filters(where),
        known_setting=options.setting(known_conditions),
        questioned_setting=options.setting(questioned_conditions),
    )
    if as_json:
        output.say_json(result)
    elif isinstance(result, Matrix):
        output.say_matrix(result)
    else:
        say(*comparison_lines(result))
    if report:
        from earwitness.report.page import CaseDetails
        from earwitness.report.speaker import write_comparison

        details = CaseDetails(case, examiner, notes, output.command_line(), population_description)
        if isinstance(result, Matrix):
            from earwitness.report.case import write_matrix

            write_matrix(result, report, details, audio=audio)
        else:
            write_comparison(result, report, details, audio=audio)
        say(f"Report: {report}", err=True)
    if isinstance(result, Matrix):
        output.finish_matrix(result)
    elif all(finding.problem for finding in result.findings):
        say(f"error: {questioned[0]}: {result.findings[0].problem}", err=True)
        raise typer.Exit(1)
