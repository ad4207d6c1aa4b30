"""Running a case: its hashes are checked, and then each exhibit is analysed once."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from earwitness.base.brief import brief
from earwitness.base.cache import Cache
from earwitness.base.errors import EarwitnessError
from earwitness.base.jobs import Job, running
from earwitness.base.progress import track
from earwitness.base.records import PRIVATE
from earwitness.base.types import PathLike
from earwitness.case.contents import Contents, Subject
from earwitness.case.file import CaseFile, digest
from earwitness.device.identify.identification import Identifications, identify_device
from earwitness.device.identify.model import DeviceModel
from earwitness.exhibit.selection import Exhibit
from earwitness.speaker.comparison import Matrix
from earwitness.speaker.engines.engine import load_engine
from earwitness.speaker.examined import reading_key
from earwitness.speaker.matrix import Named, matrix_of, weigh_all
from earwitness.speaker.population.sessions import load_population
from earwitness.trace.findings import Traces
from earwitness.trace.history import trace_recording

Batch = TypeVar("Batch", Traces, Identifications)

CHOOSE_KNOWN = "choose the known speaker's with voice, time or labels in the case file"
MOST_NAMED = 5  # faults, in a refusal


@dataclass(frozen=True)
class Sealed:
    """An exhibit that had the hash that the case file gives it. `file` is as the case file names it."""

    name: str
    file: str
    sha256: str
    description: str


@dataclass(frozen=True, eq=False)
class CaseResult:
    """All findings of a case. `traces` and `devices` have a result for each of `exhibits`, in that order.

    `sha256` is that of the case file, and `hashes` has those of the other files that the numbers rest on.
    There is no `matrix` in a case that compares no voices, and there are no `devices` without a device model.
    """

    case: str
    examiner: str
    notes: str
    population_description: str
    file: str
    sha256: str
    exhibits: tuple[Sealed, ...]
    matrix: Matrix | None
    traces: Traces
    devices: Identifications | None
    hashes: Mapping[str, str]
    inputs: tuple[Path, ...] = field(repr=False, metadata=PRIVATE)

    __repr__ = brief


def run_case(
    case: CaseFile | PathLike, *, engine: PathLike | None = None, cache: Cache | None = None, job: Job | None = None
) -> CaseResult:
    """Weigh every known speaker against every questioned voice, and examine each exhibit for its origin and edits.

    A file that is missing, has changed or has no hash refuses the whole case. A recording that cannot be compared
    only leaves its cells without a ratio. `engine` replaces the case file's.
    """
    case, cache = _opened(case), cache or Cache()
    contents, own_hash = case.contents(), case.sha256
    with running(job), _unchanged(contents, case.path, cache) as hashes:
        model = DeviceModel.load(contents.device_model) if contents.device_model else None
        matrix = _matrix(contents, engine or contents.engine, cache) if contents.known else None
        wholes, mains = [each.whole for each in contents.exhibits.values()], contents.mains
        basis = "trace", mains and digest(mains, cache)
        traces = _reused(lambda own: trace_recording(own, mains=mains), wholes, basis, cache)
        devices = _reused(lambda own: identify_device(own, model), wholes, model.sha256, cache) if model else None
    return CaseResult(
        case=contents.case,
        examiner=contents.examiner,
        notes=contents.notes,
        population_description=contents.description,
        file=str(case.path),
        sha256=own_hash,
        exhibits=tuple(Sealed(name, e.file, e.sha256, e.description) for name, e in contents.exhibits.items()),
        matrix=matrix,
        traces=traces,
        devices=devices,
        hashes=hashes,
        inputs=(case.path, *contents.inputs),
    )


def compare_case(
    case: CaseFile | PathLike, *, engine: PathLike | None = None, cache: Cache | None = None, job: Job | None = None
) -> Matrix:
    """Give the `matrix` of `run_case` alone, under the same checks."""
    case, cache = _opened(case), cache or Cache()
    contents = case.contents()
    with running(job), _unchanged(contents, case.path, cache):
        if not contents.known:
            raise EarwitnessError(f"{case.path}: has no [[known]] and no [[questioned]] to compare")
        return _matrix(contents, engine or contents.engine, cache)


def _opened(case: CaseFile | PathLike) -> CaseFile:
    return case if isinstance(case, CaseFile) else CaseFile(case)


@contextmanager
def _unchanged(contents: Contents, path: Path, cache: Cache) -> Iterator[dict[str, str]]:
    """Check the case and its files before some work, and the files again after it."""
    _check_complete(contents, path)
    yield (hashes := _verified(contents, path, cache))
    if _verified(contents, path, cache) != hashes:
        raise EarwitnessError(f"{path}: one of its files changed while the case was being run")


def _check_complete(contents: Contents, path: Path) -> None:
    if not contents.exhibits:
        raise EarwitnessError(f"{path}: lists no [exhibits]")
    if bool(contents.known) != bool(contents.questioned):
        lacking = "questioned" if contents.known else "known"
        raise EarwitnessError(f"{path}: has no [[{lacking}]], and a comparison needs both sides")
    if empty := [each.name for each in contents.known if not each.selections]:
        raise EarwitnessError(f"{path}: the known speaker '{empty[0]}' has no recordings")


def _verified(contents: Contents, path: Path, cache: Cache) -> dict[str, str]:
    """Refuse all that is missing, changed or unsealed at once, and return the supporting files' hashes."""
    files = [(f"exhibit '{name}'", e.path, e.sha256) for name, e in contents.exhibits.items()]
    files += [("", own, contents.hashes.get(name, "")) for name, own in contents.supporting.items()]
    faults, found, unsealed = [], dict[Path, str](), []
    for exhibit, file, expected in track(files, "Checking hashes"):
        name = f"{exhibit} ({file})" if exhibit else str(file)
        if not (file.is_file() if exhibit else file.exists()):
            faults.append(f"{name} is {'not a file' if file.exists() else 'missing'}")
        elif (now := found.setdefault(file, digest(file, cache))) != expected and expected:
            faults.append(f"{name} has changed: its SHA-256 is {now}, and the case file has {expected}")
        elif exhibit and not expected:
            unsealed.append(exhibit)
    if unsealed:
        others = f" or for {len(unsealed) - 1} more" * (len(unsealed) > 1)
        faults.append(f"there is no sha256 for {unsealed[0]}{others}; record the hashes with --seal")
    if faults:
        rest = [f"and {len(faults) - MOST_NAMED} more"] * (len(faults) > MOST_NAMED)
        raise EarwitnessError(f"{path}: {'; '.join([*faults[:MOST_NAMED], *rest])}")
    return {name: found[file] for name, file in contents.supporting.items()}


