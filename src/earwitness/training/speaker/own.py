"""Making an engine of a user's own extractor."""

from pathlib import Path

from earwitness.base.files import check_output
from earwitness.base.jobs import Job, running
from earwitness.base.types import PathLike
from earwitness.models.file import Model, save_model
from earwitness.simulate.scenery import Scenery
from earwitness.speaker.engines.engine import OwnEngine
from earwitness.speaker.engines.own import Embedder, OwnExtractor
from earwitness.speaker.population.sessions import load_population
from earwitness.training.speaker.backend import cosine_backend
from earwitness.training.speaker.calibrate import calibrated
from earwitness.training.speaker.views import simulate_views


def make_engine(
    extractor: Embedder, population: PathLike, out: PathLike, *, scenery: Scenery | None = None, job: Job | None = None
) -> OwnEngine:
    """Calibrate an object with the method `embed(samples)` on `<speaker>/<sessions>` that it was not trained on.

    `out` gets the calibration and none of the object. The result goes wherever `engine=` is taken.
    """
    own, speakers, scenery = OwnExtractor(extractor), load_population(population), scenery or Scenery()
    check_output(out, inputs=speakers.hashes.values())
    scenery.check()
    method = f"the user's own extractor {type(extractor).__name__}, with cosine scoring"
    model = Model("speaker", {"name": Path(out).stem, "method": method, "extractor": "own"}, {"own.probe": own.probe})
    with running(job):
        views = simulate_views(own, speakers, scenery, variety=1)
        model = calibrated(
            model, lambda seen: cosine_backend(views.embeddings[seen], views.sessions[seen]), speakers, views
        )
        save_model(model, out)
    return OwnEngine(out, extractor)
