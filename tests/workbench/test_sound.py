import sys
from itertools import pairwise

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import correlate, periodogram

from earwitness.audio.stream import Audio
from earwitness.base.errors import AudioError
from earwitness.workbench.sound import spool
from earwitness.workbench.sound.picture import draw
from earwitness.workbench.sound.preview import Preview
from earwitness.workbench.sound.spectra import CODES_PER_DB, FLOOR_DB
from earwitness.workbench.sound.tracks import Track

RATE = 16_000


def decoded(path, scratch):
    track = Track(Audio(path), scratch)
    assert track.spool.wait_for(1 << 60, 60)
    return track


def heard(track, start_s, end_s, channel=None, enhanced=False):
    about, content = track.sound(start_s, end_s, channel, enhanced)
    return np.frombuffer(content, np.float32).reshape(about["channels"], -1).T


def seen(track, start_s, end_s, columns, channel=None):
    about, content = track.picture(start_s, end_s, columns, channel, False)
    peaks = np.frombuffer(content, np.float32, 2 * about["columns"]).reshape(-1, 2)
    levels = np.frombuffer(content, np.uint8, offset=peaks.nbytes).reshape(len(peaks), -1) / CODES_PER_DB + FLOOR_DB
    return np.linspace(about["start_s"], about["end_s"], len(peaks) + 1), peaks, levels


@pytest.fixture(scope="module")
def stereo(tmp_path_factory):
    """Noise whose level falls by 100 dB, beside a tone of 1 kHz at -20 dB that sounds from 30 s to 32 s."""
    time_s = np.arange(70 * RATE + 123) / RATE
    noise = 0.2 * np.random.default_rng(0).standard_normal(len(time_s)) * 10 ** (-time_s / 14)
    samples = np.c_[noise, 0.1 * np.sin(2_000 * np.pi * time_s) * (abs(time_s - 31) < 1)].astype(np.float32)
    soundfile.write(path := tmp_path_factory.mktemp("sound") / "stereo.wav", samples, RATE, "FLOAT")
    track = decoded(path, path.parent)
    assert list(path.parent.iterdir()) == [path] or sys.platform == "win32"
    return track, samples


@given(start_s=st.floats(0, 70), length_s=st.floats(-2, 2).map(lambda power: 10**power), columns=st.integers(1, 1_600))
def test_the_waveform_has_the_extremes_of_each_column_at_any_zoom(stereo, start_s, length_s, columns):
    track, samples = stereo
    edges_s, peaks, _ = seen(track, start_s, start_s + length_s, columns)
    assert edges_s[0] <= start_s + 1 / RATE and edges_s[-1] >= start_s + length_s - 1 / RATE
    assert len(peaks) <= 1.5 * columns + 2
    edges = np.rint(edges_s * RATE).astype(int)
    expected = [(own.min(), own.max()) for a, b in pairwise(edges) if b <= len(samples) for own in [samples[a:b]]]
    np.testing.assert_allclose(peaks[: len(expected)], np.reshape(expected, (-1, 2)), atol=3e-5)


def test_a_column_is_the_periodogram_of_its_moment(stereo):
    track, samples = stereo
    edges_s, _, levels = seen(track, 10, 11, 200, channel=1)
    middles = np.rint((edges_s[:-1] + edges_s[1:]) / 2 * RATE).astype(int)
    frames = samples[middles[:, None] + np.arange(-256, 256), 0]
    expected = 10 * np.log10(2 * periodogram(frames, RATE, np.blackman(512), detrend=False, scaling="spectrum")[1])
    assert np.percentile(abs(levels - expected)[:, 1:-1], 99.5) < 0.4


@pytest.mark.parametrize("columns", [20, 400, 1_600])
def test_a_tone_is_at_its_time_frequency_and_level(stereo, columns):
    edges_s, _, levels = seen(stereo[0], 0, None, columns, channel=2)
    sounding = np.flatnonzero(levels[:, 32] > -60)
    assert edges_s[[sounding[0], sounding[-1] + 1]] == pytest.approx([30, 32], abs=edges_s[1])
    assert levels.max(0).argmax() == 32 and levels.max() == pytest.approx(-20, abs=0.5)


def test_what_is_heard_is_the_recording_however_quiet(stereo):
    track, samples = stereo
    np.testing.assert_allclose(heard(track, 29.5, 30.5), samples[29 * RATE + 8_000 :][:RATE], atol=1e-5)
    np.testing.assert_allclose(heard(track, 69, 99, channel=1), samples[69 * RATE :, :1], atol=1e-9)
    assert not len(heard(track, 80, 81))
    with pytest.raises(AudioError, match="has no channel 3"):
        heard(track, 0, 1, channel=3)


