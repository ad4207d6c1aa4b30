import numpy as np
import pytest

from earwitness.trace.mains.examine import examine_mains
from earwitness.trace.mains.reference import Reference, read_reference

RATE = 2_000


@pytest.fixture(scope="module")
def examined(narrow):
    def examine(samples, record=None, nominal_hz=50):
        reference = Reference(nominal_hz, record.astype("f")) if isinstance(record, np.ndarray) else record
        return examine_mains(narrow(samples, RATE), RATE / 2, reference, ())

    return examine


def of(mains, sign, field="start_s"):
    return [getattr(each, field) for each in mains.findings if each.sign == sign]


def tone(hertz, seconds, size):
    return size * np.sin(2 * np.pi * hertz * np.arange(seconds * RATE) / RATE)


@pytest.mark.parametrize("nominal_hz", [50, 60])
def test_the_track_follows_the_grid_at_its_harmonics(examined, hummed, grid, nominal_hz):
    mains = examined(hummed(500, 90, nominal_hz=nominal_hz, harmonics=(2, 5, 6)))
    track = mains.track
    assert (track.nominal_hz, track.harmonics, len(mains.findings)) == (nominal_hz, (2, 5, 6), 1)
    assert np.abs(track.hertz - nominal_hz - grid[500 + track.times_s.astype(int)]).mean() < 0.002


def test_a_louder_tone_near_one_harmonic_does_not_capture_the_track(examined, hummed, grid):
    track = examined(hummed(500, 90, size=0.0005) + tone(399.1, 90, 0.001)).track
    assert np.abs(track.hertz - 50 - grid[500 + track.times_s.astype(int)]).max() < 0.01


def test_noise_bursts_and_a_motor_are_no_hum(examined, hummed, rng):
    noise = hummed(0, 90, size=0)
    for samples in (noise, noise * np.repeat(rng.choice([1, 1, 30], 30), 3 * RATE), noise + tone(99.7, 90, 0.01)):
        assert examined(samples).findings == []


@pytest.mark.parametrize("missing_ms", [3, 1_006.5])
def test_a_cut_shows_in_the_phase(examined, hummed, missing_ms):
    cut = np.delete(hummed(500, 60), np.s_[30 * RATE : 30 * RATE + round(missing_ms * RATE / 1_000)])
    mains = examined(cut)
    assert of(mains, "phase_jump") == pytest.approx([30], abs=0.3)
    assert float(of(mains, "phase_jump", "detail")[0].split()[6]) == pytest.approx(missing_ms % 10, abs=0.6)


def test_a_change_in_one_harmonic_alone_is_no_cut(examined, hummed):
    turned = hummed(500, 60, harmonics=(4,)) * np.repeat([1, -1], 30 * RATE)
    assert of(examined(hummed(500, 60, harmonics=(2, 6)) + turned), "phase_jump") == []


@pytest.mark.parametrize("clock", [1, 1 + 90e-6])
def test_the_date_is_found_whatever_the_recorders_clock(examined, hummed, grid, clock):
    mains = examined(hummed(4_321.5, 180, clock=clock), grid)
    assert of(mains, "date", "reference_s") == pytest.approx([4_321.5], abs=0.5)
    assert np.abs(mains.track.reference_hz - mains.track.hertz).mean() < 0.006


def test_no_date_is_given_on_the_wrong_day_or_where_two_times_fit(examined, hummed, grid):
    samples = hummed(4_000, 180)
    for record, note in ((grid[5_000:], "no time in the reference fits"), (np.tile(grid, 2), "single out one time")):
        mains = examined(samples, record)
        assert of(mains, "date") == [] and note in mains.checks[-1].note
    assert not examined(samples, grid, 60).checks[-1].done


def test_a_steady_tone_is_not_dated(examined, hummed, grid):
    assert of(examined(hummed(0, 180, size=0) + tone(100.01, 180, 0.01), grid), "date") == []


def test_the_dates_say_how_much_a_cut_took_out(examined, hummed, grid):
    mains = examined(np.delete(hummed(4_000, 340), np.s_[150 * RATE : 190 * RATE + 9]), grid)
    assert of(mains, "date", "reference_s") == pytest.approx([4_000, 4_040], abs=1)
    assert "40 s are missing" in of(mains, "time_jump", "detail")[0]


def test_a_long_recording_has_one_date(examined, hummed, grid):
    mains = examined(hummed(4_000, 700, clock=1 + 60e-6), grid)
    assert of(mains, "date", "reference_s") == pytest.approx([4_000], abs=0.5) and of(mains, "date", "end_s")[0] > 690


def test_a_recording_from_a_socket_is_a_reference(examined, hummed, grid, wav):
    reference = read_reference(wav("socket.wav", hummed(3_800, 600, harmonics=(1,), size=0.5, rate=400), 400))
    assert np.nanmax(np.abs(reference.deviation_hz - grid[3_800:][: len(reference.deviation_hz)])) < 0.003
    assert of(examined(hummed(4_000, 180), reference), "date", "reference_s") == pytest.approx([200], abs=0.5)
