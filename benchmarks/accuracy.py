"""Accuracy that the acceptance suite does not measure: counting voices, a foreign corpus, and casework calibration."""

from pathlib import Path

import numpy as np
from harness import KIT, heading, row, scratch
from material import REFERENCE, noises, noisy, save, sessions, sexes

import earwitness
from earwitness import Exhibit
from earwitness.audio import degrade
from earwitness.audio.recording import RATE, resample
from earwitness.audio.stream import Audio
from earwitness.base.workers import Workers, threaded
from earwitness.evidence.metrics import performance
from earwitness.features.spectrum import frames, power_spectra
from earwitness.speaker.casework import measured_target
from earwitness.speaker.engine import load_engine
from earwitness.speaker.examine import Examined, Request, examine
from earwitness.speaker.population import load_population
from earwitness.speaker.rehearsal import rehearse, take

CONDITIONS = ("clean", "noise10", "noise0", "noise-10", "phone", "short", "pair10", "pair-10", "room-pair-5")
CLARITIES = 2


def halves():
    """Design choices were made on the first half of the reference speakers; the second is what is measured."""
    speakers = sorted({path.parent for path in sessions()})
    return speakers[::2], speakers[1::2]


def voices():
    rng, held = np.random.default_rng(0), [path for path in sessions() if path.parent in halves()[1]]
    talks = []
    while len(talks) < 100:
        pair = rng.choice(held, 2)
        if pair[0].parent != pair[1].parent and sexes()[pair[0].parent.name] == sexes()[pair[1].parent.name]:
            cuts = [np.split(sessions()[path], (rng.uniform(3, 8, 3).cumsum() * RATE).astype(int))[:3] for path in pair]
            talks.append(np.concatenate([turn / turn.std() for turns in zip(*cuts, strict=True) for turn in turns]))
    heading("Counting voices", "Audio", "Two voices found to be two (%)", "One voice split (%)")
    for title, snr_db in (("clean", 200), ("10 dB", 10)):
        two, one = (
            np.array(
                list(
                    threaded(lambda x: len(earwitness.inspect((x, RATE)).voices), [noisy(x, snr_db, rng) for x in kind])
                )
            )
            for kind in (talks, [sessions()[path] for path in held])
        )
        row(title, 100 * np.mean(two == 2), 100 * np.mean(one > 1))


def pitch_hz(path):
    power = power_spectra(frames(Audio(path).read()[:, 0], 800, 320), np.hanning(800).astype("f"), 2_048)
    correlation = np.fft.irfft(power**0.7)[:, :260]
    lags = 45 + correlation[:, 45:].argmax(1)
    return np.median(RATE / lags[correlation[np.arange(len(lags)), lags] > 0.45 * correlation[:, 0]])


def foreign():
    """The corpus has no labels of sex here, so pitch stands in. The even speakers served to set the shrinkage."""
    files = sorted(KIT.glob("speech/train/so*/*"))[1::2]
    high = [pitch > 165 for pitch in threaded(pitch_hz, files)]
    sides = [[Exhibit(file, times=times) for file in files] for times in ("0-25", "28-38")]
    places = range(len(files))
    pairs = [(sides[0][a], sides[1][b]) for a in places for b in places if a != b and high[a] == high[b]]
    heading("Strangers from a corpus outside training and calibration", "Engine", "Pairs", "Ratio above 10 (%)")
    for engine in (each.name for each in earwitness.list_models() if each.sha256):
        ratios = [trial.log10_lr for trial in earwitness.score(pairs, engine=engine).trials if not trial.problem]
        row(engine, len(ratios), 100 * np.mean(np.array(ratios) > 1))


def questioned(path, condition, speech, noise, rng):
    """Write a clip in one of the acceptance suite's conditions."""
    if condition == "phone":
        line = degrade.band_limit(noisy(speech, 15, rng, noise), *degrade.TELEPHONE_BAND_HZ)
        return save(path, resample(line, RATE, 8_000), 8_000, "GSM610")
    if condition.startswith("room"):
        room = rng.choice(sorted(KIT.glob("rooms/test/*")))
        talker = degrade.convolve(speech, Audio(room / "talker.wav").read())
        noise = degrade.convolve(noisy(speech, 0, rng, noise) - speech, Audio(room / "noise.wav").read())
        return save(path, talker + degrade.noise_at_snr(talker, noise, -5))
    if condition.startswith("pair"):
        noise = noisy(speech, int(condition[4:]), rng, noise) - speech
        return save(path, np.c_[speech + noise, speech + 0.6 * noise])
    if condition == "short":
        return save(path, noisy(speech[RATE : 4 * RATE], 10, rng, noise))
    return save(path, speech if condition == "clean" else noisy(speech, int(condition[5:]), rng, noise))


def single_voices(engine, files, telephone=False):
    results = examine(engine, [Request(Exhibit(file), telephone) for file in files], Workers())
    return {file: r for file, r in zip(files, results, strict=True) if isinstance(r, Examined) and len(r.voices) == 1}


def alike(asked, noise_of):
    """Group cases by their noise, and within each noise by clarity."""
    ordered = sorted(asked, key=lambda file: asked[file].voices[0].voice.conditions.clarity)
    by_noise = [[file for file in ordered if noise_of[file] == noise] for noise in sorted(set(noise_of.values()))]
    return [group for files in by_noise if files for group in np.array_split(files, min(len(files), CLARITIES))]


def casework():
    """Rehearse on the population for the middle case of each group of alike cases, and judge the group by that."""
    engine, (members, others) = load_engine("compact"), halves()
    columns = ("Cllr", "Cllr-min", "Gap", "Cllr predicted", "Pairs")
    heading("Calibration on a population", "Condition", *columns)
    with scratch() as name:
        folder = Path(name)
        (folder / "population").mkdir()
        for entry in (*members, REFERENCE / "speakers.csv"):
            (folder / "population" / entry.name).symlink_to(entry)
        population = load_population(folder / "population")

        def target(file, examined):
            return measured_target([Exhibit(file)], [examined[file]], examined[file].voices, population)

        cases = {path: speech for path, speech in sessions().items() if path.parent in others}
        origin = {
            save(folder / f"{path.parent.name}-{path.stem}.wav", x[: 30 * RATE]): path for path, x in cases.items()
        }
        knowns = single_voices(engine, list(origin), telephone=True)
        typical = sorted(knowns, key=lambda file: knowns[file].voices[0].voice.conditions.snr_db)[len(knowns) // 2]
        known_target = target(typical, knowns)
        for condition in CONDITIONS:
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
                taken = take(engine, population, *targets, telephone=asked[case].voices[0].voice.conditions.narrow)
                rehearsal = rehearse(engine, population, taken, targets)
                pairs = [
                    (known.voices[0].against(voice.voice), voice.print, a.parent == b.parent)
                    for voice, b in ((asked[clip].voices[0], clips[clip]) for clip in group)
                    for file, known in knowns.items()
                    if (a := origin[file]) != b and sexes()[a.parent.name] == sexes()[b.parent.name]
                ]
                first, second, same = zip(*pairs, strict=True)
                log10_lr = rehearsal.weigh(first, second)[1] * rehearsal.validation.informative
                trials.append((log10_lr, same, np.full(len(same), rehearsal.validation.performance.cllr)))
            log10_lr, same, predicted = map(np.concatenate, zip(*trials, strict=True))
            done = performance(log10_lr, same)
            row(condition, done.cllr, done.cllr_min, done.cllr - done.cllr_min, predicted.mean(), len(same))


def main():
    voices()
    foreign()
    casework()


if __name__ == "__main__":
    main()