def test_enhanced_speech_keeps_its_times_and_loses_its_noise(speech, rng, wav, tmp_path):
    clean = speech["interview"][: 23 * RATE]
    noisy = clean + 0.03 * rng.standard_normal(len(clean))
    track = decoded(wav("noisy.wav", noisy), tmp_path)
    pieces = [heard(track, 19, 23, enhanced=True), heard(track, 20, 99, enhanced=True)]
    assert [len(each) for each in pieces] == [RATE, 3 * RATE]
    before, after = (
        np.corrcoef(each, clean[19 * RATE :])[0, 1] for each in (noisy[19 * RATE :], np.vstack(pieces)[:, 0])
    )
    assert after > before


def test_a_damaged_recording_is_heard_on_the_clock_of_the_results(examples, tmp_path):
    content = bytearray((examples / "conversation.opus").read_bytes())
    content[30_000:36_000] = bytes(6_000)
    (path := tmp_path / "damaged.opus").write_bytes(content)
    expected = np.concatenate([block.samples for block in Audio(path).native_blocks()])
    np.testing.assert_allclose(heard(decoded(path, tmp_path), 25, 26), expected[25 * 48_000 :][:48_000], atol=1e-4)


@pytest.mark.parametrize("suffix", ["wav", "flac", "mp3", "ogg", "m4a", "opus"])
def test_a_preview_is_within_30_ms_of_what_replaces_it(examples, speech, tmp_path, suffix):
    path = {"m4a": examples / "interview.m4a", "opus": examples / "call.opus"}.get(suffix, tmp_path / f"a.{suffix}")
    if not path.exists():
        soundfile.write(path, speech["interview"][: 12 * RATE], RATE)
    own = decoded(path, tmp_path).spool
    preview, start, count = Preview(Audio(path), own), 9 * own.rate, own.rate
    early, exact = preview.samples(start, count)[:, 0], own.samples(start, count)[:, 0]
    likeness = correlate(early, exact) / np.linalg.norm(early) / np.linalg.norm(exact)
    assert likeness.max() > 0.9 and abs(likeness.argmax() + 1 - count) < 0.03 * own.rate
    preview.close()


def test_what_is_not_decoded_yet_is_previewed_until_the_picture_is_complete(stereo, monkeypatch):
    own = stereo[0].spool
    exact, preview = draw(own, None, 0, own.length, 400, slice(1, 2), wide=False), Preview(stereo[0]._audio, own)
    monkeypatch.setattr(own, "finished", False)
    monkeypatch.setattr(own, "length", 2 * own.step)
    pictures = (draw(own, preview, 0, 70 * RATE + 123, 400, slice(1, 2), wide=False) for _ in range(400))
    early = next(each for each in pictures if each.complete)
    assert np.sum((early.levels[:, 32] > 150) != (exact.levels[:, 32] > 150)) <= 2
    close = draw(own, preview, 30 * RATE + 800, 31 * RATE, 100, slice(1, 2), wide=False)
    assert close.complete and (close.levels.argmax(1) == 32).all()
    preview.close()


def test_a_large_track_is_kept_at_16_khz(examples, tmp_path, monkeypatch):
    monkeypatch.setattr(spool, "MOST_BYTES", 1_000)
    own = decoded(examples / "call.opus", tmp_path).spool
    assert (own.own_rate, own.rate) == (48_000, RATE)
    np.testing.assert_allclose(own.samples(0, own.length), Audio(examples / "call.opus").read(), atol=1e-4)


def test_every_format_of_the_kit_is_drawn_and_played_or_refused(kit, tmp_path):
    for path in sorted({*(kit / "formats").iterdir()} - {kit / "formats/expected.csv"}):
        try:
            facts = Audio(path).facts
        except AudioError:
            with pytest.raises(AudioError):
                decoded(path, tmp_path)
            continue
        track = decoded(path, tmp_path)
        _, peaks, _ = seen(track, 0, None, 500)
        assert track.spool.duration_s == pytest.approx(facts.duration_s, abs=0.01), path
        assert 20 * np.log10(abs(peaks).max() + 1e-10) == pytest.approx(facts.peak_dbfs, abs=1), path
        assert len(heard(track, 0, 0.05)) == round(0.05 * track.spool.rate), path
