"""Finding, hashing and safely writing files."""

import hashlib
import os
import re
import secrets
import stat
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from earwitness.base.errors import EarwitnessError
from earwitness.base.jobs import checkpoint
from earwitness.base.progress import log
from earwitness.base.types import PathLike


@dataclass(frozen=True)
class Skipped:
    """A path that took no part in a result, and why. A `duplicate` has the content of one that did."""

    file: str
    reason: str
    duplicate: bool = False


def sha256(path: PathLike) -> str:
    """Return the hexadecimal SHA-256 of a file's bytes."""
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def located(folder: Path, name: str) -> Path:
    """Find a file that is named relative to a folder, also where the name was typed on Windows."""
    return folder / (name if "\\" not in name or (folder / name).exists() else name.replace("\\", "/"))


def natural_order(path: PathLike) -> list[tuple[str, int]]:
    """A sort key that puts `speaker2` before `speaker10`."""
    return [(text, int(digits or -1)) for text, digits in re.findall(r"(\D*)(\d*)", os.fspath(path))]


def walk(paths: Iterable[PathLike], *, hidden: bool = False) -> tuple[list[Path], list[Skipped]]:
    """Expand files and folders into files in natural order, following links, each folder once.

    Returns the files, and the folders that could not be entered or were met before. Names that start with a dot
    are passed over inside folders unless `hidden`. A path that does not exist is returned as a file, so that
    whoever reads it reports it.
    """
    files: list[Path] = []
    skipped: list[Skipped] = []
    entered: dict[Path, Path] = {}
    pending = [Path(path) for path in paths][::-1]
    while pending:
        path = pending.pop()
        try:
            if not path.is_dir():
                files.append(path)
            elif (first := entered.setdefault(path.resolve(), path)) is not path:
                skipped.append(Skipped(str(path), f"is a link to, or the same folder as, {first}"))
            else:
                entries = [entry for entry in path.iterdir() if hidden or not entry.name.startswith(".")]
                pending.extend(sorted(entries, key=lambda entry: natural_order(entry.name), reverse=True))
        except OSError as error:
            skipped.append(Skipped(str(path), f"cannot be listed: {error.strerror}"))
    return files, skipped


def check_output(path: PathLike, *, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse, before any work is done, an output that cannot be written or that is one of the inputs."""
    target = Path(path)
    if target.is_dir():
        raise EarwitnessError(f"{path}: is a folder; name a file to write")
    if not target.parent.is_dir():
        raise EarwitnessError(f"{path}: cannot be written, since the folder {target.parent} does not exist")
    if target.exists() and any(Path(source).exists() and target.samefile(source) for source in inputs):
        raise EarwitnessError(f"{path}: is one of the inputs, and evidence is never overwritten")


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` only if the block ends without an error or a cancel.

    An existing file keeps its mode. A pipe or a device such as /dev/stdout cannot be replaced, and is yielded itself.
    """
    check_output(path)
    target = Path(path)
    try:
        if target.exists() and not target.is_file():
            yield target
            return
        target = target.resolve()
        temporary = target.with_name(f".{secrets.token_hex(8)}.part{target.suffix}")
        mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else None
        try:
            if mode is not None:
                temporary.touch(0o600)  # so that a private file's new content is never open to others
            yield temporary
            with temporary.open("r+b") as file:
                os.fsync(file.fileno())
            if mode is not None:
                with suppress(PermissionError):  # FAT and some shares have no modes
                    temporary.chmod(mode)
            checkpoint()
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise EarwitnessError(f"{path}: cannot be written: {error.strerror or error}") from error


def make_private(path: PathLike) -> None:
    """Leave a file to its owner alone, or warn where that cannot be done, as on FAT and many network shares."""
    if sys.platform == "win32":  # where a mode protects nothing; S-1-3-4 stands for the file's owner
        words = ["icacls", Path(path).absolute(), "/inheritance:r", "/grant:r", "*S-1-3-4:F"]
        private = not subprocess.run(words, capture_output=True, check=False).returncode
    else:
        with suppress(PermissionError):
            Path(path).chmod(0o600)
        private = not Path(path).stat().st_mode & 0o077
    if not private:
        log.warning("%s: could not be made private here; keep it in a folder that only you can open.", path)


def read_text(path: PathLike) -> str:
    """Read Unicode text or else, with a warning, Windows-1252, which holds Latin-1. Lines end in a line feed."""
    from bs4 import UnicodeDammit

    try:
        content = Path(path).read_bytes() or b"\n"
    except OSError as error:
        raise EarwitnessError(f"{path}: cannot be read: {error.strerror}") from error
    decoded = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252", "latin-1"])
    text, advice = decoded.unicode_markup or "", "save it as UTF-8 (in Excel, 'CSV UTF-8')"
    if "\0" in text or decoded.original_encoding == "latin-1":
        raise EarwitnessError(f"{path}: is damaged, or is not text in a known encoding; {advice}")
    if decoded.original_encoding == "windows-1252":
        sample = next((word for word in re.split(r'[\s,;|"]', text) if not word.isascii()), "")
        log.warning("%s: was read as Windows-1252; if %r is misspelt, %s.", path, sample[:60], advice)
    return re.sub("\r\n?", "\n", text)


def write_text(path: PathLike, text: str) -> None:
    """Write a UTF-8 file atomically."""
    with atomic(path) as temporary:
        temporary.write_text(text, encoding="utf-8", errors="backslashreplace")
