import json
import shutil

import numpy as np
import pytest
import soundfile

import earwitness
from earwitness import EarwitnessError, Exhibit, Setting, UsageError
from earwitness.exhibit.passages import Passages
from earwitness.exhibit.reader import Reader
from earwitness.features.presence import Sound
from earwitness.features.spectrum import speech_spectra
from earwitness.simulate.noise import noise_at_snr, shaped_noise, synthetic_noise
from earwitness.simulate.responses import convolve, synthetic_room
from earwitness.speaker.engines.engine import load_engine
from earwitness.speaker.extraction import extract_case
from earwitness.speaker.population.casework import measured_target
from earwitness.speaker.population.conditions import Noise, Target
from earwitness.speaker.population.sessions import load_population

RATE = 16_000


@pytest.fixture
def population(examples, tmp_path):
    return shutil.copytree(examples / "population", tmp_path / "population")


def target_of(samples, population):
    exhibit = Passages(Reader(Exhibit((samples, RATE))))
    extractions = extract_case(load_engine(), [exhibit])
    return measured_target([exhibit], extractions, extractions[0].voices, load_population(population))


def test_a_case_is_calibrated_on_its_population_repeatably(run, examples):
    known, asked, population = examples / "interview.m4a", examples / "call.opus", examples / "population"
    result = earwitness.compare(known, asked, population=population)
    finding = result.findings[0]
    (low, high), validation = finding.interval, finding.validation
    assert validation.bounds[0] <= finding.log10_lr <= validation.bounds[1]
    assert low <= finding.log10_lr <= high and high - low > 0.1
    assert (high > validation.bounds[1]) == any("before the bounds" in note for note in finding.notes)
    assert (validation.built_in, validation.speakers, validation.performance.same_pairs) == (False, 12, 24)
    assert "24 brought to 13 dB SNR" in validation.steps[1]
    assert "codec" not in validation.steps[1] and "opus" not in validation.steps[1]  # the population is Opus already
    embedded = run("compare", "--known", known, "--questioned", asked, "--population", population, "--json").stdout
    assert json.loads(embedded) == json.loads(earwitness.to_json(result))


def test_where_cllr_is_not_below_one_there_is_no_ratio(run, examples, population):
    sessions = sorted(population.glob("*/2.opus"))
    contents = [session.read_bytes() for session in sessions]
    for session, content in zip(sessions, contents[5:] + contents[:5], strict=True):  # each is now another voice
        session.write_bytes(content)
    words = (
        "compare",
        "--known",
        examples / "interview.m4a",
        "--questioned",
        examples / "call.opus",
        "--population",
        population,
    )
    done = run(*words, "--questioned-conditions", "snr=5,speech=4", "--json", status=1)
    assert json.loads(done.stdout)["log10_lr"] is None
    assert "cannot speak to this case" in done.stderr


def test_a_population_that_cannot_serve_is_refused_with_what_is_needed(examples, population, speech):
    def refusal(**options):
        with pytest.raises(EarwitnessError) as caught:
            earwitness.compare(examples / "interview.m4a", examples / "call.opus", population=population, **options)
        return str(caught.value)

    assert "needs a speakers.csv" in refusal(where={"sex": "f"})
    own = shutil.copy(examples / "call.opus", population / "lj1/3.opus")
    assert "is the case's own" in refusal()
    own.unlink()
    soundfile.write(population / "lj1/3.wav", speech["call"][RATE:], RATE)
    assert "is the case's own" in refusal()
    for session in population.glob("*/[23].*"):
        session.unlink()
    assert "12 speakers, 0 of them with a second session; at least 10" in refusal()


def test_speakers_are_filtered_and_paired_across_sessions_within_a_sex(population):
    names = sorted(folder.name for folder in population.iterdir())
    rows = [f"{name.upper()};{'Male' if 'john' in name else 'F'};{'no' if name == 'lj1' else 'Yes'}" for name in names]
    (population / "Speakers.csv").write_text("\r\n".join(["Our speakers", "Speaker;Sex;In use", *rows]))
    chosen = load_population(population, {"in use": "yes"})
    places = np.arange(len(chosen.sessions))
    pairs = [
        (chosen.sessions[one], chosen.sessions[other]) for one, other in zip(*chosen.pair(places, places), strict=True)
    ]
    assert chosen.speakers == 11
    assert len(pairs) == 8 * 7 + 14 * 13
    assert all(one != other and one.group == other.group for one, other in pairs)
    (population / "Speakers.csv").write_text("speaker,sex\n19,f")  # as a spreadsheet saves 0019
    with pytest.raises(EarwitnessError, match="no row for the speaker cori1"):
        load_population(population)


def test_the_cases_noise_is_taken_from_its_pauses_without_the_voice(speech, rng, population):
    clean = np.concatenate(
        [part for start in (0, 5, 10) for part in (speech["john2"][start * RATE :][: 4 * RATE], np.zeros(2 * RATE))]
    )
    noise = noise_at_snr(clean, shaped_noise(1 / np.arange(1, 99), len(clean), rng), 12)
    target = target_of(clean + noise, population)
    assert len(target.noise.samples) > 3 * RATE
    assert target.noise.samples.std() == pytest.approx(noise.std(), rel=0.06)  # speech would be four times as strong
    assert not Sound(target.noise.samples).presence.credible


