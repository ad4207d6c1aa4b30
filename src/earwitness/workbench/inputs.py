"""The files that a case rests on: whether they may be read, and whether they are still what they were."""

from collections.abc import Hashable
from pathlib import Path

from earwitness.base.cache import Cache, stamp
from earwitness.base.errors import AudioError, EarwitnessError
from earwitness.case.contents import Contents, Listed
from earwitness.exhibit.selection import Exhibit
from earwitness.speaker.engines.engine import default_engine, list_models
from earwitness.workbench.folder import Folder
from earwitness.workbench.session import Version

CHANGED = "is not the file that was added to the case: its SHA-256 is now {}. Put the original back, or remove it"


def confined(folder: Folder, contents: Contents) -> Contents:
    """Refuse a case that would have anything read from outside the folder."""
    for path in contents.inputs:
        folder.tree(path)
    engine_within(folder, contents.engine)
    return contents


def engine_within(folder: Folder, choice: str | Path | None) -> str | Path | None:
    """Refuse a model file outside the folder, and a name that would be opened as a file of the working directory."""
    if isinstance(choice, Path):
        return folder.path(choice)
    if (
        choice is not None
        and Path(choice).is_file()
        and all(choice != each.name for each in list_models() if each.sha256)
    ):
        raise EarwitnessError(f"{choice}: is no engine at hand; choose another")
    return choice


def unchanged(folder: Folder, cache: Cache, listed: Listed) -> Exhibit:
    """Return an exhibit that is in the folder and has its hash, or refuse."""
    path = folder.path(listed.path)
    if not path.is_file():
        raise AudioError(listed.file, "is missing. Put it back, or remove it from the case")
    if listed.sha256 and (now := cache.sha256(path)) != listed.sha256:
        raise AudioError(listed.file, CHANGED.format(now))
    return listed.whole


def comparison_basis(case: Version) -> Hashable:
    """Return all that a comparison's numbers depend on, so that none is shown for a case that has changed since."""
    contents, speech = case.contents, case.speech
    sides = repr((speech.known, speech.questioned, [each.setting for each in (*contents.known, *contents.questioned)]))
    files = tuple(identity(contents.exhibits[each.exhibit]) for each in speech.choices)
    return (
        sides,
        files,
        contents.engine or default_engine(),
        state_of(contents.population),
        tuple(contents.where.items()),
    )


def state_of(path: Path | None) -> Hashable:
    """Return a key that stays equal while a file is untouched, or stays missing."""
    return path and (stamp(path) if path.exists() else path)


def identity(listed: Listed) -> Hashable:
    """Return a key that stays equal while an exhibit would be read the same."""
    return state_of(listed.path), listed.whole.format
