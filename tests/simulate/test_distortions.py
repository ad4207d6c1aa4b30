import numpy as np
import pytest
from scipy.signal import welch

from earwitness.simulate.chain import Degradation
from earwitness.simulate.distortions import KINDS, LEARNT, WITHHELD, Distortion
from earwitness.simulate.filters import at_peak


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_changes_speech_and_repeats_with_its_seeds(kind, speech):
    clean = at_peak(speech["interview"][16_000:48_000])
    one, again, other = (Distortion(kind, setting)(clean, np.random.default_rng(0)) for setting in (1, 1, 2))
    assert one.dtype == np.float32
    assert np.abs(one).max() == pytest.approx(1)
    assert 0.55 < len(one) / len(clean) < 1.75
    np.testing.assert_array_equal(one, again)
    for changed in (clean, other):
        assert len(one) != len(changed) or np.abs(one - changed).max() > 0.01


def test_recordings_with_one_setting_share_their_buzz(rng):
    def strongest_hz(setting):
        hertz, power = welch(Distortion("buzz", setting)(rng.standard_normal(160_000), rng), 16_000, nperseg=8_000)
        return hertz[power.argmax()]

    assert strongest_hz(3) == pytest.approx(strongest_hz(3), abs=2)
    assert strongest_hz(3) != pytest.approx(strongest_hz(4), abs=10)


def test_some_kinds_are_kept_from_the_network():
    assert set(WITHHELD) <= set(KINDS) - set(LEARNT)


@pytest.mark.parametrize("noise_last", [False, True])
def test_the_chain_adds_noise_at_its_snr_before_or_after_the_band(noise_last, speech, rng):
    clean = speech["interview"][:64_000]
    plan = {"band_hz": (0, 2_000), "band_order": 12, "noise_last": noise_last}
    quiet = Degradation(**plan).apply(clean, rng)
    noisy = Degradation(noise=lambda length, rng: rng.standard_normal(length), snr_db=10, **plan).apply(clean, rng)
    expected = quiet.var() / 10 if noise_last else clean.var() / 10 / 4
    assert (noisy - quiet).var() == pytest.approx(expected, rel=0.05)
