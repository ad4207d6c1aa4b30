"""Training either denoising network on a user's own audio."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from earwitness.base.errors import UsageError
from earwitness.base.jobs import Job, running
from earwitness.base.types import Array, PathLike
from earwitness.enhance.spectrogram import NETWORKS
from earwitness.models.file import save_model
from earwitness.training.extra import require_train_extra

if TYPE_CHECKING:
    from earwitness.training.loop import Schedule
    from earwitness.training.recipe import Recipe

CPU_BATCH_DIVISOR = 8  # in a given time, a processor gets further by many small steps


def recipe_for(name: str, minutes: float) -> tuple["Recipe", "Schedule"]:
    """Return a network's recipe, with a schedule that suits this machine and ends within `minutes`."""
    if name not in NETWORKS:
        raise UsageError(f"there is no denoising network '{name}'; choose from {', '.join(NETWORKS)}")
    if not minutes > 0:
        raise UsageError(f"the time to train must be above 0 minutes, not {minutes}")
    require_train_extra()
    from earwitness.training.denoise import autoencoder, dncnn
    from earwitness.training.loop import DEVICE

    train, schedule = (dncnn.train_dncnn, dncnn.SCHEDULE)
    if name == "autoencoder":
        train, schedule = autoencoder.train_autoencoder, autoencoder.SCHEDULE
    divisor = CPU_BATCH_DIVISOR if DEVICE.type == "cpu" else 1
    return train, replace(schedule, minutes=minutes, batch=schedule.batch // divisor, steps=schedule.steps * divisor)


def retrain_dncnn(speech: Sequence[Array], minutes: float, folder: Path) -> Array:
    """Train DnCNN on a corpus, keep it in `folder` as `dncnn.model`, and return its graph."""
    train, schedule = recipe_for("dncnn", minutes)
    from earwitness.training.recipe import Material

    model = train(Material(speech), schedule)
    save_model(model, folder / "dncnn.model")
    return model.arrays["network"]


def train_denoiser(
    name: str,
    speech: PathLike,
    out: PathLike,
    *,
    noise: PathLike | None = None,
    microphones: PathLike | None = None,
    minutes: float = 45,
    job: Job | None = None,
) -> None:
    """Train "dncnn" or "autoencoder" on folders of recordings, and write the model to `out`."""
    if name == "dncnn" and noise is not None:
        raise UsageError("DnCNN learns from white noise, as in the paper; only the autoencoder takes a folder of noise")
    train, schedule = recipe_for(name, minutes)
    from earwitness.training.recipe import train_to_file

    with running(job):
        train_to_file(train, schedule, out, speech, noise, microphones)
