"""The workbench as the page sees it: its state, and what the page may ask for."""

import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from earwitness.base.cache import Cache
from earwitness.base.errors import EarwitnessError
from earwitness.base.progress import log
from earwitness.base.records import plain
from earwitness.workbench import edits, upload
from earwitness.workbench.cases import FIRST_CASE, case_files, example_case, new_case
from earwitness.workbench.folder import Folder, OutsideError, free
from earwitness.workbench.inputs import comparison_basis, state_of
from earwitness.workbench.notes import Notes
from earwitness.workbench.session import Session, Version
from earwitness.workbench.sound.tracks import Tracks
from earwitness.workbench.speech import Choice
from earwitness.workbench.tasks import Task, Tasks
from earwitness.workbench.work import Work

LONGEST_WAIT_S = 2  # for news; each answer also looks for files that another program has changed
STOPPING_S = 3


class Bench:
    """It opens the case that was changed last, and works its results out again."""

    def __init__(self, folder: Folder) -> None:
        self.folder, self.tracks = folder, Tracks(folder.root)
        self._news, self._revision, self._closed, self._lock = threading.Condition(), 0, False, threading.RLock()
        self._tasks, self._cache = Tasks(self._changed), Cache()
        self._notes = Notes(self._changed)
        log.addHandler(self._notes)
        self._open(next(iter(case_files(folder)), free(folder.root / FIRST_CASE)))

    def close(self) -> None:
        """Stop all work. The case is saved already."""
        with self._lock:
            self._closed = True
        self._changed()
        log.removeHandler(self._notes)
        self.tracks.close()
        self._tasks.clear(STOPPING_S)

    def state(self, since: int | None = None) -> dict[str, Any]:
        """Return the case and the tasks. With `since`, wait a little for another revision, and say if none came."""
        with self._news:
            self._news.wait_for(lambda: self._revision != since, LONGEST_WAIT_S)
        with self._lock:
            if self._closed:
                raise EarwitnessError("the workbench has stopped")
            session, case = self._session, self._session.latest()
            self._tasks.plan(self._work.planned(case) if case else {})
            if (revision := self._revision) == since:
                return {"revision": revision, "unchanged": True}
            tasks = {slot: self._task(task) for slot, task in self._tasks.all().items()}
            if compared := self._tasks.all().get("compare"):
                tasks["compare"] = self._task(compared) | {
                    "outdated": not case or compared.plan.basis != comparison_basis(case)
                }
            return {
                "revision": revision,
                "folder": str(self.folder.root),
                "file": self.folder.name(session.path),
                "saved": session.path.exists(),
                "problem": self.folder.plain(session.problem),
                "case": case and self._case(case),
                "undo": session.done[-1][0] if session.done else None,
                "redo": session.undone[-1][0] if session.undone else None,
                "tasks": tasks,
                "warnings": [*map(self.folder.plain, self._notes.texts)],
                "most_upload_bytes": upload.MOST_BYTES,
            }

    def result(self, id: int) -> Any:
        """Return a task's result, or None once the task has been replaced."""
        return next((task.result for task in self._tasks.all().values() if task.id == id), None)

    def listing(self, folder: str) -> dict[str, Any]:
        """List a folder."""
        return self.folder.listing(folder)

    def cases(self) -> list[str]:
        """List the case files."""
        return [*map(self.folder.name, case_files(self.folder))]

    def place(self, name: str | None = None) -> str:
        """Name the folder for uploaded exhibits, or a new one for a folder that is uploaded."""
        beside = self._session.path.parent
        return self.folder.name(beside / "exhibits" if name is None else free(beside / upload.safe_name(name)))

    def open(self, file: str) -> None:
        """Open another case."""
        self.folder.path(Path(file).parent)  # where its reports and uploads would go
        self._open(self.folder.path(file))

    def new(self, name: str) -> None:
        """Start a case."""
        self._open(new_case(self.folder, name))

    def example(self) -> None:
        """Open the example case."""
        self._open(example_case(self.folder))

    def edit(self, title: str, steps: Sequence[Mapping[str, Any]]) -> None:
        """Change the case, as one step to undo."""
        self._session.change(title, lambda case: edits.apply(case, self.folder, steps))

    def undo(self) -> None:
        """Take back the last change."""
        self._session.step(back=True)

    def redo(self) -> None:
        """Make again the change that was taken back."""
        self._session.step(back=False)

    def add(self, files: Sequence[str], slot: str) -> None:
        """Add recordings of the folder to the case. Several additions may run at once, so the page names the slot."""
        self._tasks.start(f"add:{slot}", self._work.add(files))

    def compare(self) -> None:
        """Start the comparison."""
        self._tasks.start("compare", self._work.compare(self._tasks.all().get("ahead")))

    def report(self, audio: bool) -> None:
        """Start the report."""
        self._tasks.start("report", self._work.report(audio=audio))

    def enrol(self, folder: str) -> None:
        """Start an enrolment."""
        self._tasks.start("enrol", self._work.enrol(folder))

    def search(self, voice: Sequence[Mapping[str, Any]], title: str, folder: str) -> None:
        """Start a search."""
        self._tasks.start("search", self._work.search([*map(Choice.sent, voice)], title, folder))

    def cancel(self, slot: str) -> None:
        """Stop a task."""
        self._tasks.cancel(slot)

    def forget(self, slot: str) -> None:
        """Clear a task away. One that needs no asking starts again."""
        self._tasks.forget(slot)

    def focus(self, exhibit: str) -> None:
        """Read this exhibit before the others."""
        self._tasks.focus = exhibit

    def report_file(self) -> Path:
        """Return the report that was written last, which is the only file that is served as it is."""
        if not ((task := self._tasks.all().get("report")) and task.result):
            raise EarwitnessError("no report has been saved since this case was opened")
        return self.folder.path(task.result["file"])

    def _open(self, path: Path) -> None:
        with self._lock:
            self._tasks.clear()
            self._session = Session(self.folder, path, self._changed)
            self._work = Work(self.folder, self._session, self._cache)
            if (
                (case := self._session.latest())
                and case.speech.compared
                and case.speech.known
                and case.speech.questioned
            ):
                self.compare()

    def _changed(self) -> None:
        with self._news:
            self._revision += 1
            self._news.notify_all()

    def _task(self, task: Task) -> dict[str, Any]:
        about = {"id": task.id, "title": task.plan.title, "status": task.status, "progress": task.progress}
        return about | {"problem": self.folder.plain(task.problem)}

    def _case(self, case: Version) -> dict[str, Any]:
        contents, speech, name = case.contents, case.speech, self.folder.name
        exhibits = [
            {"name": title, "file": name(each.path), "sha256": each.sha256, "description": each.description}
            | {"format": each.whole.format, "voices": speech.voices.get(title), "state": str(hash(state_of(each.path)))}
            | {"outside": "" if self.folder.holds(each.path) else str(OutsideError(each.file))}
            for title, each in contents.exhibits.items()
        ]
        files = {key: getattr(contents, key) for key in ("population", "mains", "device_model", "engine")}
        return {
            **{key: getattr(contents, key) for key in ("case", "examiner", "notes", "description", "where")},
            **{key: name(value) if isinstance(value, Path) else value for key, value in files.items()},
            "sha256": case.sha256,
            "exhibits": exhibits,
            "known": [{"name": title, "choices": plain(own)} for title, own in speech.known.items()],
            "questioned": [{"name": title, "choice": plain(own)} for title, own in speech.questioned.items()],
            "labels": plain(speech.labels),
        }
