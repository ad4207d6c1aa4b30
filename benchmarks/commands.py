"""The speaker commands and their Python functions, on a small input and on one ten times as large."""

from pathlib import Path

import numpy as np
from harness import ROOT, both, costs_heading, no_fetched_engines, scratch
from material import REFERENCE, clips, long_recording, noisy, save, sessions, trial_list

import earwitness
from earwitness.audio.recording import RATE

KNOWN, CALL = ROOT / "examples/interview.m4a", ROOT / "examples/call.opus"


def with_report(questioned, path, **options):
    earwitness.write_report(earwitness.compare(KNOWN, questioned, **options), path)


def comparing(questioned):
    return ("compare", "--known", KNOWN, "--questioned", questioned)


def recordings(folder):
    rng, page, out = np.random.default_rng(0), folder / "case.html", folder / "out.wav"
    with_report(CALL, page)  # so that the functions' imports are not timed
    for seconds in (30, 300):
        mono = long_recording(folder / "mono.wav", seconds)
        speech = np.concatenate(list(sessions().values())[:3] * 3)[: seconds * RATE]
        noise = noisy(speech, 0, rng) - speech
        pair = save(folder / "pair.wav", np.c_[speech + noise, speech + 0.6 * noise])
        for kind, file in (("mono", mono), ("two microphones", pair)):
            both(f"`compare`, {seconds} s, {kind}", comparing(file), earwitness.compare, KNOWN, file)
            both(f"`enhance`, {seconds} s, {kind}", ("enhance", file, out), earwitness.enhance_speech, file, out)
        both(f"`compare --report`, {seconds} s", (*comparing(mono), "--report", page), with_report, mono, page)
        both(f"`inspect`, {seconds} s", ("inspect", mono), earwitness.inspect, mono)


def batches(folder):
    for count in (40, 400):
        archive = folder / str(count)
        trials, size = trial_list(folder / "trials.csv", clips(archive, count)), f"{count} clips of 10 s"
        both(f"`score`, {size}", ("score", trials), earwitness.score, trials)
        both(f"`search`, {size}", ("search", KNOWN, "--in", archive), earwitness.search, KNOWN, archive)


def populations(folder):
    page = folder / "case.html"
    for title, population in (("24 sessions", ROOT / "examples/population"), ("159 sessions", REFERENCE)):
        both(f"`validate`, {title}", ("validate", population), earwitness.validate, population)
        words = (*comparing(CALL), "--population", population, "--report", page)
        both(f"`compare --population --report`, {title}", words, with_report, CALL, page, population=population)


def main():
    costs_heading("Commands and functions")
    with scratch() as name, no_fetched_engines(name):
        for part in (recordings, batches, populations):
            part(Path(name))
        both("`models list`", ("models", "list"), earwitness.list_models)


if __name__ == "__main__":
    main()
