"""The `device` commands."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from earwitness.base.errors import AudioError, UsageError
from earwitness.base.tables import Cell
from earwitness.cli import device_compare, options, output
from earwitness.cli.commands import App
from earwitness.cli.output import say, say_json, say_table

if TYPE_CHECKING:
    from earwitness.device.identify.identification import Identification, Identifications
    from earwitness.device.identify.model import DeviceModel
    from earwitness.device.scan.changes import Scan, Scans

app = App(help="Which device recorded it.", no_args_is_help=True)

Paths = Annotated[list[Path], typer.Argument(metavar="PATH...", help="Recordings, or folders of them.")]
ModelOut = Annotated[Path, typer.Option("--out", help="Model file to write.")]
Plot = Annotated[Path | None, typer.Option("--plot", help="Draw the first 20 recordings into a PNG, PDF or SVG file.")]
READ = ("track", "damage")  # columns of both tables
DENOISER_HELP = "For the paper's method: none, tv, nlm, bilateral, wavelet, dncnn or autoencoder. [default: dncnn]"


@app.command()
def train(
    folder: Annotated[Path, typer.Argument(help="A folder of <device>/<recordings>.")],
    out: ModelOut,
    method: Annotated[str, typer.Option(help="default, or paper for that of Cuccovillo et al.")] = "default",
    denoiser: Annotated[str | None, typer.Option(help=DENOISER_HELP)] = None,
    denoiser_model: Annotated[Path | None, typer.Option(help="A network from `device train-denoiser`.")] = None,
    track: options.Track = None,
    channel: options.Channel = None,
    format: options.Format = None,
    workers: output.WorkerCount = None,
    as_json: output.Json = False,
) -> None:
    """Enrol devices, and print their accuracy, cross-validated by recording."""
    from earwitness.device.identify.enrolment import train_devices

    model = train_devices(
        folder,
        out,
        method=method,
        denoiser=denoiser,
        denoiser_model=denoiser_model,
        channel=channel,
        workers=workers,
        track=track,
        format=format,
    )
    if as_json:
        say_json(model)
    else:
        _say_enrolment(model)
    for skipped in model.left_out:
        say(f"left out {skipped.file}: {skipped.reason}", err=True)
    for warning in model.warnings:
        say(f"warning: {warning}", err=True)
    output.finish_batch(len(model.left_out), len(model.left_out) + sum(device.recordings for device in model.devices))


def _say_enrolment(model: "DeviceModel") -> None:
    validation, rows = model.validation, []
    for index, device in enumerate(model.devices):
        counts = validation.confusions[index] if validation else [0] * len(model.devices)
        others = [
            f"{other.name} ({n})" for other, n in zip(model.devices, counts, strict=True) if n and other != device
        ]
        right = f"{counts[index]} of {sum(counts)}" if sum(counts) else "not tested"
        rows.append((device.name, device.recordings, round(device.speech_s), right, ", ".join(others)))
    say_table(("device", "recordings", "speech_s", "right", "taken_for"), rows)
    if validation:
        say("", f"Accuracy, cross-validated by recording: {validation.accuracy:.1%} of {validation.recordings}.")
        say(
            f"Default method on 4 s of a held-out recording: {validation.segment_accuracy:.1%} clean, "
            f"{validation.noisy_segment_accuracy:.1%} in simulated noise.",
            f"Enrolled devices named: {validation.named:.1%}. Devices left out and given no name: "
            f"{validation.strangers_refused:.1%}.",
        )


@app.command()
def identify(
    paths: Paths,
    model: Annotated[Path, typer.Option(help="A model from `device train`.")],
    out: output.Out = None,
    plot: Plot = None,
    report: output.Report = None,
    case: output.CaseNumber = "",
    examiner: output.Examiner = "",
    notes: output.Notes = "",
    track: options.Track = None,
    channel: options.Channel = None,
    format: options.Format = None,
    time: options.Times = None,
    labels: options.Labels = None,
    label: options.Label = None,
    workers: output.WorkerCount = None,
    scheduler: output.Scheduler = None,
    as_json: output.Json = False,
) -> None:
    """Say which enrolled device made each recording, or that none of them did."""
    from earwitness.device.identify.identification import identify_device

    _check_outputs([*paths, model, labels], out, plot, report)
    exhibits = options.exhibits(paths, time=time, labels=labels, label=label, batch=True)
    found = identify_device(
        exhibits, model, track=track, channel=channel, format=format, workers=workers, scheduler=scheduler
    )
    columns = ("file", "closest", "device", "probability", "problem", "verdict", *READ, "log10_lr", "reason")
    rows = [
        (
            one.file,
            one.closest,
            one.device,
            one.probability,
            one.problem,
            one.verdict,
            *_read(one),
            one.log10_lr,
            one.reason,
        )
        for one in found.results
    ]
    _say(found if as_json else None, columns, rows, out)
    _draw(found, plot, report, (case, examiner, notes))
    _finish(found.results)


@app.command()
def scan(
    paths: Paths,
    out: output.Out = None,
    plot: Plot = None,
    report: output.Report = None,
    case: output.CaseNumber = "",
    examiner: output.Examiner = "",
    notes: output.Notes = "",
    track: options.Track = None,
    channel: options.Channel = None,
    format: options.Format = None,
    time: options.Times = None,
    labels: options.Labels = None,
    label: options.Label = None,
    workers: output.WorkerCount = None,
    scheduler: output.Scheduler = None,
    as_json: output.Json = False,
) -> None:
    """Look for changes of microphone within each recording."""
    from earwitness.device.scan.changes import scan_device

    _check_outputs([*paths, labels], out, plot, report)
    exhibits = options.exhibits(paths, time=time, labels=labels, label=label, batch=True)
    found = scan_device(exhibits, track=track, channel=channel, format=format, workers=workers, scheduler=scheduler)
    rows: list[Sequence[Cell]] = []
    for one in found.results:
        changes: list[Sequence[Cell]] = [
            (one.file, at.time_s, at.strength, "", f"change at {at.time_s:.1f} s") for at in one.changes
        ]
        verdict = f"{one.verdict}: {one.reason}" if one.reason else one.verdict
        rows += [(*row, *_read(one)) for row in changes or [(one.file, None, one.strength, one.problem, verdict)]]
    _say(found if as_json else None, ("file", "change_s", "strength", "problem", "verdict", *READ), rows, out)
    _draw(found, plot, report, (case, examiner, notes))
    _finish(found.results)


app.command()(device_compare.compare)


@app.command("train-denoiser")
def train_denoiser(
    name: Annotated[str, typer.Argument(help="dncnn or autoencoder.")],
    speech: Annotated[Path, typer.Argument(help="A folder of clean speech.")],
    out: ModelOut,
    noise: Annotated[Path | None, typer.Option(help="A folder of noise, for the autoencoder.")] = None,
    microphones: Annotated[
        Path | None, typer.Option(help="A folder of impulse responses to play speech through.")
    ] = None,
    minutes: Annotated[float, typer.Option(min=0.001, help="Stop after this long.")] = 45,
) -> None:
    """Train a denoising network on your own audio, on CUDA where there is one. Needs the train extra."""
    from earwitness.training.denoise.denoisers import train_denoiser

    train_denoiser(name, speech, out, noise=noise, microphones=microphones, minutes=minutes)


def _check_outputs(inputs: Sequence[Path | None], out: Path | None, plot: Path | None, report: Path | None) -> None:
    if plot and plot.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise UsageError(f"{plot}: a plot's name must end in .png, .pdf or .svg")
    output.check_outputs(inputs, out, plot, report=report)


def _read(one: "Identification | Scan") -> tuple[Cell, Cell]:
    from earwitness.exhibit.losses import losses

    if one.exhibit is None:
        return None, None
    facts = one.exhibit.facts
    return f"{facts.track} of {facts.tracks}" if facts.tracks > 1 else None, losses(one.exhibit.damage)


def _say(whole: object, columns: Sequence[str], rows: Sequence[Sequence[Cell]], out: Path | None) -> None:
    if out or not whole:
        say_table(columns, rows, out)
    if whole:
        say_json(whole)


def _draw(found: "Identifications | Scans", plot: Path | None, report: Path | None, case: tuple[str, str, str]) -> None:
    if plot or report:
        from earwitness.report.device import write_device_plot, write_device_report
        from earwitness.report.page import CaseDetails

        if report:
            write_device_report(found, report, CaseDetails(*case, output.command_line()))
        if plot and not all(one.problem for one in found.results):
            write_device_plot(found, plot)


def _finish(results: "Sequence[Identification] | Sequence[Scan]") -> None:
    if len(results) == 1 and results[0].problem:
        raise AudioError(results[0].file, results[0].problem)
    output.finish_batch(sum(bool(one.problem) for one in results), len(results))
