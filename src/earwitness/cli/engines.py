"""The `speaker train`, `models list` and `models fetch` commands."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from earwitness.cli import options
from earwitness.cli.commands import App
from earwitness.cli.output import say, say_table

if TYPE_CHECKING:
    from earwitness.training.speaker.engine import InstalledEngine

speaker = App(help="Train a speaker engine.", no_args_is_help=True)
models = App(help="List and fetch speaker engines.", no_args_is_help=True)

Noise = Annotated[Path | None, typer.Option(help="A folder of noise recordings, used beside synthetic noise.")]


@speaker.command()
def train(
    folder: Annotated[Path, typer.Argument(help="A corpus of <speaker>/<recordings>.")],
    out: Annotated[Path, typer.Option(help="The model file to write.")],
    engine: Annotated[str, typer.Option(help="ivector, or compact with the train extra.")] = "ivector",
    population: options.Population = None,
    noise: Noise = None,
    rooms: Annotated[Path | None, typer.Option(help="A folder of room impulse responses.")] = None,
    microphones: Annotated[Path | None, typer.Option(help="A folder of microphone impulse responses.")] = None,
    mixtures: Annotated[int, typer.Option(min=2, max=4_096, help="Of the UBM.")] = 256,
    rank: Annotated[int, typer.Option(min=2, max=1_000, help="Of the total variability model.")] = 400,
    lda: Annotated[int, typer.Option(min=2, help="Dimensions that LDA keeps.")] = 200,
    warping: Annotated[bool, typer.Option("--warping", help="Warp the features over 301 frames.")] = False,
    steps: Annotated[int, typer.Option(min=1, help="Training steps of the compact network.")] = 20_000,
    checkpoint: Annotated[
        Path | None, typer.Option(help="Save the network's progress here, and resume from it.")
    ] = None,
) -> None:
    """Train and calibrate an engine on your own corpus."""
    from earwitness.simulate.scenery import Scenery
    from earwitness.training.speaker.engine import train_speaker
    from earwitness.training.speaker.ivector import IvectorSettings

    scenery, settings = Scenery(noise, rooms, microphones), IvectorSettings(mixtures, rank, lda, warping)
    _describe(
        train_speaker(
            folder,
            out,
            engine=engine,
            population=population,
            scenery=scenery,
            settings=settings,
            steps=steps,
            checkpoint=checkpoint,
        )
    )


@models.command("list")
def list_() -> None:
    """List the engines at hand, and the hub models that can be fetched."""
    from earwitness.speaker.engines.engine import list_models

    rows = [(each.name, each.status, each.sha256[:16], each.about) for each in list_models()]
    say_table(("engine", "status", "sha256", "about"), rows)


@models.command()
def fetch(
    name: Annotated[str, typer.Argument(help="campplus, or any name with --file.")],
    file: Annotated[Path | None, typer.Option(help="Take this ONNX file, and download no model.")] = None,
    population: options.Population = None,
    noise: Noise = None,
) -> None:
    """Install a hub model as an engine, and calibrate it on this machine."""
    from earwitness.speaker.engines.engine import default_engine
    from earwitness.training.speaker.fetch import fetch_model

    _describe(fetch_model(name, file=file, population=population, noise=noise))
    say(f"{name} is now the default engine." if default_engine() == name else f"Use it with --engine {name}.")


def _describe(installed: "InstalledEngine") -> None:
    about = installed.engine
    say(
        f"{installed.path}: SHA-256 {about.sha256[:16]}, calibrated on {about.speakers} speakers of {about.population}."
    )
    say("Validation in simulated conditions, from the poorest audio to the best:")
    rows = [(grade, each.cllr, each.cllr_min, each.eer_percent) for grade, each in enumerate(installed.grades, 1)]
    say_table(("grade", "cllr", "cllr_min", "eer_percent"), rows)
