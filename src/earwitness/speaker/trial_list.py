"""Lists of pairs to score: a table, VoxCeleb's `1 a.wav b.wav`, or Kaldi's `trials` with its `wav.scp`."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from earwitness.audio.ranges import parse_ranges
from earwitness.base.errors import EarwitnessError, UsageError
from earwitness.base.files import located, read_text
from earwitness.base.tables import Row, as_number, parse_table
from earwitness.base.types import PathLike
from earwitness.exhibit.selection import Exhibit
from earwitness.speaker.kaldi import KaldiData

SIDES = ("known", "questioned")
CHOICES = ("channel", "time", "voice", "track", "format")
LABELS = {"1": "1", "0": "0", "target": "1", "nontarget": "0"}
NEEDED = "known, questioned; a list without a header has lines such as '1 a.wav b.wav' or 'a b target'"
FIRST_LINES = 100  # from which a list's form is told
Pair = tuple[Exhibit, Exhibit]


@dataclass(frozen=True)
class TrialList:
    """The pairs, each one's other cells by their headings, and the files that the list was read from."""

    pairs: list[Pair]
    columns: list[dict[str, str]]
    files: tuple[Path, ...] = ()


def read_trials(path: PathLike, *, root: PathLike | None = None, wav_scp: PathLike | None = None) -> TrialList:
    """Read a trial list of any form. Its paths are relative to `root`, or else to the list."""
    if root is not None and not Path(root).is_dir():
        raise EarwitnessError(f"{root}: is not a folder")
    text, folder = read_text(path), Path(path).parent if root is None else Path(root)
    lines = [(number, words) for number, line in enumerate(text.split("\n"), 1) if (words := line.split())]
    if lines and _is_plain([words for _, words in lines]):
        return _plain(Path(path), lines, folder, root, wav_scp)
    if wav_scp is not None:
        raise UsageError(f"{path}: is not a Kaldi trial list, so a wav.scp does not apply to it")
    rows = parse_table(path, text, SIDES, needed=NEEDED)
    if not rows:
        raise EarwitnessError(f"{path}: lists no pairs")
    return TrialList(_table(rows, folder), [row.besides(SIDES) for row in rows], (Path(path),))


def _is_plain(lines: list[list[str]]) -> bool:
    first = [word.casefold() for word in lines[0]]
    starts = (re.split('[ ,;|"]', " ".join(words).casefold()) for words in lines[:FIRST_LINES])
    if any(set(SIDES) <= set(cells) for cells in starts) or re.search("[,;|]", "".join(first)):
        return False
    if len(first) == 3:
        return first[0] in ("0", "1") or first[2] in LABELS
    return all(len(words) == 2 for words in lines)


def _plain(
    path: Path, lines: list[tuple[int, list[str]]], folder: Path, root: PathLike | None, wav_scp: PathLike | None
) -> TrialList:
    width = len(lines[0][1])
    label_last = width == 3 and all(words[-1].casefold() in LABELS for _, words in lines[:FIRST_LINES])
    label_first = width == 3 and not label_last and lines[0][1][0] in LABELS
    first_name = lines[0][1][label_first]
    if wav_scp is None and not located(folder, first_name).is_file() and path.with_name("wav.scp").is_file():
        wav_scp = path.with_name("wav.scp")
    if wav_scp is None and label_last and not Path(first_name).suffix:
        raise EarwitnessError(f"{path}: names utterances, and has no wav.scp beside it; name one with --wav-scp")
    data = None if wav_scp is None else KaldiData(Path(wav_scp), root)
    exhibit: Callable[[str], Exhibit] = cache(
        data.exhibit if data else lambda name: Exhibit(located(folder, name), name=name)
    )
    pairs, columns = [], []
    cells = {label: {"same": value} for label, value in LABELS.items()}
    for number, words in lines:
        label = words[0 if label_first else -1].casefold()
        if len(words) != width or (width == 3 and label not in LABELS):
            raise EarwitnessError(f"{path}, line {number}: is not of the form of line {lines[0][0]}")
        try:
            pairs.append((exhibit(words[label_first]), exhibit(words[label_first + 1])))
        except UsageError as error:
            raise EarwitnessError(f"{path}, line {number}: {error}") from error
        columns.append(cells[label] if width == 3 else {})
    return TrialList(pairs, columns, (path, *(data.files if data else ())))


def _table(rows: list[Row], folder: Path) -> list[Pair]:
    @cache
    def exhibit(name: str, channel: str, times: str, voice: str, track: str, format: str) -> Exhibit:
        if not name:
            raise UsageError("a file name is missing")
        if wrong := [text for text in (channel, voice, track) if text and not as_number(text).is_integer()]:
            raise UsageError(f"a track, a channel or a voice must be a whole number, not {wrong[0]!r}")
        numbers = [int(as_number(text)) if text else None for text in (channel, voice, track)]
        file, ranges = located(folder, name), parse_ranges(times) if times else None
        return Exhibit(file, numbers[0], ranges, numbers[1], name=name, track=numbers[2], format=format or None)

    def pair(row: Row) -> Pair:
        try:
            known, asked = (exhibit(*(row.cells.get(column, "") for column in side)) for side in columns)
        except UsageError as error:
            raise EarwitnessError(f"{row.place}: {error}") from error
        return known, asked

    columns = [(side, *(f"{side}_{choice}" for choice in CHOICES)) for side in SIDES]
    return [pair(row) for row in rows]
