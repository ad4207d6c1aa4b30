"""Training either denoising network on a user's own audio."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from earwitness.base.errors import UsageError
from earwitness.base.types import Array, PathLike
from earwitness.models.file import save_model
from earwitness.training import autoencoder, dncnn
from earwitness.training.loop import DEVICE, Schedule
from earwitness.training.recipe import Material, Recipe, train_to_file

RECIPES: dict[str, tuple[Recipe, Schedule]] = {
    "dncnn": (dncnn.train_dncnn, dncnn.SCHEDULE),
    "autoencoder": (autoencoder.train_autoencoder, autoencoder.SCHEDULE),
}
CPU_BATCH_DIVISOR = 8  # in a given time, a processor gets further by many small steps


def recipe_for(name: str, minutes: float) -> tuple[Recipe, Schedule]:
    """Return a network's recipe, with a schedule that suits this machine and ends within `minutes`."""
    if name not in RECIPES:
        raise UsageError(f"there is no denoising network '{name}'; choose from {', '.join(RECIPES)}")
    if not minutes > 0:
        raise UsageError(f"the time to train must be above 0 minutes, not {minutes}")
    train, schedule = RECIPES[name]
    divisor = CPU_BATCH_DIVISOR if DEVICE.type == "cpu" else 1
    return train, replace(schedule, minutes=minutes, batch=schedule.batch // divisor, steps=schedule.steps * divisor)


def retrain_dncnn(speech: Sequence[Array], minutes: float, folder: Path) -> Array:
    """Train DnCNN on a corpus, keep it in `folder` as `dncnn.model`, and return its graph."""
    train, schedule = recipe_for("dncnn", minutes)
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
) -> None:
    """Train "dncnn" or "autoencoder" on folders of recordings, and write the model to `out`."""
    if name == "dncnn" and noise is not None:
        raise UsageError("DnCNN learns from white noise, as in the paper; only the autoencoder takes a folder of noise")
    train_to_file(*recipe_for(name, minutes), out, speech, noise, microphones)
