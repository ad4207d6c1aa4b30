"""The microphone paper's experiment, on a tiny corpus simulated from the synthetic clips."""

import csv
import runpy
from types import SimpleNamespace

import numpy as np
import pytest

from earwitness.base.errors import EarwitnessError, UsageError
from earwitness.enhance.spectrogram import DENOISERS, SEGMENT_SAMPLES, denoiser_graph
from earwitness.papers.microphone import reproduce_microphone
from earwitness.papers.microphone_corpus import load_corpus
from earwitness.simulate.responses import convolve


@pytest.fixture(scope="module")
def folders(examples, tmp_path_factory):
    demo, folder = SimpleNamespace(**runpy.run_path(str(examples / "device_demo.py"))), tmp_path_factory.mktemp("paper")
    for number, (voice, segments) in enumerate([("cori1", 2), ("john1", 2), ("lj1", 2), ("lj3", 2), ("lj2", 1)], 8):
        signal = demo.speech(voice)[: segments * SEGMENT_SAMPLES]
        demo.write(folder / f"speech/speaker{number}.wav", signal)
        for seed in range(2):
            demo.write(folder / f"microphones/{seed}.wav", demo.microphone(seed))
            demo.write(folder / f"corpus/phone {seed}/speaker{number}.wav", convolve(signal, demo.microphone(seed)))
    return folder


def test_a_corpus_and_its_simulation_hold_out_the_last_speaker(folders):
    real = load_corpus(folders / "corpus", None, None)
    simulated = load_corpus(None, folders / "speech", folders / "microphones")
    assert [len(signal) for signal in real.test["phone 1"]] == [SEGMENT_SAMPLES]
    assert len(real.train["phone 1"]) == 4
    assert np.corrcoef(real.test["phone 1"][0], simulated.test["1.wav"][0])[0, 1] > 0.999


def test_the_tables_and_figures_are_written(folders, tmp_path):
    found = reproduce_microphone(tmp_path / "out", corpus=folders / "corpus")
    psnr_db = {row.denoiser: row.psnr_db for row in found.table1}
    assert list(psnr_db) == [*DENOISERS, "default method"]
    assert psnr_db["dncnn"] > psnr_db["none"] + 3
    assert [row.snr_db for row in found.table2] == [np.inf, 35, 30, 25, 20]
    assert found.table2[0].accuracy_percent == 100
    assert [row.accuracy_percent for row in found.table3[5:]] == [100] * 5
    rows = list(csv.DictReader((tmp_path / "out/table3.csv").read_text().splitlines()))
    assert [float(row["recall"]) for row in rows] == [row.recall for row in found.table3]
    assert all((tmp_path / f"out/figure{number}.png").read_bytes().startswith(b"\x89PNG") for number in (2, 3))


def test_dncnn_is_retrained_on_the_corpus(folders, tmp_path):
    pytest.importorskip("torch")
    found = reproduce_microphone(tmp_path, corpus=folders / "corpus", retrain_minutes=0.005)
    assert len(denoiser_graph("dncnn", tmp_path / "dncnn.model")) > 500_000
    psnr_db = {row.denoiser: row.psnr_db for row in found.table1}
    assert psnr_db["dncnn"] < psnr_db["autoencoder"]  # so it is the barely trained network that ran


def test_a_corpus_that_cannot_be_split_is_refused(folders, tmp_path):
    with pytest.raises(UsageError, match="either a corpus"):
        reproduce_microphone(tmp_path, speech=folders / "speech")
    with pytest.raises(EarwitnessError, match="two or more devices"):
        reproduce_microphone(tmp_path, speech=folders / "speech", microphones=folders / "microphones/0.wav")
