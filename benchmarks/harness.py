"""What the benchmarks share: the data kit, timing of whole processes and of calls, and printing."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

ROOT = Path(__file__).resolve().parents[1]
KIT = Path(os.environ.get("EARWITNESS_KIT", ROOT.parent / "shared" / "data"))
EARWITNESS = [sys.executable, "-m", "earwitness"]

# A child's peak memory starts from its parent's, so a small process in between starts the one that is measured.
LAUNCHER = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss, os.waitstatus_to_exitcode(status))
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_mb: float


def process(*words, repeats=1):
    """Run a program to its end, and return the cost of its fastest run. Status 3, a batch with refusals, passes.

    Memory is that of the largest of its processes.
    """
    costs = []
    for _ in range(repeats):
        done = subprocess.run(
            [sys.executable, "-c", LAUNCHER, *map(str, words)], capture_output=True, text=True, check=True
        )
        seconds, peak, status = done.stdout.split()
        if status not in ("0", "3"):
            sys.exit(f"{words} ended with status {status}:\n{done.stderr[-2000:]}")
        costs.append(Cost(float(seconds), int(peak) / (2**20 if sys.platform == "darwin" else 2**10)))
    return min(costs, key=lambda cost: cost.seconds)


def command(*words, repeats=1):
    """Time `earwitness WORDS` from a cold start."""
    return process(*EARWITNESS, *words, repeats=repeats)


def call(function, *arguments, repeats=1, **options):
    """Return the seconds that the fastest of some calls takes in this process."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function(*arguments, **options)
        times.append(time.perf_counter() - start)
    return min(times)


def scratch():
    """A temporary folder, for use in a `with`."""
    return tempfile.TemporaryDirectory(prefix="earwitness-benchmark-")


def no_fetched_engines(folder):
    """Keep the user's fetched engines out of a `with`, so that the default is `compact`."""
    return patch.dict(os.environ, EARWITNESS_HOME=str(Path(folder, "home")))


def costs_heading(title):
    """Start the table that `both` fills."""
    heading(title, "Job", "Command (s)", "Peak memory (MB)", "Function (s)")


def both(title, words, function, *arguments, **options):
    """Print what a job costs as a command and as a call."""
    cost = command(*words)
    row(title, cost.seconds, cost.peak_mb, call(function, *arguments, **options))


def heading(title, *columns):
    """Start a Markdown table."""
    print(f"\n### {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells):
    """Print one row of a Markdown table; floats get three figures."""
    texts = [
        (f"{cell:.3g}" if abs(cell) < 1000 else f"{cell:,.0f}") if isinstance(cell, float) else str(cell)
        for cell in cells
    ]
    print("| " + " | ".join(texts) + " |", flush=True)
