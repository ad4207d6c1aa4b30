"""Audio forensics in noise: who is speaking and which device recorded it, with calibrated strength of evidence.

Each name is imported on first use, so `import earwitness` is instant.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from earwitness.audio.labels import read_labels
    from earwitness.audio.recording import Recording
    from earwitness.audio.simulate import Scenery
    from earwitness.base.errors import AudioError, EarwitnessError, ModelError, UsageError
    from earwitness.base.records import to_json
    from earwitness.device.enrol import train_devices
    from earwitness.device.identify import identify_device
    from earwitness.device.scan import scan_device
    from earwitness.enhance.restore import enhance_speech
    from earwitness.papers.microphone import reproduce_microphone
    from earwitness.papers.speaker import reproduce_speaker
    from earwitness.report.write import write_report
    from earwitness.speaker.compare import compare
    from earwitness.speaker.engine import list_models
    from earwitness.speaker.exhibit import Exhibit
    from earwitness.speaker.inspect import inspect
    from earwitness.speaker.search import search
    from earwitness.speaker.setting import Setting
    from earwitness.speaker.trials import score
    from earwitness.speaker.validate import validate
    from earwitness.training.denoisers import train_denoiser
    from earwitness.training.fetch import fetch_model
    from earwitness.training.ivector import IvectorSettings
    from earwitness.training.speaker import train_speaker

# ONNX Runtime reads this as it is imported. Without it, it stores a device identifier and reports its use online.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

__all__ = [
    "AudioError",
    "EarwitnessError",
    "Exhibit",
    "IvectorSettings",
    "ModelError",
    "Recording",
    "Scenery",
    "Setting",
    "UsageError",
    "compare",
    "enhance_speech",
    "fetch_model",
    "identify_device",
    "inspect",
    "list_models",
    "read_labels",
    "reproduce_microphone",
    "reproduce_speaker",
    "scan_device",
    "score",
    "search",
    "to_json",
    "train_denoiser",
    "train_devices",
    "train_speaker",
    "validate",
    "write_report",
]

_HOMES = {
    "audio.labels": ["read_labels"],
    "audio.recording": ["Recording"],
    "audio.simulate": ["Scenery"],
    "base.errors": ["AudioError", "EarwitnessError", "ModelError", "UsageError"],
    "base.records": ["to_json"],
    "device.enrol": ["train_devices"],
    "device.identify": ["identify_device"],
    "device.scan": ["scan_device"],
    "enhance.restore": ["enhance_speech"],
    "papers.microphone": ["reproduce_microphone"],
    "papers.speaker": ["reproduce_speaker"],
    "report.write": ["write_report"],
    "speaker.compare": ["compare"],
    "speaker.engine": ["list_models"],
    "speaker.exhibit": ["Exhibit"],
    "speaker.inspect": ["inspect"],
    "speaker.search": ["search"],
    "speaker.setting": ["Setting"],
    "speaker.trials": ["score"],
    "speaker.validate": ["validate"],
    "training.denoisers": ["train_denoiser"],
    "training.fetch": ["fetch_model"],
    "training.ivector": ["IvectorSettings"],
    "training.speaker": ["train_speaker"],
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"earwitness.{module}"), name)
    raise AttributeError(f"module 'earwitness' has no attribute '{name}'")


def __dir__() -> list[str]:
    return list(__all__)
