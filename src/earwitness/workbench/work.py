"""The calls to the API, each as a plan for a task. Every path is checked against the folder before it is passed on."""

import shlex
import tomllib
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import tomlkit

import earwitness
from earwitness.base.cache import Cache
from earwitness.base.errors import EarwitnessError
from earwitness.base.progress import track
from earwitness.case.ahead import read_ahead
from earwitness.case.file import CaseFile
from earwitness.case.run import compare_case
from earwitness.workbench import views
from earwitness.workbench.edits import Editor, free_name, own_table
from earwitness.workbench.folder import Folder, free
from earwitness.workbench.inputs import comparison_basis, confined, engine_within, identity, state_of, unchanged
from earwitness.workbench.session import Session, Version
from earwitness.workbench.speech import NUMBERS, Choice
from earwitness.workbench.tasks import Plan, Task


class Work:
    """Plans for one case. They share a cache, so that what one has read no other reads again."""

    def __init__(self, folder: Folder, session: Session, cache: Cache) -> None:
        self._folder, self._session, self._cache = folder, session, cache

    def planned(self, case: Version) -> dict[str, Plan]:
        """Return what is worked out without being asked for, in the order in which it is wanted."""
        contents, stated = case.contents, case.speech.voices
        mains, model = state_of(contents.mains), state_of(contents.device_model)

        def for_each(kind: str, title: str, work: Any, basis: Callable[[str], Hashable]) -> dict[str, Plan]:
            return {
                f"{kind}:{name}": Plan(f"{title} {name}", partial(work, case, name), (identity(own), basis(name)), name)
                for name, own in contents.exhibits.items()
            }

        plans = {"engines": Plan("Listing the engines", views.engines, quick=True)}
        if model:
            plans["devices"] = Plan("Opening the enrolled devices", partial(self._devices, case), model, quick=True)
        plans |= for_each("voices", "Finding the voices in", self._voices, stated.get)
        if case.speech.choices:
            plans["ahead"] = Plan("Preparing the comparison", partial(self._ahead, case), comparison_basis(case))
        plans |= for_each("trace", "Looking for edits in", self._trace, lambda _: mains)
        return plans | (for_each("device", "Identifying the device of", self._device, lambda _: model) if model else {})

    def add(self, files: Sequence[str]) -> Plan:
        """Hash some files, and list those that the case lacks."""
        paths = [self._folder.path(each) for each in files]

        def listed(case: CaseFile) -> None:
            names = {each.path: name for name, each in case.contents().exhibits.items()}
            for path in paths:
                if path not in names:
                    names[path] = case.add_exhibit(path, free_name(path.name, names.values()), cache=self._cache)
            added.extend(names[path] for path in paths)

        def work() -> list[str]:
            for path in track(paths, "Hashing"):
                self._cache.sha256(path)
            self._session.change("adding recordings", listed)
            return added

        added: list[str] = []
        return Plan(f"Adding {paths[0].name if len(paths) == 1 else f'{len(paths)} recordings'}", work)

    def compare(self, ahead: Task | None) -> Plan:
        """Weigh each known speaker against each questioned voice. What is being read `ahead` is waited for."""
        case = self._session.change(None, lambda draft: own_table(draft).update(compared=True))

        def work() -> Any:
            if ahead and ahead.status == "running":
                ahead.wait()
            return views.matrix(compare_case(self._sealed(case), cache=self._cache), self._folder)

        return Plan("Comparing", work, comparison_basis(case))

    def report(self, *, audio: bool) -> Plan:
        """Run the whole case, and write its report beside it, never over an earlier one."""
        case, file = self._session.current(), self._session.path

        def work() -> dict[str, str]:
            from earwitness.report.case import write_case
            from earwitness.report.page import CaseDetails

            result = earwitness.run_case(self._sealed(case), cache=self._cache)
            path = free(file.with_name(f"{file.stem}-report.html"))
            command = shlex.join(["earwitness", "case", file.name, *["--audio"] * audio])
            write_case(replace(result, file=file.name), path, CaseDetails(command=command), audio=audio)
            return {"file": self._folder.name(path), "case_sha256": result.sha256}

        return Plan("Writing the report", work)

    def enrol(self, folder: str) -> Plan:
        """Enrol a folder of devices into a new model file, which becomes the case's."""

        def work() -> None:
            out = free(self._session.path.with_name("devices.model"))
            earwitness.train_devices(self._folder.tree(folder), out)
            name = self._folder.name(out)
            self._session.change(
                "enrolling devices", lambda case: Editor(case, self._folder).file("device_model", name)
            )

        return Plan("Enrolling devices", work)

    def search(self, voice: Sequence[Choice], title: str, folder: str) -> Plan:
        """Rank a folder by a voice. No index is written."""
        contents = self._session.current().contents

        def chosen(choice: Choice) -> earwitness.Exhibit:
            if choice.unread:
                raise EarwitnessError(f"{choice.unread}: its labels cannot be read")
            whole = unchanged(self._folder, self._cache, contents.exhibits[choice.exhibit])
            return replace(whole, times=choice.time, **{key: getattr(choice, key) for key in NUMBERS})

        def work() -> Any:
            engine = engine_within(self._folder, contents.engine)
            found = earwitness.search([*map(chosen, voice)], self._folder.tree(folder), engine=engine)
            return views.search(found, self._folder) | {"voice": title, "folder": folder}

        return Plan(f"Searching for {title}", work)

    def _voices(self, case: Version, name: str) -> Any:
        exhibit = replace(
            unchanged(self._folder, self._cache, case.contents.exhibits[name]), voices=case.speech.voices.get(name)
        )
        return views.inspection(earwitness.inspect(exhibit))

    def _ahead(self, case: Version) -> None:
        read_ahead(confined(self._folder, case.contents), self._cache)

    def _trace(self, case: Version, name: str) -> Any:
        return views.trace(self._alone(case, name, "mains").traces.results[0])

    def _device(self, case: Version, name: str) -> Any:
        devices = self._alone(case, name, "mains", "device_model").devices
        return views.device(devices.results[0])

    def _devices(self, case: Version) -> Any:
        from earwitness.device.identify.model import DeviceModel

        assert case.contents.device_model is not None
        return views.devices(DeviceModel.load(self._folder.path(case.contents.device_model)), self._folder)

    def _alone(self, case: Version, name: str, *keys: str) -> Any:
        """Run the case of one exhibit, which leaves in the cache what the whole case needs of it."""
        unchanged(self._folder, self._cache, case.contents.exhibits[name])
        values = tomllib.loads(case.text)
        kept = {key: values[key] for key in ("format_version", "hashes", *keys) if key in values}
        draft = case.draft(tomlkit.dumps(kept | {"exhibits": {name: values["exhibits"][name]}}))
        confined(self._folder, draft.contents())
        draft.seal(cache=self._cache)
        return earwitness.run_case(draft, cache=self._cache)

    def _sealed(self, case: Version) -> CaseFile:
        """Record the hashes that are missing. They are worked out on a copy, so that no edit waits for them."""
        confined(self._folder, case.contents)
        (draft := case.draft()).seal(cache=self._cache)
        if draft.text == case.text:
            return draft
        saved = self._session.change(None, lambda now: now.text == case.text and now.seal(cache=self._cache))
        return saved.draft() if saved.text == draft.text else draft
