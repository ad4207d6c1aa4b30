"""The `device compare` command."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from earwitness.cli import options, output

if TYPE_CHECKING:
    from earwitness.device.compare import DeviceComparison


def compare(
    first: Annotated[Path, typer.Argument(help="A recording.")],
    second: Annotated[Path, typer.Argument(help="Another, or the same one with other times.")],
    first_time: options.Times = None,
    second_time: options.Times = None,
    first_channel: options.Channel = None,
    second_channel: options.Channel = None,
    first_track: options.Track = None,
    second_track: options.Track = None,
    first_format: options.Format = None,
    second_format: options.Format = None,
    report: output.Report = None,
    case: output.CaseNumber = "",
    examiner: output.Examiner = "",
    notes: output.Notes = "",
    as_json: output.Json = False,
) -> None:
    """Give the likelihood ratio that one device made two recordings, with no enrolment."""
    from earwitness.device.compare import compare_devices

    output.check_outputs([first, second], report=report)
    found = compare_devices(
        *options.exhibits([first], time=first_time, channel=first_channel, track=first_track, format=first_format),
        *options.exhibits([second], time=second_time, channel=second_channel, track=second_track, format=second_format),
    )
    if as_json:
        output.say_json(found)
    else:
        output.say(*_lines(found))
    if report:
        from earwitness.report.device import write_device_report
        from earwitness.report.page import CaseDetails

        write_device_report(found, report, CaseDetails(case, examiner, notes, output.command_line()))


def _lines(found: "DeviceComparison") -> Iterator[str]:
    from earwitness.evidence.verbal import ratio_text
    from earwitness.exhibit.losses import losses

    yield f"Likelihood ratio {ratio_text(found.log10_lr)} (log10 {found.log10_lr:.2f}): {found.verbal}."
    yield f"One device: {found.same}"
    yield f"Two devices: {found.different}"
    yield "Compared from {:.0f} to {:.0f} Hz.".format(*found.band_hz)
    for read, through in ((found.first, found.first_through), (found.second, found.second_through)):
        if through:
            yield f"{read.facts.file} was first passed through {through}."
        if read.damage:
            yield f"Used what could be read of {read.facts.file}: {losses(read.damage)}."
    lowest, highest = map(ratio_text, found.bounds)
    costs = " and ".join(f"{each.cllr:.2f} on {name} recordings" for name, each in found.validation.items())
    yield f"For such audio the ratio is kept between {lowest} and {highest}. Its Cllr is {costs}."
