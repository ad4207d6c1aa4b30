"""The page for a whole case, and for one known speaker against several questioned recordings."""

from earwitness.base.files import walk
from earwitness.base.types import PathLike
from earwitness.case.run import CaseResult
from earwitness.report.exhibits import KNOWN, QUESTIONED, Shown, shown
from earwitness.report.matrix import Layout, in_words
from earwitness.report.page import CaseDetails, write_page
from earwitness.report.speaker import HELPERS, members
from earwitness.report.trace import trace_figures
from earwitness.speaker.comparison import Matrix


def write_matrix(matrix: Matrix, path: PathLike, details: CaseDetails, *, audio: bool = False) -> None:
    """Write a matrix's page. Only with `audio` does it hold anything that can be listened to."""
    own = [str(each.path) for party in (*matrix.known, *matrix.questioned) for each in party.exhibits if each.path]
    inputs, context = [*own, *members(matrix.population)], _context(matrix, audio, named=False)
    write_page(path, "case.html", details, inputs=inputs, case=None, **context)


def write_case(result: CaseResult, path: PathLike, details: CaseDetails, *, audio: bool = False) -> None:
    """Write a case's page. What `details` leaves empty is taken from the case file."""
    details = CaseDetails(
        details.case or result.case,
        details.examiner or result.examiner,
        details.notes or result.notes,
        details.command,
        details.population_description or result.population_description,
        details.date,
    )
    inputs, context = walk(result.inputs, hidden=True)[0], _context(result.matrix, audio, named=True)
    write_page(path, "case.html", details, inputs=inputs, case=result, trace_figures=trace_figures, **context)


def _context(matrix: Matrix | None, audio: bool, *, named: bool) -> dict[str, object]:
    readings: list[Shown] = []
    if matrix:
        roles = [(each, f"the voice of {each.name}" if named else KNOWN) for each in matrix.known]
        roles += [(each, QUESTIONED) for each in matrix.questioned]
        uses = ((*own, role) for party, role in roles for own in zip(party.analyses, party.voices, strict=True))
        readings = shown(uses, audio=audio)
    return HELPERS | {"matrix": matrix, "layout": matrix and Layout(matrix), "readings": readings, "in_words": in_words}
