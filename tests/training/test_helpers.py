"""The recipes of the models that every engine leans on, at a small size."""

import numpy as np
import pytest

from earwitness import Scenery
from earwitness.audio.corpus import labelled
from earwitness.exhibit.passages import near_speech
from earwitness.features.presence import Sound
from earwitness.features.spectrum import log_bands
from earwitness.models.file import shipped_model
from earwitness.models.network import Network
from earwitness.models.perceptron import Perceptron
from earwitness.speaker.diarisation.cells import Cells
from earwitness.speaker.diarisation.cuts import best_cut
from earwitness.speaker.diarisation.turns import TurnModel
from earwitness.speaker.engines.compact import CELL_FRAMES, shipped_extractor
from earwitness.speaker.engines.engine import load_engine
from earwitness.training.loop import Schedule
from earwitness.training.speaker.bank import build_bank
from earwitness.training.speaker.conversations import Person, conversations
from earwitness.training.speaker.credibility import with_judge
from earwitness.training.speaker.presence import train_presence
from earwitness.training.speaker.turns import fit_turns

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.fixture(scope="module")
def bank(examples, tmp_path_factory):
    return build_bank(labelled(examples / "population", "speaker"), tmp_path_factory.mktemp("bank"))


def test_the_speech_detector_goes_on_from_its_stored_weights(bank, speech):
    start, bands = shipped_model("presence", "presence"), log_bands(Sound(speech["call"]).bands[:400])[None]
    model = train_presence(bank, Scenery(), start, Schedule(2, batch=4, learning_rate=1e-5, muon=True))
    for ours, theirs in zip(*(Network(each.arrays["graph"])(bands) for each in (model, start)), strict=True):
        assert 0 < np.abs(ours - theirs).mean() < 0.1


def test_a_new_judge_takes_clear_speech_for_speech(bank, speech):
    model = with_judge(shipped_model("presence", "presence"), bank, Scenery(), 50)
    assert Perceptron.read(model.part("judge"))(Sound(speech["call"]).presence.summary())[0] > 0.9


def test_a_new_model_of_turns_finds_the_turns(bank, speech):
    people = [Person(x / x.std(), "ls", False) for x in map(bank.speech, [*range(len(bank.names))] * 6)]
    extractor = shipped_extractor()
    model = TurnModel.from_model(
        fit_turns(extractor, load_engine("compact").backend, conversations(extractor, people, Scenery(), 30))
    )
    second = np.arange(16 * 16_000) // 64_000 % 2
    sound = Sound(np.choose(second, [np.resize(speech[name], len(second)) for name in ("call", "john2")]))
    side = best_cut(model.describe(extractor, Cells.of(extractor, sound, near_speech(sound))))
    assert abs(np.corrcoef(side, second[::160][near_speech(sound)][::CELL_FRAMES])[0, 1]) > 0.7
