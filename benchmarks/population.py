"""The safeguards of calibration on a population: small populations, screening, shared distortion, and the gate."""

from dataclasses import replace
from itertools import cycle
from pathlib import Path

import numpy as np
from casework import single_voices
from harness import KIT, heading, row, scratch
from material import REFERENCE, halves, save, sessions, sexes

from earwitness import Exhibit
from earwitness.audio.recording import RATE
from earwitness.audio.stream import Audio
from earwitness.base.errors import EarwitnessError
from earwitness.evidence.logistic import Trials
from earwitness.evidence.measured import measured_validation
from earwitness.evidence.metrics import cllr
from earwitness.exhibit.passages import Passages
from earwitness.exhibit.reader import Reader
from earwitness.features.hum import find_hum
from earwitness.features.reverberation import DRY_DB, measure_reverberation, response_c50_db
from earwitness.simulate.distortions import Distortion
from earwitness.simulate.responses import convolve, synthetic_room
from earwitness.simulate.scenery import read_folder
from earwitness.speaker.engines.engine import load_engine
from earwitness.speaker.population.aliases import Resemblance
from earwitness.speaker.population.calibration import calibrate_on
from earwitness.speaker.population.casework import measured_target
from earwitness.speaker.population.conditions import Target
from earwitness.speaker.population.coverage import uncovered
from earwitness.speaker.population.imitation import Imitated, Imitation
from earwitness.speaker.population.prints import Plan, degrade_sessions
from earwitness.speaker.population.sessions import load_population
from earwitness.speaker.voiceprint import no_stronger, weigh
from earwitness.training.speaker.reverberation import response_decay_s

DRAWS = 60
CLEAN = Plan(Target(), Target(8), False)


def part(population, speakers):
    """Return some speakers as a population, and their sessions' places in the whole."""
    places = [place for place, session in enumerate(population.sessions) if session.name in speakers]
    return replace(population, sessions=tuple(population.sessions[place] for place in places), kept={}), places


def of_sex(names, sex):
    return [name for name in names if sexes()[name] == sex]


def rates(log10_lr, same):
    shares = (log10_lr[~same] > 0, log10_lr[~same] > 1, log10_lr[same] < 0)
    return [cllr(log10_lr, same), *(100 * float(np.mean(hits)) for hits in shares)]


def claimed(validation):
    values = np.r_[validation.same, validation.different]
    return rates(values, np.arange(len(values)) < len(validation.same))


def small_populations(engine, population, prints, rng):
    """Calibrate on 10 speakers of one sex, and judge the other speakers of that sex."""
    heading("Ten speakers", "", "Cllr", "Strangers above 1 (%)", "Strangers above 10 (%)", "Same speaker below 1 (%)")
    figures = []
    for draw in range(DRAWS):
        names = rng.permutation(of_sex(sorted({s.name for s in population.sessions}), "fm"[draw % 2])).tolist()
        (members, inside), (others, outside) = part(population, names[:10]), part(population, names[10:])
        try:
            fitted = calibrate_on(engine, members, [prints[place] for place in inside], CLEAN)
        except EarwitnessError as error:
            print(error)
            continue
        left, right = others.pair(*[np.arange(len(outside))] * 2)
        pairs = ([prints[outside[place]].sides[side][0][0] for place in own] for side, own in enumerate((left, right)))
        same = others.speaker_numbers(left) == others.speaker_numbers(right)
        if fitted.validation.informative:
            figures.append([claimed(fitted.validation), rates(fitted.weigh(*pairs)[1], same)])
    for name, means in zip(("Claimed", "Obtained"), np.mean(figures, 0).tolist(), strict=True):
        row(f"{name}, mean of the {len(figures)} of {DRAWS} draws that gave ratios", *means)


def screening(engine, population, prints, rng):
    """Draw 10 speakers of one sex from the half that chose no threshold."""
    names, own, pitches = [folder.name for folder in halves()[1]], {}, {}
    for session, each in zip(population.sessions, prints, strict=True):
        own.setdefault(session.name, []).append(each.plain)
        pitches.setdefault(session.name, []).append(each.pitch_hz)
    counts = []
    for draw in range(5 * DRAWS):
        outsider, *members = rng.permutation(of_sex(names, "fm"[draw % 2]))[:11].tolist()
        other_sex = str(rng.choice(of_sex(names, "mf"[draw % 2])))
        twice = next(name for name in members if len(own[name]) > 2)
        voices = [own[name][:2] for name in members]
        plain = Resemblance.among(engine, dict(enumerate(voices)))
        doubled = Resemblance.among(engine, dict(enumerate([*voices, own[twice][2:]])))
        middles = np.array([np.median(pitches[name]) for name in members])
        found = [10 in doubled.doubles(), members.index(twice) in plain.aliases(own[twice][2])]
        found += [plain.doubles(), plain.aliases(own[outsider][0])]
        found += [uncovered("", pitches[name][0], middles) for name in (other_sex, outsider)]
        counts.append([bool(each) for each in found])
    heading("Screening", "Outcome", "Draws (%)")
    outcomes = ["second name found", "known speaker found", "sound-alike taken for a second name"]
    outcomes += ["sound-alike taken for the known speaker", "other sex refused", "same sex refused"]
    for outcome, share in zip(outcomes, np.mean(counts, 0).tolist(), strict=True):
        row(outcome, 100 * share)


