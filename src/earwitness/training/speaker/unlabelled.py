"""Speakers for the clips that a corpus leaves without a name, found by clustering their embeddings."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from earwitness.audio.recording import RATE
from earwitness.base.types import Array
from earwitness.base.workers import Workers, chunks
from earwitness.features.presence import Sound
from earwitness.speaker.engines.engine import Extractor
from earwitness.training.speaker.bank import LEAST_SPEAKER_S, joined_speech
from earwitness.training.speaker.corpus import Corpus

DISTANCE = 0.65  # of cosines: at it, a named clip's cluster is 98% its speaker's, and holds 89% of their clips
FEWEST_CLIPS = 2  # of a new speaker: a lone clip is more often a stray one of somebody else


def with_unlabelled(corpus: Corpus, clips: Sequence[Path], extractor: Extractor, prefix: str) -> Corpus:
    """Add those of `clips` that have no speaker. The others show which clusters are speakers that are already known.

    A cluster with a held-out speaker in it is left out, and so is one with several known speakers.
    """
    names = {file: name for name, files in (corpus.training | corpus.held_out).items() for file in files}
    batches = Workers().map(partial(_embedded, extractor), chunks(clips, 64), "Clustering")
    found = {file: embedding for batch in batches for file, embedding in batch.items()}
    embeddings, clusters = np.array(list(found.values())), defaultdict(list)
    tree = linkage(embeddings - embeddings.mean(0), "average", "cosine")
    for file, cluster in zip(found, fcluster(tree, DISTANCE, "distance"), strict=True):
        clusters[cluster].append(file)
    training = dict(corpus.training)
    for cluster, files in clusters.items():
        name, *others = {names[file] for file in files if file in names} or {f"{prefix}{cluster}"}
        if not others and name not in corpus.held_out and len(files) >= FEWEST_CLIPS:
            added = [file for file in files if file not in names]
            training[name] = training.get(name, []) + [
                added[i] for i in np.random.default_rng(0).permutation(len(added))
            ]
    return Corpus(training, corpus.held_out)


def _embedded(extractor: Extractor, files: Sequence[Path]) -> dict[Path, Array]:
    sounds = {file: Sound(speech) for file in files if len(speech := joined_speech([file])) >= LEAST_SPEAKER_S * RATE}
    return {
        file: extractor.embeddings(extractor.statistics(sound, np.ones(len(sound.bands), bool))[None])[0]
        for file, sound in sounds.items()
    }
