"""Finding speech in loud noise, and finding none in noise alone: `python benchmarks/speech.py [MUSIC...]`.

Recordings of music without singing may be named, and are cut into pieces of 15 s.
"""

import sys

import numpy as np
from harness import KIT, heading, row
from material import noisy, sessions

import earwitness
from earwitness.audio.recording import RATE
from earwitness.audio.stream import Audio
from earwitness.base.workers import threaded
from earwitness.simulate.noise import excerpt


def accepted(signals):
    """Return the percentage that could be compared."""
    found = threaded(lambda x: earwitness.inspect(earwitness.Exhibit((x, RATE), voices=1)), signals)
    return 100 * float(np.mean([not each.unfit for each in found]))


def main(music=()):
    rng, speech = np.random.default_rng(1), [x[20 * RATE : 30 * RATE] for x in list(sessions().values())[1::2]]
    heading("Finding speech, in clips of 10 s", "Noise", "Speech at -10 dB accepted (%)", "Noise alone accepted (%)")
    for path in sorted(KIT.glob("noise/test/*")):
        noise = Audio(path).read()[:, 0]
        alone = [excerpt(noise, 10 * RATE, rng) for _ in speech]
        row(path.stem, accepted([noisy(x, -10, rng, noise) for x in speech]), accepted(alone))
    tunes = [Audio(path).read()[:, 0] for path in music]
    if pieces := [x[at : at + 15 * RATE] for x in tunes for at in range(0, len(x) - 15 * RATE, 15 * RATE)]:
        row(f"{len(pieces)} pieces of music", "", accepted(pieces))


if __name__ == "__main__":
    main(sys.argv[1:])
