"""Calibration on half of the reference speakers, judged by cases from the other half in each acceptance condition."""

from pathlib import Path

import numpy as np
from harness import KIT, heading, row, scratch
from material import REFERENCE, halves, linked, noises, noisy, save, sessions, sexes

from earwitness import Exhibit
from earwitness.audio.recording import RATE, resample
from earwitness.audio.stream import Audio
from earwitness.base.workers import Workers
from earwitness.evidence.metrics import performance
from earwitness.exhibit.passages import Passages
from earwitness.exhibit.reader import Reader
from earwitness.simulate.filters import TELEPHONE_BAND_HZ, band_limit
from earwitness.simulate.noise import noise_at_snr
from earwitness.simulate.responses import convolve
from earwitness.speaker.engines.engine import load_engine
from earwitness.speaker.extraction import Extraction, Request, extract
from earwitness.speaker.population.calibration import calibrate_on
from earwitness.speaker.population.casework import measured_target
from earwitness.speaker.population.prints import Plan, degrade_sessions
from earwitness.speaker.population.sessions import load_population

CONDITIONS = ("clean", "noise10", "noise0", "noise-10", "phone", "short", "pair10", "pair-10", "room-pair-5")
CLARITIES = 2


def questioned(path, condition, speech, noise, rng):
    """Write a clip in one of the acceptance suite's conditions."""
    if condition == "phone":
        line = band_limit(noisy(speech, 15, rng, noise), *TELEPHONE_BAND_HZ)
        return save(path, resample(line, RATE, 8_000), 8_000, "GSM610")
    if condition.startswith("room"):
        room = rng.choice(sorted(KIT.glob("rooms/test/*")))
        talker = convolve(speech, Audio(room / "talker.wav").read())
        noise = convolve(noisy(speech, 0, rng, noise) - speech, Audio(room / "noise.wav").read())
        return save(path, talker + noise_at_snr(talker, noise, -5))
    if condition.startswith("pair"):
        noise = noisy(speech, int(condition[4:]), rng, noise) - speech
        return save(path, np.c_[speech + noise, speech + 0.6 * noise])
    if condition == "short":
        return save(path, noisy(speech[RATE : 4 * RATE], 10, rng, noise))
    return save(path, speech if condition == "clean" else noisy(speech, int(condition[5:]), rng, noise))


def single_voices(engine, files, telephone=False):
    results = extract(engine, [Request(Exhibit(file), telephone) for file in files], Workers())
    return {file: r for file, r in zip(files, results, strict=True) if isinstance(r, Extraction) and len(r.voices) == 1}


def alike(asked, noise_of):
    """Group cases by their noise, and within each noise by clarity."""
    ordered = sorted(asked, key=lambda file: asked[file].voices[0].voice.conditions.clarity)
    by_noise = [[file for file in ordered if noise_of[file] == noise] for noise in sorted(set(noise_of.values()))]
    return [group for files in by_noise if files for group in np.array_split(files, min(len(files), CLARITIES))]


def casework(members, others, conditions):
    """Calibrate on the population for the middle case of each group of alike cases, and judge the group by that."""
    engine = load_engine("compact")
    with scratch() as name:
        folder = Path(name)
        population = load_population(linked(folder / "population", [*members, REFERENCE / "speakers.csv"]))

        def target(file, extractions):
            return measured_target(
                [Passages(Reader(Exhibit(file)))], [extractions[file]], extractions[file].voices, population
            )

        cases = {path: speech for path, speech in sessions().items() if path.parent in others}
        origin = {
            save(folder / f"{path.parent.name}-{path.stem}.wav", x[: 30 * RATE]): path for path, x in cases.items()
        }
        knowns = single_voices(engine, list(origin), telephone=True)
        typical = sorted(knowns, key=lambda file: knowns[file].voices[0].voice.conditions.snr_db)[len(knowns) // 2]
        known_target = target(typical, knowns)
        for condition in conditions:
            rng, clips, noise_of = np.random.default_rng(0), {}, {}
            for path, speech in cases.items():
                for clip in speech[: 30 * RATE].reshape(3, -1):
                    file = folder / f"{len(clips)}.wav"
                    clips[file], noise_of[file] = path, rng.integers(len(noises()))
                    questioned(file, condition, clip, noises()[noise_of[file]], rng)
            asked, trials = single_voices(engine, list(clips)), []
            for group in alike(asked, noise_of):
                case = group[len(group) // 2]
                targets = known_target, target(case, asked)
                plan = Plan.of_case(*targets, telephone=asked[case].voices[0].voice.conditions.narrow)
                (sessions_prints,) = degrade_sessions(engine, population, [plan])
                fitted = calibrate_on(engine, population, sessions_prints, plan)
                pairs = [
                    (known.voices[0].against(voice.voice), voice.print, a.parent == b.parent)
                    for voice, b in ((asked[clip].voices[0], clips[clip]) for clip in group)
                    for file, known in knowns.items()
                    if (a := origin[file]) != b and sexes()[a.parent.name] == sexes()[b.parent.name]
                ]
                first, second, same = zip(*pairs, strict=True)
                log10_lr = fitted.weigh(first, second)[1] * fitted.validation.informative
                trials.append((log10_lr, same, np.full(len(same), fitted.validation.performance.cllr)))
            log10_lr, same, predicted = map(np.concatenate, zip(*trials, strict=True))
            done = performance(log10_lr, same)
            yield condition, done.cllr, done.cllr_min, done.cllr - done.cllr_min, round(predicted.mean(), 3), len(same)


def main():
    heading("Calibration on a population", "Condition", "Cllr", "Cllr-min", "Gap", "Cllr predicted", "Pairs")
    for cells in casework(*halves(), CONDITIONS):
        row(*cells)
    for condition, *figures in casework(*halves()[::-1], ["clean"]):
        row(f"{condition}, halves swapped", *figures)


if __name__ == "__main__":
    main()
