"""The `enhance` and `excerpt` commands."""

from pathlib import Path
from typing import Annotated

import typer

from earwitness.cli import options, output
from earwitness.cli.output import say

In = Annotated[str, typer.Argument(metavar="IN", help="The recording.")]
Out = Annotated[Path, typer.Argument(metavar="OUT", help="A .wav, .flac, .mp3 or .ogg file.")]


def enhance(
    recording: In,
    out: Out,
    method: Annotated[str, typer.Option(help="auto, ica, beamformer, mask or autoencoder.")] = "auto",
    keep_level: Annotated[bool, typer.Option("--keep-level", help="Leave quiet and uneven speech as it is.")] = False,
    model: Annotated[Path | None, typer.Option(help="An autoencoder of your own.")] = None,
    track: options.Track = None,
    channel: options.Channel = None,
    format: options.Format = None,
) -> None:
    """Make speech easier to hear.

    Mends clipping, takes out hum and noise, and brings the speech to one level. The result is for listening only.
    """
    from earwitness.enhance.restore import enhance_speech as run
    from earwitness.exhibit.losses import loss

    result = run(
        recording, out, method=method, level=not keep_level, channel=channel, model=model, track=track, format=format
    )
    say(
        f"{result.out}: {result.duration_s:.1f} s",
        *(f"  {step}" for step in result.steps),
        *(f"Damage in {recording}: {loss(each)}" for each in result.damage),
    )


def excerpt(
    recording: In,
    out: Out,
    enhance: Annotated[bool, typer.Option("--enhance", help="Also restore it, as the enhance command does.")] = False,
    voice: options.VoiceNumber = None,
    voices: options.VoiceCount = None,
    time: options.Times = None,
    labels: options.Labels = None,
    label: options.Label = None,
    track: options.Track = None,
    channel: options.Channel = None,
    format: options.Format = None,
) -> None:
    """Write one voice or some times of a recording, to listen to."""
    from earwitness.audio.ranges import describe
    from earwitness.speaker.excerpt import excerpt as run

    output.check_outputs([labels], out)
    choices = {"track": track, "channel": channel, "format": format, "voice": voice, "voices": voices}
    (exhibit,) = options.exhibits([recording], time=time, labels=labels, label=label, **choices)  # type: ignore[arg-type]
    result = run(exhibit, out, enhance=enhance)
    say(f"{out}: {result.duration_s:.1f} s, from {describe(result.ranges, 8)}", *(f"  {step}" for step in result.steps))
