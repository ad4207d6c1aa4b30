"""How often each sign of `trace` shows in real recordings that nobody edited.

    python benchmarks/untouched.py [--design] [--write] [FILE...]

The kit gives calls and phone recordings, or with `--design` the files on which thresholds were chosen. docs/trace.md
names the public files to add. Each lossy file is also decoded and examined as plain samples, which shows its frame
grid. Rooms at 1 kHz are examined five minutes at a time. Hum is dated against the kit's record of the grid, which is of
other days. `--write` stores the counts that `trace` prints beside its findings.
"""

import json
import sys
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from harness import KIT, ROOT, heading, row

from earwitness import trace_recording
from earwitness.audio.recording import Recording
from earwitness.audio.stream import Audio
from earwitness.trace.signs import SIGNS, Sign, Topic

KIT_FILES = ("speech/telephone/*/2.flac", "phones/*/*/*")
DESIGN_FILES = ("speech/telephone/*/1.flac", "meetings/*.flac", "memos/*")
LOSSY, ROOM_RATE_HZ, ROOM_S = {".m4a": "AAC", ".mp3": "MP3"}, 1_000, 300
RATES = ROOT / "src/earwitness/trace/untouched.json"


def samples(path):
    blocks = [*Audio(path).native_blocks()]
    return Recording(np.concatenate([each.samples for each in blocks]), blocks[0].sample_rate, f"decoded {path}")


def pieces(path):
    whole, size = samples(path), ROOM_S * ROOM_RATE_HZ
    for start in range(0, len(whole.samples), size):
        yield Recording(whole.samples[start : start + size], ROOM_RATE_HZ, f"{path} from {start // ROOM_RATE_HZ} s")


def counted(one):
    """Return the signs that a recording could have shown, and should not have."""
    done = {check.name for check in one.checks if check.done}
    if one.file.startswith("decoded"):
        done &= {Topic.GRID_JUMPS}
    return [sign for sign, about in SIGNS.items() if about.topic in done]


def main(words=()):
    patterns = DESIGN_FILES if "--design" in words else KIT_FILES
    files = [str(path) for each in patterns for path in sorted(KIT.glob(each))]
    files += [word for word in words if not word.startswith("--")]
    rooms = [file for file in files if next(Audio(file).native_blocks(1)).sample_rate == ROOM_RATE_HZ]
    sources = [file for file in files if file not in rooms]
    sources += [samples(file) for file in sources if Path(file).suffix in LOSSY]
    sources += [piece for file in rooms for piece in pieces(file)]
    counts, named = defaultdict(Counter), defaultdict(list)
    for one in trace_recording(sources, mains=KIT / "mains.csv").results:
        if one.file.startswith("decoded"):
            codec = LOSSY[Path(one.file).suffix]
            named[codec] += [any(f"as {codec}" in each.detail for each in one.findings if each.sign is Sign.FRAME_GRID)]
        for sign in counted(one):
            shown = [each for each in one.findings if each.sign is sign]
            counts[sign].update(shown=bool(shown), recordings=1, seconds=round(one.facts.duration_s))
            for each in shown[:1]:
                print(one.file, each.sign, each.start_s, each.detail, file=sys.stderr)
    heading("Signs in untouched recordings", "Sign", "Shown in", "Recordings", "Minutes")
    for sign, own in counts.items():
        row(sign, own["shown"], own["recordings"], own["seconds"] // 60)
    heading("Real lossy files, decoded", "Codec", "Named", "Files")
    for codec, hits in named.items():
        row(codec, sum(hits), len(hits))
    if "--write" in words:
        RATES.write_text(json.dumps(counts, indent=1, sort_keys=True) + "\n")


if __name__ == "__main__":
    main(sys.argv[1:])
