"""The speaker commands and their Python functions, on a small input and on one ten times as large."""

from pathlib import Path

import numpy as np
from harness import ROOT, call, command, heading, row, scratch
from material import REFERENCE, clips, long_recording, noisy, save, sessions, trial_list

import earwitness
from earwitness.audio.recording import RATE

ENGINE = ("--engine", "compact")


def report(title, words, function, *arguments, **options):
    cost = command(*words)
    row(title, cost.seconds, cost.peak_mb, call(function, *arguments, **options))


def with_report(known, questioned, path, **options):
    earwitness.write_report(earwitness.compare(known, questioned, engine="compact", **options), path)


def main():
    heading("Commands and functions", "Job", "Command (s)", "Peak memory (MB)", "Function (s)")
    with scratch() as name:
        folder, rng = Path(name), np.random.default_rng(0)
        known, page, out = ROOT / "examples/interview.m4a", folder / "case.html", folder / "out.wav"
        with_report(known, ROOT / "examples/call.opus", page)  # so that the functions' imports are not timed
        for seconds in (30, 300):
            mono = long_recording(folder / "mono.wav", seconds)
            speech = np.concatenate(list(sessions().values())[:3] * 3)[: seconds * RATE]
            noise = noisy(speech, 0, rng) - speech
            pair = save(folder / "pair.wav", np.c_[speech + noise, speech + 0.6 * noise])
            for kind, file in (("mono", mono), ("two microphones", pair)):
                words = ("compare", "--known", known, "--questioned", file, *ENGINE)
                report(f"`compare`, {seconds} s, {kind}", words, earwitness.compare, known, file, engine="compact")
                report(f"`enhance`, {seconds} s, {kind}", ("enhance", file, out), earwitness.enhance_speech, file, out)
            words = ("compare", "--known", known, "--questioned", mono, "--report", page, *ENGINE)
            report(f"`compare --report`, {seconds} s", words, with_report, known, mono, page)
            report(f"`inspect`, {seconds} s", ("inspect", mono), earwitness.inspect, mono)
        for count in (40, 400):
            trials = trial_list(folder / "trials.csv", clips(folder / str(count), count))
            report(
                f"`score`, {count} clips of 10 s",
                ("score", trials, *ENGINE),
                earwitness.score,
                trials,
                engine="compact",
            )
            words = ("search", known, "--in", folder / str(count), *ENGINE)
            report(
                f"`search`, {count} clips of 10 s",
                words,
                earwitness.search,
                known,
                folder / str(count),
                engine="compact",
            )
        for title, population in (("24 sessions", ROOT / "examples/population"), ("159 sessions", REFERENCE)):
            report(
                f"`validate`, {title}",
                ("validate", population, *ENGINE),
                earwitness.validate,
                population,
                engines=["compact"],
            )
        asked = ROOT / "examples/call.opus"
        words = (
            "compare",
            "--known",
            known,
            "--questioned",
            asked,
            "--population",
            REFERENCE,
            "--report",
            page,
            *ENGINE,
        )
        report(
            "`compare --population --report`, 59 speakers", words, with_report, known, asked, page, population=REFERENCE
        )
        report("`models list`", ("models", "list"), earwitness.list_models)


if __name__ == "__main__":
    main()
