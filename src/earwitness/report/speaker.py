"""The pages for a comparison, a validation and a search."""

import io
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure

from earwitness.audio.ranges import Ranges
from earwitness.audio.recording import RATE
from earwitness.audio.stream import Audio
from earwitness.base.errors import AudioError
from earwitness.base.files import sha256
from earwitness.base.types import Array, PathLike
from earwitness.enhance.restore import restored
from earwitness.evidence import verbal
from earwitness.exhibit.overview import stretch
from earwitness.exhibit.reader import Reader
from earwitness.report import plots, text
from earwitness.report.page import CaseDetails, data_uri, write_page
from earwitness.report.spectrogram import spectrogram
from earwitness.speaker.compare import Comparison
from earwitness.speaker.diarisation.voices import Analysis, Voice
from earwitness.speaker.search.ranking import Search
from earwitness.speaker.validate import Validations

PLAYED_S = 60


@dataclass(frozen=True)
class Shown:
    """An exhibit as the page shows it. `used` numbers the voices that were compared; `spectrograms` go by track."""

    role: str
    analysis: Analysis
    used: list[int]
    spectrograms: dict[int, Figure]
    players: dict[str, str]


def write_comparison(result: Comparison, path: PathLike, details: CaseDetails, *, audio: bool = False) -> None:
    """Write a comparison's page. Only with `audio` does it hold anything that can be listened to."""
    sides = zip(result.known, result.known_voices, strict=True)
    shown = [_shown("Known", analysis, [number], audio) for analysis, number in sides]
    shown.append(_shown("Questioned", result.questioned, [each.voice.number for each in result.findings], audio))
    inputs = [each.path for each in result.exhibits if each.path]
    write_page(path, "compare.html", details, inputs=inputs, result=result, exhibits=shown, **_helpers())


def write_validations(result: Validations, path: PathLike, details: CaseDetails) -> None:
    """Write a validation's page."""
    inputs = [each.population for each in result.systems]
    write_page(path, "validate.html", details, inputs=inputs, result=result, **_helpers())


def write_search(result: Search, path: PathLike, details: CaseDetails) -> None:
    """Write a search's page."""
    inputs = [*(each.facts.file for each in result.voice), *(hit.file for hit in result.hits)]
    write_page(path, "search.html", details, inputs=inputs, result=result, **_helpers())


def _helpers() -> dict[str, object]:
    return {"text": text, "verbal": verbal, "plots": plots}


def _shown(role: str, analysis: Analysis, used: list[int], audio: bool) -> Shown:
    reader = analysis.reader
    assert reader is not None
    if reader.exhibit.path and sha256(reader.exhibit.path) != analysis.facts.sha256:
        raise AudioError(analysis.facts.file, "has changed since it was analysed")
    marks: dict[int, dict[str, Ranges]] = {}
    for voice in analysis.voices:
        marks.setdefault(voice.track, {})[f"voice {voice.number}" if len(analysis.voices) > 1 else "speech"] = (
            voice.ranges
        )
    figures = {track: spectrogram(analysis, track, marks[track]) for track in sorted(marks)}
    return Shown(role, analysis, used, figures, _players(reader, analysis.voices[used[0] - 1]) if audio else {})


def _players(reader: Reader, voice: Voice) -> dict[str, str]:
    samples = stretch(reader, voice.track, max(voice.ranges[0][0] - 0.5, 0), PLAYED_S, voice.channel)
    loudest = samples[:, samples.std(0).argmax()]
    return {"As recorded": _mp3([loudest]), "Enhanced": _mp3(restored(Audio((samples, RATE)), {}))}


def _mp3(pieces: Iterable[Array]) -> str:
    import soundfile

    signal, stored = np.concatenate(list(pieces)), io.BytesIO()
    soundfile.write(stored, 0.8 * signal / np.abs(signal).max(), RATE, format="MP3")
    return data_uri(stored.getvalue(), "audio/mpeg")
