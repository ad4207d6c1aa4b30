"""The pages for a comparison, a validation and a search."""

import io
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from earwitness.audio.recording import RATE, Recording
from earwitness.audio.stream import Audio
from earwitness.base.errors import AudioError
from earwitness.base.files import sha256
from earwitness.base.types import Array, PathLike
from earwitness.enhance.restore import restored
from earwitness.evidence import verbal
from earwitness.exhibit.reading import Exhibit
from earwitness.report import plots, text
from earwitness.report.page import CaseDetails, data_uri, write_page
from earwitness.report.spectrogram import spectrogram
from earwitness.speaker.compare import Comparison
from earwitness.speaker.diarisation.voices import Analysis
from earwitness.speaker.search.ranking import Search
from earwitness.speaker.validate import Validations

PLAYED_S = 60


@dataclass(frozen=True)
class Shown:
    """An exhibit as the page shows it. `used` numbers the voices that were compared."""

    role: str
    analysis: Analysis
    used: list[int]
    spectrogram: Figure
    players: dict[str, str]


def write_comparison(result: Comparison, path: PathLike, details: CaseDetails, *, audio: bool = False) -> None:
    """Write a comparison's page. Only with `audio` does it hold anything that can be listened to."""
    *knowns, questioned = result.exhibits
    sides = zip(knowns, result.known, result.known_voices, strict=True)
    shown = [_shown("Known", exhibit, analysis, [number], audio) for exhibit, analysis, number in sides]
    shown.append(_shown("Questioned", questioned, result.questioned, [f.voice.number for f in result.findings], audio))
    inputs = [each.source for each in result.exhibits if not isinstance(each.source, Recording | tuple)]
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


def _shown(role: str, exhibit: Exhibit, analysis: Analysis, used: list[int], audio: bool) -> Shown:
    facts = analysis.facts
    if not isinstance(exhibit.source, Recording | tuple) and sha256(Path(exhibit.source)) != facts.sha256:
        raise AudioError(facts.file, "has changed since it was analysed")
    exhibit = exhibit if facts.channels > 1 else replace(exhibit, channel=None)
    marks = {f"voice {each.number}" if len(analysis.voices) > 1 else "speech": each.ranges for each in analysis.voices}
    start_s = analysis.voices[used[0] - 1].ranges[0][0]
    figure = spectrogram(exhibit.source, facts.duration_s, marks, channel=exhibit.channel)
    return Shown(role, analysis, used, figure, _players(exhibit, start_s) if audio else {})


def _players(exhibit: Exhibit, start_s: float) -> dict[str, str]:
    first, parts = int(max(start_s - 0.5, 0) * RATE), []
    for block in Audio(exhibit.source, channel=exhibit.channel).blocks():
        if block.start < first + PLAYED_S * RATE:
            parts.append(block.samples[max(first - block.start, 0) : first + PLAYED_S * RATE - block.start].copy())
    samples = np.concatenate(parts)
    loudest = samples[:, samples.std(0).argmax()]
    return {"As recorded": _mp3([loudest]), "Enhanced": _mp3(restored(Audio((samples, RATE)), {}))}


def _mp3(pieces: Iterable[Array]) -> str:
    import soundfile

    signal, stored = np.concatenate(list(pieces)), io.BytesIO()
    soundfile.write(stored, 0.8 * signal / np.abs(signal).max(), RATE, format="MP3")
    return data_uri(stored.getvalue(), "audio/mpeg")
