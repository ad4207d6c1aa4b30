"""Labelled time ranges in and out: Audacity labels, Praat TextGrid and RTTM."""

import math
import re
import unicodedata
from collections.abc import Iterator, Mapping
from pathlib import Path

from earwitness.audio.ranges import Ranges, merge
from earwitness.audio.textgrid import read_intervals
from earwitness.base.errors import EarwitnessError
from earwitness.base.files import read_text, write_text
from earwitness.base.progress import log
from earwitness.base.tables import as_number
from earwitness.base.types import PathLike

Label = tuple[float, float, tuple[str, ...]]  # start, end, and the names that select it


def read_labels(path: PathLike, name: str | None = None, *, recording: str = "") -> Ranges:
    """Return the ranges labelled `name`, in any letter case. A file with one label needs no name.

    In a TextGrid the name is an interval's text or its tier's. An RTTM file of several recordings must hold this one.
    """
    suffix = Path(path).suffix.lower()
    found = (
        _textgrid(path) if suffix == ".textgrid" else _rttm(path, recording) if suffix == ".rttm" else _audacity(path)
    )
    labels = [label for label in found if label[1] > label[0]]
    if not labels:
        raise EarwitnessError(f"{path}: holds no labelled time range")
    names = {_folded(each): each for *_, own in labels for each in own}
    choices = ", ".join(map(repr, list(names.values())[:12]))
    if name is None and len({tuple(map(_folded, own)) for *_, own in labels}) > 1:
        raise EarwitnessError(f"{path}: holds several labels; name one of {choices}")
    if name is not None and _folded(name) not in names:
        raise EarwitnessError(f"{path}: has no label '{name}'; it has {choices}")
    wanted = _folded(name or labels[0][2][0])
    chosen = [(start, end) for start, end, own in labels if wanted in map(_folded, own)]
    if all(end <= 0 for _, end in chosen):
        raise EarwitnessError(f"{path}: the label lies wholly before 0 s, where the recording starts")
    if any(start < 0 for start, _ in chosen):
        log.warning("%s: times before 0 s, where the recording starts, were left out.", path)
    return merge((max(start, 0.0), end) for start, end in chosen if end > 0)


def write_audacity(path: PathLike, voices: Mapping[str, Ranges]) -> None:
    """Write a label track that Audacity imports."""
    write_text(path, "".join(f"{start:.6f}\t{end:.6f}\t{_printable(name)}\n" for start, end, name in _in_time(voices)))


def write_rttm(path: PathLike, recording: str, voices: Mapping[str, Ranges]) -> None:
    """Write the turns of one recording as RTTM."""
    lines = (
        f"SPEAKER {_identifier(recording)} 1 {start:.3f} {end - start:.3f} <NA> <NA> {_field(name)} <NA> <NA>\n"
        for start, end, name in _in_time(voices)
    )
    write_text(path, "".join(lines))


def _composed(name: str) -> str:
    """Spell accents one way: macOS writes them apart from their letters."""
    return unicodedata.normalize("NFC", name)


def _folded(name: str) -> str:
    return _composed(name.strip().casefold())


def _in_time(voices: Mapping[str, Ranges]) -> list[tuple[float, float, str]]:
    return sorted((start, end, name) for name, ranges in voices.items() for start, end in ranges)


def _identifier(recording: str) -> str:
    return _field(Path(recording).stem)


def _field(name: str) -> str:
    return re.sub(r"\s", "_", _printable(name)) or "_"


def _printable(name: str) -> str:
    """Replace what would start a line or a field, or would command a terminal."""
    return "".join(character if character.isprintable() else "_" for character in name)


def _seconds(fields: list[str], path: PathLike, number: int) -> tuple[float, float]:
    first, second = map(as_number, [*fields, ""][:2])
    if not (math.isfinite(first) and math.isfinite(second)):
        raise EarwitnessError(f"{path}, line {number}: does not hold two times in seconds where this format has them")
    return first, second


def _audacity(path: PathLike) -> Iterator[Label]:
    for number, line in enumerate(read_text(path).splitlines(), 1):
        fields = [re.sub(r'^"(.*)"$', r"\1", field.strip()) for field in line.split(None, 2)]  # as Excel may quote
        if fields and fields[0] != "\\":  # a backslash starts the frequency range of the label above
            start, end = _seconds(fields[:2], path, number)
            if end < start:
                raise EarwitnessError(f"{path}, line {number}: the label ends before it starts")
            yield start, end, ("".join(fields[2:]).strip(),)


def _rttm(path: PathLike, recording: str) -> Iterator[Label]:
    lines = enumerate(map(str.split, read_text(path).splitlines()), 1)
    turns = [(number, fields) for number, fields in lines if fields and fields[0].upper() == "SPEAKER"]
    if short := [number for number, fields in turns if len(fields) < 8]:
        raise EarwitnessError(f"{path}, line {short[0]}: a SPEAKER line needs at least 8 fields")
    if len({fields[1] for _, fields in turns}) > 1:
        turns = [
            (number, fields) for number, fields in turns if _composed(fields[1]) == _composed(_identifier(recording))
        ]
        if not turns:
            raise EarwitnessError(f"{path}: covers several recordings, and none is named {_identifier(recording)}")
    for number, fields in turns:
        start, duration = _seconds(fields[3:5], path, number)
        if duration < 0:
            raise EarwitnessError(f"{path}, line {number}: the duration is negative")
        yield start, start + duration, (fields[7],)


def _textgrid(path: PathLike) -> Iterator[Label]:
    return ((start, end, (tier, text)) for start, end, tier, text in read_intervals(path))
