import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

from earwitness.audio.recording import RATE
from earwitness.simulate.codecs import through_codec
from earwitness.trace import narrowband
from earwitness.trace.copies.agreement import copy_findings


@pytest.fixture(scope="module")
def word(talk):
    """The loudest 0.6 s of the first five seconds, and the second at which it starts."""
    start = int(np.abs(talk[: 8 * 9_600]).reshape(8, -1).sum(1).argmax()) * 9_600
    return talk[start : start + 9_600], start / RATE


@pytest.mark.parametrize(("gain", "codec"), [(1, None), (-0.7, "aac"), (1.2, "mp3")])
def test_a_pasted_word_is_found_under_noise_and_coding(talk, word, narrow, rng, gain, codec):
    forged = np.insert(talk, 9 * RATE + 3, gain * word[0])
    forged += rng.normal(0, 0.005, len(forged))
    (found,) = copy_findings(narrow(through_codec(forged, codec) if codec else forged))
    assert found.start_s - found.other_s == pytest.approx(9 - word[1], abs=0.02)
    assert (found.start_s, found.end_s) == pytest.approx((9, 9.6), abs=0.25)


def test_a_long_repeat_is_one_finding(talk, narrow):
    (found,) = copy_findings(narrow(np.tile(talk, 2)))
    assert found.start_s - found.other_s == pytest.approx(12, abs=0.02)
    assert found.end_s - found.start_s > 10


def test_tones_music_looped_noise_silence_and_echoes_are_no_copies(talk, narrow, rng):
    times_s = np.arange(RATE // 4) / RATE
    notes = [sum(np.sin(2 * np.pi * k * hz * times_s) / k for k in range(1, 7)) for hz in (220, 277, 330, 262, 196)]
    sounds = {
        "speech": talk,
        "tone": np.sin(2 * np.pi * 425 * np.arange(8 * RATE) / RATE) * (np.arange(8 * RATE) % RATE < RATE / 2),
        "music": 0.1 * np.tile((np.array(notes) * np.exp(-6 * times_s)).ravel(), 6),
        "looped noise": talk + np.resize(rng.normal(0, 0.005, 3 * RATE), len(talk)),
        "silence": np.zeros(5 * RATE),
        "echo": talk + 0.2 * np.roll(talk, RATE // 2),
    }
    assert [name for name, samples in sounds.items() if copy_findings(narrow(samples))] == []


@pytest.fixture(scope="module")
def held(narrow):
    samples = np.random.default_rng(0).uniform(-1, 1, narrowband.PAGE + 4_000)
    return narrow(samples, narrowband.RATE), np.pad(lfilter([1, -narrowband.EMPHASIS], 1, samples), 10_000)


@given(st.sampled_from([0, narrowband.PAGE]), st.integers(-5_000, 5_000), st.integers(1, 5_000))
def test_any_stretch_of_the_narrow_band_reads_back(held, edge, shift, count):
    (sound, expected), start = held, edge + shift
    assert np.abs(sound.read(start, start + count) - expected[10_000 + start :][:count]).max() < 0.01
