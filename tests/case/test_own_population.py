"""A case and a trial list on a population, and a user's own extractor."""

import hashlib

import numpy as np
import pytest
import soundfile

import earwitness
from earwitness import CaseFile, EarwitnessError, ModelError
from earwitness.audio.recording import RATE
from earwitness.audio.stream import Audio
from earwitness.evidence.verbal import ratio_text
from earwitness.features.spectrum import mel_filters, speech_spectra


class Timbre:
    def __init__(self, bands=40):
        self.bands = bands

    def embed(self, samples):
        assert samples.dtype == np.float32 and RATE <= len(samples) <= 20 * RATE
        logs = np.log(speech_spectra(samples) @ mel_filters(self.bands) + 1e-6)
        return logs.mean(0) - logs.mean()


@pytest.fixture(scope="module")
def path(typed_case, examples):
    """A case's file, beside a population of short sessions."""
    path = typed_case()
    for file in sorted(examples.glob("population/*/*.opus"))[:-4]:
        (folder := path.parent / "people" / file.parent.name).mkdir(parents=True, exist_ok=True)
        soundfile.write(folder / f"{file.stem}.wav", Audio(file).start(5)[: 5 * RATE], RATE)
    return path


def test_a_case_and_a_list_agree_on_a_population_that_the_report_lists(path):
    case, folder = CaseFile(path), path.parent
    case.document["exhibits"] = {"A": "a.wav", "Call": "call.wav"}
    case.document["known"], case.document["questioned"] = [{"name": "Ann", "recordings": "A"}], ["Call"]
    case.document["population"] = {"folder": "people", "description": "Ten <synthetic> readers."}
    case.seal()
    result = earwitness.run_case(case)
    (cell,) = result.matrix.cells
    (trial,) = earwitness.score([(folder / "a.wav", folder / "call.wav")], population=folder / "people").trials
    assert cell.log10_lr is not None and not cell.finding.validation.built_in
    assert (trial.log10_lr, trial.notes) == (cell.log10_lr, cell.finding.notes)
    earwitness.write_report(result, folder / "case.html")
    page = (folder / "case.html").read_text()
    assert "Ten &lt;synthetic&gt; readers." in page and "10 speakers in 20 recorded sessions" in page
    low, high = map(ratio_text, cell.finding.interval)
    assert f"{low} or higher in at least 95" in page and f"95% interval: {low} to {high}" in page
    for file in folder.glob("people/*/*"):
        assert f"<td>{file.name}</td><td><code>{hashlib.sha256(file.read_bytes()).hexdigest()}" in page
    case.add_exhibit(folder / "people/lj1/1.wav")
    with pytest.raises(EarwitnessError, match="a population must hold other speakers only"):
        earwitness.run_case(case)


def test_an_object_with_one_method_becomes_an_engine(path):
    folder, stored = path.parent, path.with_name("timbre.model")
    engine = earwitness.make_engine(Timbre(), folder / "people", stored)
    pairs = [(folder / "a.wav", folder / name) for name in ("call.wav", "b.wav")]
    same, different = earwitness.score(pairs, engine=earwitness.OwnEngine(stored, Timbre())).trials
    result = earwitness.compare(*pairs[0], engine=engine)
    assert same.score > different.score and same.log10_lr == result.log10_lr
    assert earwitness.embed(folder / "a.wav", engine=engine).embedding.shape[1] <= 40
    earwitness.write_report(result, folder / "own.html")
    assert "own extractor Timbre" in (folder / "own.html").read_text()
    with pytest.raises(ModelError, match="gives other embeddings"):
        earwitness.OwnEngine(stored, Timbre(30))
    with pytest.raises(ModelError, match="use OwnEngine"):
        earwitness.compare(*pairs[0], engine=stored)


@pytest.mark.parametrize(
    ("answer", "cause"), [(np.ones((3, 4)), "not the shape"), (np.zeros(4), "all zeros"), ([1, np.nan], "NaN")]
)
def test_an_extractor_that_gives_no_vector_is_refused_at_once(path, answer, cause):
    extractor = type("Broken", (), {"embed": lambda self, samples: answer})()
    with pytest.raises(ModelError, match=cause):
        earwitness.make_engine(extractor, path.with_name("people"), path.with_name("broken.model"))
