"""The page for any result that has one."""

import datetime

from earwitness.base.errors import UsageError
from earwitness.base.types import PathLike
from earwitness.case.run import CaseResult
from earwitness.device.compare import DeviceComparison
from earwitness.device.identify.identification import Identifications
from earwitness.device.scan.changes import Scans
from earwitness.report.case import write_case, write_matrix
from earwitness.report.device import write_device_report
from earwitness.report.page import CaseDetails
from earwitness.report.speaker import write_comparison, write_search, write_validations
from earwitness.report.trace import write_traces
from earwitness.speaker.comparison import Comparison, Matrix
from earwitness.speaker.search.ranking import Search
from earwitness.speaker.validate import Validations
from earwitness.trace.history import Traces


def write_report(
    result: Comparison
    | Matrix
    | CaseResult
    | Validations
    | Search
    | Identifications
    | DeviceComparison
    | Scans
    | Traces,
    path: PathLike,
    *,
    case: str = "",
    examiner: str = "",
    notes: str = "",
    population_description: str = "",
    date: datetime.date | None = None,
    audio: bool = False,
) -> None:
    """Write a result as one self-contained HTML page, dated today by default. `audio` adds players for the voices."""
    details = CaseDetails(case, examiner, notes, "", population_description, date or datetime.date.today())
    match result:
        case Comparison():
            write_comparison(result, path, details, audio=audio)
        case Matrix():
            write_matrix(result, path, details, audio=audio)
        case CaseResult():
            write_case(result, path, details, audio=audio)
        case Validations():
            write_validations(result, path, details)
        case Search():
            write_search(result, path, details)
        case Traces():
            write_traces(result, path, details)
        case Identifications() | DeviceComparison() | Scans():
            write_device_report(result, path, details)
        case _:
            raise UsageError(f"there is no report for a {type(result).__name__}")
