"""The case file as a document, which programs can change and save without losing a comment or a line's place."""

import hashlib
import os
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from earwitness.audio.corpus import recordings
from earwitness.base.cache import Cache, stamp
from earwitness.base.errors import EarwitnessError
from earwitness.base.files import read_text, sha256, write_text
from earwitness.base.types import PathLike
from earwitness.case.contents import FORMAT_VERSION, Contents
from earwitness.speaker.engines.engine import default_engine

LARGEST = 4 << 20  # bytes


class CaseFile:
    """A case. `document` holds its keys, and is changed as nested dicts and lists are.

    With `create`, a file that does not exist starts as an empty case. Nothing is written until `save`.
    """

    def __init__(self, path: PathLike, *, create: bool = False) -> None:
        self.path = Path(path)
        self._stamp = stamp(path) if self.path.exists() else None
        if self._stamp and self.path.stat().st_size > LARGEST:
            raise EarwitnessError(f"{path}: is no case file, which may have {LARGEST >> 20} MB at most")
        text = f"format_version = {FORMAT_VERSION}\n" if create and not self._stamp else read_text(path)
        self.document: Any = self._parsed(text)
        self._saved = self.text if self._stamp else None
        self.contents()

    def __repr__(self) -> str:
        return f"CaseFile({str(self.path)!r})"

    @property
    def text(self) -> str:
        """The file as it would be saved. Setting it replaces the document, as an undo needs."""
        return tomlkit.dumps(self.document)

    @text.setter
    def text(self, text: str) -> None:
        self.document = self._parsed(text)

    @property
    def sha256(self) -> str:
        """The hash of the file on disk or, where the document differs, of the text that `save` would write."""
        if self.text == self._saved and self._as_saved():
            return sha256(self.path)
        return hashlib.sha256(self.text.encode(errors="backslashreplace")).hexdigest()

    def contents(self) -> Contents:
        """Check the document as it would be read back, and return what it says."""
        return Contents(self._parsed(self.text).unwrap(), self.path)

    def add_exhibit(self, file: PathLike, name: str | None = None, *, cache: Cache | None = None) -> str:
        """List a recording with its hash, and return its name, which is by default the file's."""
        name, listed = name or Path(file).name, self.document.setdefault("exhibits", tomlkit.table(True))
        if name in listed:
            raise EarwitnessError(f"{self.path}: already has an exhibit '{name}'; give this one another name")
        full, folder = (Path(os.path.abspath(each)) for each in (file, self.path.parent))  # noqa: PTH100 - keeps links
        typed = full.relative_to(folder) if full.is_relative_to(folder) else full
        listed[name] = {"file": typed.as_posix(), "sha256": digest(Path(file), cache or Cache())}
        return name

    def seal(self, *, cache: Cache | None = None) -> list[str]:
        """Record the engine and each hash that is missing, and return what was hashed. No hash is ever replaced."""
        contents, cache = self.contents(), cache or Cache()
        own = {name: digest(e.path, cache) for name, e in contents.exhibits.items() if not e.sha256}
        others = {name: digest(p, cache) for name, p in contents.supporting.items() if not contents.hashes.get(name)}
        for name, found in own.items():
            listed = self.document["exhibits"]
            if isinstance(listed[name], str):
                entry = tomlkit.inline_table()
                entry["file"] = str(listed[name])
                listed[name] = entry
            listed[name]["sha256"] = found
        if contents.engine is None:
            self.document["engine"] = default_engine()
        if others:
            self.document.setdefault("hashes", tomlkit.table()).update(others)
        return [*own, *others]

    def save(self) -> None:
        """Write the file atomically. A mistake in the document is refused, and so is a file that has changed."""
        self.contents()
        if (stamp(self.path) if self.path.exists() else None) != self._stamp and not self._as_saved():
            raise EarwitnessError(f"{self.path}: was changed since it was opened, and is left as it is; open it again")
        if self.text != self._saved:
            write_text(self.path, self.text)
        self._stamp, self._saved = stamp(self.path), self.text

    def _as_saved(self) -> bool:
        """A backup or a copy may touch a file and leave its content."""
        return self.path.is_file() and read_text(self.path) == self._saved

    def _parsed(self, text: str) -> tomlkit.TOMLDocument:
        try:
            return tomlkit.parse(text)
        except (TOMLKitError, RecursionError) as error:
            line = "".join(text.split("\n")[getattr(error, "line", 0) - 1 :][:1])
            advice = "; write a path with / or in 'single quotes'" * ("\\" in line)
            advice += '; use straight quotes, as in "text"' * ("\N{LEFT DOUBLE QUOTATION MARK}" in line)
            raise EarwitnessError(f"{self.path}: is not valid TOML: {' '.join(str(error).split())}{advice}") from error


def digest(path: Path, cache: Cache) -> str:
    """Hash a file. Of a folder, hash the names and hashes of its recordings and of its `speakers.csv`."""
    try:
        if path.is_file():
            return cache.sha256(path)
        if not path.is_dir():
            raise EarwitnessError(f"{path}: is missing")
        files = [*recordings(path), *(each for each in path.iterdir() if each.name.casefold() == "speakers.csv")]
        lines = sorted(f"{cache.sha256(file)}  {file.relative_to(path).as_posix()}\n" for file in files)
    except OSError as error:
        raise EarwitnessError(f"{error.filename}: cannot be read: {error.strerror}") from error
    return hashlib.sha256("".join(lines).encode(errors="surrogateescape")).hexdigest()
