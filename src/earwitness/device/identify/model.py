"""Enrolled devices, in memory and in a model file."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields

from earwitness.audio.recording import RATE
from earwitness.base.errors import ModelError
from earwitness.base.files import Skipped
from earwitness.base.lazy import lazy
from earwitness.base.records import PRIVATE
from earwitness.base.types import Array, PathLike
from earwitness.device.bands import FAITHFUL
from earwitness.device.channel import channel_model
from earwitness.device.identify.classifier import Classifier
from earwitness.device.identify.probability import DeviceCalibration
from earwitness.device.identify.validation import EnrolmentValidation
from earwitness.device.paper.blind import shipped_spectra
from earwitness.device.paper.svm import Svm
from earwitness.enhance.spectrogram import BINS, Denoiser, denoiser
from earwitness.models.file import Model, load_model, prefixed, save_model

KIND = "device"
STORED_AS = {entry.name: entry.name for entry in fields(Classifier)} | {"between": "lasting", "within": "passing"}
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
    """The paper's feature of a segment: its denoised blind channel estimate, in the first `bins`."""

    bins: int = BINS
    denoiser: str = "none"
    graph: Array | None = None

    @classmethod
    def for_rates(cls, rates: set[int]) -> "PaperFeature":
        """Keep all bins if they cannot tell these sample rates apart, and else those that cannot."""
        return cls(BINS if rates == {RATE} else int(2 * BINS * FAITHFUL * min(*rates, RATE) / RATE))

    def __call__(self, segment: Array) -> Array:
        kept = shipped_spectra().channel(self._denoise(segment))[: self.bins]
        centred: Array = kept - kept.mean()
        return centred

    def __getstate__(self) -> dict[str, object]:
        return {entry.name: getattr(self, entry.name) for entry in fields(self)}  # a loaded network cannot travel

    @lazy
    def _denoise(self) -> Denoiser:
        return denoiser(self.denoiser, self.graph)


@dataclass(frozen=True, eq=False)
class DeviceModel:
    """Enrolled devices. All audio is read as at `sample_rate`, the lowest among the enrolment's, or 16 kHz.

    `validation` is None where no device has two recordings. `sha256` is that of the file that the model came from.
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

    def save(self, path: PathLike) -> None:
        """Write the model file."""
        arrays = prefixed("classifier", {key: getattr(self.classifier, name) for name, key in STORED_AS.items()})
        metadata = {
            "devices": [asdict(device) for device in self.devices],
            "method": self.method,
            "denoiser": self.denoiser,
            "sample_rate": self.sample_rate,
            "validation": self.validation and asdict(self.validation),
            "warnings": self.warnings,
            "left_out": [asdict(skipped) for skipped in self.left_out],
            "calibration": asdict(self.calibration),
            "channel_network": channel_model().sha256,
        }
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
            if data["channel_network"] != channel_model().sha256:
                raise ModelError(
                    f"{path}: was enrolled with another release's channel network; enrol the devices again"
                )
            svm = Svm(**stored.part("svm")) if data["method"] == "paper" else None
            graph = stored.arrays.get("denoiser")
            return cls(
                devices=[Enrolled(**device) for device in data["devices"]],
                method=data["method"],
                denoiser=data["denoiser"],
                sample_rate=data["sample_rate"],
                validation=data["validation"] and EnrolmentValidation(**data["validation"]),
                warnings=data["warnings"],
                left_out=[Skipped(**skipped) for skipped in data["left_out"]],
                calibration=DeviceCalibration(**data["calibration"]),
                classifier=Classifier(**{name: stored.part("classifier")[key] for name, key in STORED_AS.items()}),
                paper=(PaperFeature(svm.vectors.shape[1], data["denoiser"], graph), svm) if svm else None,
                sha256=stored.sha256,
            )
        except (KeyError, TypeError) as error:
            raise ModelError(f"{path}: lacks part of a device model") from error
