import av
import numpy as np
import pyroomacoustics
import pytest
import soundfile
from sklearn.decomposition import FastICA

import earwitness
from earwitness import AudioError, EarwitnessError, Exhibit
from earwitness.enhance.channels import treat_channels
from earwitness.enhance.ica import independent_components
from earwitness.enhance.treatment import Method
from earwitness.simulate.noise import noise_at_snr, synthetic_noise

RATE = 16_000


def sdr_db(estimate, clean):
    """The signal-to-distortion ratio, whatever the estimate's scale and sign."""
    explained = np.corrcoef(estimate, clean)[0, 1] ** 2
    return 10 * np.log10(explained / (1 - explained + 1e-12))


def paper_pair(clean, snr_db, rng):
    noise = noise_at_snr(clean, synthetic_noise(len(clean), rng), snr_db)
    return np.c_[clean + noise, clean + 0.6 * noise].astype("f")


def room_pair(clean, snr_db, rng):
    """Return a talker near two microphones, and the mixture with a noise across the room."""
    room = pyroomacoustics.ShoeBox([5, 4, 3], RATE, materials=pyroomacoustics.Material(0.35), max_order=12)
    room.add_microphone_array(np.array([[2, 2, 1.5], [2.08, 2, 1.5]]).T)
    room.add_source([1.8, 2.1, 1.5], signal=clean)
    room.add_source([4.2, rng.uniform(0.5, 3.5), 1.2], signal=synthetic_noise(len(clean), rng))
    talker, noise = room.simulate(return_premix=True).transpose(0, 2, 1)[:, : len(clean)]
    return talker, (talker + noise_at_snr(talker, noise, snr_db)).astype("f")


@pytest.mark.parametrize("order", [[0, 1], [1, 0]])
@pytest.mark.parametrize("snr_db", [-10, 0, 10])
def test_fastica_recovers_the_speech_of_equations_6_and_7(speech, rng, snr_db, order):
    (treated,) = treat_channels(paper_pair(speech["john2"], snr_db, rng)[:, order])
    assert treated.method is Method.FASTICA
    assert sdr_db(treated.sound.signal, speech["john2"]) > 25


@pytest.mark.parametrize("snr_db", [-5, 5, 10, 15, 20, 40])
def test_separation_is_never_worse_than_the_better_channel(speech, rng, snr_db):
    clean = speech["cori3"][: 10 * RATE]
    own_noises = np.stack([noise_at_snr(clean, rng.normal(size=len(clean)), snr_db + more) for more in (0, 8)], 1)
    both = np.c_[clean, clean]
    for talker, pair in [
        (both, paper_pair(clean, snr_db, rng)),
        room_pair(clean, snr_db, rng),
        (both, (both + own_noises).astype("f")),
    ]:
        (treated,) = treat_channels(pair)
        better = max(sdr_db(pair[:, channel], talker[:, channel]) for channel in (0, 1))
        assert sdr_db(treated.sound.signal, talker[:, treated.channel]) > min(better, 35) - 0.5, treated.method


def test_in_a_room_the_beamformer_beats_fastica_and_auxiva(speech, rng):
    from earwitness.features.spectrum import istft, stft

    talker, pair = room_pair(speech["john2"][: 10 * RATE], -5, rng)
    (treated,) = treat_channels(pair)
    outputs = pyroomacoustics.bss.auxiva(stft(pair, 2_048, 512).transpose(0, 2, 1), n_iter=30)
    rivals = [*independent_components(pair).T, *(istft(outputs[:, :, index], 512, len(pair)) for index in (0, 1))]
    assert treated.method is Method.BEAMFORMER
    assert sdr_db(treated.sound.signal, talker[:, treated.channel]) > 1 + max(
        sdr_db(each, talker[:, 0]) for each in rivals
    )


