"""Downloads, and the folder where fetched engines are kept. Nothing else in earwitness opens a connection by itself."""

import os
import tarfile
from dataclasses import dataclass
from pathlib import Path

from earwitness.base.errors import ModelError
from earwitness.base.files import sha256
from earwitness.base.progress import log, track
from earwitness.models.download import download


@dataclass(frozen=True)
class HubModel:
    """One file of a Hugging Face repository, pinned by revision and by hash."""

    title: str
    repository: str
    revision: str
    file: str
    size: int
    sha256: str


@dataclass(frozen=True)
class Archive:
    """A part of LibriSpeech on OpenSLR, with the checksum that OpenSLR publishes."""

    name: str
    megabytes: int
    md5: str


MODELS = {
    "campplus": HubModel(
        title="CAM++ by 3D-Speaker (Apache-2.0)",
        repository="csukuangfj/speaker-embedding-models",
        revision="0743f301363dec56491a490f6d6cbc9d67f9a3bf",
        file="3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx",
        size=28_281_164,
        sha256="aa3cfc16963a10586a9393f5035d6d6b57e98d358b347f80c2a30bf4f00ceba2",
    )
}
OPENSLR = (
    "https://www.openslr.org/resources/12",
    "https://openslr.trmal.net/resources/12",
    "https://openslr.elda.org/resources/12",
    "https://openslr.magicdatatech.com/resources/12",
)
LIBRISPEECH = (
    Archive("dev-clean", 338, "42e2234ba48799c1f50f24a7926300a1"),
    Archive("dev-other", 314, "c8d0bcc9cca99d4f8b62fcc847357931"),
)


def home() -> Path:
    """Return the folder of fetched engines: `$EARWITNESS_HOME`, or else `~/.earwitness`."""
    return Path(os.environ.get("EARWITNESS_HOME") or Path.home() / ".earwitness")


def installed() -> dict[str, Path]:
    """Return the fetched engines by name."""
    return {path.stem: path for path in sorted(home().glob("[!.]*.model"))}


def download_model(model: HubModel, folder: Path) -> Path:
    """Download a model into `folder` and check its hash. The hub gets no token and no telemetry."""
    from huggingface_hub import constants, hf_hub_download

    constants.HF_HUB_DISABLE_TELEMETRY = True  # the client reads its environment only as it is imported
    log.info("Downloading %s, %.0f MB, from %s.", model.title, model.size / 1e6, model.repository)
    try:
        endpoint = os.environ.get("HF_ENDPOINT")  # read now: the client reads it only when it is imported
        path = Path(
            hf_hub_download(
                model.repository, model.file, revision=model.revision, cache_dir=folder, endpoint=endpoint, token=False
            )
        )
    except Exception as error:  # the hub client raises its own errors, its HTTP library's, and OSError
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(
            f"{model.file}: the download failed ({cause}); with no network, pass it with --file"
        ) from error
    if sha256(path) != model.sha256:
        raise ModelError(f"{model.file}: what was downloaded does not have the expected SHA-256")
    return path


def download_librispeech(folder: Path) -> Path:
    """Download the development sets, and return a folder of `<speaker>/<chapter>/` with a `speakers.csv`."""
    population = folder / "population"
    population.mkdir()
    for archive in LIBRISPEECH:
        packed = folder / f"{archive.name}.tar.gz"
        addresses = [f"{mirror}/{packed.name}" for mirror in OPENSLR]
        try:
            download(addresses, packed, megabytes=archive.megabytes, md5=archive.md5)
        except ModelError as error:
            raise ModelError(f"{error}; try again, or pass speakers of your own with --population") from error
        with tarfile.open(packed) as contents:
            contents.extraction_filter = getattr(tarfile, "data_filter", None)  # before 3.11.4, the checksum alone
            contents.extractall(folder, track(contents, "Unpacking"))
        packed.unlink()
        for speaker in (folder / "LibriSpeech" / archive.name).iterdir():
            speaker.rename(population / speaker.name)
    lines = (folder / "LibriSpeech/SPEAKERS.TXT").read_text(encoding="utf-8").splitlines()
    rows = [",".join(cell.strip().lower() for cell in line.split("|")[:2]) for line in lines if line[:1].isdigit()]
    (population / "speakers.csv").write_text("\n".join(["speaker,sex", *rows]), encoding="utf-8")
    return population
