"""How often each sign of `trace` shows in real recordings that nobody edited.

    python benchmarks/untouched.py [--write] [FILE...]

The kit gives calls, meetings, voice memos and phone recordings; docs/trace.md names the public files to add. Each lossy
file is also decoded and examined as plain samples, which shows its frame grid. Files at a rate too low for speech are
examined five minutes at a time, and dated against the kit's record of the grid, which is of other days. `--write`
stores the counts that `trace` prints beside its findings.
"""

import json
import sys
from collections import Counter, defaultdict

import numpy as np
from harness import KIT, ROOT, heading, row

from earwitness import trace_recording
from earwitness.audio.recording import Recording
from earwitness.audio.stream import Audio
from earwitness.trace.signs import SIGNS, Sign, Topic

KIT_FILES = ("speech/telephone/*/*.flac", "meetings/*.flac", "memos/*", "phones/*/*/*")
LOSSY, ROOM_RATE_HZ, ROOM_S = (".m4a", ".mp3"), 1_000, 300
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
    files = [
        *(str(path) for each in KIT_FILES for path in sorted(KIT.glob(each))),
        *(w for w in words if w != "--write"),
    ]
    rooms = [file for file in files if next(Audio(file).native_blocks(1)).sample_rate == ROOM_RATE_HZ]
    sources = [file for file in files if file not in rooms]
    sources += [samples(file) for file in sources if file.endswith(LOSSY)]
    sources += [piece for file in rooms for piece in pieces(file)]
    counts = defaultdict(Counter)
    for one in trace_recording(sources, mains=KIT / "mains.csv").results:
        for sign in counted(one):
            shown = [each for each in one.findings if each.sign is sign]
            counts[sign].update(shown=bool(shown), recordings=1, seconds=round(one.facts.duration_s))
            for each in shown[: sign not in (Sign.BAND_LIMIT, Sign.GATING)]:
                print(one.file, each.sign, each.start_s, each.detail, file=sys.stderr)
    heading("Signs in untouched recordings", "Sign", "Shown in", "Recordings", "Minutes")
    for sign, own in counts.items():
        row(sign, own["shown"], own["recordings"], own["seconds"] // 60)
    if "--write" in words:
        RATES.write_text(json.dumps(counts, indent=1, sort_keys=True) + "\n")


if __name__ == "__main__":
    main(sys.argv[1:])
