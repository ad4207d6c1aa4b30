"""The pages for a comparison, a validation and a search."""

from earwitness.base.types import PathLike
from earwitness.evidence import verbal
from earwitness.report import plots, text
from earwitness.report.exhibits import KNOWN, QUESTIONED, shown
from earwitness.report.page import CaseDetails, write_page
from earwitness.speaker.comparison import Comparison
from earwitness.speaker.roster import Roster
from earwitness.speaker.search.ranking import Search
from earwitness.speaker.validate import Validations

HELPERS: dict[str, object] = {"text": text, "verbal": verbal, "plots": plots}


def write_comparison(result: Comparison, path: PathLike, details: CaseDetails, *, audio: bool = False) -> None:
    """Write a comparison's page. Only with `audio` does it hold anything that can be listened to."""
    sides = zip(result.known, result.known_voices, strict=True)
    known = shown(((analysis, [number], KNOWN) for analysis, number in sides), audio=audio)
    asked = shown([(result.questioned, [each.voice.number for each in result.findings], QUESTIONED)], audio=audio)
    inputs = [*(str(each.path) for each in result.exhibits if each.path), *members(result.population)]
    write_page(path, "compare.html", details, inputs=inputs, result=result, exhibits=[*known, *asked], **HELPERS)


def write_validations(result: Validations, path: PathLike, details: CaseDetails) -> None:
    """Write a validation's page."""
    inputs = [*(each.population for each in result.systems), *members(result.population)]
    write_page(path, "validate.html", details, inputs=inputs, result=result, **HELPERS)


def write_search(result: Search, path: PathLike, details: CaseDetails) -> None:
    """Write a search's page."""
    inputs = [*(each.facts.file for each in result.voice), *(hit.file for hit in result.hits)]
    write_page(path, "search.html", details, inputs=inputs, result=result, **HELPERS)


def members(population: Roster | None) -> list[str]:
    """Return a population's files, which no page may replace."""
    return [each.file for each in population.members] if population else []
