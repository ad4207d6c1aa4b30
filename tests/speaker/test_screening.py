import shutil

import numpy as np
import pytest
import soundfile

import earwitness
from earwitness import AudioError, EarwitnessError
from earwitness.audio.stream import Audio
from earwitness.features.presence import Sound
from earwitness.speaker.population.coverage import uncovered
from earwitness.speaker.population.dominant import dominant_voice

RATE = 16_000


def read(path):
    return Audio(path).read()[:, 0]


@pytest.fixture
def women(kit, tmp_path):
    """Ten women with 10 s in each of two sessions, and every speaker's whole sessions by sex."""
    reference, speakers = kit / "speech/reference", {"f": [], "m": []}
    for line in (reference / "speakers.csv").read_text().splitlines()[1::2]:
        name, sex = line.split(",")
        speakers[sex].append(sorted((reference / name).iterdir()))
    for number, sessions in enumerate(speakers["f"][:10]):
        (tmp_path / f"women/w{number}").mkdir(parents=True)
        for place, session in enumerate(sessions[:2]):
            soundfile.write(tmp_path / f"women/w{number}/{place}.wav", read(session)[: 10 * RATE], RATE)
    return tmp_path / "women", speakers


def test_only_a_dominant_voice_is_used(speech):
    own, other = speech["interview"][: 20 * RATE], speech["john2"]
    assert dominant_voice(Sound(own), "one")[1] == 1
    sound, share = dominant_voice(Sound(np.concatenate([other[: 4 * RATE], own])), "two")
    assert share == pytest.approx(len(own) / (len(own) + 4 * RATE), abs=0.06)
    assert len(own) - RATE < len(sound.signal) <= len(own)
    with pytest.raises(AudioError, match="holds 2 voices, and none has the 75%"):
        dominant_voice(Sound(np.concatenate([other[: 9 * RATE], own[: 10 * RATE]])), "even")


def test_a_second_voice_and_a_second_name_are_left_out_and_named(examples, speech, tmp_path):
    population = shutil.copytree(examples / "population", tmp_path / "population")
    shutil.copy(examples / "conversation.opus", population / "john1/3.opus")
    (population / "twin").mkdir()
    for session in (population / "cori1").iterdir():
        soundfile.write(population / f"twin/{session.stem}.wav", read(session)[RATE:], RATE)
    (validation,) = earwitness.validate(population).systems
    left_out = [step for step in validation.steps if step.startswith("Left out")]
    assert validation.speakers == 12 and len(left_out) == 2
    assert "twin, who is as like cori1" in left_out[0] and "3.opus: holds 2 voices" in left_out[1]


def test_the_known_speaker_under_another_name_is_found(women):
    population, speakers = women
    known, asked = (read(speakers["f"][place][0])[15 * RATE : 28 * RATE] for place in (3, 12))
    with pytest.raises(EarwitnessError, match=r"has 9 speakers.*left out w3, who is as like the known speaker"):
        earwitness.compare((known, RATE), (asked, RATE), population=population)


def test_women_cannot_stand_for_a_man(women):
    population, speakers = women
    man, woman = speakers["m"][0], speakers["f"][12]
    with pytest.raises(EarwitnessError, match=r"does not cover the known voice, whose pitch is 1?\d\d Hz"):
        earwitness.compare(man[0], man[1], population=population)
    (finding,) = earwitness.compare(woman[0], man[0], population=population).findings
    assert finding.log10_lr is None and "does not cover the questioned voice" in finding.problem


def test_a_voice_is_covered_by_speakers_near_it_or_around_it():
    women, men = np.linspace(170, 240, 30), np.linspace(90, 125, 30)
    assert "0 of 30 lie within 3 semitones" in uncovered("it", 120, women)
    assert uncovered("it", 120, np.r_[women, 118])  # one man among women is not enough
    assert uncovered("it", 155, women) is None
    assert uncovered("it", 150, np.r_[men[:5], women[-5:]]) is None
    assert uncovered("it", np.nan, women) is None