def test_loud_noise_is_imitated_in_spectrum_and_rhythm_without_the_voice(speech, rng, population):
    clean = speech["interview"][: 12 * RATE]
    bursts = np.repeat(np.resize([1, 0.05], 12), RATE)
    noise = bursts * shaped_noise(1 / np.arange(1, 258), len(clean), rng)
    noise = noise_at_snr(clean, noise, -6).astype("f")
    made = target_of(clean + noise, population).noise
    assert "babble" in made.name
    spectra = [np.log(speech_spectra(signal).mean(0))[4:200] for signal in (noise, made.samples)]
    assert np.corrcoef(*spectra)[0, 1] > 0.9
    quiet, loud = np.percentile(made.samples.reshape(-1, RATE // 5).std(1), [25, 75])
    assert loud > 5 * quiet
    stranger = speech["stranger"]
    mixed = stranger + noise_at_snr(stranger, made.samples[: len(stranger)], -6)
    assert earwitness.compare((speech["call"], RATE), Exhibit((mixed, RATE), voices=1)).log10_lr < 0


def test_a_case_from_two_microphones_in_a_room_is_calibrated_in_rooms(speech, rng, population):
    talker, noise = speech["interview"][: 10 * RATE], synthetic_noise(10 * RATE, rng)
    noises = np.stack([noise, convolve(noise, synthetic_room(rng)[:400])], 1)
    noises[:, 1] = np.roll(noises[:, 1], 9)
    target = target_of(talker[:, None] + noise_at_snr(talker, noises, -3), population)
    session = Sound(speech["john2"])
    assert target.excerpts(session, "pcm_s16le", 1, rng)[0][1][0] == "room"
    assert "room" not in target.overridden(Setting(room=False)).excerpts(session, "pcm_s16le", 1, rng)[0][1]


def test_only_what_is_lacking_is_added(speech, rng):
    clean, noise = speech["john2"], shaped_noise(1.0 * (np.arange(257) < 110), 30 * RATE, rng)
    target = Target(speech_s=8, snr_db=5, bandwidth_hz=3_800, codec="gsm", noise=Noise(noise, "hiss", from_case=True))
    for snr_db in (60, 9):
        session = Sound(clean + noise_at_snr(clean, noise[: len(clean)], snr_db))
        ((excerpt, _),) = Target(speech_s=8, snr_db=5).excerpts(session, "pcm_s16le", 1, rng)
        found = earwitness.inspect((excerpt.signal, RATE))
        assert (found.snr_db, found.net_speech_s) == pytest.approx((5, 8), abs=1.3)
    ((once, done),) = target.excerpts(Sound(clean), "pcm_s16le", 1, rng)
    assert done == ["band", "codec", "noise"]
    assert target.excerpts(once, "gsm_ms", 1, rng)[0][1] == []


def test_validate_compares_engines_and_worse_conditions_cost_more(run, examples, tmp_path):
    words = ("--engine", "compact", "--engine", "ivector", "--questioned-conditions", "snr=-3,speech=3,codec=gsm")
    poor = json.loads(
        run("validate", examples / "population", *words, "--json", "--report", tmp_path / "v.html").stdout
    )["systems"]
    assert [each["system"] for each in poor] == ["compact", "ivector"]
    assert earwitness.validate(examples / "population").systems[0].performance.cllr < poor[0]["performance"]["cllr"]
    assert f"{poor[1]['performance']['cllr']:.3f}" in (tmp_path / "v.html").read_text()
    for wrong in ("snr=loud", "colour=red", "codec=amr", "speech=0", "room=big"):
        run("validate", examples / "population", "--questioned-conditions", wrong, status=2)


def test_validate_takes_another_systems_scores(tmp_path, rng):
    first, second = np.repeat(np.indices((30, 30)).reshape(2, -1), 6, axis=1)
    scores = rng.normal(3.0 * (first == second))
    tables = {
        "known_speaker,questioned_speaker,score": [
            f"s{a},S{b},{50 + 9 * s}" for a, b, s in zip(first, second, scores, strict=True)
        ],
        "Same;Score": [f"{a == b};{s}".replace(".", ",") for a, b, s in zip(first, second, scores, strict=True)],
        "same,log10_lr": [
            f"{float(a == b)},{3 * (s - 1.5) / np.log(10)}" for a, b, s in zip(first, second, scores, strict=True)
        ],
    }
    figures = []
    for header, rows in tables.items():
        (tmp_path / "t.csv").write_text("\n".join([header, *rows]))
        figures.append(earwitness.validate(tmp_path / "t.csv").systems[0].performance)
    assert [each.eer_percent for each in figures] == pytest.approx([6.7] * 3, abs=2)  # the normal tail beyond 1.5
    assert [each.cllr for each in figures] == pytest.approx([figures[2].cllr] * 3, abs=0.03)
    for text, cause in (
        ("same,score\nmaybe,1", "line 2: same is 'maybe'"),
        ("same,score\n1,high", "not a number"),
        ("same,score\n", "10 of each"),
    ):
        (tmp_path / "t.csv").write_text(text)
        with pytest.raises(EarwitnessError, match=cause):
            earwitness.validate(tmp_path / "t.csv")


def test_stated_conditions_need_a_population(examples):
    with pytest.raises(UsageError, match="--population"):
        earwitness.compare(examples / "interview.m4a", examples / "call.opus", questioned_setting=Setting(snr_db=5))
