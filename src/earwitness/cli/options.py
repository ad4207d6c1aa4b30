"""Options that choose audio, engines and conditions, and their parsing into the API's types."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from earwitness.base.errors import UsageError

if TYPE_CHECKING:
    from earwitness.exhibit.selection import Exhibit
    from earwitness.speaker.population.conditions import Setting

SETTING_NUMBERS = {"speech": "speech_s", "snr": "snr_db", "bandwidth": "bandwidth_hz"}
ANSWERS = {"yes": True, "no": False, "": None}

EngineChoice = Annotated[
    str | None, typer.Option("--engine", help="compact, ivector, a fetched model or a model file.")
]
Population = Annotated[Path | None, typer.Option(help="Calibrate on this folder of <speaker>/<sessions>.")]
Where = Annotated[list[str] | None, typer.Option(help="Keep the speakers with COLUMN=VALUE in speakers.csv.")]
Conditions = Annotated[
    str | None,
    typer.Option(help="State conditions, as in snr=10,codec=gsm; also speech=8, bandwidth=3400, noise=FILE, room=yes."),
]
Channel = Annotated[int | None, typer.Option(min=1, help="Use this channel alone, counted from 1.")]
AnyChannel = Annotated[int | None, typer.Option(min=1, help="Use this channel alone of every file that has several.")]
Track = Annotated[int | None, typer.Option(min=1, help="Use this audio track alone, counted from 1.")]
Format = Annotated[
    str | None, typer.Option(help="How a file with no header is stored, as in ulaw or s16le,rate=16000.")
]
Times = Annotated[str | None, typer.Option(help="Use these times only, as in 1:05-2:30,4:00-4:20.")]
Labels = Annotated[Path | None, typer.Option(help="Take the times from Audacity labels, a TextGrid or RTTM.")]
Label = Annotated[str | None, typer.Option(help="The label to take from that file.")]
VoiceNumber = Annotated[int | None, typer.Option(min=1, help="Use this voice, as numbered by inspect.")]
VoiceCount = Annotated[int | None, typer.Option(min=1, max=12, help="The number of voices, if known.")]


def exhibits(
    files: Sequence[str | Path],
    *,
    track: int | None = None,
    channel: int | None = None,
    format: str | None = None,
    time: str | None = None,
    labels: Path | None = None,
    label: str | None = None,
    voice: int | None = None,
    voices: int | None = None,
    batch: bool = False,
) -> list["Exhibit"]:
    """Apply the same choices to some files. Only in a `batch` may times apply to several."""
    from earwitness.audio.labels import read_labels
    from earwitness.audio.ranges import parse_ranges
    from earwitness.exhibit.selection import Exhibit

    if (time and labels) or (label and not labels):
        raise UsageError("give either times or a label file, and a label's name only with its file")
    several = len(files) > 1 or (batch and any(Path(file).is_dir() for file in files))
    if several and (labels or voice or (time and not batch)):
        what = "labels belong" if batch else "times, labels and a voice's number belong"
        raise UsageError(f"{what} to one file; give each its own in a case file")
    ranges = (
        read_labels(labels, label, recording=str(files[0])) if labels else None if time is None else parse_ranges(time)
    )
    return [Exhibit(file, channel, ranges, voice, voices, track=track, format=format) for file in files]


def filters(where: list[str] | None) -> dict[str, str]:
    """Read `COLUMN=VALUE` options."""
    return _assignments(where or [], "sex=f")


def setting(text: str | None) -> "Setting | None":
    """Read stated conditions."""
    from earwitness.speaker.population.conditions import Setting

    if text is None:
        return None
    stated = _assignments(text.split(","), "snr=10,codec=gsm")
    if unknown := stated.keys() - {*SETTING_NUMBERS, "codec", "noise", "room"}:
        raise UsageError(f"there is no condition '{min(unknown)}'; use speech, snr, bandwidth, codec, noise or room")
    try:
        numbers: dict[str, Any] = {field: float(stated[key]) for key, field in SETTING_NUMBERS.items() if key in stated}
    except ValueError as error:
        raise UsageError(
            f"speech, snr and bandwidth are plain numbers of seconds, dB and Hz, unlike in '{text}'"
        ) from error
    if (room := stated.get("room", "").lower()) not in ANSWERS:
        raise UsageError(f"room is yes or no, not '{room}'")
    codec = stated.get("codec", "").lower() or None
    return Setting(**numbers, codec=codec, noise=stated.get("noise"), room=ANSWERS[room])


def noises(*stated: str | None) -> list[str]:
    """Return the files that stated conditions name."""
    return [str(each.noise) for each in map(setting, stated) if each and each.noise]


def _assignments(words: list[str], example: str) -> dict[str, str]:
    pairs = [(key.strip().lower(), value.strip()) for key, _, value in (word.partition("=") for word in words)]
    if not all(key and value for key, value in pairs) or len(dict(pairs)) < len(pairs):
        raise UsageError(f"'{','.join(words)}' must give each name one value, as in {example}")
    return dict(pairs)
