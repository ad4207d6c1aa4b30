"""What the recipes of the device models and the denoisers share: their audio, and their command line."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import typer

from earwitness.audio.corpus import recordings
from earwitness.audio.stream import Audio
from earwitness.base import progress
from earwitness.base.errors import AudioError
from earwitness.base.files import check_output
from earwitness.base.types import Array, PathLike
from earwitness.base.workers import Workers
from earwitness.device.reading import MonoAudio
from earwitness.models.file import Model, save_model
from earwitness.training.loop import Schedule


@dataclass(frozen=True, eq=False)
class Material:
    """Mono 16 kHz audio to learn from. Noise and microphones are synthesised where there are none."""

    speech: Sequence[Array]
    noise: Sequence[Array] = ()
    microphones: Sequence[Array] = ()


Recipe = Callable[[Material, Schedule], Model]


def read_signals(folder: PathLike | None) -> list[Array]:
    """Read one channel of every recording in a folder."""
    return list(Workers().map(_signal, recordings(folder), "Reading")) if folder is not None else []


def _signal(file: Path) -> Array:
    signal = MonoAudio(Audio(file)).read()
    if not signal.any():
        raise AudioError(str(file), "is silent")
    return signal


def train_to_file(
    train: Recipe,
    schedule: Schedule,
    out: PathLike,
    speech: PathLike,
    noise: PathLike | None = None,
    microphones: PathLike | None = None,
) -> None:
    """Train on folders of recordings, and write the model."""
    folders = (speech, noise, microphones)
    check_output(out, inputs=[file for folder in folders if folder is not None for file in recordings(folder)])
    save_model(train(Material(*map(read_signals, folders)), schedule), out)


def run_recipe(train: Recipe, schedule: Schedule) -> None:
    """Run a recipe as a program."""

    def command(
        speech: Annotated[Path, typer.Argument(help="Folder of clean speech.")],
        out: Annotated[Path, typer.Option(help="Model file to write.")],
        noise: Annotated[Path | None, typer.Option(help="Folder of noise.")] = None,
        microphones: Annotated[Path | None, typer.Option(help="Folder of impulse responses.")] = None,
        steps: int = schedule.steps,
        minutes: float = schedule.minutes,
        batch: int = schedule.batch,
    ) -> None:
        plan = replace(schedule, steps=steps, minutes=minutes, batch=batch)
        train_to_file(train, plan, out, speech, noise, microphones)

    progress.show()
    typer.run(command)
