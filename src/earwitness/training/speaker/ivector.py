"""Training of an i-vector extractor, with its intermediate data in temporary files."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from earwitness.base.errors import EarwitnessError
from earwitness.base.progress import track
from earwitness.base.types import Array
from earwitness.base.workers import threaded
from earwitness.features.gmm import fit_gmm
from earwitness.features.presence import Sound
from earwitness.models.file import Model, prefixed
from earwitness.speaker.engines.ivector import IvectorExtractor, front_end
from earwitness.training.speaker.backend import fit_backend
from earwitness.training.speaker.examples import Examples, at_own_speed, on_disk
from earwitness.training.speaker.variability import BATCH, fit_variability

UBM_FRAMES = 3_000_000
VARIABILITY_EXCERPTS = 18_000
FRAMES_PER_MIXTURE = 200


@dataclass(frozen=True)
class IvectorSettings:
    """The defaults are those of Al-Ali et al., section IV."""

    mixtures: int = 256
    rank: int = 400
    lda: int = 200
    warping: bool = False
    iterations: int = 6


def train_ivector(examples: Examples, settings: IvectorSettings) -> dict[str, Array]:
    """Return the arrays of an extractor and, under `backend`, of its back end."""
    labels, ends = [], [0]

    def features() -> Iterator[Array]:
        for label, frames in examples.measure(partial(_features, settings.warping), "Features"):
            labels.append(label)
            ends.append(ends[-1] + len(frames))
            yield frames

    frames = on_disk(features())
    if len(frames) < FRAMES_PER_MIXTURE * settings.mixtures or len(labels) < 2 * settings.rank:
        raise EarwitnessError(
            f"the corpus gives {len(labels)} excerpts and {len(frames)} frames of speech; {settings.mixtures} mixtures "
            f"and rank {settings.rank} need {2 * settings.rank} and {FRAMES_PER_MIXTURE * settings.mixtures}: add "
            "speakers or speech, or lower --mixtures and --rank"
        )
    ubm = fit_gmm(np.array(frames[:: -(-len(frames) // UBM_FRAMES)]), settings.mixtures)
    each = threaded(lambda span: ubm.statistics(frames[span[0] : span[1]])[None], pairwise(ends))
    statistics = on_disk(track(each, "Baum-Welch statistics", len(labels)))
    thinned = statistics[:: -(-len(statistics) // VARIABILITY_EXCERPTS)]
    variability = fit_variability(ubm, thinned, settings.rank, iterations=settings.iterations)
    arrays = IvectorExtractor(ubm, variability, settings.warping).arrays()
    extractor = IvectorExtractor.from_model(Model("speaker", {}, arrays))  # as rounded for storage
    batches = [statistics[start : start + BATCH] for start in range(0, len(statistics), BATCH)]
    vectors = np.concatenate(list(track(threaded(extractor.embeddings, batches), "I-vectors", len(batches))))
    backend = fit_backend(vectors, np.array(labels), settings.lda, at_own_speed(np.array(labels)))
    return arrays | prefixed("backend", vars(backend))


def _features(warping: bool, excerpt: Sound) -> Array:
    return front_end(excerpt, np.ones(len(excerpt.power), bool), warping=warping)
