"""Music, tones and ringing are no speech. These sounds are made here, not by `simulate`."""

import numpy as np
import pytest

import earwitness
from earwitness.audio.recording import RATE
from earwitness.simulate.music import piece, signalling

TIME_S = np.arange(12 * RATE) / RATE


def tones(*hertz):
    return sum(np.sin(2 * np.pi * each * TIME_S) for each in hertz)


def melody():
    notes = 262 * 2 ** (np.array([0, 4, 7, 12, 9, 5, 2, 7])[(TIME_S * 2.5).astype(int) % 8] / 12)
    phase = 2 * np.pi * np.cumsum(notes * (1 + 0.006 * np.sin(34 * TIME_S))) / RATE
    return sum(np.sin(k * phase) / k for k in range(1, 9)) * np.exp(-3 * (TIME_S % 0.4)) + 0.3 * tones(131, 196)


SOUNDS = {
    "melody": melody(),
    "ringing": tones(400, 450) * np.isin((TIME_S % 3 * 5).astype(int), [0, 1, 3, 4]),
    "engaged": tones(480, 620) * (TIME_S % 1 < 0.5),
    "dialling": np.where(TIME_S % 0.6 < 0.3, tones(697, 1_209), tones(852, 1_477)) * (TIME_S % 0.3 < 0.15),
}


@pytest.mark.parametrize("name", SOUNDS)
def test_what_a_caller_hears_while_waiting_gets_no_ratio(examples, name, rng):
    sound = 0.1 * SOUNDS[name] + 1e-3 * rng.standard_normal(len(TIME_S))
    with pytest.raises(earwitness.AudioError, match="speech"):
        earwitness.compare(examples / "interview.m4a", (sound, RATE))


def test_music_before_a_call_is_left_out_of_its_voice(speech):
    music = SOUNDS["melody"] * speech["call"].std() / SOUNDS["melody"].std()
    (voice,) = earwitness.inspect((np.r_[music, speech["call"]], RATE)).voices
    assert voice.ranges[0][0] > 11.5


def test_the_kits_hold_music_has_no_voice(kit):
    assert not earwitness.inspect(kit / "evidence/hold-music.flac").voices


@pytest.mark.parametrize("make", [piece, signalling])
def test_simulated_music_has_its_length_and_repeats_with_its_seed(make):
    one, again, other = (make(3 * RATE, np.random.default_rng(seed)) for seed in (1, 1, 2))
    assert one.shape == (3 * RATE,)
    assert np.isfinite(one).all()
    np.testing.assert_array_equal(one, again)
    assert not np.array_equal(one, other)