@pytest.mark.parametrize("gain", [1, -1, 0.4])
@pytest.mark.parametrize(
    ("name", "codec"), [("a.wav", "pcm_s16le"), ("a.mp3", "libmp3lame"), ("a.m4a", "aac"), ("a.ogg", "libopus")]
)
def test_one_signal_in_two_channels_is_mono(tmp_path, speech, gain, name, codec):
    with av.open(tmp_path / name, "w") as container:
        stream = container.add_stream(codec, RATE, layout="stereo", bit_rate=48_000)
        frame = av.AudioFrame.from_ndarray(np.stack([speech["call"], gain * speech["call"]]), "fltp", "stereo")
        frame.sample_rate, frame.pts = RATE, 0
        container.mux(stream.encode(frame) + stream.encode(None))
    found = earwitness.inspect(tmp_path / name)
    assert found.channel_use == "one signal in all channels, treated as mono"
    assert found.net_speech_s > 10


@pytest.mark.parametrize("crosstalk", [0, 0.1])
def test_a_party_on_each_channel_is_two_voices(speech, crosstalk):
    turn = 6 * RATE
    left, right = np.r_[speech["interview"][:turn], np.zeros(turn)], np.r_[np.zeros(turn), speech["john2"][:turn]]
    call = (np.c_[left + crosstalk * right, right + crosstalk * left], RATE)
    result = earwitness.compare((speech["call"], RATE), call)
    assert [(each.voice.channel, each.log10_lr > 0) for each in result.findings] == [(1, True), (2, False)]
    assert result.questioned.channels == "one party on each channel"


def test_two_talkers_at_two_microphones_both_stay(speech, rng):
    turn = 8 * RATE
    one, other = np.r_[speech["interview"][:turn], np.zeros(turn)], np.r_[np.zeros(turn), speech["john2"][:turn]]
    pair = np.c_[one + 0.7 * other, 0.7 * one + other] + rng.normal(0, 0.01, (2 * turn, 2))
    assert len(earwitness.inspect((pair, RATE)).voices) == 2


def test_a_chosen_channel_is_used_alone(speech):
    pair = (np.c_[speech["stranger"][: 10 * RATE], speech["call"][: 10 * RATE]], RATE)
    known = (speech["interview"], RATE)
    chosen = earwitness.compare(known, Exhibit(pair, channel=2))
    assert chosen.log10_lr == earwitness.compare(known, (pair[0][:, 1], RATE)).log10_lr
    assert "channel 2" in chosen.questioned.channels
    with pytest.raises(AudioError, match="no channel 3"):
        earwitness.compare(known, Exhibit(pair, channel=3))


def test_enhance_writes_the_separated_speech_across_blocks(run, speech, wav, tmp_path, rng):
    clean = np.tile(speech["john2"], 4)
    done = run("enhance", wav("pair.wav", paper_pair(clean, -5, rng)), tmp_path / "out.flac")
    assert "FastICA" in done.stdout
    assert sdr_db(soundfile.read(tmp_path / "out.flac")[0], clean) > 20


def test_enhance_denoises_mono_and_leaves_clean_speech_alone(speech, tmp_path, rng):
    clean = speech["john2"]
    for snr_db, least_db in ((0, 4), (60, 50)):
        earwitness.enhance_speech((paper_pair(clean, snr_db, rng)[:, 0], RATE), tmp_path / "out.wav")
        assert sdr_db(soundfile.read(tmp_path / "out.wav")[0], clean) > least_db


def test_enhance_refuses_and_writes_nothing(speech, wav, tmp_path):
    mono = wav("in.wav", speech["call"])
    cases = [
        (mono, mono, "auto", "never overwritten"),
        (mono, "o.wav", "ica", "two different channels"),
        ((np.zeros(RATE), RATE), "o.wav", "auto", "silent"),
    ]
    for source, out, method, cause in cases:
        with pytest.raises(EarwitnessError, match=cause):
            earwitness.enhance_speech(source, tmp_path / out, method=method)
    assert list(tmp_path.iterdir()) == [mono]


@pytest.mark.parametrize("snr_db", [-10, 10])
def test_fastica_agrees_with_scikit_learn(speech, rng, snr_db):
    pair = paper_pair(speech["john2"][: 5 * RATE], snr_db, rng)
    theirs = FastICA(algorithm="deflation", fun="exp", w_init=np.eye(2), tol=1e-7)
    expected = theirs.fit_transform(pair.astype(float)) * theirs.mixing_[0]
    np.testing.assert_allclose(independent_components(pair), expected, atol=1e-3 * pair.std())
