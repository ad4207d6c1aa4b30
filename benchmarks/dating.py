"""Dating by simulated mains hum, beside libhum if it is installed: `python benchmarks/dating.py [--design] [--year]`.

The hum follows the kit's record of a real grid. For the wrong day, the reference lacks the hour around the recording.
libhum's answer is its best match with a score of 0.5 or more, and it is timed from the same samples.
"""

import sys
import time
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import forgeries as forge
import numpy as np
from harness import call, command, heading, row, scratch
from material import save

from earwitness.audio.recording import RATE
from earwitness.base.workers import Workers
from earwitness.trace.mains.examine import examine_mains
from earwitness.trace.mains.reference import Reference, read_reference
from earwitness.trace.narrowband import Narrowband
from earwitness.trace.signs import Sign

CONDITIONS = ((300, 25), (300, 35), (300, 40), (120, 25), (120, 35), (60, 25))  # seconds, and dB under the speech
CASES, SLACK_S, LEAST_SCORE, YEAR_S = 20, 3, 0.5, 365 * 86_400


def recording(seconds, below_db, index):
    """Return speech with hum in noise at 15 dB SNR, and the second of the record at which it starts."""
    rng, (record, starts) = forge.generator(f"{seconds} {below_db}", index), forge.grid()
    whole = starts[np.diff(starts, append=len(record)) > seconds + 70][0 if forge.DESIGN else 1 :: 2]
    start_s = whole[index % len(whole)] + rng.uniform(0, 60)
    speech = forge.talk(index, seconds)
    samples = forge.in_real_noise(speech, 15, rng) + forge.with_noise(
        speech, forge.hum(start_s, seconds, rng), below_db
    )
    return (0.02 * (samples - speech)).astype(np.float32), start_s


def ours(samples, reference):
    sound = Narrowband(RATE)
    sound.add(samples)
    found = examine_mains(sound.finish(), RATE / 2, reference, ()).findings
    return [each.reference_s for each in found if each.sign is Sign.DATE]


def libhums(samples, reference):
    from libhum.analysis import compute_enf
    from libhum.match import match_signals
    from libhum.types import Signal

    found, record = compute_enf(samples, RATE), Signal(50.0, 1.0, np.ma.masked_invalid(reference.deviation_hz))
    matches = match_signals(record, found.enf, 1) if found else []
    return [each.offset.total_seconds() for each in matches if each.score >= LEAST_SCORE]


def case(dater, seconds, below_db, index):
    """Return whether the date is right, whether it is wrong, whether the wrong day has one, and the seconds taken."""
    samples, start_s = recording(seconds, below_db, index)
    record = (forge.grid()[0] - 50).astype(np.float32)
    began = time.process_time()
    right = [abs(each - start_s) <= SLACK_S for each in dater(samples, Reference(50, record))]
    took_s = time.process_time() - began
    others = record[np.abs(np.arange(len(record)) - start_s) > 1_800]
    return bool(right) and all(right), not all(right), bool(dater(samples, Reference(50, others))), took_s


def year_of_grid():
    """Simulate a year with the spectrum of the kit's record, and put that record in the middle."""
    record, rng = forge.grid()[0] - 50, np.random.default_rng(0)
    sizes = np.abs(np.fft.rfft(record))
    turned = (sizes * np.exp(2j * np.pi * rng.random(len(sizes))) for _ in range(YEAR_S // len(record) + 1))
    year = np.concatenate([np.fft.irfft(each).astype(np.float32) for each in turned])[:YEAR_S]
    year[YEAR_S // 2 :][: len(record)] = record
    return year


def write_year(folder, year):
    """Write a table for each month, with a date and a time in every row."""
    folder.mkdir()
    clock = np.frombuffer(
        "".join(f"0000-00-00 {s // 3600:02}:{s // 60 % 60:02}:{s % 60:02},00.000\n" for s in range(86_400)).encode(),
        np.uint8,
    )
    for index, hertz in enumerate(year.reshape(-1, 86_400)):
        day, rows = str(np.datetime64("2023-01-01") + index), clock.reshape(86_400, -1).copy()
        rows[:, :10] = np.frombuffer(day.encode(), np.uint8)
        rows[:, [20, 21, 23, 24, 25]] = np.rint(1000 * (50 + hertz[:, None])) // 10 ** np.arange(4, -1, -1) % 10 + 48
        with (folder / f"{day[:7]}.csv").open("ab") as file:
            file.write(rows.tobytes())
    return folder


def year():
    heading("Five minutes against a simulated year", "Job", "Seconds", "Result")
    record, cases = year_of_grid(), [recording(300, 25, index) for index in range(10)]
    began = time.perf_counter()
    errors = [[each - YEAR_S // 2 - at for each in ours(samples, Reference(50, record))] for samples, at in cases]
    right = sum(len(each) == 1 and abs(each[0]) <= SLACK_S for each in errors)
    row("Search", (time.perf_counter() - began) / len(cases), f"{right} of {len(cases)} right")
    dated = sum(bool(ours(samples, Reference(50, record[: YEAR_S // 2]))) for samples, _ in cases)
    row("The half year before", "", f"{dated} of {len(cases)} dated")
    with scratch() as name:
        tables = write_year(Path(name, "year"), record)
        row("Reading 31 million rows", call(read_reference, tables), "")
        cost = command("trace", save(Path(name, "hum.wav"), cases[0][0]), "--mains", tables)
        row("The command", cost.seconds, f"{cost.peak_mb:.0f} MB")


def main():
    daters = {"earwitness": ours} | ({"libhum": libhums} if find_spec("libhum") else {})
    forge.talk(0, 12 * (CASES + 25))  # decoded once, before the workers fork
    heading(f"Dating, of {CASES} cases each", "Hum", "Program", "Right", "Wrong", "Dated on the wrong day", "Seconds")
    for seconds, below_db in CONDITIONS:
        for name, dater in daters.items():
            results = np.array([*Workers().map(partial(case, dater, seconds, below_db), range(CASES), name)])
            counts = results[:, :3].sum(0).astype(int)
            row(f"{seconds} s, {below_db} dB under the speech", name, *counts, np.median(results[:, 3]))


if __name__ == "__main__":
    year() if "--year" in sys.argv else main()
