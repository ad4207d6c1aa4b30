"""The traits' arithmetic and invariants, and the networks that weigh them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import butter, sosfreqz, welch

from earwitness.audio.recording import RATE, resample
from earwitness.device.likeness import Pairs, log_odds, traits_model
from earwitness.device.profile import LOW_END, Profile, shared
from earwitness.device.traits import CELL, EDGES_HZ, TOP_HZ, TRAIT, TRAITS, band_hz, cells, traits
from earwitness.simulate.places import GRID_HZ, coloured_noise, roll_off
from earwitness.simulate.recoding import Coding, recoded


@pytest.fixture(scope="module")
def recording(phones, heard):
    return phones["biased"].record(heard("john2", 1, 5), np.random.default_rng(0))


@pytest.mark.parametrize("rate", [16_000, 44_100])
def test_cells_hold_the_offset_and_welchs_density(rate, rng):
    noise = 0.01 * coloured_noise(20 * rate, rate, -2 * np.log2(GRID_HZ.clip(500) / 500), rng)
    found, (hertz, density) = cells(noise + 0.003, rate), welch(noise, rate, nperseg=2048)
    edges = EDGES_HZ[rate / 2 > EDGES_HZ]
    expected = [density[np.digitize(hertz, edges) == band].mean() / 2 for band in range(1, len(edges))]
    assert found[:, 0].mean() == pytest.approx(0.003, rel=0.1)
    np.testing.assert_allclose(np.exp(found[:, CELL["loud"]]).mean(0)[: len(expected)], expected, rtol=0.1)


def test_the_simulated_high_pass_is_butterworths():
    hertz = np.geomspace(10, 400, 20)
    response = sosfreqz(butter(4, 80, "high", fs=48_000, output="sos"), hertz, fs=48_000)[1]
    np.testing.assert_allclose(roll_off(80 / hertz, 4), 20 * np.log10(np.abs(response)), atol=0.02)


@given(st.floats(-4, 1))
def test_level_changes_no_trait(recording, decades):
    np.testing.assert_allclose(traits(cells(recording * 10**decades, RATE)), traits(cells(recording, RATE)), atol=0.01)


@pytest.mark.parametrize("rate", [22_050, 44_100, 48_000])
def test_a_higher_rate_changes_neither_traits_nor_band(recording, rate):
    own, raised = (Profile.of(traits(cells(resample(recording, RATE, to), to)), to) for to in (RATE, rate))
    usable = shared(own, raised)
    assert TOP_HZ[usable].max() >= 6_200
    assert raised.band_hz <= own.band_hz
    np.testing.assert_allclose(raised.row[usable], own.row[usable], atol=0.2)


def test_digital_silence_has_no_traits(recording):
    assert not len(traits(cells(np.r_[recording[:RATE], np.zeros(3 * RATE, np.float32)], RATE)))
    assert not len(cells(recording[:100], RATE))


def test_a_telephone_codec_ends_the_band_and_takes_the_bass(recording):
    coding = Coding.near("gsm", None, RATE)
    rows = traits(cells(recoded(recording, RATE, coding), RATE))
    assert 2_800 <= band_hz(rows[0], RATE) <= 3_600
    usable = shared(Profile.of(rows, RATE, coding), Profile.of(traits(cells(recording, RATE)), RATE))
    assert not usable[np.r_[LOW_END, TRAIT["grain"], TRAIT["rim"]]].any()


@given(st.integers(0, 1_000), st.sampled_from(["ratio", "join"]))
def test_a_network_heeds_neither_order_nor_unusable_traits(seed, name):
    rng, network = np.random.default_rng(seed), traits_model().part(name)
    one, other, junk = rng.normal(0, 2, (3, 1, TRAITS))
    usable, parts = (rng.random((1, TRAITS)) < 0.7) | (TOP_HZ == 1_000), rng.integers(1, 9, (1, 2))
    found = log_odds(network, Pairs.of_rows(one, other, usable, parts))
    swapped = Pairs.of_rows(np.where(usable, other, junk), one, usable, parts[:, ::-1])
    np.testing.assert_allclose(log_odds(network, swapped), found, atol=1e-5)


def test_a_network_computes_as_torch_trained_it_and_learns_which_trait_to_trust(rng):
    torch = pytest.importorskip("torch")
    from earwitness.training.device.pair_network import PairNetwork, train_pairs
    from earwitness.training.loop import Schedule

    classes = np.arange(2_000) % 2
    differences = rng.normal(size=(2_000, 3)) * np.where(classes[:, None], [3, 5, 1], [0.3, 5, 1])
    pairs = Pairs(differences.astype(np.float32), rng.normal(size=(2_000, 2)).astype(np.float32))
    arrays = train_pairs(pairs, classes, Schedule(steps=150, learning_rate=2e-2))
    network = PairNetwork(3, 2, 1)
    network.arrays.load_state_dict({name: torch.tensor(arrays[name]) for name in network.arrays})
    expected = network(torch.tensor(pairs.difference / arrays["scale"]), torch.tensor(pairs.context)).mean(0)
    np.testing.assert_allclose(log_odds(arrays, pairs), expected.detach(), atol=1e-4)
    assert np.mean((log_odds(arrays, pairs)[:, 0] < 0) == classes) > 0.85
