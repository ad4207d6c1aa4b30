"""The experiments of Cuccovillo et al. (2022): Tables 1 to 3 and Figures 2 and 3, with the default method beside them.

The classifier is trained once, on clean 4.096 s segments. White noise is added to each test recording as a whole.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, fields
from functools import partial
from pathlib import Path

import numpy as np

from earwitness.audio.recording import RATE
from earwitness.base.errors import UsageError
from earwitness.base.jobs import Job, running
from earwitness.base.progress import track
from earwitness.base.tables import write_table
from earwitness.base.types import Array, PathLike
from earwitness.base.workers import threaded
from earwitness.device.identify.enrolment import train_devices
from earwitness.device.identify.identification import identify_device
from earwitness.device.paper.blind import shipped_spectra
from earwitness.device.paper.svm import fit_svm
from earwitness.enhance.spectrogram import DENOISERS, SEGMENT_SAMPLES, Denoiser, denoiser, denoiser_graph, spectrogram
from earwitness.features.spectrum import frames
from earwitness.papers.microphone_corpus import Corpus, load_corpus
from earwitness.papers.microphone_figures import draw_denoised, draw_speech_spectra
from earwitness.simulate.noise import noise_at_snr
from earwitness.training.denoise.denoisers import retrain_dncnn

SNRS_DB = (math.inf, 35.0, 30.0, 25.0, 20.0)
SELECTION_SNR_DB = 25.0  # of Table 1
DEFAULT = "default method"


@dataclass(frozen=True)
class Selection:
    """A row of Table 1. PSNR and SSIM set a denoised spectrogram against the clean one, over that one's range."""

    denoiser: str
    psnr_db: float | None
    ssim: float | None
    accuracy_percent: float


@dataclass(frozen=True)
class Evaluation:
    """A row of Table 2 or 3. Precision and recall are means over the devices."""

    method: str
    snr_db: float
    accuracy_percent: float
    precision: float
    recall: float


@dataclass(frozen=True)
class MicrophoneReproduction:
    """Tables 1 to 3. Table 3 ends with the default method's rows."""

    simulated: bool
    devices: int
    test_segments: int
    table1: Sequence[Selection]
    table2: Sequence[Evaluation]
    table3: Sequence[Evaluation]


def reproduce_microphone(
    out: PathLike,
    *,
    corpus: PathLike | None = None,
    speech: PathLike | None = None,
    microphones: PathLike | None = None,
    dncnn: PathLike | None = None,
    retrain_minutes: float | None = None,
    seed: int = 0,
    job: Job | None = None,
) -> MicrophoneReproduction:
    """Run the experiments on `corpus`, or on `speech` through `microphones`, and write CSV and PNG into `out`.

    DnCNN is the shipped network, the model file `dncnn`, or one trained for `retrain_minutes` on the training speakers.
    """
    if dncnn is not None and retrain_minutes is not None:
        raise UsageError("name a DnCNN model or retrain one, not both")
    graph = denoiser_graph("dncnn", dncnn)
    folder = Path(out)
    with running(job):
        data = load_corpus(corpus, speech, microphones)
        folder.mkdir(parents=True, exist_ok=True)
        if retrain_minutes is not None:
            graph = retrain_dncnn([one for signals in data.train.values() for one in signals], retrain_minutes, folder)
        return _experiments(data, graph, folder, seed)


