"""Engines: an extractor, its back end and its calibration."""

import os
import threading
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Protocol, Self

from earwitness.base.errors import ModelError
from earwitness.base.progress import log
from earwitness.base.types import Array, PathLike
from earwitness.base.workers import Local
from earwitness.features.presence import Sound
from earwitness.models import hub
from earwitness.models.file import Model, load_model, shipped_model
from earwitness.models.releases import FIRST_RELEASE, current_hash, superseded
from earwitness.speaker.engines.backend import Backend
from earwitness.speaker.engines.calibration import Calibration, FirstRelease, read_calibration
from earwitness.speaker.engines.compact import CompactExtractor, shipped_extractor
from earwitness.speaker.engines.own import Embedder, OwnExtractor

SHIPPED = ("compact", "ivector")
FINDERS = {"voice finder": "compact", "model of turns": "turns"}  # which no calibration depends on
HELPERS = {"speech detector": "presence", "distortion detector": "distortion", **FINDERS}
"""The shipped model in each role."""
_loading = threading.Lock()


class Extractor(Protocol):
    """Turns speech into embeddings in two steps, so that a recording of any length takes the same memory."""

    def statistics(self, sound: Sound, selected: Array) -> Array:
        """Sum up a sound's selected frames. Statistics of several sounds add."""

    def embeddings(self, statistics: Array) -> Array:
        """Return (batch, dimensions) for a batch of statistics."""


@dataclass(frozen=True, eq=False)
class Scorer:
    """An extractor with its back end: all that an engine needs for scores.

    With `copies`, a slower and a faster copy of each voice are embedded too. An engine that was calibrated without
    safeguards has a `guard`: the shipped engine, whose ratio its own may never pass.
    """

    extractor: Extractor
    backend: Backend
    copies: bool
    guard: "Engine | None"


@dataclass(frozen=True)
class EngineIdentity:
    """What a result says of its engine. `population` is what the built-in calibration was made on.

    `helpers` gives the SHA-256 of the other shipped models that a result depends on.
    """

    name: str
    sha256: str
    method: str
    population: str
    speakers: int
    helpers: dict[str, str]


@dataclass(frozen=True, eq=False)
class Engine(Scorer):
    """A calibrated scorer. `reference` loads this engine again in another process."""

    identity: EngineIdentity
    reference: str
    calibration: Calibration


class OwnEngine(str, Local):
    """The path of a file that `make_engine` wrote, with the extractor that it calibrates. Any other is refused."""

    engine: Engine

    def __new__(cls, path: PathLike, extractor: Embedder) -> Self:
        self, model = super().__new__(cls, os.fspath(path)), load_model(path, "speaker")
        if model.metadata["extractor"] != "own":
            raise ModelError(f"{path}: has an extractor of its own; give its path as the engine")
        if not (own := OwnExtractor(extractor)).is_like(model.arrays["own.probe"]):
            raise ModelError(f"{path}: was calibrated for an extractor that gives other embeddings; make it again")
        self.engine = _engine(model, own, self)
        return self


def load_engine(choice: PathLike | None = None) -> Engine:
    """Load `compact`, `ivector`, a fetched model by name, or a model file. The default is `default_engine()`."""
    if isinstance(choice, OwnEngine):
        return choice.engine
    name = default_engine() if choice is None else os.fspath(choice)
    with _loading:
        if name in SHIPPED:
            return _load(name, 0)
        path = hub.installed().get(name, Path(name))
        if not path.is_file():
            hint = f"run `earwitness models fetch {name}`" if name in hub.MODELS else "see `earwitness models list`"
            raise ModelError(f"{name}: is no engine at hand and no model file; {hint}")
        return _load(str(path.resolve()), path.stat().st_mtime_ns)


def earlier_engine(engine: Engine, sha256: str) -> Engine | None:
    """Return the engine itself or, of a shipped one, the superseded release, if one of them has this hash."""
    if sha256 == engine.identity.sha256:
        return engine
    path = superseded(engine.reference).get(sha256) if engine.reference in SHIPPED else None
    return load_engine(path) if path else None


def current_helpers() -> dict[str, str]:
    """Return the SHA-256 of the model in each helping role. A new engine's metadata keeps this as `helpers`."""
    return {role: current_hash(name) for role, name in HELPERS.items()}


def first_helpers() -> dict[str, str]:
    """Return the helpers of the first release, whose files did not name them."""
    return {"speech detector": FIRST_RELEASE["presence"], "voice finder": FIRST_RELEASE["compact"]}


def default_engine() -> str:
    """Name the best engine at hand: a fetched hub model, or else `compact`."""
    return next((name for name in hub.MODELS if name in hub.installed()), "compact")


@dataclass(frozen=True)
class Listing:
    """An engine that is at hand, or that can be fetched."""

    name: str
    status: str
    sha256: str
    about: str


def list_models() -> tuple[Listing, ...]:
    """List the shipped engines, the fetched ones, and the hub models not yet fetched."""
    listings = []
    for name in (*SHIPPED, *hub.installed()):
        try:
            found = (engine := load_engine(name)).identity
        except ModelError as error:
            listings.append(Listing(name, "unusable", "", str(error)))
            continue
        status = "default" if name == default_engine() else "shipped" if name in SHIPPED else "fetched"
        status += ", held to compact until it is made again" if engine.guard else ""
        listings.append(Listing(name, status, found.sha256, f"{found.method}; calibrated on {found.population}"))
    absent = [(name, model) for name, model in hub.MODELS.items() if name not in hub.installed()]
    return (*listings, *(Listing(name, "not fetched", "", f"{m.title}, {m.size / 1e6:.0f} MB") for name, m in absent))


def read_extractor(model: Model) -> Extractor:
    """Build the extractor of a model, calibrated or not."""
    if model.metadata["extractor"] == "ivector":
        from earwitness.speaker.engines.ivector import IvectorExtractor

        return IvectorExtractor.from_model(model)
    if model.metadata["extractor"] == "hub":
        from earwitness.speaker.engines.hub import HubExtractor

        return HubExtractor(model.arrays["hub.graph"])
    if model.metadata["extractor"] == "own":
        name = model.metadata["name"]
        raise ModelError(
            f"{name}: holds only the calibration of an extractor; in Python, use OwnEngine(path, extractor)"
        )
    if model.sha256 == current_hash("compact"):
        return shipped_extractor()  # shares its work with the search for voices
    return CompactExtractor(model.part("compact"))


def read_scorer(model: Model) -> Scorer:
    """Build a model's extractor and back end alone, for plain scores."""
    return Scorer(read_extractor(model), Backend(**model.part("backend")), copies=False, guard=None)


@lru_cache(maxsize=4)
def _load(reference: str, _changed_ns: int) -> Engine:
    model = shipped_model(reference, "speaker") if reference in SHIPPED else load_model(reference, "speaker")
    return _engine(model, read_extractor(model), reference)


def _engine(model: Model, extractor: Extractor, reference: str) -> Engine:
    helpers = {role: other for role, other in current_helpers().items() if other != model.sha256}
    about, backend, calibration = model.metadata, Backend(**model.part("backend")), read_calibration(model)
    for role, digest in about.get("helpers", first_helpers()).items():
        if role not in FINDERS and digest != helpers[role]:
            log.warning("%s: was calibrated with another %s; validate it, or make it again.", about["name"], role)
    identity = EngineIdentity(
        about["name"], model.sha256, about["method"], about["population"], about["speakers"], helpers
    )
    guard = _load("compact", 0) if isinstance(calibration, FirstRelease) else None
    return Engine(extractor, backend, guard is None, guard, identity, reference, calibration)
