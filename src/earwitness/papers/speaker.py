"""Figures 2 to 4 of Al-Ali, Senadji and Naik: the equal error rate against SNR, with and without ICA."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from earwitness.audio.corpus import labelled, recordings
from earwitness.audio.recording import RATE
from earwitness.audio.stream import Audio
from earwitness.base.errors import AudioError
from earwitness.base.files import atomic
from earwitness.base.jobs import Job, running
from earwitness.base.progress import track
from earwitness.base.tables import write_table
from earwitness.base.types import Array, PathLike
from earwitness.base.workers import threaded
from earwitness.enhance.channels import ica_speech, treat_channels
from earwitness.evidence.metrics import eer_percent
from earwitness.exhibit.passages import near_speech
from earwitness.features.presence import Sound
from earwitness.features.spectrum import SPEECH_HOP
from earwitness.models.releases import FIRST_RELEASE, released_model
from earwitness.report.page import BLUE, INK, ORANGE, new_plot
from earwitness.simulate.noise import excerpt, noise_at_snr
from earwitness.simulate.scenery import Scenery
from earwitness.speaker.engines.engine import Engine, Scorer, load_engine, read_scorer
from earwitness.speaker.population.sessions import Population, load_population
from earwitness.speaker.sample import Sample
from earwitness.speaker.voiceprint import Voiceprint, score_pairs, voiceprints, weigh
from earwitness.training.speaker.engine import speaker_model
from earwitness.training.speaker.examples import Examples
from earwitness.training.speaker.ivector import IvectorSettings, train_ivector

SNRS_DB = (-10, -5, 0, 5, 10)
TEST_S = 10
SECOND_NOISE_GAIN = 0.6  # equation 7
NOISE_KEPT_S = 600
QUT_NAME = re.compile(r"(CAFE|CAR|HOME|REVERB|STREET)-\w+-\d+", re.IGNORECASE)
FIGURES = {"street": "figure2-", "car": "figure3-", "home": "figure4-"}
FRONT_ENDS = {"MFCC": False, "warped MFCC": True}


@dataclass(frozen=True)
class Point:
    """One point of one curve."""

    noise: str
    system: str
    snr_db: int
    eer_percent: float


@dataclass(frozen=True)
class SpeakerReproduction:
    """The curves, and the files that they were written to."""

    points: tuple[Point, ...]
    files: tuple[Path, ...]


def reproduce_speaker(
    speech: PathLike,
    noise: PathLike,
    out: PathLike,
    *,
    train: PathLike | None = None,
    settings: IvectorSettings | None = None,
    seed: int = 0,
    job: Job | None = None,
) -> SpeakerReproduction:
    """Enrol each clean session, and test 10 s of speech from every other one, mixed by equations 6 and 7.

    With `train`, the paper's system is trained on that corpus for each front end; without, the first release's
    `ivector` stands for the unwarped one.
    """
    with running(job):
        return _reproduce(speech, noise, out, train, settings, seed)


def _reproduce(
    speech: PathLike,
    noise: PathLike,
    out: PathLike,
    train: PathLike | None,
    settings: IvectorSettings | None,
    seed: int,
) -> SpeakerReproduction:
    population, noises, ours = load_population(speech), _noises(Path(noise)), load_engine()
    Path(out).mkdir(parents=True, exist_ok=True)
    papers: Mapping[str, Scorer] = (
        _trained(train, settings or IvectorSettings())
        if train
        else {"MFCC": read_scorer(released_model("ivector", "speaker", FIRST_RELEASE["ivector"]))}
    )
    systems = {name + ica: scorer for name, scorer in papers.items() for ica in ("", " + ICA")}
    systems[f"earwitness ({ours.identity.name})"] = ours
    enrolled, tests = zip(
        *threaded(lambda session: _enrol(systems, session.read()[0]), population.sessions), strict=True
    )
    known = {name: voiceprints(scorer, [each[name] for each in enrolled]) for name, scorer in systems.items()}
    points = []
    for kind, snr_db in track([(kind, snr_db) for kind in noises for snr_db in SNRS_DB], "Noise and SNR"):
        treated = list(threaded(partial(_test, systems, noises[kind], snr_db, seed), enumerate(tests)))
        for name, scorer in systems.items():
            prints = known[name] + voiceprints(scorer, [each[name] for each in treated])
            points.append(Point(kind, name, snr_db, _eer(population, prints, ours if scorer is ours else None)))
    table = Path(out) / "eer.csv"
    write_table(table, list(vars(points[0])), [list(vars(point).values()) for point in points])
    return SpeakerReproduction(tuple(points), (table, *(_figure(Path(out), kind, points) for kind in noises)))


def _noises(folder: Path) -> dict[str, list[Array]]:
    """Group noise by QUT-NOISE's naming, or else by the file or subfolder that holds it."""
    files = recordings(folder)
    named = [file for file in files if QUT_NAME.fullmatch(file.stem)]
    kinds: dict[str, list[Array]] = {}
    for file in named or files:
        kind = file.stem.partition("-")[0] if named else Path((file.relative_to(folder).parts or [file.name])[0]).stem
        noise = Audio(file, channel=1).start(NOISE_KEPT_S)[:, 0]
        if not noise.std():
            raise AudioError(str(file), "is silent, so it cannot serve as noise")
        kinds.setdefault(kind.lower(), []).append(noise)
    return kinds