def _experiments(data: Corpus, graph: Array | None, folder: Path, seed: int) -> MicrophoneReproduction:
    denoisers = {name: denoiser(name, graph if name == "dncnn" else None) for name in DENOISERS}

    training, labels = _segments(data.train, math.inf, seed)
    features = threaded(lambda segment: shipped_spectra().channel(spectrogram(segment)), training)
    svm = fit_svm(np.array(list(track(features, "Training the classifier", len(training)))), labels)
    ours = train_devices({name: [(one, RATE) for one in signals] for name, signals in data.train.items()})
    clean, truth = _segments(data.test, math.inf, seed)
    table1: list[Selection] = []
    rows: dict[str, list[Evaluation]] = {name: [] for name in (*DENOISERS, DEFAULT)}
    for snr_db in SNRS_DB:
        noisy, selecting = _segments(data.test, snr_db, seed)[0], snr_db == SELECTION_SNR_DB
        for name in DENOISERS if selecting else ("none", "dncnn"):
            results = threaded(partial(_measured, denoisers[name], selecting), zip(noisy, clean, strict=True))
            found = np.array(list(track(results, f"{name} at {snr_db:g} dB", len(noisy))))
            rows[name].append(_evaluation(name, snr_db, truth, svm.predict(found[:, 2:])))
            if selecting:
                psnr_db, ssim = found[:, :2].mean(0).tolist()
                table1.append(Selection(name, round(psnr_db, 2), round(ssim, 3), rows[name][-1].accuracy_percent))
        answers = identify_device([(segment, RATE) for segment in noisy], ours).results
        numbers = {name: index for index, name in enumerate(data.train)}
        rows[DEFAULT].append(_evaluation(DEFAULT, snr_db, truth, [numbers.get(one.closest, -1) for one in answers]))
        if selecting:
            table1.append(Selection(DEFAULT, None, None, rows[DEFAULT][-1].accuracy_percent))
            images = {"clean": spectrogram(clean[0])} | {name: run(noisy[0]) for name, run in denoisers.items()}
            draw_denoised(images, folder / "figure3.png")
    draw_speech_spectra(shipped_spectra().spectra, folder / "figure2.png")
    return _written(folder, data, len(clean), table1, rows["none"], rows["dncnn"] + rows[DEFAULT])


def _segments(devices: Mapping[str, Sequence[Array]], snr_db: float, seed: int) -> tuple[list[Array], Array]:
    """Add noise to each recording and cut it into whole segments. Return them with their devices' numbers."""
    rng, segments, labels = np.random.default_rng(seed), [], []
    for label, signals in enumerate(devices.values()):
        for signal in signals:
            if math.isfinite(snr_db):
                signal = signal + noise_at_snr(signal, rng.standard_normal(len(signal), np.float32), snr_db)
            segments += list(cut := frames(signal, SEGMENT_SAMPLES, SEGMENT_SAMPLES))
            labels += [label] * len(cut)
    return segments, np.array(labels)


def _measured(denoise: Denoiser, compare: bool, pair: tuple[Array, Array]) -> Array:
    """Return PSNR and SSIM, where they are wanted, and then the channel estimate."""
    from skimage.metrics import peak_signal_noise_ratio, structural_similarity

    image, ideal = denoise(pair[0]), spectrogram(pair[1])
    metrics = (peak_signal_noise_ratio, structural_similarity)
    quality = [metric(ideal, image, data_range=np.ptp(ideal)) if compare else math.nan for metric in metrics]
    measured: Array = np.r_[quality, shipped_spectra().channel(image)]
    return measured


def _evaluation(method: str, snr_db: float, truth: Array, answers: Array | Sequence[int]) -> Evaluation:
    from sklearn.metrics import precision_recall_fscore_support

    options = {"labels": np.unique(truth), "average": "macro", "zero_division": 0}
    precision, recall, *_ = precision_recall_fscore_support(truth, answers, **options)
    accuracy = round(100 * float(np.mean(truth == answers)), 2)
    return Evaluation(method, snr_db, accuracy, round(float(precision), 3), round(float(recall), 3))


def _written(
    folder: Path, data: Corpus, count: int, table1: list[Selection], table2: list[Evaluation], table3: list[Evaluation]
) -> MicrophoneReproduction:
    tables: list[Sequence[Selection | Evaluation]] = [table1, table2, table3]
    for number, table in enumerate(tables, 1):
        write_table(folder / f"table{number}.csv", [column.name for column in fields(table[0])], map(astuple, table))
    return MicrophoneReproduction(data.simulated, len(data.test), count, table1, table2, table3)
