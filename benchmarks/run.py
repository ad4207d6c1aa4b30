"""Run the benchmarks named, or all of them, and print Markdown tables: `python benchmarks/run.py [NAME...]`."""

import importlib
import sys

from harness import KIT

NAMES = ("commands", "training", "peers", "kaldi", "scale", "voices", "unseen", "casework", "population", "device")
NAMES += ("speech", "phones", "edits", "tracing", "dating", "listening", "denoising", "workbench")

if __name__ == "__main__":
    if not KIT.is_dir():
        sys.exit(f"The benchmarks need the data kit at {KIT}, or at $EARWITNESS_KIT.")
    if unknown := set(sys.argv[1:]) - set(NAMES):
        sys.exit(f"There is no benchmark {min(unknown)}; choose from {', '.join(NAMES)}.")
    for name in sys.argv[1:] or NAMES:
        importlib.import_module(name).main()
