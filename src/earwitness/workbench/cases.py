"""The case files in the folder, new ones, and the example."""

import re
import shutil
from contextlib import suppress
from pathlib import Path

from earwitness.base.files import walk
from earwitness.case.file import CaseFile
from earwitness.workbench.folder import Folder, free
from earwitness.workbench.upload import safe_name

FIRST_CASE, EXAMPLE_FOLDER = "case.toml", "example-case"
HEAD_BYTES = 1 << 16


def case_files(folder: Folder) -> list[Path]:
    """List the case files in the folder and in its subfolders, the last one changed first."""
    found = []
    for place in [folder.root, *folder.root.iterdir()]:
        with suppress(OSError):
            if folder.holds(place) and (place == folder.root or not place.name.startswith(".")):
                found += [each for each in place.glob("[!.]*.toml") if folder.holds(each) and _is_case(each)]
    return sorted(found, key=lambda each: -each.stat().st_mtime_ns)


def new_case(folder: Folder, name: str) -> Path:
    """Write an empty case, which is called `name`."""
    case = CaseFile(free(folder.root / f"{safe_name(name.strip() or 'case')}.toml"), create=True)
    case.document["case"] = name.strip()
    case.save()
    return case.path


def example_case(folder: Folder) -> Path:
    """Copy the example into a subfolder, unless it is there already."""
    if (copied := folder.root / EXAMPLE_FOLDER / FIRST_CASE) in case_files(folder):
        return copied
    packaged = Path(__file__).with_name("example")  # where a wheel has it
    source, target = packaged if packaged.is_dir() else Path(__file__).parents[3] / "examples", free(copied.parent)
    for file in (each for each in walk([source])[0] if each.suffix not in (".py", ".pyc", ".md")):
        copy = target / file.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
    return target / FIRST_CASE


def _is_case(path: Path) -> bool:
    """A case with a mistake in it counts too, so that the mistake is shown."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(re.search(rb"(?im)^\W*format_version\s*=", file.read(HEAD_BYTES).replace(b"\0", b"")))
