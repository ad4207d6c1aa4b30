"""Audio forensics in noise: who is speaking and which device recorded it, with calibrated strength of evidence.

Each name is imported on first use, so `import earwitness` is instant.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from earwitness.audio.labels import read_labels
    from earwitness.audio.recording import Recording
    from earwitness.base.cache import Cache
    from earwitness.base.errors import AudioError, Cancelled, EarwitnessError, ModelError, UsageError
    from earwitness.base.jobs import Job
    from earwitness.base.records import to_json
    from earwitness.case.file import CaseFile
    from earwitness.case.run import run_case
    from earwitness.device.compare import compare_devices
    from earwitness.device.identify.enrolment import train_devices
    from earwitness.device.identify.identification import identify_device
    from earwitness.device.scan.changes import scan_device
    from earwitness.enhance.restore import enhance_speech
    from earwitness.exhibit.selection import Exhibit
    from earwitness.papers.microphone import reproduce_microphone
    from earwitness.papers.speaker import reproduce_speaker
    from earwitness.report.write import write_report
    from earwitness.simulate.scenery import Scenery
    from earwitness.speaker.compare import compare
    from earwitness.speaker.embed import embed
    from earwitness.speaker.engines.engine import OwnEngine, list_models
    from earwitness.speaker.excerpt import excerpt
    from earwitness.speaker.inspect import inspect
    from earwitness.speaker.population.conditions import Setting
    from earwitness.speaker.score import score
    from earwitness.speaker.search.ranking import search
    from earwitness.speaker.validate import validate
    from earwitness.trace.history import trace_recording
    from earwitness.training.denoise.denoisers import train_denoiser
    from earwitness.training.speaker.engine import train_speaker
    from earwitness.training.speaker.fetch import fetch_model
    from earwitness.training.speaker.ivector import IvectorSettings
    from earwitness.training.speaker.own import make_engine

# ONNX Runtime reads this as it is imported. Without it, it stores a device identifier and reports its use online.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

__all__ = [
    "AudioError",
    "Cache",
    "Cancelled",
    "CaseFile",
    "EarwitnessError",
    "Exhibit",
    "IvectorSettings",
    "Job",
    "ModelError",
    "OwnEngine",
    "Recording",
    "Scenery",
    "Setting",
    "UsageError",
    "compare",
    "compare_devices",
    "embed",
    "enhance_speech",
    "excerpt",
    "fetch_model",
    "identify_device",
    "inspect",
    "list_models",
    "make_engine",
    "read_labels",
    "reproduce_microphone",
    "reproduce_speaker",
    "run_case",
    "scan_device",
    "score",
    "search",
    "to_json",
    "trace_recording",
    "train_denoiser",
    "train_devices",
    "train_speaker",
    "validate",
    "write_report",
]

_HOMES = {
    "audio.labels": ["read_labels"],
    "audio.recording": ["Recording"],
    "simulate.scenery": ["Scenery"],
    "base.errors": ["AudioError", "Cancelled", "EarwitnessError", "ModelError", "UsageError"],
    "base.cache": ["Cache"],
    "case.file": ["CaseFile"],
    "case.run": ["run_case"],
    "speaker.embed": ["embed"],
    "speaker.excerpt": ["excerpt"],
    "training.speaker.own": ["make_engine"],
    "base.jobs": ["Job"],
    "base.records": ["to_json"],
    "device.identify.enrolment": ["train_devices"],
    "device.identify.identification": ["identify_device"],
    "device.compare": ["compare_devices"],
    "device.scan.changes": ["scan_device"],
    "enhance.restore": ["enhance_speech"],
    "papers.microphone": ["reproduce_microphone"],
    "papers.speaker": ["reproduce_speaker"],
    "report.write": ["write_report"],
    "speaker.compare": ["compare"],
    "speaker.engines.engine": ["OwnEngine", "list_models"],
    "exhibit.selection": ["Exhibit"],
    "speaker.inspect": ["inspect"],
    "speaker.search.ranking": ["search"],
    "speaker.population.conditions": ["Setting"],
    "speaker.score": ["score"],
    "speaker.validate": ["validate"],
    "trace.history": ["trace_recording"],
    "training.denoise.denoisers": ["train_denoiser"],
    "training.speaker.fetch": ["fetch_model"],
    "training.speaker.ivector": ["IvectorSettings"],
    "training.speaker.engine": ["train_speaker"],
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"earwitness.{module}"), name)
    raise AttributeError(f"module 'earwitness' has no attribute '{name}'")


def __dir__() -> list[str]:
    return list(__all__)
