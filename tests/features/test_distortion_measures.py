import numpy as np
import pytest

from earwitness.audio.stream import Audio
from earwitness.features.clipping import clipped_share, clipped_to
from earwitness.features.echo import Echo, cepstrum, find_echo, same_path
from earwitness.features.hum import find_hum
from earwitness.features.reverberation import Reverberation, estimated, measure_reverberation, response_c50_db
from earwitness.simulate.codecs import through_codec
from earwitness.simulate.noise import noise_at_snr, synthetic_noise
from earwitness.simulate.responses import convolve, synthetic_room
from earwitness.simulate.scenery import Scenery
from earwitness.speaker.population.imitation import Imitation
from earwitness.training.speaker.reverberation import example, response_decay_s, train_reverberation

RATE = 16_000


@pytest.fixture
def talk(speech):
    return speech["john2"][: 12 * RATE]


@pytest.mark.parametrize("gain", [5, 10, 30])
def test_the_clipped_share_is_measured_even_after_coding(talk, gain):
    loud = gain * talk / np.abs(talk).max()
    true = np.mean(np.abs(loud) >= 1)
    assert clipped_share(loud.clip(-1, 1)) == pytest.approx(true, rel=0.1, abs=0.02)
    assert clipped_share(through_codec(0.5 * loud.clip(-1, 1), "mp3")) == pytest.approx(true, rel=0.25, abs=0.03)
    again = clipped_to(talk, true)
    assert np.mean(np.abs(again) == np.abs(again).max()) == pytest.approx(true, abs=1e-3)
    assert clipped_share(loud) == 0


@pytest.mark.parametrize(("hertz", "snr_db"), [(50.02, 5), (59.97, 15), (183, 20)])
def test_hum_is_measured_and_taken_without_the_voice(talk, hertz, snr_db):
    time_s = np.arange(len(talk)) / RATE
    added = noise_at_snr(talk, sum(np.sin(2 * np.pi * hertz * k * time_s) / k**0.7 for k in range(1, 30)), snr_db)
    hum = find_hum((talk + added).astype(np.float32))
    assert hum.snr_db == pytest.approx(snr_db, abs=1.5)
    assert hum.hertz[0] == pytest.approx(hertz, abs=3)
    assert np.corrcoef(hum.samples, added)[0, 1] > 0.8
    assert np.corrcoef(hum.samples, talk)[0, 1] < 0.1


@pytest.mark.parametrize("echo", [Echo(0.004, 0.6, False), Echo(0.03, -0.4, False), Echo(0.12, 0.5, True)])
def test_a_distinct_echo_is_measured_and_is_not_taken_for_a_hall(talk, echo):
    found = Imitation.of_speech(convolve(talk, echo.response()))
    assert (found.echo.delay_s, found.echo.feedback, found.hall) == (echo.delay_s, echo.feedback, None)
    assert found.echo.gain == pytest.approx(echo.gain, abs=0.1)


@pytest.mark.parametrize(("decay_s", "direct_db"), [(0.5, -5), (1, 3), (1.8, -8)])
def test_reverberation_is_measured(talk, rng, decay_s, direct_db):
    room = synthetic_room(rng, decay_s, direct_db)
    found = measure_reverberation(convolve(talk, room))
    assert found.decay_s == pytest.approx(decay_s, rel=0.3)
    assert found.c50_db == pytest.approx(response_c50_db(room), abs=3)
    assert response_decay_s(room) == pytest.approx(decay_s, rel=0.15)
    assert Reverberation(decay_s, response_c50_db(room)).direct_db() == pytest.approx(direct_db, abs=3)


def test_one_response_is_told_from_two_of_one_kind(speech, talk, rng):
    one, other = synthetic_room(rng, 1, -5), synthetic_room(rng, 1, -5)
    first, stranger = cepstrum(convolve(talk, one)), speech["cori3"]
    assert same_path(first, cepstrum(convolve(stranger, one)))
    assert not same_path(first, cepstrum(convolve(stranger, other)))
    assert not same_path(cepstrum(talk), cepstrum(stranger))


def test_noise_silence_and_scraps_hold_no_distortion(talk, rng):
    noisy = talk + noise_at_snr(talk, synthetic_noise(len(talk), rng), 5)
    for signal in (noisy, talk[RATE : 2 * RATE]):
        assert not Imitation.of_speech(signal, find_hum(signal)).families
    silence = np.zeros(3 * RATE, np.float32)
    assert (find_hum(silence), clipped_share(silence), find_echo(cepstrum(silence), 3)) == (None, 0, None)


def test_clean_real_speech_is_left_alone(kit):
    readers = sorted(kit.glob("speech/train/ls*"))[3::6][:25]  # none that the reverberation estimate has learnt from
    signals = [Audio(min(reader.iterdir())).start(12)[:, 0] for reader in readers]
    assert sum(bool(Imitation.of_speech(signal, find_hum(signal)).families) for signal in signals) <= 1


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_the_recipe_learns_reverberation(speech, rng):
    talkers = [signal[: 4 * RATE] for signal in speech.values()]
    model = train_reverberation(talkers, Scenery(), examples=150)
    inputs, truth = map(np.array, zip(*(example(talkers, Scenery(), rng) for _ in range(30)), strict=True))
    assert np.corrcoef(estimated(model, inputs)[:, 1], truth[:, 1])[0, 1] > 0.6
