"""The `compare`, `score` and `validate` commands."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from earwitness.cli import options, output
from earwitness.cli.output import say

if TYPE_CHECKING:
    from earwitness.speaker.score import Trial


def compare(
    known: Annotated[list[str], typer.Option(metavar="FILE...", help="One or more recordings of the known speaker.")],
    questioned: Annotated[str, typer.Option(metavar="FILE", help="The recording in question.")],
    engine: options.EngineChoice = None,
    as_json: output.Json = False,
    report: output.Report = None,
    population: options.Population = None,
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
    audio: Annotated[bool, typer.Option("--audio", help="Put audio players in the report.")] = False,
) -> None:
    """Weigh a questioned voice against a known speaker."""
    from earwitness.exhibit.selection import with_channel
    from earwitness.report.text import comparison_lines
    from earwitness.speaker.compare import compare as run

    settings = options.setting(known_conditions), options.setting(questioned_conditions)
    noises = [str(each.noise) for each in settings if each and each.noise]
    others = [known_labels, questioned_labels, population, engine]
    output.check_outputs([*known, questioned, *others, *noises], report=report)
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
        [questioned],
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
    result = run(
        [*exhibits[:-1]],
        exhibits[-1],
        engine=engine,
        population=population,
        where=options.filters(where),
        known_setting=settings[0],
        questioned_setting=settings[1],
    )
    if as_json:
        output.say_json(result)
    else:
        say(*comparison_lines(result))
    if report:
        from earwitness.report.page import CaseDetails
        from earwitness.report.speaker import write_comparison

        write_comparison(result, report, CaseDetails(case, examiner, notes, output.command_line()), audio=audio)
        say(f"Report: {report}", err=True)
    if all(finding.problem for finding in result.findings):
        say(f"error: {questioned}: {result.findings[0].problem}", err=True)
        raise typer.Exit(1)


def score(
    trials: Annotated[Path, typer.Argument(help="A table with the columns known and questioned.")],
    out: output.Out = None,
    engine: options.EngineChoice = None,
    track: options.Track = None,
    channel: options.AnyChannel = None,
    format: options.Format = None,
    voices: options.VoiceCount = None,
    workers: output.WorkerCount = None,
    scheduler: output.Scheduler = None,
) -> None:
    """Score many pairs, each file analysed once. Paths are relative to the table."""
    from earwitness.speaker.score import read_trials
    from earwitness.speaker.score import score as run

    pairs = read_trials(trials)
    output.check_outputs({trials, engine, *(str(each.source) for pair in pairs for each in pair)}, out)
    result = run(
        pairs,
        engine=engine,
        channel=channel,
        voices=voices,
        workers=workers,
        scheduler=scheduler,
        track=track,
        format=format,
    )
    rows = [(t.known, t.questioned, t.score, t.log10_lr, t.problem, _damage(t)) for t in result.trials]
    output.say_table(("known", "questioned", "score", "log10_lr", "problem", "damage"), rows, out)
    about = result.engine
    say(f"Engine {about.name}, SHA-256 {about.sha256[:16]}, calibrated on {about.population}.", err=True)
    output.finish_batch(sum(trial.problem is not None for trial in result.trials), len(rows), "pairs")


def _damage(trial: "Trial") -> str:
    from earwitness.exhibit.losses import losses

    sides = (("known", trial.known_damage), ("questioned", trial.questioned_damage))
    return "; ".join(f"{side}: {losses(damage)}" for side, damage in sides if damage)


def validate(
    population: Annotated[
        Path, typer.Argument(help="A folder of <speaker>/<sessions>, or a table of labelled scores.")
    ],
    engine: Annotated[
        list[str] | None, typer.Option(help="An engine to validate; repeat it to compare several.")
    ] = None,
    where: options.Where = None,
    known_conditions: options.Conditions = None,
    questioned_conditions: options.Conditions = None,
    out: output.Out = None,
    as_json: output.Json = False,
    report: output.Report = None,
    case: output.CaseNumber = "",
    examiner: output.Examiner = "",
    notes: output.Notes = "",
) -> None:
    """Measure the error rates on a population.

    Gives Cllr, EER and misleading evidence, in the conditions stated.
    """
    from earwitness.speaker.validate import validate as run

    settings = options.setting(known_conditions), options.setting(questioned_conditions)
    noises = [str(each.noise) for each in settings if each and each.noise]
    output.check_outputs([population, *(engine or []), *noises], out, report=report)
    result = run(
        population,
        engines=engine or (),
        where=options.filters(where),
        known_setting=settings[0],
        questioned_setting=settings[1],
    )
    columns = ("system", "speakers", *vars(result.systems[0].performance), "lower_bound", "upper_bound")
    rows = [(each.system, each.speakers, *vars(each.performance).values(), *each.bounds) for each in result.systems]
    if as_json:
        output.say_json(result)
    if out:
        output.say_table(columns, rows, out)
    elif not as_json:
        names, *figures = zip(columns, *rows, strict=True)  # a column for each system fits a terminal
        output.say_table(names, figures)
    for step in dict.fromkeys(step for each in result.systems for step in each.steps):
        say(step, err=True)
    if report:
        from earwitness.report.page import CaseDetails
        from earwitness.report.speaker import write_validations

        write_validations(result, report, CaseDetails(case, examiner, notes, output.command_line()))
        say(f"Report: {report}", err=True)
