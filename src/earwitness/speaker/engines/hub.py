"""Running a WeSpeaker or 3D-Speaker network that carries sherpa-onnx's metadata."""

import numpy as np

from earwitness.audio.recording import RATE
from earwitness.base.errors import ModelError
from earwitness.base.types import Array
from earwitness.features.fbank import fbank
from earwitness.features.presence import Sound
from earwitness.models.network import Network
from earwitness.speaker.engines.backend import unit

FRAMEWORKS = ("wespeaker", "3d-speaker")
LEAST_RUNTIME = (1, 29)  # earlier ones average CAM++'s pooling wrongly: microsoft/onnxruntime#29629
MOST_FRAMES = 2_000  # in one run of the network, which bounds its memory


class HubExtractor:
    """Turns speech into the mean of the embeddings of its pieces, each weighed by its length."""

    def __init__(self, graph: Array, name: str = "the hub model") -> None:
        from onnxruntime import __version__ as runtime

        if tuple(map(int, runtime.split(".")[:2])) < LEAST_RUNTIME:
            least = ".".join(map(str, LEAST_RUNTIME))
            raise ModelError(
                f"{name}: needs ONNX Runtime {least} or later, since {runtime} computes such networks wrongly; "
                f"run pip install 'onnxruntime>={least}', or use --engine compact"
            )
        self._network = Network(graph, name)
        about = self._network.metadata
        if about.get("framework") not in FRAMEWORKS or about.get("sample_rate") != str(RATE):
            raise ModelError(f"{name}: lacks sherpa-onnx's metadata for a 16 kHz WeSpeaker or 3D-Speaker model")
        self._peak = 0.5 if about.get("normalize_samples") == "1" else 16_384

    def statistics(self, sound: Sound, selected: Array) -> Array:
        """Return the sum of the pieces' embeddings."""
        features = fbank(sound.signal * np.float32(self._peak / max(sound.peak, 1e-30)))[selected]
        pieces = np.array_split(features - features.mean(0), -(-len(features) // MOST_FRAMES))
        total: Array = np.sum([len(piece) * self._network(piece[None])[0][0] for piece in pieces], 0)
        return total

    def embeddings(self, statistics: Array) -> Array:
        """Return an embedding of length 1 for each item of a batch of statistics."""
        return unit(statistics)
