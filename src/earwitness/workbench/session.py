"""The open case. Each change is checked and saved before the page hears of it, and can be undone."""

import copy
import threading
from collections.abc import Callable
from pathlib import Path

from earwitness.base.cache import stamp
from earwitness.base.errors import EarwitnessError
from earwitness.base.lazy import lazy
from earwitness.case.file import CaseFile
from earwitness.workbench.folder import Folder
from earwitness.workbench.speech import Speech

MOST_UNDONE = 200


class Version:
    """The case at one moment. Nothing here changes, so long work can hold on to it."""

    def __init__(self, case: CaseFile, folder: Folder) -> None:
        self._case, self.text, self.contents = case, case.text, case.contents()
        self.speech = Speech(case, self.contents, folder)

    @lazy
    def sha256(self) -> str:
        """The hash that a report gives for the case file, once that is saved."""
        return self._case.sha256

    def draft(self, text: str | None = None) -> CaseFile:
        """Return a copy to change, or the same file with another text."""
        draft = copy.copy(self._case)
        draft.text = text or self.text
        return draft


class Session:
    """`problem` says why the file cannot be opened, if it cannot. `undone` and `done` hold titles and texts."""

    def __init__(self, folder: Folder, path: Path, changed: Callable[[], None]) -> None:
        self.path, self._folder, self._changed, self._lock = path, folder, changed, threading.RLock()
        self.done: list[tuple[str, str]] = []
        self.undone: list[tuple[str, str]] = []
        self.problem, self._stamp = "", object()
        self._version: Version | None = None

    def latest(self) -> Version | None:
        """Return the case, read again if another program has changed it."""
        with self._lock:
            if self._file_stamp() != self._stamp:
                self._stamp, before = self._file_stamp(), self._version
                try:
                    self._version = Version(CaseFile(self._folder.path(self.path), create=True), self._folder)
                    self.problem = ""
                except EarwitnessError as error:
                    self._version, self.problem = None, str(error)
                if not (before and self._version and before.text == self._version.text):
                    self.done, self.undone = [], []
                self._changed()
            return self._version

    def current(self) -> Version:
        """Return the case, or refuse."""
        if (version := self.latest()) is None:
            raise EarwitnessError(self.problem)
        return version

    def change(self, title: str | None, edit: Callable[[CaseFile], object]) -> Version:
        """Edit a copy of the case, and save it. A refusal changes nothing. With no title it is no step to undo."""
        with self._lock:
            before = self.current()
            edit(draft := before.draft())
            if draft.text != before.text:
                self._save(draft)
                if title:
                    self.done, self.undone = [*self.done, (title, before.text)][-MOST_UNDONE:], []
            return self.current()

    def step(self, *, back: bool) -> None:
        """Undo or redo."""
        with self._lock:
            before = self.current()
            source, target = (self.done, self.undone) if back else (self.undone, self.done)
            if source:
                title, text = source[-1]
                self._save(before.draft(text))
                source.pop()
                target.append((title, before.text))

    def _save(self, draft: CaseFile) -> None:
        try:
            draft.text.encode()
        except UnicodeEncodeError:
            raise EarwitnessError("a name that is not valid Unicode cannot go in a case file; rename it") from None
        version = Version(draft, self._folder)
        draft.save()
        self._version, self._stamp = version, self._file_stamp()
        self._changed()

    def _file_stamp(self) -> object:
        return stamp(self.path) if self.path.exists() else None
