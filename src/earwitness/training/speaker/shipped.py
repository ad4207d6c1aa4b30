"""The recipe of the shipped speaker engines: `python -m earwitness.training.speaker.shipped KIT`.

It trains on `speech/train`, calibrates on `speech/reference`, and replaces the package's `ivector` and `compact`.
The speechocean762 speakers are left out of both, so that they can show how the engines treat an unknown domain.
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from earwitness.audio.corpus import labelled
from earwitness.base import progress
from earwitness.base.types import Array
from earwitness.models.file import SHIPPED
from earwitness.simulate.scenery import Scenery
from earwitness.speaker.population.sessions import load_population
from earwitness.training.loop import Schedule
from earwitness.training.speaker.bank import build_bank
from earwitness.training.speaker.compact import train_network
from earwitness.training.speaker.engine import install, speaker_model, with_backend
from earwitness.training.speaker.examples import Examples
from earwitness.training.speaker.ivector import IvectorSettings, train_ivector

POPULATION = "read English speech (LibriSpeech)"
SCHEDULE = Schedule(steps=14_300, batch=512, learning_rate=4e-3, weight_decay=0.1)


def corpus(kit: Path) -> dict[str, list[Path]]:
    """Return the speakers that shipped models are trained on."""
    return {name: files for name, files in labelled(kit / "speech/train", "speaker").items() if name[:2] != "so"}


def ship(kit: Path, name: str, arrays: dict[str, Array]) -> None:
    """Calibrate an engine, and write it into the package."""
    population = replace(load_population(kit / "speech/reference"), name=POPULATION)
    install(speaker_model(name, name, arrays), population, Scenery.of_kit(kit), SHIPPED / f"{name}.model", variety=3)


def main(kit: Path) -> None:
    """Run the whole recipe."""
    progress.show()
    speakers, scenery = corpus(kit), Scenery.of_kit(kit)
    with tempfile.TemporaryDirectory() as scratch:
        ivector = train_ivector(Examples(speakers, scenery, copies=2), IvectorSettings(), Path(scratch))
        network = train_network(build_bank(speakers, Path(scratch)), scenery, SCHEDULE)
    ship(kit, "compact", with_backend(network, Examples(speakers, scenery)))
    ship(kit, "ivector", ivector)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
