import numpy as np
import pytest

from earwitness.audio.recording import RATE
from earwitness.trace.background import cell_levels, silence_findings, step_findings


def silences(samples):
    return [(each.sign, each.start_s, each.end_s) for each in silence_findings(cell_levels(samples, RATE))]


def test_a_muted_stretch_is_a_cut_even_on_an_offset(talk):
    muted = talk.copy()
    muted[5 * RATE : 5 * RATE + 4_000] = 0
    assert silences(muted) == silences(muted + 0.01) == [("silence", 5, 5.25)]


def test_silence_at_the_ends_or_in_every_pause_is_no_cut(talk, rng):
    assert silences(np.pad(talk, RATE)) == []
    assert silences(talk * (np.arange(len(talk)) % RATE > 3_000)) == [("gating", None, None)]
    assert silences(rng.normal(0, 1e-5, len(talk)) + talk * (np.arange(len(talk)) % RATE > 3_000)) == []


@pytest.mark.parametrize("order", [1, -1])
def test_a_step_in_the_background_is_placed(talk, narrow, rng, order):
    sides = [talk + rng.normal(0, size, len(talk)) for size in (0.002, 0.015)[::order]]
    (found,) = step_findings(narrow(np.concatenate(sides)))
    assert found.start_s - 0.2 <= 12 <= found.end_s + 0.2 and found.end_s - found.start_s <= 6
    assert ("rises" if order == 1 else "falls") in found.detail


def test_a_swelling_background_or_a_talker_who_starts_is_no_step(talk, narrow, rng):
    swelling = rng.normal(0, 1, 24 * RATE) * np.geomspace(0.002, 0.02, 24 * RATE)
    assert step_findings(narrow(swelling)) == []
    assert step_findings(narrow(np.r_[np.zeros(len(talk)), talk] + rng.normal(0, 0.002, 24 * RATE))) == []
