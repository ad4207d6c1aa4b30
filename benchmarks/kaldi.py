"""The `ivector` engine beside Kaldi, at the same model size on the same cores. `$KALDI_BIN` names Kaldi's programs."""

import os
import subprocess
import time
from pathlib import Path

import numpy as np
from harness import call, command, heading, row, scratch
from material import clips, trial_list

from earwitness.audio.stream import Audio
from earwitness.base.workers import cores
from earwitness.features.cepstra import mfcc, with_derivatives
from earwitness.features.spectrum import speech_spectra
from earwitness.speaker.engines.engine import load_engine
from earwitness.speaker.engines.ivector import TotalVariability
from earwitness.training.speaker.variability import refined

FEATURES = (
    "compute-mfcc-feats --frame-length=30 --num-mel-bins=32 --window-type=hamming --dither=0 scp:{job}.scp ark:- "
    "| add-deltas ark:- ark:{job}.ark"
)
POSTERIORS = "gmm-global-get-post --n=20 --min-post=0.025 ubm ark:{job}.ark ark:-"
EXTRACT = f"{FEATURES} && {POSTERIORS} | ivector-extract extractor ark:{{job}}.ark ark:- ark:{{job}}.ivectors"
UBM_STEP = "gmm-global-acc-stats ubm ark:{job}.ark {job}.ubm"
VARIABILITY_STEP = "ivector-extractor-acc-stats --num-threads=1 extractor ark:{job}.ark ark:{job}.post {job}.tv"


def shell(folder, *lines, jobs=1):
    """Run each line as `jobs` parallel jobs, as Kaldi's recipes do, and return the seconds taken."""
    path = f"{os.environ['KALDI_BIN']}{os.pathsep}{os.environ['PATH']}"
    options = {"cwd": folder, "env": os.environ | {"PATH": path, "OMP_NUM_THREADS": "1"}, "stderr": subprocess.DEVNULL}
    start = time.perf_counter()
    for line in lines:
        running = [subprocess.Popen(line.format(job=job), shell=True, **options) for job in range(jobs)]
        if any(each.wait() for each in running):
            raise RuntimeError(f"Kaldi failed: {line}")
    return time.perf_counter() - start


def main():
    if "KALDI_BIN" not in os.environ:
        print("\nKaldi: skipped, since KALDI_BIN is not set.")
        return
    jobs = cores()
    with scratch() as name:
        folder = Path(name)
        files = clips(folder / "clips", 360)
        for job in range(jobs):
            (folder / f"{job}.scp").write_text("".join(f"{file.stem} {file}\n" for file in files[job::jobs]))
        shell(folder, FEATURES, jobs=jobs)
        shell(
            folder,
            "gmm-global-init-from-feats --num-gauss=256 --num-iters=6 --num-frames=50000 ark:0.ark ubm",
            "gmm-global-to-fgmm ubm full",
            "ivector-extractor-init --ivector-dim=400 --use-weights=false full extractor",
        )
        heading("Against Kaldi, on one hour in 10 s clips", "Job", "Kaldi (s)", "earwitness (s)", "Ratio")
        theirs = min(shell(folder, EXTRACT, jobs=jobs) for _ in range(2))
        score = ("score", trial_list(folder / "trials.csv", files), "--engine", "ivector", "--out", folder / "out.csv")
        for title, options in (("`score`", ()), ("`score --voices 1`", ("--voices", 1))):
            ours = command(*score, *options, repeats=3).seconds
            row(title, theirs, ours, theirs / ours)

        extractor = load_engine("ivector").extractor
        features = [with_derivatives(mfcc(speech_spectra(Audio(file).read()[:, 0]))) for file in files]
        each = " ".join(f"{job}.{{kind}}" for job in range(jobs))
        theirs = shell(folder, UBM_STEP, jobs=jobs)
        theirs += shell(folder, f"gmm-global-sum-accs - {each.format(kind='ubm')} | gmm-global-est ubm - next")
        ours = call(extractor.ubm.refined, np.concatenate(features), np.full(39, 1e-3), repeats=3)
        row("One iteration of the UBM", theirs, ours, theirs / ours)

        shell(folder, f"{POSTERIORS} > {{job}}.post", jobs=jobs)
        theirs = shell(folder, VARIABILITY_STEP, jobs=jobs)
        theirs += shell(
            folder,
            f"ivector-extractor-sum-accs {each.format(kind='tv')} all",
            f"ivector-extractor-est --num-threads={jobs} extractor all next",
        )
        statistics = np.array([extractor.ubm.statistics(frames) for frames in features])
        ours = call(lambda: refined(TotalVariability(extractor.variability.matrix), extractor.ubm, statistics))
        row("One iteration of total variability", theirs, ours, theirs / ours)


if __name__ == "__main__":
    main()
