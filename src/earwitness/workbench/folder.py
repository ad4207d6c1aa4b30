"""The one folder that the workbench may read and write. Every path from the page or from a case file passes here."""

import os
from itertools import count
from pathlib import Path
from typing import Any

from earwitness.audio.corpus import COMPANION_SUFFIXES
from earwitness.base.errors import EarwitnessError
from earwitness.base.files import natural_order
from earwitness.base.jobs import checkpoint
from earwitness.base.types import PathLike

MOST_LISTED = 2_000
NOT_RECORDINGS = {*COMPANION_SUFFIXES, ".toml", ".model", ".index", ".py", ".npz"}


class OutsideError(EarwitnessError):
    """A path, or a link on the way to it, leads out of the folder."""

    def __init__(self, name: PathLike) -> None:
        super().__init__(
            f"{name}: lies outside the workbench's folder, and is not read; copy it in, or start the workbench in a "
            "folder that holds it too"
        )


class Folder:
    """`root` has no links in it."""

    def __init__(self, root: PathLike) -> None:
        self.root = Path(os.path.realpath(root))
        if not self.root.is_dir():
            raise EarwitnessError(f"{root}: is no folder; make it first, or name one that exists")
        if not os.access(self.root, os.W_OK):
            raise EarwitnessError(f"{root}: cannot be written to, and a case is saved in its folder")

    def holds(self, path: Path) -> bool:
        """Tell whether a path stays inside once its links are followed."""
        return Path(os.path.realpath(path)).is_relative_to(self.root)

    def path(self, name: PathLike) -> Path:
        """Find a path from the root, or refuse it."""
        path = self.root / name
        if "\0" in str(path) or not self.holds(path):
            raise OutsideError(name)
        return path

    def tree(self, name: PathLike) -> Path:
        """Find a file or a folder, and refuse it if any link below it leads out, since the API follows links."""
        pending, entered = [top := self.path(name)], set[Path]()
        while pending:
            checkpoint()
            if (path := pending.pop()).is_dir() and path.resolve() not in entered:
                entered.add(path.resolve())
                with os.scandir(path) as entries:
                    pending += [self.path(each.path) for each in entries if each.is_symlink() or each.is_dir()]
        return top

    def name(self, path: PathLike) -> str:
        """Name a path from the root."""
        return Path(os.path.relpath(path, self.root)).as_posix()

    def plain(self, message: object) -> str:
        """Take the root off the paths in a message."""
        return str(message).replace(os.path.join(self.root, ""), "") if self.root.name else str(message)  # noqa: PTH118

    def listing(self, name: str) -> dict[str, Any]:
        """List a folder, subfolders first. Hidden names are passed over, and links that lead out are only named."""
        paths = [each for each in self.path(name).iterdir() if not each.name.startswith(".")]
        entries = [self._entry(each) for each in sorted(paths, key=lambda each: natural_order(each.name.casefold()))]
        entries.sort(key=lambda entry: entry["kind"] != "folder")
        return {"entries": entries[:MOST_LISTED], "unlisted": len(entries[MOST_LISTED:])}

    def _entry(self, path: Path) -> dict[str, Any]:
        entry = {"name": path.name, "path": self.name(path)}
        if not self.holds(path):
            return entry | {"kind": "outside"}
        if not path.is_file():
            return entry | {"kind": "folder" if path.is_dir() else "outside"}
        suffix = path.suffix.lower()
        kind = "model" if suffix == ".model" else "other" if suffix in NOT_RECORDINGS else "recording"
        return entry | {"kind": kind, "bytes": path.stat().st_size}


def free(path: Path) -> Path:
    """Return the path or, where that is taken, the first of `name-2`, `name-3` and so on that is not."""
    names = (path.with_stem(f"{path.stem}-{number}") if number > 1 else path for number in count(1))
    return next(each for each in names if not os.path.lexists(each))
