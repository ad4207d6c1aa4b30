"""Options of the speaker commands, and their parsing into the API's types."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from earwitness.base.errors import UsageError

if TYPE_CHECKING:
    from earwitness.exhibit.reading import Exhibit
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
    typer.Option(help="State conditions, as in speech=8,snr=10,bandwidth=3400,codec=gsm,noise=FILE,room=yes."),
]
OneChannel = Annotated[int | None, typer.Option(min=1, help="Use this channel alone, counted from 1.")]
Times = Annotated[str | None, typer.Option(help="Use these times only, as in 1:05-2:30,4:00-4:20.")]
Labels = Annotated[Path | None, typer.Option(help="Take the times from Audacity labels, a TextGrid or RTTM.")]
Label = Annotated[str | None, typer.Option(help="The label to take from that file.")]
VoiceNumber = Annotated[int | None, typer.Option(min=1, help="Use this voice, as numbered by inspect.")]
VoiceCount = Annotated[int | None, typer.Option(min=1, max=12, help="The number of voices, if known.")]


class SeveralKnown(TyperCommand):
    """Lets `--known A B` stand for `--known A --known B`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spelt: list[str] = []
        for word in args:
            follows_known = len(spelt) > 1 and spelt[-2] == "--known"
            spelt += ["--known", word] if follows_known and not word.startswith("-") else [word]
        return super().parse_args(ctx, spelt)


def exhibits(
    files: list[str],
    channel: int | None,
    time: str | None,
    labels: Path | None,
    label: str | None,
    voice: int | None,
    voices: int | None,
) -> list["Exhibit"]:
    """Apply one side's choices to its files."""
    from earwitness.audio.labels import read_labels
    from earwitness.exhibit.reading import Exhibit

    if (time and labels) or (label and not labels):
        raise UsageError("give either times or a label file, and a label's name only with its file")
    if len(files) > 1 and (time or labels or voice):
        raise UsageError("times, labels and a voice's number belong to one file; several need the Python API's Exhibit")
    return [
        Exhibit(f, channel, read_labels(labels, label, recording=f) if labels else time, voice, voices) for f in files
    ]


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


def _assignments(words: list[str], example: str) -> dict[str, str]:
    pairs = [(key.strip().lower(), value.strip()) for key, _, value in (word.partition("=") for word in words)]
    if not all(key and value for key, value in pairs) or len(dict(pairs)) < len(pairs):
        raise UsageError(f"'{','.join(words)}' must give each name one value, as in {example}")
    return dict(pairs)
