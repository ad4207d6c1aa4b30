"""Enrolled devices, in memory and in a model file."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields

import numpy as np

from earwitness.audio.recording import RATE
from earwitness.base.errors import ModelError
from earwitness.base.files import Skipped
from earwitness.base.lazy import lazy
from earwitness.base.records import PRIVATE
from earwitness.base.types import Array, PathLike
from earwitness.device.bands import FAITHFUL
from earwitness.device.identify.classifier import Classifier
from earwitness.device.identify.probability import DeviceCalibration
from earwitness.device.identify.recoding import Recodings
from earwitness.device.identify.signatures import Signatures
from earwitness.device.identify.validation import EnrolmentValidation
from earwitness.device.likeness import traits_model
from earwitness.device.paper.blind import SpeechSpectra
from earwitness.device.paper.svm import Svm
from earwitness.device.profile import Profile
from earwitness.enhance.spectrogram import BINS, NETWORKS, Denoiser, denoiser
from earwitness.models.file import Model, load_model, prefixed, save_model
from earwitness.models.releases import FIRST_RELEASE, current_hash, released_model
from earwitness.simulate.recoding import Coding

KIND = "device"
STORED_AS = {entry.name: entry.name for entry in fields(Classifier) if entry.name != "network"}
STORED_AS |= {"between": "lasting", "within": "passing"}
"""The name of each of the classifier's arrays in a model file."""


@dataclass(frozen=True)
class Enrolled:
    """One device, and what it was enrolled from. `bandwidth_hz` is that of its narrowest recording."""

    name: str
    recordings: int
    speech_s: float
    bandwidth_hz: float


@dataclass(frozen=True, eq=False)
class PaperFeature:
    """The paper's feature of a segment: its denoised blind channel estimate, in the first `bins`.

    `models` gives the SHA-256 of shipped models to use in place of the current ones.
    """

    bins: int = BINS
    denoiser: str = "none"
    graph: Array | None = None
    models: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def for_rates(cls, rates: set[int]) -> "PaperFeature":
        """Keep all bins if they cannot tell these sample rates apart, and else those that cannot."""
        return cls(BINS if rates == {RATE} else int(2 * BINS * FAITHFUL * min(*rates, RATE) / RATE))

    def __call__(self, segment: Array) -> Array:
        kept = self._spectra.channel(self._denoise(segment))[: self.bins]
        centred: Array = kept - kept.mean()
        return centred

    def __getstate__(self) -> dict[str, object]:
        return {entry.name: getattr(self, entry.name) for entry in fields(self)}  # a loaded network cannot travel

    def dependencies(self) -> dict[str, str]:
        """Return the SHA-256 of each shipped model that this feature uses."""
        names = ["speech-spectra", *[self.denoiser] * (self.denoiser in NETWORKS and self.graph is None)]
        return {name: self.models.get(name) or current_hash(name) for name in names}

    @lazy
    def _shipped(self) -> dict[str, Model]:
        return {name: released_model(name, name, digest) for name, digest in self.dependencies().items()}

    @lazy
    def _spectra(self) -> SpeechSpectra:
        return SpeechSpectra.of(self._shipped["speech-spectra"])

    @lazy
    def _denoise(self) -> Denoiser:
        shipped = self._shipped.get(self.denoiser)
        return denoiser(self.denoiser, shipped.arrays["network"] if shipped else self.graph)


