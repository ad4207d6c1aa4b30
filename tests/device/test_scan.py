"""The scan, on joins simulated from the synthetic clips."""

import csv
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import find_peaks

from earwitness.audio.recording import RATE, resample
from earwitness.base.records import plain
from earwitness.device.scan.changes import ONE_DEVICE, scan_device
from earwitness.device.scan.timeline import highest_peaks
from earwitness.simulate.responses import convolve


@pytest.fixture(scope="module")
def voices(demo):
    return [demo.speech(name, (1, 2))[: 34 * RATE] for name in ("cori2", "john2", "lj3")]


def scan(samples, rate=RATE, **options):
    return scan_device((samples, rate), **options).results[0]


def times(found):
    return [change.time_s for change in found.changes]


@pytest.mark.parametrize(("voice", "change_s"), [(0, 7), (1, 15), (2, 26)])
def test_a_new_microphone_is_placed_within_a_second(demo, voices, voice, change_s):
    joined = demo.join(voices[voice], demo.microphone(voice), demo.microphone(voice + 1), change_s)
    found = scan(demo.in_noise(joined, 30))
    assert times(found) == pytest.approx([change_s], abs=1)
    assert found.verdict == f"change at {times(found)[0]:.1f} s"


def test_a_new_level_background_or_talker_is_no_new_microphone(demo, voices):
    first, second = (convolve(voice / voice.std(), demo.microphone(1)) for voice in voices[:2])
    cut = 16 * RATE
    assert scan(demo.in_noise(first, 30)).verdict == ONE_DEVICE
    assert not scan(demo.in_noise(np.r_[first[:cut], first[cut:] / 2], 35)).changes
    assert not scan(np.r_[demo.in_noise(first[:cut], 35, 1), demo.in_noise(first[cut:], 20, 2)]).changes
    assert not scan(demo.in_noise(np.r_[first[:cut], second[cut:]], 30)).changes


def test_an_inserted_stretch_in_a_longer_recording_gives_both_ends(demo, voices):
    signal = np.r_[voices[1], demo.speech("john2", (2, 1))]
    one, other = (convolve(signal, demo.microphone(seed)) for seed in (0, 1))
    joined = demo.in_noise(np.r_[one[: 30 * RATE], other[30 * RATE : 47 * RATE], one[47 * RATE :]], 30)
    found = scan(joined, workers=1)
    assert times(found) == pytest.approx([30, 47], abs=1)
    assert plain(scan(joined, workers=2)) == plain(found)


def test_times_refer_to_the_file_whatever_its_rate_and_silences(demo, voices):
    joined = demo.join(voices[2], demo.microphone(0), demo.microphone(1), 20)
    padded = np.r_[np.zeros(5 * RATE), joined[: 8 * RATE], np.zeros(4 * RATE), joined[8 * RATE :]]
    assert times(scan(resample(padded, RATE, 48_000), 48_000)) == pytest.approx([29], abs=1)


def test_poor_audio_is_inconclusive_or_refused(demo, voices, rng):
    assert "too little" in scan(voices[0][: 5 * RATE]).reason
    assert scan(demo.in_noise(voices[0], 3)).verdict == "inconclusive"
    assert scan(np.zeros(20 * RATE)).problem == "is silent"
    assert "too little speech" in scan(rng.standard_normal(20 * RATE)).problem
    assert "lasts 2.0 s" in scan(voices[0][: 2 * RATE]).problem


def test_no_change_is_reported_in_loud_noise(demo, voices):
    found = scan(demo.in_noise(demo.join(voices[1], demo.microphone(1), demo.microphone(2), 15), 7))
    assert (found.verdict, found.changes) == ("inconclusive", [])
    assert "SNR" in found.reason
    assert found.strength < 0.5


def test_memory_does_not_grow_with_length(voices):
    peaks = []
    for repeats in (4, 12):
        signal = np.tile(voices[0], repeats)
        tracemalloc.start()
        scan(signal, workers=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < signal.nbytes / 3


def test_the_command_writes_a_row_a_change_a_plot_and_a_report(run, demo, voices, tmp_path):
    demo.write(tmp_path / "in/1.wav", demo.join(voices[1], demo.microphone(0), demo.microphone(1)))
    demo.write(tmp_path / "in/2.wav", voices[1])
    (tmp_path / "in/3.wav").write_text("not audio")
    outputs = ("--out", "out.csv", "--report", "scan.html", "--plot", "scan.svg")
    run("device", "scan", "in", *outputs, status=3, cwd=tmp_path)
    changed, whole, broken = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert list(changed)[:4] == ["file", "change_s", "strength", "problem"]
    assert float(changed["change_s"]) == pytest.approx(demo.CHANGE_S, abs=1)
    assert (whole["change_s"], whole["verdict"], broken["change_s"]) == ("", ONE_DEVICE, "")
    assert "is not audio" in broken["problem"]
    page = (tmp_path / "scan.html").read_text()
    assert changed["verdict"] in page
    assert "authentic" not in page
    assert "<svg" in (tmp_path / "scan.svg").read_text()
    assert "3.wav: is not audio" in run("device", "scan", tmp_path / "in/3.wav", status=1).stderr
    run("device", "scan", "in", "--out", "same", "--report", "same", status=2, cwd=tmp_path)


@given(st.integers(0, 1_000), st.floats(1, 40))
def test_peaks_agree_with_scipy(seed, apart):
    curve = np.random.default_rng(seed).normal(size=300).cumsum()
    np.testing.assert_array_equal(highest_peaks(curve, apart), find_peaks(curve, distance=apart)[0])
