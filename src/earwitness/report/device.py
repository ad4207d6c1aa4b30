"""The reports of `device identify`, `device scan` and `device compare`, and the plots of the first two."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from earwitness.base.errors import EarwitnessError
from earwitness.base.files import atomic, check_output
from earwitness.base.types import PathLike
from earwitness.device.compare import DeviceComparison
from earwitness.device.identify.identification import Identification, Identifications
from earwitness.device.scan import changes as scan
from earwitness.device.scan.changes import Scan, Scans
from earwitness.evidence.verbal import ratio_text, times
from earwitness.exhibit.reading import Reading
from earwitness.report.device_plots import draw_confusions, draw_responses, draw_timeline, short
from earwitness.report.page import DOTS_PER_INCH, CaseDetails, new_plot, write_page
from earwitness.report.spectrogram import spectrogram

MOST_DRAWN = 20  # recordings


def write_device_report(
    found: Identifications | Scans | DeviceComparison, path: PathLike, details: CaseDetails | None = None
) -> None:
    """Write one self-contained page. Every recording is listed, and the first 20 that were analysed are drawn."""
    if isinstance(found, DeviceComparison):
        sides = [(one, _spectrogram(one)) for one in (found.first, found.second)]
        inputs, details = [one.facts.file for one, _ in sides], details or CaseDetails()
        write_page(
            path,
            "device_compare.html",
            details,
            inputs=inputs,
            found=found,
            sides=sides,
            count=times(found.log10_lr),
            ratio=ratio_text,
        )
        return
    drawn = [(one, _plot(one), _spectrogram(one.exhibit)) for one in _analysed(found)]
    context: dict[str, object] = {"found": found, "drawn": drawn, "ratio": ratio_text}
    if isinstance(found, Scans):
        template = "device_scan.html"
        context |= {"change_from": scan.CHANGE_FROM, "doubt_from": scan.DOUBT_FROM, "one_device": scan.ONE_DEVICE}
    else:
        template = "device_identify.html"
        confusions, axes = new_plot(3.5, 3.2)
        if found.model.validation:
            draw_confusions(axes, found.model)
        context |= {"confusions": confusions, "network": found.model.classifier.network}
    write_page(path, template, details or CaseDetails(), inputs=[one.file for one in found.results], **context)


def write_device_plot(found: Identifications | Scans, path: PathLike) -> None:
    """Draw the responses or the timelines of the first 20 recordings that were analysed, as PNG, PDF or SVG."""
    check_output(path, inputs=[one.file for one in found.results])
    if not (results := _analysed(found)):
        raise EarwitnessError(f"{path}: there is nothing to draw, since every recording was refused")
    figure = Figure((8, 2.6 * len(results)), DOTS_PER_INCH, layout="constrained")
    for one, axes in zip(results, figure.subplots(len(results), squeeze=False).flat, strict=True):
        _draw(axes, one)
        axes.set_title(f"{short(Path(one.file).name)}: {short(one.verdict)}", fontsize=10, parse_math=False)
    with atomic(path) as temporary:
        figure.savefig(temporary)


def _analysed(found: Identifications | Scans) -> Sequence[Identification | Scan]:
    results: Sequence[Identification | Scan] = found.results
    return [one for one in results if one.exhibit][:MOST_DRAWN]


def _draw(axes: Axes, one: Identification | Scan) -> None:
    if isinstance(one, Scan):
        draw_timeline(axes, one)
    elif one.responses:
        draw_responses(axes, one.responses)


def _plot(one: Identification | Scan) -> Figure:
    figure, axes = new_plot(7.2, 1.9 if isinstance(one, Scan) else 2.3)
    _draw(axes, one)
    return figure


def _spectrogram(read: Reading | None) -> Figure | None:
    """A result does not keep its audio, so a recording that came as an array has none."""
    if not (read and read.reader):
        return None
    return spectrogram(read, read.facts.track, {"Speech": read.speech}, channel=read.channel)
