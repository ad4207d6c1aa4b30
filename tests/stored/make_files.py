"""How the files in `files/` were made, and what the release that wrote them answered. They are never made again.

Run in a checkout of commit c45c578, with that checkout's earwitness: `python make_files.py OUT`. All audio is
synthetic: the clips of `examples/`, and what `examples/device_demo.py` makes of them.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import soundfile

import earwitness

examples, out, work = Path("examples").resolve(), Path(sys.argv[1]).resolve(), Path("/tmp/earwitness")
work.mkdir()  # an index holds absolute paths, so this one has a plain name
os.chdir(work)
voice, expected = examples / "interview.m4a", {}

Path("archive").mkdir()
for name in ("call.opus", "stranger.opus", "conversation.opus"):
    shutil.copy(examples / name, "archive")
shutil.copy(examples / "population/cori2/1.opus", "archive/cori2.opus")
Path("archive/notes.txt").write_text("not audio")
for engine in ("compact", "ivector"):
    hits = earwitness.search(voice, "archive", index=out / "voices.index", engine=engine).hits
    expected[engine] = {Path(hit.file).name: hit.score for hit in hits}

subprocess.run([sys.executable, examples / "device_demo.py", "devices"], check=True)
for method in ("default", "paper"):
    earwitness.train_devices("devices/phones", out / f"phones-{method}.model", method=method)
    results = earwitness.identify_device("devices/questioned", out / f"phones-{method}.model").results
    expected[method] = {Path(each.file).name: [each.closest, each.verdict, each.probability] for each in results}

for file in sorted(examples.glob("population/*/*.opus")):
    samples, rate = soundfile.read(file)
    Path("corpus", file.parent.name).mkdir(parents=True, exist_ok=True)
    soundfile.write(Path("corpus", file.parent.name, f"{file.stem}.wav"), samples, rate)
shutil.copytree(examples / "population", "population")  # the same voices: this engine is for loading, not for cases
sizes = earwitness.IvectorSettings(mixtures=8, rank=16, lda=10)
earwitness.train_speaker("corpus", out / "own.model", population="population", settings=sizes)
expected["own"] = {
    name: earwitness.compare(voice, examples / name, engine=out / "own.model").log10_lr
    for name in ("call.opus", "stranger.opus")
}

(out / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")
shutil.rmtree(work)
