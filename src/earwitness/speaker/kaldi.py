"""A Kaldi data folder's `wav.scp` and `segments`. Only plain paths are read: no command in them is ever run."""

import math
import re
from pathlib import Path

from earwitness.audio.recording import MAX_DURATION_S
from earwitness.base.errors import EarwitnessError, UsageError
from earwitness.base.files import read_text
from earwitness.base.tables import as_number
from earwitness.base.types import PathLike
from earwitness.exhibit.selection import Exhibit

NOT_A_FILE = re.compile(r"\|.*|.*\||-|.*:\d+")  # a pipe, standard input, or an offset into an archive


class KaldiData:
    """Finds utterances. A relative path is taken from `root`; else from the working folder, as Kaldi takes it, and
    failing that from the folder of `wav.scp`."""

    def __init__(self, wav_scp: Path, root: PathLike | None) -> None:
        segments = wav_scp.with_name("segments")
        self.files = (wav_scp, segments) if segments.is_file() else (wav_scp,)
        self._recordings, self._segments = _entries(wav_scp), _entries(segments) if segments.is_file() else {}
        self._folders = [Path(), wav_scp.parent] if root is None else [Path(root)]

    def exhibit(self, name: str) -> Exhibit:
        """Return an utterance or a whole recording by its identifier."""
        recording, times = self._segment(*self._segments[name]) if name in self._segments else (name, None)
        if recording not in self._recordings:
            raise UsageError(f"'{recording}' is not in {self.files[0]}")
        place, value = self._recordings[recording]
        if NOT_A_FILE.fullmatch(value):
            raise EarwitnessError(f"{place}: is a command or an archive, and none is run or opened; give a plain path")
        paths = [folder / value for folder in self._folders]
        return Exhibit(next((path for path in paths if path.is_file()), paths[0]), times=times, name=name)

    @staticmethod
    def _segment(place: str, value: str) -> tuple[str, list[tuple[float, float]]]:
        recording, *times = value.split()
        start, end = map(as_number, times) if len(times) == 2 else (math.nan, math.nan)
        end = MAX_DURATION_S if end == -1 else end
        if not 0 <= start < end:
            raise EarwitnessError(f"{place}: must hold an utterance, its recording, and its start and end in seconds")
        return recording, [(start, end)]


def _entries(path: Path) -> dict[str, tuple[str, str]]:
    """Return each identifier's place in the file, and the rest of its line."""
    entries: dict[str, tuple[str, str]] = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if words := line.strip().split(None, 1):
            place = f"{path}, line {number}"
            if len(words) < 2:
                raise EarwitnessError(f"{place}: has an identifier and nothing after it")
            if entries.setdefault(words[0], (place, words[1]))[1] != words[1]:
                raise EarwitnessError(f"{place}: '{words[0]}' has an earlier line, which differs")
    return entries
