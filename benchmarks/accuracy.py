"""Accuracy that the acceptance suite does not measure: counting voices."""

import numpy as np
from harness import heading, row
from material import halves, noisy, sessions, sexes

import earwitness
from earwitness.audio.recording import RATE
from earwitness.base.workers import threaded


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


def main():
    voices()


if __name__ == "__main__":
    main()
