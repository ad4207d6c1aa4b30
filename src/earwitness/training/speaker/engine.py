"""Training a speaker engine on a user's own corpus."""

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from earwitness.audio.corpus import labelled
from earwitness.base.brief import brief
from earwitness.base.errors import EarwitnessError, UsageError
from earwitness.base.files import check_output, sha256
from earwitness.base.jobs import Job, running
from earwitness.base.progress import log
from earwitness.base.types import Array, PathLike
from earwitness.evidence.calibration import GRADES
from earwitness.evidence.metrics import Performance
from earwitness.models.file import Model, prefixed, save_model
from earwitness.simulate.scenery import Scenery
from earwitness.speaker.engines.compact import CompactExtractor
from earwitness.speaker.engines.engine import EngineIdentity, load_engine, read_scorer
from earwitness.speaker.population.sessions import (
    FEWEST_SPEAKERS,
    Population,
    load_population,
    population_of,
    sessions_of,
)
from earwitness.training.extra import require_train_extra
from earwitness.training.speaker.backend import by_cosine
from earwitness.training.speaker.bank import Bank, build_bank
from earwitness.training.speaker.calibrate import SHIFTED, calibrated
from earwitness.training.speaker.examples import Examples
from earwitness.training.speaker.excerpts import bank_backend, with_telephones
from earwitness.training.speaker.ivector import IvectorSettings, train_ivector
from earwitness.training.speaker.views import simulate_views

if TYPE_CHECKING:
    from earwitness.training.loop import Schedule

MOST_HELD_OUT = 60
METHODS = {
    "ivector": "i-vectors with Gaussian PLDA and cohort normalisation",
    "compact": "a compact neural network with LDA, cosine scoring and cohort normalisation",
}


@dataclass(frozen=True)
class InstalledEngine:
    """A new engine's file, and its validation in each grade of simulated conditions, poorest first."""

    path: Path
    engine: EngineIdentity
    grades: tuple[Performance, ...]

    __repr__ = brief


def train_speaker(
    corpus: PathLike,
    out: PathLike,
    *,
    engine: str = "ivector",
    population: PathLike | None = None,
    scenery: Scenery | None = None,
    settings: IvectorSettings | None = None,
    steps: int = 20_000,
    checkpoint: PathLike | None = None,
    job: Job | None = None,
) -> InstalledEngine:
    """Train `ivector` or `compact` on `<speaker>/<recordings>`, calibrate it, and write it to `out`.

    Calibration takes `population`, or else holds speakers with two sessions out of the corpus. `scenery` adds recorded
    noise, rooms and microphones to the synthetic ones. `steps` and `checkpoint` apply to `compact`'s network.
    """
    if engine not in METHODS:
        raise UsageError(f"the engines that can be trained are {' and '.join(METHODS)}, not '{engine}'")
    speakers, scenery, settings = labelled(corpus, "speaker"), scenery or Scenery(), settings or IvectorSettings()
    check_output(out, inputs=[file for files in speakers.values() for file in files])
    schedule = _schedule(steps, checkpoint) if engine == "compact" else None
    scenery.check()
    if population is None:
        speakers, held_out = _hold_out(Path(corpus), speakers)
    else:
        held_out = load_population(population)
        if shared := [f for files in speakers.values() for f in files if f.is_file() and sha256(f) in held_out.hashes]:
            raise EarwitnessError(f"{shared[0]}: is also in the population; calibration needs speakers of its own")
    if len(speakers) < FEWEST_SPEAKERS:
        raise EarwitnessError(
            f"{corpus}: leaves {len(speakers)} speakers to train on, and {FEWEST_SPEAKERS} are needed"
        )
    with running(job):
        if schedule is None:
            arrays = train_ivector(Examples(speakers, scenery), settings)
        else:
            arrays = _train_compact(speakers, scenery, schedule)
        model = calibrate_engine(speaker_model(Path(out).stem, engine, arrays), held_out, scenery)
    if (kept := arrays["backend.projection"].shape[1]) < min(settings.lda, len(arrays["backend.mean"])):
        log.warning("LDA keeps %d dimensions, not %d: that would take more speakers.", kept, settings.lda)
    return saved(model, Path(out))


def speaker_model(name: str, engine: str, arrays: Mapping[str, Array]) -> Model:
    """Describe the arrays of an engine that is not yet calibrated."""
    return Model("speaker", {"name": name, "method": METHODS[engine], "extractor": engine}, arrays)


def with_backend(
    network: dict[str, Array], bank: Bank, scenery: Scenery, emphasis: Array | float = 1
) -> dict[str, Array]:
    """Return a network's arrays with those of a back end fitted to it."""
    extractor = CompactExtractor(network)
    backend = with_telephones(bank_backend(extractor, bank, scenery, emphasis), extractor, bank, scenery)
    return prefixed("compact", network) | prefixed("backend", vars(by_cosine(backend)))


def calibrate_engine(
    model: Model,
    population: Population,
    scenery: Scenery,
    *,
    variety: int = 1,
    emphasis: Array | float = 1,
    shifted: float = SHIFTED,
) -> Model:
    """Calibrate an extractor that has its back end."""
    scorer = read_scorer(model)
    views = simulate_views(scorer.extractor, population, scenery, variety=variety)
    return calibrated(model, scorer.backend, population, views, emphasis, shifted)


def saved(model: Model, out: Path) -> InstalledEngine:
    """Write a calibrated engine, and read it back."""
    save_model(model, out)
    engine = load_engine(out.absolute())
    return InstalledEngine(out, engine.identity, tuple(map(engine.calibration.grades.performance, range(GRADES))))


def _train_compact(speakers: Mapping[str, list[Path]], scenery: Scenery, schedule: "Schedule") -> dict[str, Array]:
    from earwitness.training.speaker.compact import train_network

    with tempfile.TemporaryDirectory() as scratch:
        bank = build_bank(speakers, Path(scratch))
        if len(bank.names) < FEWEST_SPEAKERS:
            raise EarwitnessError("too few of the corpus's speakers have a second of speech; add speakers or speech")
        return with_backend(train_network(bank, scenery, schedule), bank, scenery)


def _schedule(steps: int, checkpoint: PathLike | None) -> "Schedule":
    require_train_extra()
    from earwitness.training.loop import DEVICE, Schedule

    batch = 512 if DEVICE.type == "cuda" else 64
    return Schedule(
        steps, batch=batch, learning_rate=4e-3, weight_decay=0.1, checkpoint=Path(checkpoint) if checkpoint else None
    )


def _hold_out(corpus: Path, speakers: dict[str, list[Path]]) -> tuple[dict[str, list[Path]], Population]:
    twice = [name for name, files in speakers.items() if len(sessions_of(corpus, files)) > 1]
    count = int(np.clip(len(speakers) // 5, FEWEST_SPEAKERS, MOST_HELD_OUT))
    if len(twice) < FEWEST_SPEAKERS or len(speakers) < 2 * FEWEST_SPEAKERS:
        raise EarwitnessError(
            f"{corpus}: has {len(speakers)} speakers, {len(twice)} of them with a second session. Training needs "
            f"{FEWEST_SPEAKERS} speakers, and calibration {FEWEST_SPEAKERS} more with two sessions each; or name "
            "other speakers to calibrate on with --population"
        )
    held = {name: speakers[name] for name in twice[:: max(1, len(twice) // count)][:count]}
    log.info("Holding out %d speakers for calibration.", len(held))
    rest = {name: files for name, files in speakers.items() if name not in held}
    return rest, population_of(f"speakers held out of {corpus.resolve().name}", corpus, held, {})
