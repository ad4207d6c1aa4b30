"""What the recipes of the device models and the denoisers share: their audio, and their command line."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import typer

from earwitness.audio.corpus import recordings
from earwitness.base import progress
from earwitness.base.files import check_output
from earwitness.base.types import Array, PathLike
from earwitness.device.reading import read_signals
from earwitness.models.file import Model, save_model
from earwitness.training.loop import Schedule


@dataclass(frozen=True, eq=False)
class Material:
    """Mono 16 kHz audio to learn from. Noise and microphones are synthesised where there are none."""

    speech: Sequence[Array]
    noise: Sequence[Array] = ()
    microphones: Sequence[Array] = ()


Recipe = Callable[[Material, Schedule], Model]


def train_to_file(
    train: Recipe,
    schedule: Schedule,
    out: PathLike,
    speech: PathLike,
    noise: PathLike | None = None,
    microphones: PathLike | None = None,
) -> None:
    """Train on folders of recordings, and write the model."""
    groups = [[] if folder is None else recordings(folder) for folder in (speech, noise, microphones)]
    check_output(out, inputs=[file for files in groups for file in files])
    save_model(train(Material(*map(read_signals, groups)), schedule), out)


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
