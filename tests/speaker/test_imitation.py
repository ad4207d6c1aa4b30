import numpy as np
import pytest

import earwitness
from earwitness import Exhibit, Setting
from earwitness.exhibit.passages import Passages
from earwitness.exhibit.reader import Reader
from earwitness.features.echo import Echo, cepstrum, same_path
from earwitness.features.hum import find_hum
from earwitness.features.presence import Sound
from earwitness.simulate.distortions import FAMILIES
from earwitness.simulate.noise import noise_at_snr
from earwitness.simulate.responses import convolve, synthetic_room
from earwitness.speaker.engines.engine import load_engine
from earwitness.speaker.extraction import extract_case
from earwitness.speaker.population.casework import measured_target
from earwitness.speaker.population.imitation import Imitated, Imitation
from earwitness.speaker.population.prints import Plan
from earwitness.speaker.population.sessions import load_population

RATE = 16_000
HALL = synthetic_room(np.random.default_rng(7), 1.2, -6)


def buzzing(signal):
    return (signal + noise_at_snr(signal, (np.arange(len(signal)) * 140 / RATE % 1 < 0.2) - 0.2, 10)).astype("f")


DISTORTIONS = {
    "clipping": (Imitated.CLIPPING, lambda signal: (12 * signal / np.abs(signal).max()).clip(-1, 1)),
    "hum": (Imitated.HUM, buzzing),
    "hall": (Imitated.ECHO, lambda signal: convolve(signal, HALL)),
    "echo": (Imitated.ECHO, lambda signal: convolve(signal, Echo(0.08, 0.6, False).response())),
}


@pytest.fixture(scope="module")
def target_of(examples):
    population = load_population(examples / "population")

    def target(samples):
        exhibit = Passages(Reader(Exhibit((samples, RATE), voices=1)))
        extractions = extract_case(load_engine(), [exhibit])
        return measured_target([exhibit], extractions, extractions[0].voices, population)

    return target


def degraded(target, signal, rng):
    ((sound, done),) = target.excerpts(Sound(signal), "pcm_s16le", 1, rng)
    return sound.signal, done


@pytest.mark.parametrize("stage", DISTORTIONS)
def test_a_distortion_is_imitated_where_it_is_lacking_and_named(target_of, speech, rng, stage):
    family, distort = DISTORTIONS[stage]
    target = target_of(distort(speech["interview"][: 14 * RATE]))
    assert target.imitates == {family} and family in FAMILIES
    made, done = degraded(target, speech["john2"], rng)
    assert stage in done and f"1 {target.imitation.steps()[stage]}" in target.describe("Known", [done])
    found, wanted = target_of(made).imitation, target.imitation
    assert found.families == {family}
    assert found.clipped == pytest.approx(wanted.clipped, rel=0.3)
    assert found.reverberation.c50_db == pytest.approx(wanted.reverberation.c50_db, abs=4)
    assert stage not in degraded(target, distort(speech["john2"]), rng)[1]
    assert target.overridden(Setting(room=False)).imitates == {family} - {Imitated.ECHO}


def test_hum_is_added_once_though_the_cases_pauses_hold_it(target_of, speech, rng):
    talk = np.concatenate([speech["interview"][: 8 * RATE], np.zeros(4 * RATE, "f")])
    target = target_of(buzzing(talk + noise_at_snr(talk, rng.standard_normal(len(talk)), 15)))
    assert "pauses" in target.noise.name and find_hum(target.noise.samples) is None
    made, done = degraded(target, speech["john2"], rng)
    assert done[-2:] == ["noise", "hum"]
    assert find_hum(made).snr_db == pytest.approx(target.imitation.hum.snr_db, abs=1.5)
    assert target.snr_db == pytest.approx(16.5, abs=2.5)


def test_the_sides_share_a_hall_only_where_those_of_the_case_do(target_of, speech, rng):
    known = target_of(convolve(speech["interview"][: 12 * RATE], HALL))
    for room, shared in ((HALL, True), (synthetic_room(rng, 1.2, -6), False)):
        plan = Plan.of_case(known, target_of(convolve(speech["lj3"], room)), False)
        sides = degraded(plan.known, speech["john2"], rng)[0], degraded(plan.asked, speech["cori3"], rng)[0]
        assert same_path(*map(cepstrum, sides)) == shared
        assert ("both sides share" in plan.asked.describe("Questioned", [["hall"]])) == shared


def test_a_side_has_the_distortions_of_all_its_recordings():
    echo = Echo(0.1, 0.5, False)
    joined = Imitation.joined([Imitation(), Imitation(clipped=0.2), Imitation(clipped=0.4, echo=echo)])
    assert (joined.clipped, joined.echo, joined.families) == (0.2, echo, {Imitated.CLIPPING, Imitated.ECHO})


def test_sides_from_one_hall_get_no_more_than_the_built_in_ratio_and_no_error_rates(examples, speech):
    sides = [(convolve(speech[name][: 12 * RATE], HALL), RATE) for name in ("interview", "stranger")]
    (finding,) = earwitness.compare(*sides, population=examples / "population").findings
    assert abs(finding.log10_lr) <= abs(earwitness.compare(*sides).log10_lr)
    assert not finding.validation.covered
    assert "shared room" in repr(vars(finding.validation))
