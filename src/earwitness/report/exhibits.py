"""Exhibits as the pages on voices show them: which voices were used, a picture, and players if asked for."""

import io
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure

from earwitness.audio.recording import RATE
from earwitness.base.errors import AudioError
from earwitness.base.files import sha256
from earwitness.exhibit.overview import stretch
from earwitness.exhibit.reader import Reader
from earwitness.exhibit.selection import Exhibit
from earwitness.report.page import data_uri
from earwitness.report.spectrogram import spectrogram
from earwitness.speaker.diarisation.voices import Analysis, Voice
from earwitness.speaker.excerpt import excerpt, turns

PLAYED_S = 60
KNOWN, QUESTIONED = "the known speaker's voice", "a questioned voice"


@dataclass(frozen=True)
class Shown:
    """One reading of an exhibit. `uses` says what each voice served as; `spectrograms` go by track."""

    analysis: Analysis
    uses: dict[int, list[str]]
    spectrograms: dict[int, Figure]
    players: dict[str, str]


def shown(uses: Iterable[tuple[Analysis, Iterable[int], str]], *, audio: bool) -> list[Shown]:
    """Gather (analysis, voices, role) by reading, so that one that serves several sides is shown once."""
    readings: dict[object, tuple[Analysis, dict[int, list[str]]]] = {}
    for analysis, voices, role in uses:
        key = analysis.facts, analysis.chosen_times, analysis.channels, tuple(v.ranges for v in analysis.voices)
        for number in voices:
            readings.setdefault(key, (analysis, {}))[1].setdefault(number, []).append(role)
    return [_shown(analysis, roles, audio) for analysis, roles in readings.values()]


def _shown(analysis: Analysis, uses: dict[int, list[str]], audio: bool) -> Shown:
    reader, several = analysis.reader, len(analysis.voices) > 1
    assert reader is not None
    if reader.exhibit.path and sha256(reader.exhibit.path) != analysis.facts.sha256:
        raise AudioError(analysis.facts.file, "has changed since it was analysed")
    figures = {
        track: spectrogram(
            analysis,
            track,
            {f"voice {v.number}" if several else "speech": v.ranges for v in analysis.voices if v.track == track},
        )
        for track in sorted({voice.track for voice in analysis.voices})
    }
    players = {
        f"{f'Voice {number}' if several else 'The speech'}, {name}": sound
        for number in (sorted(uses) if audio else ())
        for name, sound in _players(reader, analysis, analysis.voices[number - 1]).items()
    }
    return Shown(analysis, uses, figures, players)


def _players(reader: Reader, analysis: Analysis, voice: Voice) -> dict[str, str]:
    times = np.array(turns(analysis, voice))
    samples = stretch(reader, voice.track, times[0, 0], PLAYED_S, voice.channel)
    own = Exhibit((samples, RATE), times=(times - times[0, 0]).tolist())
    if len(samples) < RATE or voice.conditions.net_speech_s < 1:
        return {"as recorded": _mp3(own, enhance=False)}
    return {"as recorded": _mp3(own, enhance=False), "enhanced": _mp3(own, enhance=True)}


def _mp3(exhibit: Exhibit, *, enhance: bool) -> str:
    import soundfile

    heard, stored = excerpt(exhibit, enhance=enhance).audio, io.BytesIO()
    assert heard is not None
    signal = heard.samples[:, heard.samples.std(0).argmax()]
    soundfile.write(stored, 0.8 * signal / max(np.abs(signal).max(), 1e-30), RATE, format="MP3")
    return data_uri(stored.getvalue(), "audio/mpeg")
