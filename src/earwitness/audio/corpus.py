"""Folders of `<label>/<recordings>`, where the label is a speaker or a device."""

from pathlib import Path

from earwitness.base.errors import EarwitnessError
from earwitness.base.files import walk
from earwitness.base.types import PathLike

COMPANION_SUFFIXES = {
    *(".txt", ".csv", ".tsv", ".json", ".xml", ".md", ".pdf", ".html", ".xlsx", ".docx", ".log", ".lab"),
    *(".textgrid", ".rttm", ".jpg", ".jpeg", ".png", ".db", ".ini"),
}


def recordings(folder: PathLike) -> list[Path]:
    """List the recordings at any depth in a folder, without the transcripts and notes that corpora hold."""
    if not Path(folder).exists():
        raise EarwitnessError(f"{folder}: does not exist")
    files, _ = walk([folder])
    found = [file for file in files if file.suffix.lower() not in COMPANION_SUFFIXES]
    if not found:
        raise EarwitnessError(f"{folder}: holds no recordings")
    return found


def labelled(folder: PathLike, label: str) -> dict[str, list[Path]]:
    """Group a folder's recordings by the subfolder that holds them. `label` says what a subfolder stands for."""
    groups: dict[str, list[Path]] = {}
    for file in recordings(folder):
        parts = file.relative_to(folder).parts
        if len(parts) > 1:
            groups.setdefault(parts[0], []).append(file)
    if not groups:
        raise EarwitnessError(f"{folder}: needs one subfolder for each {label}, as in <{label}>/<recordings>")
    return groups