@dataclass(frozen=True, eq=False)
class DeviceModel:
    """Enrolled devices. All audio is read as at `sample_rate`, the lowest among the enrolment's, or 16 kHz.

    `validation` is None where no device has two recordings. `sha256` is that of the file that the model came from,
    and `speech_detector` that of the model that chose the enrolment's segments. A model of the first release has
    neither `signatures` nor `recodings`, and judges by colour alone.
    """

    devices: Sequence[Enrolled]
    method: str
    denoiser: str
    sample_rate: int
    validation: EnrolmentValidation | None
    warnings: Sequence[str]
    left_out: Sequence[Skipped]
    calibration: DeviceCalibration
    classifier: Classifier = field(metadata=PRIVATE, repr=False)
    paper: tuple[PaperFeature, Svm] | None = field(metadata=PRIVATE, repr=False)
    sha256: str = ""
    speech_detector: str = field(default_factory=lambda: current_hash("presence"))
    signatures: Signatures | None = field(default=None, metadata=PRIVATE, repr=False)
    recodings: Recodings | None = field(default=None, metadata=PRIVATE, repr=False)

    def save(self, path: PathLike) -> None:
        """Write the model file."""
        arrays = prefixed("classifier", {key: getattr(self.classifier, name) for name, key in STORED_AS.items()})
        models = {"presence": self.speech_detector} | (self.paper[0].dependencies() if self.paper else {})
        metadata = {
            "devices": [asdict(device) for device in self.devices],
            "method": self.method,
            "denoiser": self.denoiser,
            "sample_rate": self.sample_rate,
            "validation": self.validation and asdict(self.validation),
            "warnings": self.warnings,
            "left_out": [asdict(skipped) for skipped in self.left_out],
            "calibration": asdict(self.calibration),
            "channel_network": self.classifier.network,
            "models": models,
        }
        if self.signatures and self.recodings:
            models["traits"], profiles, recodings = self.signatures.model, self.signatures.profiles, self.recodings
            metadata["profiles"] = [asdict(one) | {"row": one.row.tolist()} for one in profiles]
            metadata["codings"] = [asdict(coding) for coding in recodings.codings]
            arrays |= prefixed(
                "recodings", {name: getattr(recodings, name) for name in ("colours", "traits", "doubts")}
            )
        if self.paper:
            feature, svm = self.paper
            arrays |= prefixed("svm", vars(svm)) | ({} if feature.graph is None else {"denoiser": feature.graph})
        save_model(Model(KIND, metadata, arrays), path)

    @classmethod
    def load(cls, path: PathLike) -> "DeviceModel":
        """Read a model file."""
        stored = load_model(path, KIND)
        data = stored.metadata
        try:
            network, models = data["channel_network"], data.get("models", FIRST_RELEASE)
            svm, graph = Svm(**stored.part("svm")) if data["method"] == "paper" else None, stored.arrays.get("denoiser")
            paper = (PaperFeature(svm.vectors.shape[1], data["denoiser"], graph, models), svm) if svm else None
            for name, digest in ({"channel": network} | (paper[0].dependencies() if paper else {})).items():
                released_model(name, name, digest)
            arrays = {name: stored.part("classifier")[key] for name, key in STORED_AS.items()}
            signatures, recodings = _traits_of(stored) if "traits" in models else (None, None)
            return cls(
                devices=[Enrolled(**device) for device in data["devices"]],
                method=data["method"],
                denoiser=data["denoiser"],
                sample_rate=data["sample_rate"],
                validation=data["validation"] and EnrolmentValidation(**data["validation"]),
                warnings=data["warnings"],
                left_out=[Skipped(**skipped) for skipped in data["left_out"]],
                calibration=DeviceCalibration(**data["calibration"]),
                classifier=Classifier(**arrays, network=network),
                paper=paper,
                sha256=stored.sha256,
                speech_detector=models["presence"],
                signatures=signatures,
                recodings=recodings,
            )
        except ModelError as error:
            raise ModelError(f"{path}: {error}, or enrol the devices again") from error
        except (KeyError, TypeError) as error:
            raise ModelError(f"{path}: lacks part of a device model") from error


def _traits_of(stored: Model) -> tuple[Signatures, Recodings]:
    data = stored.metadata
    profiles = [
        Profile(**one | {"row": np.array(one["row"]), "coding": one["coding"] and Coding(**one["coding"])})
        for one in data["profiles"]
    ]
    recodings = Recodings([Coding(**coding) for coding in data["codings"]], **stored.part("recodings"))
    return Signatures(profiles, traits_model(data["models"]["traits"]).sha256), recodings
