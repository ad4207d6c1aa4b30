"""What a case file says, checked but with no other file opened."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from earwitness.audio.labels import read_labels
from earwitness.audio.ranges import Ranges, merge, parse_ranges
from earwitness.base.files import located
from earwitness.case.entries import Entries
from earwitness.exhibit.selection import Exhibit
from earwitness.speaker.population.conditions import Setting

FORMAT_VERSION = 1
TOP = "format_version case examiner notes engine exhibits known questioned population device_model mains hashes extra"
CHOICES = "exhibit track channel time labels label voice voices"
NUMBERS = {"speech": "speech_s", "snr": "snr_db", "bandwidth": "bandwidth_hz"}
MOST_VOICES = 12


@dataclass(frozen=True, eq=False)
class Listed:
    """An exhibit of the case. `file` is as typed, `sha256` is empty until it is sealed, and `whole` chooses nothing."""

    file: str
    path: Path
    sha256: str
    description: str
    whole: Exhibit


@dataclass(frozen=True, eq=False)
class Selection:
    """Part of an exhibit. Its times may be in a label file, which is read only when they are needed."""

    chosen: Exhibit
    labels: Path | None
    label: str | None

    def exhibit(self) -> Exhibit:
        """Return the exhibit with all its choices."""
        if self.labels is None:
            return self.chosen
        return replace(self.chosen, times=read_labels(self.labels, self.label, recording=str(self.chosen.source)))


@dataclass(frozen=True, eq=False)
class Subject:
    """A known speaker or a questioned recording."""

    name: str
    selections: tuple[Selection, ...]
    setting: Setting | None


class Contents:
    """A case. `supporting` gives each other file or folder that the numbers rest on, by its name as typed."""

    def __init__(self, values: Mapping[str, object], path: Path) -> None:
        self.folder, self.supporting = path.parent, dict[str, Path]()
        self._check_version(Entries(values, str(path), None))
        top = Entries(values, str(path), TOP)
        self.case, self.examiner, self.notes = (top.text(key) for key in ("case", "examiner", "notes"))
        self.engine: str | Path | None = top.text("engine") or None
        if Path(top.text("engine")).suffix == ".model" or re.search(r"[/\\]", top.text("engine")):
            self.engine = self._file(top, "engine")
        self.device_model, self.mains = self._file(top, "device_model"), self._file(top, "mains")
        population = top.table("population", "folder description where")
        self.population = self._file(population, "folder", needed=bool(population.values))
        self.description, where = population.text("description"), population.table("where", None)
        self.where = {column: where.text(column, needed=True) for column in where.values}
        listed, hashes = top.table("exhibits", None), top.table("hashes", None)
        self.exhibits = {name: self._listed(name, listed) for name in listed.values}
        self.hashes = {name: _hash(hashes, name) for name in hashes.values}
        self.known = [self._known(each) for each in top.tables("known", "name recordings conditions", short="name")]
        asked = top.tables("questioned", f"name conditions {CHOICES}", short="exhibit")
        self.questioned = [self._questioned(each) for each in asked]
        for side, subjects in (("known", self.known), ("questioned", self.questioned)):
            names = [each.name for each in subjects]
            if twice := [name for name in names if names.count(name) > 1]:
                raise top.error(f"two of the {side} are called '{twice[0]}'; give each a name of its own")

    @property
    def inputs(self) -> list[Path]:
        """Every file and folder that the case names."""
        return [*(each.path for each in self.exhibits.values()), *self.supporting.values()]

    @staticmethod
    def _check_version(top: Entries) -> None:
        if (version := top.get("format_version", int)) is None or version < 1:
            raise top.error(f"is no case file; one starts with the line format_version = {FORMAT_VERSION}")
        if version > FORMAT_VERSION:
            raise top.error(f"has format version {version}; upgrade earwitness to open it")

    def _file(self, entries: Entries, key: str, *, needed: bool = False) -> Path | None:
        name = _name_of_file(entries, key, needed=needed)
        return self.supporting.setdefault(name, located(self.folder, name)) if name else None

    def _listed(self, name: str, exhibits: Entries) -> Listed:
        given = exhibits.values[name]
        values = {"file": given} if isinstance(given, str) else given
        entries = Entries(values, f"{exhibits.place} '{name}'", "file sha256 description format")
        if not name.strip():
            raise entries.error("needs a name")
        file = _name_of_file(entries, "file", needed=True)
        path = located(self.folder, file)
        with entries.blamed():
            whole = Exhibit(path, name=name, format=entries.text("format") or None)
        return Listed(file, path, _hash(entries, "sha256"), entries.text("description"), whole)

    def _known(self, entries: Entries) -> Subject:
        selections = tuple(map(self._selection, entries.tables("recordings", CHOICES, short="exhibit")))
        return Subject(entries.text("name", needed=True), selections, self._setting(entries))

    def _questioned(self, entries: Entries) -> Subject:
        selection = self._selection(entries)
        return Subject(entries.text("name") or selection.chosen.title, (selection,), self._setting(entries))

    def _selection(self, entries: Entries) -> Selection:
        if (name := entries.text("exhibit", needed=True)) not in self.exhibits:
            raise entries.error(f"there is no exhibit '{name}'; [exhibits] has {', '.join(self.exhibits) or 'none'}")
        labels, label = self._file(entries, "labels"), entries.text("label") or None
        if (labels and "time" in entries.values) or (label and not labels):
            raise entries.error("give either a time or labels, and a label only with its file of labels")
        numbers = {key: entries.get(key, int) for key in ("track", "channel", "voice", "voices")}
        if (numbers["voices"] or 0) > MOST_VOICES:
            raise entries.error(f"voices may be {MOST_VOICES} at most")
        with entries.blamed():
            return Selection(replace(self.exhibits[name].whole, times=_times(entries), **numbers), labels, label)

    def _setting(self, parent: Entries) -> Setting | None:
        entries = parent.table("conditions", f"{' '.join(NUMBERS)} codec noise room")
        if not entries.values:
            return None
        if self.population is None:
            raise entries.error("apply to a population; name one under [population]")
        numbers = {field: entries.get(key, float) for key, field in NUMBERS.items()}
        codec, noise, room = entries.text("codec").lower(), self._file(entries, "noise"), entries.get("room", bool)
        with entries.blamed():
            return Setting(**numbers, codec=codec or None, noise=noise, room=room)


def _name_of_file(entries: Entries, key: str, *, needed: bool) -> str:
    name = entries.text(key, needed=needed)
    if re.search(r"[\x00-\x1f]", name):
        raise entries.error(f"{key} holds a control character; write a path with / or in 'single quotes'")
    return name


def _hash(entries: Entries, key: str) -> str:
    digest = entries.text(key).strip().lower()
    if digest and not re.fullmatch("[0-9a-f]{64}", digest):
        raise entries.error(f"{key} must be a SHA-256 of 64 hexadecimal digits")
    return digest


def _times(entries: Entries) -> Ranges | None:
    if (given := entries.values.get("time")) is None:
        return None
    if isinstance(given, str):
        return parse_ranges(given)
    pairs: list[Any] = given if isinstance(given, list) and given else [None]
    if not all(type(p) is list and len(p) == 2 and {*map(type, p)} <= {int, float} and p[1] < 1e9 for p in pairs):
        raise entries.error('time must be text such as "1:05-2:30", or pairs of seconds such as [[65, 150]]')
    return merge((start, end) for start, end in pairs)