def _trained(corpus: PathLike, settings: IvectorSettings) -> dict[str, Scorer]:
    examples, systems = Examples(labelled(corpus, "speaker"), Scenery()), {}
    for name, warping in FRONT_ENDS.items():
        arrays = train_ivector(examples, replace(settings, warping=warping))
        systems[name] = read_scorer(speaker_model(name, "ivector", arrays))
    return systems


def _sample(scorer: Scorer, treated: Sound, frames: Array) -> Sample:
    return Sample.of(scorer).add(treated, frames)


def _enrol(systems: Mapping[str, Scorer], session: Sound) -> tuple[dict[str, Sample], Array]:
    """Return a session's enrolment for each system, and its first 10 s once the silence is taken out."""
    speech = session.signal[: len(session.bands) * SPEECH_HOP][session.presence.speech.repeat(SPEECH_HOP)]
    samples = {name: _sample(scorer, session, near_speech(session)) for name, scorer in systems.items()}
    return samples, speech[: TEST_S * RATE]


def _test(
    systems: Mapping[str, Scorer], noises: list[Array], snr_db: int, seed: int, test: tuple[int, Array]
) -> dict[str, Sample]:
    rng, speech = np.random.default_rng([seed, test[0]]), test[1]
    noise = noise_at_snr(speech, excerpt(noises[rng.integers(len(noises))], len(speech), rng), snr_db)
    pair = np.stack([speech + noise, speech + np.float32(SECOND_NOISE_GAIN) * noise], 1)
    plain, separated, ours = Sound(pair[:, 0]), ica_speech(pair), treat_channels(pair)[0].sound
    sounds = {
        name: ours if name.startswith("earwitness") else separated if "ICA" in name else plain for name in systems
    }
    return {name: _sample(systems[name], each, np.ones(len(each.power), bool)) for name, each in sounds.items()}


def _eer(population: Population, prints: list[Voiceprint], engine: Engine | None) -> float:
    places = np.arange(len(population.sessions))
    known, asked = population.pair(places, places)
    pairs = (prints, known, len(places) + asked)
    values = weigh(engine, *pairs).log10_lr if engine else score_pairs(*pairs)[0]
    return round(eer_percent(values, population.speaker_numbers(known) == population.speaker_numbers(asked)), 2)


def _figure(folder: Path, kind: str, points: Sequence[Point]) -> Path:
    figure, axes = new_plot(5.5, 3.8)
    for system in dict.fromkeys(point.system for point in points):
        curve = [point.eer_percent for point in points if (point.noise, point.system) == (kind, system)]
        colour = INK if system.startswith("earwitness") else ORANGE if "warped" in system else BLUE
        axes.plot(SNRS_DB, curve, "s--" if "ICA" in system else "o-", color=colour, markersize=4, label=system)
    axes.set(xlabel="SNR (dB)", ylabel="Equal error rate (%)", xticks=SNRS_DB, ylim=(0, None))
    axes.legend(fontsize=8, frameon=False, title=f"{kind} noise").get_title().set_parse_math(False)
    path = folder / f"{FIGURES.get(kind, '')}{kind}.png"
    with atomic(path) as temporary:
        figure.savefig(temporary)
    return path
