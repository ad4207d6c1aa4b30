"""The report of `trace`."""

from matplotlib.figure import Figure

from earwitness.base.types import PathLike
from earwitness.report.page import CaseDetails, write_page
from earwitness.report.trace_plots import hum_plot, timeline_plot
from earwitness.trace.findings import Trace, Traces

MOST_DRAWN = 20  # recordings


def trace_figures(one: Trace) -> dict[str, Figure]:
    """Draw what the macro `recording` of `trace_parts.html` shows. A refused recording has no figures."""
    figures = {"timeline": timeline_plot(one)} if one.facts else {}
    return figures | ({"hum": hum_plot(one.hum)} if one.hum else {})


def write_traces(found: Traces, path: PathLike, details: CaseDetails | None = None) -> None:
    """Write one self-contained page. Every recording has its findings, and the first 20 are drawn."""
    drawn = [(one, trace_figures(one) if index < MOST_DRAWN else {}) for index, one in enumerate(found.results)]
    inputs = [*(one.file for one in found.results), *found.mains]
    write_page(path, "trace.html", details or CaseDetails(), inputs=inputs, found=found, drawn=drawn)