def _matrix(contents: Contents, choice: PathLike | None, cache: Cache) -> Matrix:
    def named(subject: Subject) -> Named:
        return Named(subject.name, tuple(each.exhibit() for each in subject.selections), subject.setting)

    engine, known, asked = load_engine(choice), [*map(named, contents.known)], [*map(named, contents.questioned)]
    population = load_population(contents.population, contents.where) if contents.population else None
    for name, each in contents.exhibits.items():
        if population and each.sha256 in population.hashes:
            member = population.hashes[each.sha256]
            raise EarwitnessError(f"{member}: is the exhibit '{name}'; a population must hold other speakers only")
    grid = weigh_all(engine, known, asked, population=population, cache=cache, how_to_choose=CHOOSE_KNOWN)
    return matrix_of(engine, known, asked, grid, population)


def _reused(
    task: Callable[[list[Exhibit]], Batch], exhibits: Sequence[Exhibit], basis: Hashable, cache: Cache
) -> Batch:
    """Run a batch on the exhibits that it has no result for. A refusal is not kept, since its cause may pass."""
    keys = {exhibit: (basis, reading_key(exhibit)) for exhibit in exhibits}
    found: dict[Exhibit, Any] = {each: cache.values[key] for each, key in keys.items() if key in cache.values}
    if new := [each for each in exhibits if each not in found]:
        batch: Any = task(new)
        for exhibit, one in zip(new, batch.results, strict=True):
            found[exhibit] = replace(batch, results=[one])
            if not one.problem:
                cache.values[keys[exhibit]] = found[exhibit]
    whole: Batch = replace(found[exhibits[0]], results=[found[each].results[0] for each in exhibits])
    return whole
