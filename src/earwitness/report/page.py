"""One self-contained HTML page. It runs no script and loads nothing; users' text is escaped by the templates."""

import base64
import datetime
import io
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from earwitness.audio.ranges import describe
from earwitness.base.files import check_output, write_text
from earwitness.base.records import versions
from earwitness.base.types import PathLike
from earwitness.exhibit.losses import loss, losses

BLUE, ORANGE, INK, GREY = "#1f5fa8", "#c9590b", "#1a1a1a", "#8a8a8a"  # told apart in grey and by the colour-blind
DOTS_PER_INCH = 150


@dataclass(frozen=True)
class CaseDetails:
    """What the examiner adds to a report. `command` is the line that makes the same report again."""

    case: str = ""
    examiner: str = ""
    notes: str = ""
    command: str = ""
    population_description: str = ""
    date: datetime.date = field(default_factory=datetime.date.today)


def new_plot(width_in: float = 3.5, height_in: float = 2.8) -> tuple[Figure, Axes]:
    """Start a plot in the pages' style. The default size fits two to a row."""
    figure = Figure((width_in, height_in), DOTS_PER_INCH)
    left, bottom = 0.62 / width_in, 0.46 / height_in
    axes = figure.add_axes((left, bottom, 1 - left - 0.16 / width_in, 1 - bottom - 0.1 / height_in))
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(labelsize=7.5)
    axes.xaxis.label.set_fontsize(8.5)
    axes.yaxis.label.set_fontsize(8.5)
    return figure, axes


def data_uri(content: bytes, media_type: str) -> str:
    """Embed bytes in a page."""
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def picture(figure: Figure) -> str:
    """Embed a figure as PNG. In templates: `<img src="{{ figure | picture }}">`."""
    stored = io.BytesIO()
    figure.savefig(stored, format="png", metadata={"Software": None})
    return data_uri(stored.getvalue(), "image/png")


def css_text(text: str) -> str:
    """Spell every character as an escape, so that a user's text stays text inside a style sheet's quotes."""
    return "".join(f"\\{ord(character):06x}" for character in text)


def write_page(
    path: PathLike, template: str, details: CaseDetails, *, inputs: Iterable[PathLike] = (), **context: Any
) -> None:
    """Fill a template that extends `base.html`, and write it atomically, never over one of the `inputs`."""
    check_output(path, inputs=inputs)
    environment = Environment(
        loader=PackageLoader("earwitness.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"picture": picture, "times": describe, "loss": loss, "losses": losses, "css": css_text}
    write_text(path, environment.get_template(template).render(details=details, versions=versions(), **context))
