import numpy as np
import pytest
import soundfile

import earwitness
from earwitness.enhance.channels import treat_channels
from earwitness.enhance.treatment import Method
from earwitness.simulate.noise import excerpt, noise_at_snr
from earwitness.simulate.responses import convolve, synthetic_room

RATE = 16_000


@pytest.fixture
def talkers(speech):
    return [0.05 * speech[name][: 10 * RATE] / speech[name].std() for name in ("interview", "john2", "cori3")]


@pytest.mark.parametrize(("gain", "crosstalk"), [(1, 0), (0.05, 0), (0.1, 0.1), (0.3, 0.3), (1, 0.6)])
@pytest.mark.parametrize("overlap", [True, False])
def test_two_talkers_keep_a_channel_each(speech, talkers, gain, crosstalk, overlap):
    turn = np.arange(10 * RATE) // (5 * RATE // 2) % 2
    one, other = talkers[1] * (overlap | turn), gain * talkers[0] * (overlap | 1 - turn)
    result = earwitness.compare((speech["call"], RATE), (np.c_[one + crosstalk * other, other + crosstalk * one], RATE))
    assert {each.voice.channel: each.log10_lr > 0 for each in result.findings} == {1: False, 2: True}
    assert len(result.findings) == 2


def test_of_many_channels_each_talker_is_used_once(talkers, rng):
    one, other, third = talkers
    hiss = rng.normal(0, 0.01, len(one))
    found = treat_channels(np.c_[one + other, one, hiss, other, third + 0.1 * one, 0.5 * third + hiss].astype("f"))
    assert [(each.channel, each.method) for each in found] == [(index, Method.PARTIES) for index in (1, 3, 4)]
    assert all(np.corrcoef(each.sound.signal, own)[0, 1] > 0.99 for each, own in zip(found, talkers, strict=True))


def test_one_talker_at_spaced_microphones_is_one_party(talkers, rng):
    for talker in talkers:
        pair = np.stack([convolve(talker, synthetic_room(rng)) for _ in range(2)], 1)
        assert len(treat_channels(pair.astype("f"))) == 1


@pytest.mark.parametrize("snr_db", [10, -5, -10])
def test_a_real_crowd_in_both_channels_is_no_party(kit, rng, snr_db):
    crowd = soundfile.read(next(kit.glob("noise/test/babble*")))[0]
    for file, room in zip(
        sorted(kit.glob("speech/reference/*/*"))[::20], sorted(kit.glob("rooms/test/*")), strict=False
    ):
        talk = soundfile.read(file, 10 * RATE)[0]
        noise = noise_at_snr(talk, excerpt(crowd, len(talk), rng), snr_db)
        near, far = (
            convolve(x, soundfile.read(room / name)[0]) for x, name in ((talk, "talker.wav"), (noise, "noise.wav"))
        )
        for pair in (np.c_[talk + noise, talk + 0.6 * noise], near + noise_at_snr(near, far, snr_db)):
            assert len(treat_channels(pair.astype("f"))) == 1
