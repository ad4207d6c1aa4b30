"""The changes that the page can make to a case file. Whatever they do not touch stays as it was typed."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import tomlkit

from earwitness.base.errors import EarwitnessError, UsageError
from earwitness.case.contents import CHOICES, MOST_VOICES
from earwitness.case.file import CaseFile
from earwitness.workbench.document import entries_of, inline, name_of, put, renamed, update
from earwitness.workbench.folder import Folder
from earwitness.workbench.speech import Choice, Speech

Sent = Mapping[str, Any]
KEYS = tuple(CHOICES.split())


class Editor:
    """Each public method is an edit that the page calls by name. Files are named from the workbench's folder."""

    def __init__(self, case: CaseFile, folder: Folder) -> None:
        self._case, self._folder, self._document = case, folder, case.document
        self._speech = Speech(case, case.contents(), folder)

    def detail(self, key: str, text: str) -> None:
        """Set the case's number, examiner, notes or engine."""
        if key not in ("case", "examiner", "notes", "engine"):
            raise UsageError(f"there is no detail '{key}'")
        self._file(key, text) if key == "engine" and text.endswith(".model") else put(self._document, key, text)

    def file(self, key: str, path: str | None) -> None:
        """Choose the population, the mains reference or the device model, or none."""
        if key not in ("population", "mains", "device_model"):
            raise UsageError(f"there is no file '{key}'")
        self._file(key, path)

    def population(self, description: str) -> None:
        """Say who the population is."""
        put(self._document["population"], "description", description)

    def exhibit(self, name: str, key: str, text: str) -> None:
        """Set an exhibit's description, or the format of one that has no header."""
        if key not in ("description", "format"):
            raise UsageError(f"an exhibit has no '{key}'")
        if isinstance((listed := self._document["exhibits"])[name], str):
            listed[name] = inline({"file": str(listed[name])})
        put(listed[name], key, text)

    def retitle(self, old: str, new: str) -> None:
        """Rename an exhibit, wherever the case names it."""
        if new != old and new in self._document["exhibits"]:
            raise EarwitnessError(f"the case already has a recording '{new}'; choose another name")
        for choice in {each for each in self._speech.choices if each.exhibit == old}:
            self._replace(choice.__eq__, replace(choice, exhibit=new), keys=["exhibit"])
        for label in self._labels():
            put(label, "exhibit", new if label["exhibit"] == old else label["exhibit"])
        renamed(self._document["exhibits"], old, new)
        if old in self._speech.voices:
            renamed(own_table(self._case)["voices"], old, new)

    def remove(self, name: str) -> None:
        """Take an exhibit out of the case. Its file stays."""
        self._replace(lambda choice: choice.exhibit == name, None)
        self._drop_labels(name, lambda label: True)
        self._document["exhibits"].pop(name)
        if name in self._speech.voices:
            own_table(self._case)["voices"].pop(name)

    def voices(self, name: str, number: int | None) -> None:
        """State the number of voices. They are numbered anew, so those found before lose their roles."""
        if number is not None and not 1 <= number <= MOST_VOICES:
            raise UsageError(f"a recording may have 1 to {MOST_VOICES} voices")
        self._replace(lambda choice: choice.exhibit == name and not (choice.time or choice.unread), None)
        for label in self._labels():
            if label["exhibit"] == name:
                label.pop("corrects", None)
        put(own_table(self._case).setdefault("voices", tomlkit.table()), name, number)

    def assign(self, choice: Sent, role: str | None, name: str = "") -> None:
        """Make some speech that of the `known` speaker `name`, or `questioned` under that name, or neither."""
        chosen = Choice.sent(choice)
        if chosen in self._speech.known.get(name, ()) and role == "known":
            return
        self._replace(lambda each: each == chosen, None)
        if role == "questioned":
            name = free_name(name or chosen.exhibit, (n for n, c in self._speech.questioned.items() if c != chosen))
            entries_of(self._document, role).append(({"name": name} if name != chosen.exhibit else {}) | chosen.entry())
        elif role == "known":
            speakers = entries_of(self._document, role)
            if name not in map(name_of, speakers):
                speakers.append({"name": name, "recordings": tomlkit.array().multiline(True)})
            place = [*map(name_of, speakers)].index(name)
            if isinstance(speakers[place], str):
                speakers[place] = inline({"name": name})
            entries_of(speakers[place], "recordings", in_line=True).append(chosen.entry())

    def rename(self, role: str, old: str, new: str) -> None:
        """Rename a known speaker or a questioned recording."""
        names = list(self._speech.known if role == "known" else self._speech.questioned)
        listed, place = entries_of(self._document, role), names.index(old)
        if isinstance(listed[place], str):
            listed[place] = inline({"name" if role == "known" else "exhibit": old})
        listed[place]["name"] = new.strip()

    def label(self, old: str | None, new: str | None, was: Sent | None, now: Sent, corrects: int | None = None) -> None:
        """Store a label as `new`, in the place of `old`. The role of `was` passes to `now`, if that holds speech."""
        choice = Choice.sent(now)
        if new != old and any(
            (each.name, each.choice.exhibit) == (new, choice.exhibit) for each in self._speech.labels
        ):
            raise EarwitnessError(f"this recording already has a label '{new}'; choose another name")
        if was:
            is_empty = not choice.time and (new is not None or not corrects)
            self._replace(lambda each: each == Choice.sent(was), None if is_empty else choice)
        if new is None:
            self._drop_labels(choice.exhibit, lambda label: label["name"] == old)
            return
        stored = (each for each in self._labels() if (each["name"], each["exhibit"]) == (old, choice.exhibit))
        values = {"name": new} | choice.entry() | {"corrects": corrects}
        if (entry := next(stored, None)) is None:
            entries_of(own_table(self._case), "labels").append({key: value for key, value in values.items() if value})
        else:
            update(entry, values, ("name", "corrects", *KEYS))

    def _file(self, key: str, path: str | None) -> None:
        """A file that is chosen anew is hashed anew."""
        typed = path and Path(os.path.relpath(self._folder.tree(path), self._case.path.parent)).as_posix()
        if key == "population":
            self._document.pop(key, None)
        put(self._document, key, {"folder": typed} if typed and key == "population" else typed)
        kept = self._case.contents().supporting.keys() - {typed}
        hashes = self._document.get("hashes", {})
        for name in hashes.keys() - kept:
            del hashes[name]
        put(self._document, "hashes", hashes)

    def _replace(self, wanted: Callable[[Choice], bool], choice: Choice | None, keys: Iterable[str] = KEYS) -> None:
        """Put `choice` in the place of each wanted one, or take those out, and any speaker who is left with none."""

        def within(listed: Any, choices: list[Choice]) -> None:
            for place in reversed([place for place, each in enumerate(choices) if wanted(each)]):
                if choice is None:
                    del listed[place]
                elif isinstance(listed[place], str):
                    listed[place] = inline(choice.entry())
                else:
                    update(listed[place], choice.entry(), keys)

        for place, choices in reversed([*enumerate(self._speech.known.values())]):
            if choice is None and choices and all(map(wanted, choices)):
                del entries_of(self._document, "known")[place]
            elif any(map(wanted, choices)):
                within(entries_of(entries_of(self._document, "known")[place], "recordings"), choices)
        if any(map(wanted, choices := list(self._speech.questioned.values()))):
            within(entries_of(self._document, "questioned"), choices)

    def _labels(self) -> Any:
        return entries_of(own_table(self._case), "labels") if self._speech.labels else []

    def _drop_labels(self, exhibit: str, wanted: Callable[[Any], bool]) -> None:
        labels = self._labels()
        for place in reversed(range(len(labels))):
            if labels[place]["exhibit"] == exhibit and wanted(labels[place]):
                del labels[place]


def apply(case: CaseFile, folder: Folder, edits: Iterable[Sent]) -> None:
    """Make some edits, each given as its name under `edit` and its arguments."""
    for each in edits:
        if each["edit"].startswith("_"):
            raise UsageError(f"there is no edit '{each['edit']}'")
        getattr(Editor(case, folder), each["edit"])(**{key: value for key, value in each.items() if key != "edit"})
        case.text = case.text


def own_table(case: CaseFile) -> Any:
    """Return the workbench's table of the case file."""
    return case.document.setdefault("extra", tomlkit.table(True)).setdefault("workbench", tomlkit.table())


def free_name(name: str, taken: Iterable[str]) -> str:
    """Return the name, with a number if it is taken."""
    used = set(taken)
    return next(each for n in count(1) if (each := f"{name} ({n})" if n > 1 else name) not in used)
