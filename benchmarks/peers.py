"""Speed beside Resemblyzer and sherpa-onnx, as whole processes on the same files.

`$RESEMBLYZER_PYTHON` names a Python that has Resemblyzer. `$CAMPPLUS_ONNX` names the file of the fetched `campplus`.
"""

import os
import sys
from pathlib import Path

from harness import command, heading, process, row, scratch
from material import clips, trial_list

from earwitness.base.workers import cores

RESEMBLYZER = """
import sys
from resemblyzer import VoiceEncoder, preprocess_wav
encoder = VoiceEncoder("cpu", verbose=False)
voices = [encoder.embed_utterance(preprocess_wav(path)) for path in sys.argv[1:]]
print([voices[0] @ voice for voice in voices])
"""
SHERPA = f"""
import os, sys, numpy, sherpa_onnx, soundfile
config = sherpa_onnx.SpeakerEmbeddingExtractorConfig(os.environ["CAMPPLUS_ONNX"], num_threads={cores()})
extractor, voices = sherpa_onnx.SpeakerEmbeddingExtractor(config), []
for path in sys.argv[1:]:
    samples, rate = soundfile.read(path, dtype="float32")
    stream = extractor.create_stream()
    stream.accept_waveform(rate, samples)
    stream.input_finished()
    voices.append(numpy.array(extractor.compute(stream)))
print([voices[0] @ voice for voice in voices])
"""


def main():
    loops = {}
    if "RESEMBLYZER_PYTHON" in os.environ:
        loops["Resemblyzer"] = (os.environ["RESEMBLYZER_PYTHON"], "-c", RESEMBLYZER)
    if "CAMPPLUS_ONNX" in os.environ:
        loops["sherpa-onnx"] = (sys.executable, "-c", SHERPA)
    heading("Against other tools", "Job", "Peer", "Peer (s)", "earwitness (s)", "Ratio")
    with scratch() as name:
        folder = Path(name)
        pair, archive = clips(folder / "pair", 2, seconds=30), clips(folder / "archive", 360)
        score = ("score", trial_list(folder / "trials.csv", archive), "--out", folder / "out.csv")
        hour = {peer: process(*loop, *archive).seconds for peer, loop in loops.items()}
        jobs = []
        if "Resemblyzer" in loops:
            theirs = process(*loops["Resemblyzer"], *pair, repeats=2).seconds
            compare = ("compare", "--known", pair[0], "--questioned", pair[1], "--engine")
            jobs += [
                (f"`compare` with `{e}`, two 30 s files", "Resemblyzer", theirs, (*compare, e), 3)
                for e in ("compact", "ivector")
            ]
        search = ("search", pair[0], "--in", folder / "archive", "--engine", "compact")
        jobs += [("`search` with `compact`, one hour", peer, seconds, search, 2) for peer, seconds in hour.items()]
        if "sherpa-onnx" in loops:
            for options in ((), ("--voices", "1")):
                title = f"`{' '.join(['score', *options])}` with `campplus`, one hour"
                jobs.append((title, "sherpa-onnx", hour["sherpa-onnx"], (*score, "--engine", "campplus", *options), 1))
        for title, peer, theirs, words, repeats in jobs:
            ours = command(*words, repeats=repeats).seconds
            row(title, peer, theirs, ours, theirs / ours)
        ours = command(*score, "--engine", "compact", repeats=3).seconds
        row("`score` with `compact`, one hour", "real time", 3_600.0, ours, 3_600 / ours)


if __name__ == "__main__":
    main()
