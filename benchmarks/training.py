"""The commands that train, fetch and reproduce, and their functions, on a small input and one ten times as large.

`$CAMPPLUS_ONNX` names the network that `models fetch` installs, from a file and into a temporary folder.
"""

import os
from pathlib import Path

from harness import KIT, both, costs_heading, no_fetched_engines, scratch
from material import REFERENCE, linked, sessions

import earwitness
from earwitness import IvectorSettings

NOISE = KIT / "noise/test"
SIZES = IvectorSettings(mixtures=64, rank=50, lda=30)  # the paper's sizes need more than the small corpus holds
DENOISER_MINUTES = 0.1


def engines(folder, few):
    out, speakers = folder / "own.model", sorted(KIT.glob("speech/train/ls*"))
    for count in (20, 200):
        corpus = linked(folder / f"corpus{count}", speakers[:count])
        words = ("speaker", "train", corpus, "--out", out, "--population", few)
        options = {"population": few, "settings": SIZES}
        sizes = ("--mixtures", SIZES.mixtures, "--rank", SIZES.rank, "--lda", SIZES.lda)
        both(f"`speaker train`, {count} speakers", (*words, *sizes), earwitness.train_speaker, corpus, out, **options)
        words = ("device", "train-denoiser", "dncnn", corpus, "--out", out, "--minutes", DENOISER_MINUTES)
        title = f"`device train-denoiser` for {60 * DENOISER_MINUTES:.0f} s, {count} speakers"
        both(title, words, earwitness.train_denoiser, "dncnn", corpus, out, minutes=DENOISER_MINUTES)


def fetch(_, few):
    if (file := os.environ.get("CAMPPLUS_ONNX")) is None:
        return
    for population in (few, REFERENCE):
        words = ("models", "fetch", "lab", "--file", file, "--population", population)
        title = f"`models fetch --file`, {len(list(population.glob('*/*')))} sessions"
        both(title, words, earwitness.fetch_model, "lab", file=file, population=population)


def papers(folder, few):
    out, talkers, responses = folder / "out", sorted(KIT.glob("speech/studio/*")), KIT.glob("microphones/enrolled/*")
    microphones = linked(folder / "microphones", sorted(responses)[:2])
    for count in (2, 20):
        speech = linked(folder / f"talkers{count}", talkers[:count])
        words = ("reproduce", "microphone", "--speech", speech, "--microphones", microphones, "--out", out)
        title = f"`reproduce microphone`, 2 devices, {count} talkers"
        both(title, words, earwitness.reproduce_microphone, out, speech=speech, microphones=microphones)
    for speech, noise, kinds in ((few, NOISE / "car.flac", "1 noise"), (REFERENCE, NOISE, "4 noises")):
        words = ("reproduce", "speaker", "--speech", speech, "--noise", noise, "--out", out)
        title = f"`reproduce speaker`, {len(list(speech.glob('*/*')))} sessions, {kinds}"
        both(title, words, earwitness.reproduce_speaker, speech, noise, out)


def main():
    costs_heading("Training, fetching and reproducing")
    with scratch() as name, no_fetched_engines(name):
        folder, speakers = Path(name), sorted({path.parent for path in sessions()})
        few = linked(folder / "few", [each for each in speakers if len(list(each.iterdir())) == 2][:10])
        for part in (engines, fetch, papers):
            part(folder, few)


if __name__ == "__main__":
    main()