def shared_distortions(engine, population, rng):
    """Calibrate on one half's men for a case of two strangers, and judge all pairs of the other half's men by it."""
    members, others = (of_sex([folder.name for folder in half], "m") for half in halves())
    members, corridor = part(population, members)[0], Audio(KIT / "rooms/test/corridor/noise.wav").read()[:, 0]
    kinds = {kind: Distortion(kind, 1) for kind in ("clipping", "hum", "buzz", "hall")}
    kinds["measured corridor"] = lambda signal, _: convolve(signal, corridor)
    heading("Shared distortion", "Both sides", "Imitated", "Cllr", "Above 1", "Above 10", "Same below 1", "Claimed")
    for kind, distort in kinds.items():
        with scratch() as folder:
            files = [
                save(Path(folder, name, f"{number}.wav"), distort(sessions()[path][: 15 * RATE], rng))
                for name in others
                for number, path in enumerate(sorted((REFERENCE / name).iterdir())[:2])
            ]
            found = single_voices(engine, files)
            known, asked = ([file for file in found if file.stem == side] for side in "01")
            targets = [
                measured_target([Passages(Reader(Exhibit(file)))], [found[file]], found[file].voices, members)
                for file in (known[0], asked[-1])
            ]
        plan = Plan.of_case(*targets, telephone=False)
        fitted = calibrate_on(engine, members, degrade_sessions(engine, members, [plan])[0], plan)
        pairs = [
            (found[a].voices[0].print, found[b].voices[0].print, a.parent == b.parent) for a in known for b in asked
        ]
        first, second, same = zip(*pairs, strict=True)
        log10_lr, places = fitted.weigh(first, second)[1] * fitted.validation.informative, np.arange(len(pairs))
        if plan.one_room:
            log10_lr = no_stronger(log10_lr, weigh(engine, [*first, *second], places, len(pairs) + places).log10_lr)
        obtained = rates(log10_lr, np.array(same))
        imitated = ", ".join(sorted(plan.known.imitates & plan.asked.imitates)) or "nothing"
        row(kind, imitated, *obtained, " / ".join(f"{value:.2f}" for value in claimed(fitted.validation)))


def measures(rng):
    """Measure 15 s of a session of each reference speaker: as it is, and in simulated and measured test rooms."""
    speech = list({path.parent: signal[: 15 * RATE] for path, signal in sessions().items()}.values())
    found = [Imitation.of_speech(signal, find_hum(signal)).families for signal in speech]
    heading("Undistorted speech", "Family", "Found in", "Of")
    for family in Imitated:
        row(family, sum(family in each for each in found), len(found))
    heading("Reverberation", "Rooms", "Median error of C50 (dB)", "Median error of the time (%)", "Recordings")
    simulated = [synthetic_room(rng, rng.uniform(0.4, 2.2), rng.uniform(-12, 3)) for _ in speech]
    measured = [room for room in read_folder(KIT / "rooms/test") if response_c50_db(room) < DRY_DB]
    for name, rooms in (("simulated", simulated), ("measured", measured)):
        errors = []
        for signal, room in zip(speech, cycle(rooms)):
            guess = measure_reverberation(convolve(signal, room))
            errors.append([guess.c50_db - response_c50_db(room), 100 * (guess.decay_s / response_decay_s(room) - 1)])
        row(name, *np.median(np.abs(errors), 0).tolist(), len(errors))


def gate(rng):
    """Score two sessions of each speaker by simulated noise alone, and then with the same speaker well above it."""
    heading("The gate", "Speakers", "Systems", "Useless ones passed (%)", "Those with an EER of 7% passed (%)")
    for speakers, systems in ((10, 400), (20, 300), (60, 100)):
        one, other = np.nonzero(~np.eye(2 * speakers, dtype=bool))
        pairs = np.minimum(one, other) * 2 * speakers + np.maximum(one, other)

        def passes(distance, one=one, other=other, pairs=pairs):
            scores = 0.9 * rng.normal(size=pairs.max() + 1)[pairs] + 0.44 * rng.normal(size=len(pairs))
            trials = Trials(scores + distance * (one // 2 == other // 2), one // 2, other // 2, rising=True)
            return measured_validation(trials, system="", population="", speakers=0, steps=[], pairs=pairs).informative

        shares = (np.mean([passes(distance) for _ in range(count)]) for distance, count in ((0, systems), (3, 30)))
        row(speakers, systems, *(100 * float(share) for share in shares))


def main():
    engine, population = load_engine("compact"), load_population(REFERENCE)
    (prints,) = degrade_sessions(engine, population, [CLEAN])
    small_populations(engine, population, prints, np.random.default_rng(0))
    screening(engine, population, prints, np.random.default_rng(0))
    shared_distortions(engine, population, np.random.default_rng(0))
    measures(np.random.default_rng(0))
    gate(np.random.default_rng(0))


if __name__ == "__main__":
    main()
