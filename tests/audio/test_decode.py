import csv
import hashlib
import os

import av
import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

import earwitness
from earwitness import AudioError
from earwitness.audio.stream import Audio
from earwitness.simulate.codecs import CODECS, through_codec
from earwitness.simulate.filters import band_limit
from earwitness.simulate.noise import noise_at_snr


def encode(path, samples, codec, rate=16_000, gap_s=0):
    """Write (frames, channels) through PyAV, with the timestamps jumping by `gap_s` after the first half."""
    layout = {1: "mono", 2: "stereo", 8: "7.1"}[samples.shape[1]]
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, rate, layout=layout)
        frame = av.AudioFrame.from_ndarray(samples.astype("f").reshape(1, -1), "flt", layout)
        frame.sample_rate, frame.pts = rate, 0
        packets = stream.encode(frame) + stream.encode(None)
        for packet in packets[len(packets) // 2 :] if gap_s else []:
            packet.pts = packet.dts = packet.pts + int(gap_s / packet.time_base)
        container.mux(packets)
    return path


def test_files_of_real_devices_come_out_as_expected(kit):
    rows = list(csv.DictReader((kit / "formats/expected.csv").read_text().splitlines()))
    assert rows
    for row in rows:
        path = kit / "formats" / row["file"]
        if row["refusal"]:
            with pytest.raises(AudioError, match=row["refusal"]):
                earwitness.inspect(path)
            continue
        found = earwitness.inspect(path)
        assert not found.damage, path
        assert (found.sample_rate, found.channels) == (int(row["sample_rate"]), int(row["channels"])), path
        assert found.duration_s == pytest.approx(float(row["duration_s"]), abs=0.1), path
        assert found.rms_dbfs == pytest.approx(float(row["rms_dbfs"]), abs=0.5), path


def test_opus_that_ffmpegs_own_decoder_garbles_agrees_with_libsndfile(kit):
    path = kit / "speech/train/so0981/1.opus"
    assert np.abs(Audio(path).read()).max() == pytest.approx(np.abs(soundfile.read(path)[0]).max(), abs=0.05)


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ULAW"])
def test_samples_and_facts_agree_with_libsndfile(wav, rng, subtype):
    path = wav("a.wav", rng.uniform(-0.5, 0.5, (9_000, 3)), subtype=subtype)
    expected, audio = soundfile.read(path)[0], Audio(path)
    np.testing.assert_allclose(audio.read(), expected, atol=1e-6)
    assert audio.facts.rms_dbfs == pytest.approx(10 * np.log10(np.mean(expected**2)), abs=0.01)
    assert audio.facts.sha256 == hashlib.sha256(path.read_bytes()).hexdigest()


def test_eight_planar_channels_decode(tmp_path, rng):
    assert Audio(encode(tmp_path / "a.m4a", rng.normal(0, 0.1, (16_000, 8)), "aac")).read().shape[1] == 8


@given(st.integers(1, 50_000), st.integers(1_000, 20_000))
def test_blocks_tile_the_recording(length, size):
    samples = np.arange(length, dtype=np.float32)
    blocks = list(Audio((samples, 16_000)).blocks(size))
    np.testing.assert_array_equal(np.concatenate([block.samples[:, 0] for block in blocks]), samples)
    assert all(block.samples[0, 0] == block.start and len(block.samples) < 1.5 * size for block in blocks)


def test_times_stay_true_where_the_codec_skips_silence(tmp_path, speech):
    found = earwitness.inspect(encode(tmp_path / "gap.webm", speech["interview"][:160_000, None], "libopus", gap_s=20))
    assert (found.duration_s, found.damage) == (pytest.approx(30, abs=0.1), ())
    assert [(round(start), round(end)) for start, end in found.voices[0].ranges] == [(0, 5), (25, 30)]


def test_a_zeroed_stretch_of_pcm_is_measured(wav, rng):
    samples = rng.normal(0, 0.1, 160_000)
    samples[64_000:96_000] = 0
    assert Audio(wav("a.wav", samples)).facts.blank_s == 2


def test_limits_hold_even_where_a_header_lies(tmp_path, wav, speech):
    with pytest.raises(AudioError, match="limit of 48 hours"):
        Audio(encode(tmp_path / "a.mkv", speech["call"][:, None], "libopus", gap_s=1e6)).read()
    with pytest.raises(AudioError, match="rate of 1 Hz"):
        Audio(wav("slow.wav", np.ones(100), rate=1)).read()
    with pytest.raises(AudioError, match="channels"):
        Audio((np.ones((2, 16_000)), 16_000)).read()


def test_a_playlist_and_a_pipe_are_not_opened_as_recordings(tmp_path, wav, speech):
    wav("a.wav", speech["call"])
    (tmp_path / "list.txt").write_text("ffconcat version 1.0\nfile a.wav\n")
    os.mkfifo(tmp_path / "pipe.wav")
    for name, cause in (("list.txt", "playlist"), ("pipe.wav", "not a regular file")):
        with pytest.raises(AudioError, match=cause):
            Audio(tmp_path / name).read()


def test_clipping_is_measured_at_any_level(speech):
    clipped = 0.01 * speech["call"].clip(-0.1, 0.1)
    assert Audio((clipped, 16_000)).facts.clipped_percent > 5
    assert Audio((speech["call"], 16_000)).facts.clipped_percent < 0.01


@pytest.mark.parametrize("name", CODECS)
def test_a_codec_changes_the_samples_and_keeps_length_and_level(speech, name):
    original = speech["interview"][:48_000]
    coded = through_codec(original, name)
    assert coded.shape == original.shape
    assert coded.std() == pytest.approx(original.std(), rel=0.25)
    assert not np.allclose(coded, original, atol=1e-3)


@pytest.mark.parametrize(("band", "kind", "order"), [([300, 3_400], "bandpass", 4), (5_000, "lowpass", 12)])
def test_the_band_filter_agrees_with_scipy(speech, band, kind, order):
    expected = signal.sosfilt(signal.butter(order, band, kind, fs=16_000, output="sos"), speech["call"])
    ours = band_limit(speech["call"], *(band if kind == "bandpass" else (0, band)), order=order)
    np.testing.assert_allclose(ours, expected, atol=1e-4)


@given(st.floats(-20, 40))
def test_noise_is_set_to_the_snr_asked_for(snr_db):
    signal, noise = np.random.default_rng(0).normal(size=(2, 1_000))
    scaled = noise_at_snr(signal, noise, snr_db)
    assert 10 * np.log10(np.mean(signal**2) / np.mean(scaled**2)) == pytest.approx(snr_db, abs=1e-3)
