"""The recipes of the shipped speaker models: `python -m earwitness.training.speaker.shipped STAGE KIT CLONES WORK`.

`CLONES` holds the repositories that `corpus` names. `WORK` keeps the bank, the checkpoint and the uncalibrated
extractors, so that a stage that was stopped goes on where it was. A stage that was not run leaves its part as it is
shipped. The stages, in their order, are:

- `presence`: the speech detector, from the first release's weights.
- `credibility`: its judge of whether anyone speaks.
- `distortion`: the detector of distortion.
- `network`: the `compact` network and its back end, from the first release's weights.
- `backend`: that back end and its cohort alone.
- `turns`: the model of turns, for that network.
- `extractor`: a new i-vector extractor and back end. The shipped one is the first release's.
- `adapt`: that back end, adapted to distortion.
- `compact` and `ivector`: the calibration of each, which replaces the package's model.

Before a model that was released is replaced, move it to `superseded/`: see `models.releases`.
"""

import sys
from pathlib import Path

import numpy as np

from earwitness.audio.corpus import labelled
from earwitness.base import progress
from earwitness.base.types import Array
from earwitness.models.file import SHIPPED, Model, load_model, prefixed, save_model, shipped_model
from earwitness.models.releases import FIRST_RELEASE, released_model
from earwitness.simulate.scenery import Scenery
from earwitness.speaker.engines.compact import CompactExtractor
from earwitness.speaker.engines.engine import read_scorer
from earwitness.training.speaker.bank import Bank, build_bank
from earwitness.training.speaker.calibrators import calibration_population
from earwitness.training.speaker.conversations import cast, conversations
from earwitness.training.speaker.corpus import Corpus, public_corpus
from earwitness.training.speaker.credibility import with_judge
from earwitness.training.speaker.engine import calibrate_engine, speaker_model, with_backend
from earwitness.training.speaker.excerpts import with_distortion
from earwitness.training.speaker.turns import fit_turns

STEPS = 4_500
EMPHASIS = {"cr": 4, "ls": 2, "sc": 0.5, "so": 0.8, "zh": 0.8}  # acted moods are the only variation within a speaker
VARIETY = {"compact": 2, "ivector": 1}
SHIFTED = {"compact": 0, "ivector": 0.03}  # little or none, as their cohorts are of many corpora


def kit_speakers(kit: Path) -> dict[str, list[Path]]:
    """Return the speakers that the i-vector extractor and the speech detector are trained on."""
    return {name: files for name, files in labelled(kit / "speech/train", "speaker").items() if name[:2] != "so"}


def main(stage: str, kit: Path, clones: Path, work: Path) -> None:
    """Run one stage."""
    progress.show()
    corpus, scenery = public_corpus(kit, clones), Scenery.of_kit(kit)
    match stage:
        case "presence":
            from earwitness.training.speaker.presence import train_presence

            first = released_model("presence", "presence", FIRST_RELEASE["presence"])
            save_model(train_presence(_bank(corpus, work), scenery, first), SHIPPED / "presence.model")
        case "credibility":
            judged = with_judge(shipped_model("presence", "presence"), _bank(corpus, work), scenery)
            save_model(judged, SHIPPED / "presence.model")
        case "distortion":
            from earwitness.training.speaker.distortion import fit_detector, simulate_examples

            save_model(fit_detector(*simulate_examples(_bank(corpus, work), scenery)), SHIPPED / "distortion.model")
        case "network":
            _keep("compact", _network(_bank(corpus, work), scenery, work), work)
        case "turns":
            engine = _kept("compact", work)
            extractor, backend = CompactExtractor(engine.part("compact")), read_scorer(engine).backend
            people = cast(_bank(corpus, work), corpus.held_out)
            save_model(
                fit_turns(extractor, backend, conversations(extractor, people, scenery)), SHIPPED / "turns.model"
            )
        case "extractor":
            from earwitness.training.speaker.examples import Examples
            from earwitness.training.speaker.ivector import IvectorSettings, train_ivector

            _keep("ivector", train_ivector(Examples(kit_speakers(kit), scenery, copies=2), IvectorSettings()), work)
        case "adapt":
            _keep("ivector", _adapted_ivector(_bank(corpus, work), scenery, work), work)
        case "backend":
            network, bank = _kept("compact", work).part("compact"), _bank(corpus, work)
            _keep("compact", with_backend(network, bank, scenery, _emphasis(bank)), work)
        case "compact" | "ivector":
            population, emphasis = calibration_population(kit, corpus.held_out)
            model = calibrate_engine(
                _kept(stage, work),
                population,
                scenery,
                variety=VARIETY[stage],
                emphasis=emphasis,
                shifted=SHIFTED[stage],
            )
            save_model(model, SHIPPED / f"{stage}.model")
        case _:
            sys.exit(__doc__)


def _bank(corpus: Corpus, work: Path) -> Bank:
    (folder := work / "bank").mkdir(parents=True, exist_ok=True)
    return Bank.open(folder) if (folder / "index.npz").exists() else build_bank(corpus.training, folder)


def _network(bank: Bank, scenery: Scenery, work: Path) -> dict[str, Array]:
    from earwitness.training.loop import Schedule
    from earwitness.training.speaker.compact import train_network

    schedule = Schedule(STEPS, batch=128, learning_rate=1.3e-3, checkpoint=work / "compact.checkpoint")
    emphasis = _emphasis(bank)
    network = train_network(bank, scenery, schedule, emphasis=emphasis, start=_first("compact").part("compact"))
    return with_backend(network, bank, scenery, emphasis)


def _adapted_ivector(bank: Bank, scenery: Scenery, work: Path) -> dict[str, Array]:
    model = _kept("ivector", work) if (work / "ivector.model").exists() else _first("ivector")
    scorer = read_scorer(model)
    backend = with_distortion(scorer.backend, scorer.extractor, bank, scenery, _emphasis(bank))
    return (
        prefixed("ubm", model.part("ubm"))
        | prefixed("ivector", model.part("ivector"))
        | prefixed("backend", vars(backend))
    )


def _emphasis(bank: Bank) -> Array:
    return np.array([EMPHASIS.get(name[:2], 1) for name in bank.names])


def _first(name: str) -> Model:
    return released_model(name, "speaker", FIRST_RELEASE[name])


def _keep(name: str, arrays: dict[str, Array], work: Path) -> None:
    save_model(speaker_model(name, name, arrays), work / f"{name}.model")


def _kept(name: str, work: Path) -> Model:
    """Return what an earlier stage left, or else the shipped engine without its calibration."""
    if (work / f"{name}.model").exists():
        return load_model(work / f"{name}.model", "speaker")
    arrays = shipped_model(name, "speaker").arrays.items()
    return speaker_model(name, name, {key: each for key, each in arrays if not key.startswith(("mapping.", "grades."))})


if __name__ == "__main__":
    main(sys.argv[1], *map(Path, sys.argv[2:]))
