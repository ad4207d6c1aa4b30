"""What `enhance` mends, and what `excerpt` cuts out."""

import numpy as np
import pytest
import soundfile

import earwitness
from earwitness import AudioError, EarwitnessError, Exhibit
from earwitness.audio.recording import RATE, resample
from earwitness.enhance.declip import declip
from earwitness.enhance.level import CEILING

TIME_S = np.arange(6 * RATE) / RATE


@pytest.fixture(scope="module")
def clean(speech):
    return speech["interview"][: len(TIME_S)]


@pytest.fixture
def enhanced(tmp_path):
    def enhance(samples, rate=RATE, **options):
        result = earwitness.enhance_speech((np.float32(samples), rate), tmp_path / "out.wav", **options)
        return soundfile.read(result.out, dtype="float32")[0], "; ".join(result.steps)

    return enhance


def level_db(signal):
    return 10 * np.log10(np.mean(signal**2))


def fidelity_db(signal, clean):
    """The ratio of the speech to the error, whatever the gain."""
    scaled = clean * (signal @ clean) / (clean @ clean)
    return level_db(scaled) - level_db(signal - scaled)


@pytest.mark.parametrize(("dbfs", "offset"), [(-62, 0), (-85, 0), (-40, 0.2)])
def test_quiet_speech_is_raised_and_stays_itself(clean, enhanced, dbfs, offset):
    quiet = clean * 10 ** ((dbfs - level_db(clean)) / 20)
    heard, steps = enhanced(quiet + offset)
    assert -28 < level_db(heard) < -20 and np.abs(heard).max() <= CEILING
    assert fidelity_db(heard, clean) > 15
    assert "level raised by" in steps and ("offset removed" in steps) == bool(offset)


def test_the_level_can_be_kept(clean, enhanced):
    heard, steps = enhanced(clean / 30, level=False)
    assert level_db(heard) == pytest.approx(level_db(clean / 30), abs=1)
    assert "level" not in steps


@pytest.mark.parametrize("channels", [1, 2])
def test_a_far_party_is_brought_up_to_the_near_one(clean, speech, enhanced, channels):
    far = speech["john2"][: len(clean)]
    far, rest = far * 10 ** ((level_db(clean) - level_db(far) - 25) / 20), np.zeros(len(clean) + RATE // 2)
    sides = np.c_[np.r_[clean, rest], np.r_[rest, far]]
    heard, _ = enhanced(sides if channels == 2 else sides.sum(1))
    assert abs(level_db(heard[: len(clean)]) - level_db(heard[-len(clean) :])) < 5


@pytest.mark.parametrize(("hertz", "harmonics"), [(50.02, 1), (49.9, 30), (60.05, 30)])
def test_hum_and_buzz_go_and_the_speech_stays(clean, enhanced, hertz, harmonics):
    hum = sum(np.sin(2 * np.pi * n * hertz * TIME_S + n * n) / n**0.5 for n in range(1, harmonics + 1))
    heard, steps = enhanced(clean + hum * clean.std() / hum.std() / 2)
    assert fidelity_db(heard, clean) > 16
    assert "hum" in steps


@pytest.mark.parametrize("rate", [RATE, 44_100])
def test_clipping_is_mended(clean, enhanced, rate):
    native = resample(clean, RATE, rate)
    clipped = native.clip(*np.quantile(native, [0.04, 0.96]))
    heard, steps = enhanced(clipped, rate, level=False)
    assert fidelity_db(heard[: len(clean)], clean) > fidelity_db(clipped, native) + 4
    assert "clipping mended in 8% of the samples" in steps


def test_only_clipped_samples_are_touched(clean):
    limit = np.quantile(np.abs(clean), 0.95).astype(np.float32)
    mended, count = declip(clean.clip(-limit, limit), RATE)
    below = np.abs(clean) < 0.9 * limit
    np.testing.assert_array_equal(mended[below], clean[below])
    assert count == pytest.approx(0.05 * len(clean), rel=0.2)
    assert declip(clean, RATE)[1] == 0


def test_blocks_join_without_a_seam(clean, enhanced):
    long = np.resize(clean, 47 * RATE + 5)
    heard, _ = enhanced(long)
    assert len(heard) == len(long)
    assert fidelity_db(heard[28 * RATE : 31 * RATE], long[28 * RATE : 31 * RATE]) > 15


def test_an_excerpt_holds_the_recordings_own_samples(wav, rng, tmp_path):
    samples = rng.integers(-9_000, 9_000, (25 * 44_100, 2)) / 2**15
    path = wav("in.wav", samples, 44_100, "PCM_16")
    result = earwitness.excerpt(Exhibit(path, channel=2, times="1-2,9-11,24-99"), tmp_path / "out.flac")
    heard, rate = soundfile.read(result.out)
    assert (rate, result.ranges, result.duration_s) == (44_100, ((1, 2), (9, 11), (24, 25)), 4.6)
    assert len(heard) == round(4.6 * rate) and not heard[rate : round(1.3 * rate)].any()
    np.testing.assert_array_equal(
        heard[round(1.3 * rate) :][441 : 2 * rate - 441], samples[9 * rate + 441 : 11 * rate - 441, 1]
    )
    with pytest.raises(AudioError, match="past its end"):
        earwitness.excerpt(Exhibit(path, times="30-40"), tmp_path / "none.wav")
    with pytest.raises(EarwitnessError, match="never overwritten"):
        earwitness.excerpt(Exhibit(path, times="1-2"), path)
    assert not (tmp_path / "none.wav").exists()


def test_one_voice_is_written_without_the_other(clean, speech, wav, run, tmp_path):
    path = wav("two.wav", np.r_[clean, speech["john2"][: len(clean)]])
    ranges = np.array(earwitness.excerpt(Exhibit(path, voice=2, voices=2)).ranges)
    assert ranges.min() > 5.5 and np.diff(ranges).sum() > 4.5
    run("excerpt", path, tmp_path / "two.mp3", "--voice", 2, "--voices", 2, "--enhance")
    found = earwitness.inspect(tmp_path / "two.mp3")
    assert found.enhanced and 4.5 < found.duration_s < 7.5
    with pytest.raises(AudioError, match="no voice 3"):
        earwitness.excerpt(Exhibit(path, voice=3))
