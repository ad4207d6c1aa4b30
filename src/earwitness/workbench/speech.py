"""Which speech a case uses, and the labels that the examiner has drawn.

A `Choice` is a piece of speech as the case file gives it. Labels are kept under `[extra.workbench]`, which no result
depends on: a label that is known or questioned also has its times in that entry, where `earwitness case` reads them.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from earwitness.audio.ranges import Ranges, merge, parse_ranges
from earwitness.base.errors import EarwitnessError
from earwitness.case.contents import Contents, Selection
from earwitness.case.entries import Entries
from earwitness.case.file import CaseFile
from earwitness.workbench.folder import Folder

NUMBERS = ("track", "channel", "voice", "voices")


@dataclass(frozen=True)
class Choice:
    """An exhibit, or part of one. `unread` names a file of labels whose times could not be had."""

    exhibit: str
    track: int | None = None
    channel: int | None = None
    voice: int | None = None
    voices: int | None = None
    time: Ranges | None = None
    unread: str | None = None

    @classmethod
    def sent(cls, values: Mapping[str, Any]) -> "Choice":
        """Read what the page sends."""
        return cls(**{**values, "time": _rounded(values["time"]) if values.get("time") else None})

    def entry(self) -> dict[str, Any]:
        """Return its keys for the case file."""
        time = ", ".join("-".join(f"{each:.3f}".rstrip("0").rstrip(".") for each in span) for span in self.time or ())
        keys = {"exhibit": self.exhibit, **{key: getattr(self, key) for key in NUMBERS}, "time": time}
        return {key: value for key, value in keys.items() if value}


@dataclass(frozen=True)
class Label:
    """Times with a name. One that `corrects` a voice stands in for it."""

    name: str
    choice: Choice
    corrects: int | None


class Speech:
    """`known` has each speaker's choices and `questioned` one choice each, in the order of the case file.

    `voices` gives the number of voices that the examiner has stated for an exhibit.
    """

    def __init__(self, case: CaseFile, contents: Contents, folder: Folder) -> None:
        self.known = {each.name: [_choice(own, folder) for own in each.selections] for each in contents.known}
        self.questioned = {each.name: _choice(each.selections[0], folder) for each in contents.questioned}
        top = Entries(case.document.unwrap(), str(case.path), None)
        own = top.table("extra", None).table("workbench", "compared voices labels")
        labels = own.tables("labels", "name exhibit track channel voices time corrects", short="name")
        self.labels, self.compared = [*map(_label, labels)], bool(own.get("compared", bool))
        voices = own.table("voices", None)
        self.voices: dict[str, int] = {name: voices.get(name, int) for name in voices.values}

    @property
    def choices(self) -> list[Choice]:
        """All speech that is known or questioned."""
        return [*(each for own in self.known.values() for each in own), *self.questioned.values()]


def _choice(selection: Selection, folder: Folder) -> Choice:
    exhibit = selection.chosen
    with suppress(EarwitnessError):
        exhibit = selection.exhibit() if selection.labels and folder.holds(selection.labels) else exhibit
    unread = folder.name(selection.labels) if selection.labels and not exhibit.ranges else None
    numbers = {key: getattr(exhibit, key) for key in NUMBERS}
    return Choice(exhibit.title, **numbers, time=exhibit.ranges and _rounded(exhibit.ranges), unread=unread)


def _label(entries: Entries) -> Label:
    with entries.blamed():
        time = _rounded(parse_ranges(entries.text("time"))) if entries.text("time") else None
    choice = Choice(entries.text("exhibit", needed=True), **{key: entries.get(key, int) for key in NUMBERS}, time=time)
    return Label(entries.text("name", needed=True), choice, entries.get("corrects", int))


def _rounded(ranges: Ranges) -> Ranges:
    return merge((round(start, 3), max(round(end, 3), round(start + 0.001, 3))) for start, end in merge(ranges))
