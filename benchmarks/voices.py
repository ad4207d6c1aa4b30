"""Counting and timing voices, by pyannote.metrics, beside a clustering of Resemblyzer's embeddings on the same files.

`$RESEMBLYZER_PYTHON` names a Python that has Resemblyzer. The peer is given every advantage: the true times of speech,
and for each set the threshold that serves it best there. Overlap is scored, with a collar of 0.25 s on each side.
"""

import os
import subprocess
from pathlib import Path

import numpy as np
from harness import KIT, heading, row, scratch
from material import noisy, save, sessions, sexes
from pyannote.core import Annotation, Segment, Timeline
from pyannote.metrics.diarization import DiarizationErrorRate
from scipy.cluster.hierarchy import fcluster, linkage

import earwitness
from earwitness.audio.recording import RATE
from earwitness.audio.stream import Audio
from earwitness.base.workers import threaded
from earwitness.features.presence import runs
from earwitness.simulate.chain import Degradation

TALKS = 30
RESEMBLYZER = """
import sys, numpy, soundfile
from resemblyzer import VoiceEncoder, normalize_volume
encoder = VoiceEncoder("cpu", verbose=False)
for path in sys.argv[1:]:
    samples = normalize_volume(soundfile.read(path, dtype="float32")[0], -30)
    _, vectors, parts = encoder.embed_utterance(samples, return_partials=True, rate=2.5)
    numpy.savez(path + ".npz", vectors=vectors, times=[(part.start + part.stop) / 32000 for part in parts])
"""


def annotation(turns):
    found = Annotation()
    for number, (start, end, who) in enumerate(turns):
        found[Segment(start, end), number] = str(who)
    return found


def talk(people, turns_s, degrade, rng):
    """Let readers of one sex take turns for 30 s. Pauses count as speech unless they last half a second."""
    paths, spoken = list(sessions()), {}
    sex = sexes()[rng.choice(paths).parent.name]
    for path in rng.permutation(paths):
        if sexes()[path.parent.name] == sex and len(spoken) < people:
            spoken.setdefault(path.parent, sessions()[path][: 30 * RATE] / sessions()[path].std())
    who = np.searchsorted(np.cumsum(rng.uniform(*turns_s, 30)) * RATE, np.arange(30 * RATE)) % people
    signal = np.choose(who, list(spoken.values()))
    loud = np.square(signal).reshape(-1, 160).mean(1) > 0.01
    for start, end in runs(~loud):
        loud[start:end] = end - start < 50
    turns = [(a / 100, b / 100, each) for each in range(people) for a, b in runs(loud & (who[::160] == each))]
    return degrade(signal, rng), annotation(turns)


def meeting(path):
    lines = map(str.split, path.with_suffix(".rttm").read_text().splitlines())
    turns = [(float(words[3]), float(words[3]) + float(words[4]), words[7]) for words in lines]
    return Audio(path).read()[:, 0], annotation(turns)


def on_a_line(signal, rng):
    return Degradation(band_hz=(300, 3_400), sample_rate=8_000, codec="gsm").apply(noisy(signal, 15, rng), rng)


def ours(path):
    return annotation((*span, voice.number) for voice in earwitness.inspect(path).voices for span in voice.ranges)


def clustered(path, truth, distance):
    with np.load(f"{path}.npz") as found:
        vectors, times = found["vectors"], found["times"]
    speech, edges = truth.get_timeline().support(), np.r_[0, (times[1:] + times[:-1]) / 2, 1e4]
    heard = np.flatnonzero([speech.crop(Segment(time - 0.8, time + 0.8)).duration() > 0.8 for time in times])
    labels = fcluster(linkage(vectors[heard], "average", "cosine"), distance, "distance")
    nearest = labels[np.abs(times[:, None] - times[heard]).argmin(1)]
    return annotation(zip(edges[:-1], edges[1:], nearest, strict=True)).support().crop(speech)


def figures(truths, answers):
    """Return the error rate, its part that is confusion of speakers, and the share of counts that are right."""
    metric = DiarizationErrorRate(collar=0.5)
    for truth, answer in zip(truths, answers, strict=True):
        metric(truth, answer, uem=Timeline([Segment(0, 30)]))
    right = np.mean([len(a.labels()) == len(b.labels()) for a, b in zip(truths, answers, strict=True)])
    return 100 * abs(metric), 100 * metric["confusion"] / metric["total"], 100 * float(right)


def main():
    rng = np.random.default_rng(0)
    simulated = {
        "One reader, 10 dB": (1, (3, 8), lambda x, rng: noisy(x, 10, rng)),
        "Two, turns of 3 to 8 s, clean": (2, (3, 8), lambda x, _: x),
        "Two, turns of 1.5 to 4.5 s, telephone": (2, (1.5, 4.5), on_a_line),
        "Three, turns of 2 to 6 s, 10 dB": (3, (2, 6), lambda x, rng: noisy(x, 10, rng)),
    }
    sets = {title: [talk(*plan, rng) for _ in range(TALKS)] for title, plan in simulated.items()}
    sets["Real meetings"] = [meeting(path) for path in sorted(KIT.glob("meetings/*.flac"))]
    heading("Diarisation", "Audio", "Tool", "Error rate (%)", "Of which confusion", "Counted exactly (%)")
    with scratch() as name:
        for title, cases in sets.items():
            paths = [save(Path(name, title, f"{place}.wav"), signal) for place, (signal, _) in enumerate(cases)]
            truths = [truth for _, truth in cases]
            row(title, "earwitness", *figures(truths, list(threaded(ours, paths))))
            if peer := os.environ.get("RESEMBLYZER_PYTHON"):
                subprocess.run([peer, "-c", RESEMBLYZER, *paths], check=True)
                tried = (
                    figures(truths, [clustered(*each, distance) for each in zip(paths, truths, strict=True)])
                    for distance in np.arange(0.2, 0.46, 0.025)
                )
                row(title, "Resemblyzer", *min(tried))


if __name__ == "__main__":
    main()
