"""Accuracy that the acceptance suite does not measure: counting voices, and a foreign corpus."""

import numpy as np
from harness import KIT, heading, row
from material import halves, noisy, sessions, sexes

import earwitness
from earwitness import Exhibit
from earwitness.audio.recording import RATE
from earwitness.audio.stream import Audio
from earwitness.base.workers import threaded
from earwitness.features.spectrum import frames, power_spectra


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


def main():
    voices()
    foreign()


if __name__ == "__main__":
    main()
