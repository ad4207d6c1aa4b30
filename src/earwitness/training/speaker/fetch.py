"""Making an engine of a hub model: getting the network, and calibrating it on this machine."""

import re
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from earwitness.base.errors import ModelError, UsageError
from earwitness.base.files import sha256
from earwitness.base.jobs import Job, running
from earwitness.base.progress import log
from earwitness.base.types import PathLike
from earwitness.models import hub
from earwitness.models.file import Model
from earwitness.simulate.scenery import Scenery
from earwitness.speaker.engines.engine import SHIPPED
from earwitness.speaker.engines.hub import HubExtractor
from earwitness.speaker.population.sessions import load_population
from earwitness.training.speaker.backend import cosine_backend
from earwitness.training.speaker.calibrate import calibrated
from earwitness.training.speaker.engine import InstalledEngine, saved
from earwitness.training.speaker.views import simulate_views

LIBRISPEECH = "read English speech (LibriSpeech development sets)"


def fetch_model(
    name: str,
    *,
    file: PathLike | None = None,
    population: PathLike | None = None,
    noise: PathLike | None = None,
    job: Job | None = None,
) -> InstalledEngine:
    """Install a hub model as the engine `name`, calibrated on `population` or else on LibriSpeech's dev sets.

    With `file`, any WeSpeaker or 3D-Speaker ONNX with sherpa-onnx's metadata, the model is not downloaded. `noise`
    is a folder of recordings to calibrate with, beside synthetic noise. Nothing is installed unless all succeeds.
    """
    if name in SHIPPED or not re.fullmatch(r"\w[\w.-]*", name):
        raise UsageError(f"'{name}' cannot name a fetched engine: use letters, digits and dashes, and no shipped name")
    if file is None and name not in hub.MODELS:
        raise UsageError(f"'{name}' is no known hub model; fetch {' or '.join(hub.MODELS)}, or name a file with --file")
    if file is not None and not Path(file).is_file():
        raise ModelError(f"{file}: there is no such file")
    scenery = Scenery(Path(noise) if noise else None)
    scenery.check()
    speakers = None if population is None else load_population(population)
    if speakers is None:
        megabytes = sum(archive.megabytes for archive in hub.LIBRISPEECH)
        log.info("Calibration will download %d MB of LibriSpeech from OpenSLR, and delete it afterwards.", megabytes)
    with running(job), tempfile.TemporaryDirectory() as scratch:
        source = Path(file) if file else hub.download_model(hub.MODELS[name], Path(scratch))
        graph, digest = np.fromfile(source, np.uint8), sha256(source)
        extractor = HubExtractor(graph, str(file or name))
        speakers = speakers or replace(load_population(hub.download_librispeech(Path(scratch))), name=LIBRISPEECH)
        views = simulate_views(extractor, speakers, scenery, variety=1)
    title = next(
        (model.title for model in hub.MODELS.values() if model.sha256 == digest), f"the network in {source.name}"
    )
    about = {"name": name, "method": f"{title}, SHA-256 {digest}, with cosine scoring", "extractor": "hub"}
    model = Model("speaker", about, {"hub.graph": graph})
    model = calibrated(
        model, lambda seen: cosine_backend(views.embeddings[seen], views.sessions[seen]), speakers, views
    )
    hub.home().mkdir(parents=True, exist_ok=True)
    return saved(model, hub.home() / f"{name}.model")
