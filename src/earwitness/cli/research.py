"""The `score`, `validate` and `embed` commands."""

from pathlib import Path
from typing import Annotated

import typer

from earwitness.cli import options, output
from earwitness.cli.output import say


def score(
    trials: Annotated[Path, typer.Argument(help="A table of known and questioned, or a VoxCeleb or Kaldi list.")],
    root: Annotated[
        Path | None, typer.Option(help="The folder that the paths start from. [default: the list's]")
    ] = None,
    wav_scp: Annotated[Path | None, typer.Option(help="For a Kaldi list. [default: the one beside it]")] = None,
    out: output.Out = None,
    as_json: output.Json = False,
    engine: options.EngineChoice = None,
    population: options.Population = None,
    where: options.Where = None,
    known_conditions: options.Conditions = None,
    questioned_conditions: options.Conditions = None,
    track: options.Track = None,
    channel: options.AnyChannel = None,
    format: options.Format = None,
    voices: options.VoiceCount = None,
    workers: output.WorkerCount = None,
    scheduler: output.Scheduler = None,
) -> None:
    """Score many pairs, each file analysed once."""
    from earwitness.speaker.score import score as run
    from earwitness.speaker.trial_list import read_trials

    listed, settings = read_trials(trials, root=root, wav_scp=wav_scp), (known_conditions, questioned_conditions)
    files = {each.path for each in {each for pair in listed.pairs for each in pair}}
    output.check_outputs([*listed.files, engine, population, *files, *options.noises(*settings)], out)
    result = run(
        listed,
        engine=engine,
        channel=channel,
        voices=voices,
        workers=workers,
        scheduler=scheduler,
        track=track,
        format=format,
        population=population,
        where=options.filters(where),
        known_setting=options.setting(known_conditions),
        questioned_setting=options.setting(questioned_conditions),
    )
    if out or not as_json:
        output.say_table(*result.table(), out)
    if as_json:
        output.say_json(result)
    about, basis = result.engine, result.population.name if result.population else result.engine.population
    say(f"Engine {about.name}, SHA-256 {about.sha256[:16]}, calibrated on {basis}.", err=True)
    output.finish_batch(sum(trial.problem is not None for trial in result.trials), len(result.trials), "pairs")


def validate(
    population: Annotated[
        Path, typer.Argument(help="A folder of <speaker>/<sessions>, or a table of labelled scores.")
    ],
    engine: Annotated[
        list[str] | None, typer.Option(help="An engine to validate; repeat it to compare several.")
    ] = None,
    target_prior: Annotated[float, typer.Option(help="The prior of a same-speaker pair, for minDCF.")] = 0.01,
    where: options.Where = None,
    known_conditions: options.Conditions = None,
    questioned_conditions: options.Conditions = None,
    population_description: output.Description = "",
    out: output.Out = None,
    as_json: output.Json = False,
    report: output.Report = None,
    case: output.CaseNumber = "",
    examiner: output.Examiner = "",
    notes: output.Notes = "",
) -> None:
    """Measure the error rates on a population.

    Gives Cllr, EER, minDCF and misleading evidence, in the conditions stated.
    """
    from earwitness.speaker.validate import validate as run

    noises = options.noises(known_conditions, questioned_conditions)
    output.check_outputs([population, *(engine or []), *noises], out, report=report)
    result = run(
        population,
        engines=engine or (),
        where=options.filters(where),
        known_setting=options.setting(known_conditions),
        questioned_setting=options.setting(questioned_conditions),
        target_prior=target_prior,
    )
    columns = ("system", "speakers", *vars(result.systems[0].performance), "lower_bound", "upper_bound", "min_dcf")
    rows = [(s.system, s.speakers, *vars(s.performance).values(), *s.bounds, s.min_dcf) for s in result.systems]
    if as_json:
        output.say_json(result)
    if out:
        output.say_table(columns, rows, out)
    elif not as_json:
        names, *figures = zip(columns, *rows, strict=True)  # a column for each system fits a terminal
        output.say_table(names, figures)
    for step in dict.fromkeys(step for each in result.systems for step in each.steps):
        own = [each.system for each in result.systems if step in each.steps]
        say(step if len(own) == len(result.systems) else f"{', '.join(own)}: {step}", err=True)
    if report:
        from earwitness.report.page import CaseDetails
        from earwitness.report.speaker import write_validations

        details = CaseDetails(case, examiner, notes, output.command_line(), population_description)
        write_validations(result, report, details)
        say(f"Report: {report}", err=True)


def embed(
    paths: Annotated[list[str], typer.Argument(metavar="PATH...", help="Recordings, or folders of them.")],
    out: Annotated[Path, typer.Option(help="The .npz file to write.")],
    engine: options.EngineChoice = None,
    track: options.Track = None,
    channel: options.AnyChannel = None,
    format: options.Format = None,
    time: options.Times = None,
    labels: options.Labels = None,
    label: options.Label = None,
    voices: options.VoiceCount = None,
    workers: output.WorkerCount = None,
    scheduler: output.Scheduler = None,
) -> None:
    """Write an embedding of each voice, as NumPy arrays."""
    from earwitness.exhibit.selection import with_channel
    from earwitness.speaker.embed import embed as run
    from earwitness.speaker.embed import exhibits_in

    output.check_outputs([labels, engine], out)
    chosen = options.exhibits(
        paths, track=track, format=format, time=time, labels=labels, label=label, voices=voices, batch=True
    )
    exhibits = with_channel(exhibits_in(chosen), channel)
    result = run(exhibits, out, engine=engine, workers=workers, scheduler=scheduler)
    for each in (*result.skipped, *result.too_short):
        say(f"not embedded: {each.file}: {each.reason}", err=True)
    if not len(result.file):
        say(f"error: {out}: was not written, since no voice could be embedded", err=True)
        raise typer.Exit(1)
    count, size = result.embedding.shape
    say(f"{out}: {count} embeddings of {size} numbers, by {result.engine.name}, SHA-256 {result.engine.sha256[:16]}")
    output.finish_batch(len(result.skipped), len(exhibits))
