"""Dating by mains hum, beside libhum: `python benchmarks/dating.py [--design] [--year] [--real FOLDER]`.

FOLDER is `database_raw` of the 2016 Signal Processing Cup. Other hum is simulated.
It follows the kit's record of a real grid. For the wrong day, the reference lacks the hour around the recording.
libhum ranks places and leaves the decision to its user, so only its best place is judged. Both start from samples.
"""

import sys
import time
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import forgeries as forge
import numpy as np
from harness import call, command, heading, row, scratch
from material import save

from earwitness.audio.recording import RATE
from earwitness.audio.stream import Audio
from earwitness.base.workers import Workers
from earwitness.exhibit.guard import guarded
from earwitness.trace.mains.dating import fits
from earwitness.trace.mains.examine import examine_mains
from earwitness.trace.mains.hum import find_hums
from earwitness.trace.mains.reference import Reference, read_reference
from earwitness.trace.narrowband import Narrowband
from earwitness.trace.signs import Sign
from earwitness.trace.sweep import sweep

CONDITIONS = ((300, 25), (300, 40), (120, 30), (60, 25))  # seconds, and dB under the speech
CASES, SLACK_S, YEAR_S = 12, 3, 365 * 86_400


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


def narrowband(samples):
    sound = Narrowband(RATE)
    sound.add(samples)
    return sound.finish()


def ours(samples, reference):
    found = examine_mains(narrowband(samples), RATE / 2, reference, ()).findings
    return [each.reference_s for each in found if each.sign is Sign.DATE]


def our_best(samples, reference):
    """Return the place that fits best, whether or not it would be given as a date."""
    hums = [each for each in find_hums(narrowband(samples), RATE / 2) if each.nominal_hz == 50]
    best = max((fit for hum in hums for fit in fits(hum, reference)), key=lambda f: f.rival / f.misfit, default=None)
    return best.offset_s if best else np.nan


def libhums_best(samples, reference):
    from libhum.analysis import compute_enf
    from libhum.match import match_signals
    from libhum.types import Signal

    found, record = compute_enf(samples, RATE), Signal(50.0, 1.0, np.ma.masked_invalid(reference.deviation_hz))
    matches = match_signals(record, found.enf, 1) if found else []
    return matches[0].offset.total_seconds() if matches else np.nan


def case(seconds, below_db, index):
    """Return the counts of one row of the table, and then each program's processor time."""
    samples, start_s = recording(seconds, below_db, index)
    record = (forge.grid()[0] - 50).astype(np.float32)
    right = [abs(each - start_s) <= SLACK_S for each in ours(samples, Reference(50, record))]
    others = record[np.abs(np.arange(len(record)) - start_s) > 1_800]
    counts, times_s = [bool(right) and all(right), not all(right), bool(ours(samples, Reference(50, others)))], []
    for best in (our_best, libhums_best):
        began = time.process_time()
        counts.append(abs(best(samples, Reference(50, record)) - start_s) <= SLACK_S)
        times_s.append(time.process_time() - began)
    return *counts, *times_s


def year_of_grid():
    """Simulate a year with the spectrum of the kit's record, and put that record in the middle."""
    record, rng = forge.grid()[0] - 50, np.random.default_rng(0)
    sizes = np.abs(np.fft.rfft(record))
    turned = (sizes * np.exp(2j * np.pi * rng.random(len(sizes))) for _ in range(YEAR_S // len(record) + 1))
    year = np.concatenate([np.fft.irfft(each, len(record)).astype(np.float32) for each in turned])[:YEAR_S]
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


def real_room(references, path):
    """Return the dates of a room's two-minute pieces by its own grid's sockets, and how many other grids gave."""
    hum = find_hums(sweep(Audio(path)).sound, 500)[:1]
    dates = {name: [] for name in references}
    for name, reference in references.items():
        for start_s in range(0, 1_800, 600) if hum and hum[0].nominal_hz == reference.nominal_hz else ():
            piece = replace(hum[0], strength=hum[0].strength * (np.abs(hum[0].times_s - start_s - 300) < 300))
            dates[name] += fits(piece, reference, range(0, 1_800, 120))
    own = [round(fit.offset_s) for fit in dates.pop(path.parts[-3]) if fit.is_unique]
    others = [bool(fit.is_unique) for each in dates.values() for fit in each]
    return path.stem, own, f"{sum(others)} of {len(others)}"


def real(folder):
    heading("Real rooms, in pieces of two minutes", "Room", "Starts by its own grid (s)", "Dated by other grids")
    references = {}
    for grid in sorted(folder.glob("*/")):
        read = Workers().map(partial(guarded, grid.name, read_reference), sorted(grid.glob("Power*/*.wav")), grid.name)
        if parts := [each for each in read if isinstance(each, Reference)]:  # one grid strays beyond the range
            references[grid.name] = Reference(parts[0].nominal_hz, np.concatenate([p.deviation_hz for p in parts]))
    rooms = [path for name in references for path in sorted(folder.glob(f"{name}/Audio*/*.wav"))]
    for cells in Workers().map(partial(real_room, references), rooms, "Dating"):
        row(*cells)


def main():
    if not find_spec("libhum"):
        sys.exit("This benchmark needs libhum: pip install libhum")
    for index in range(CASES):  # decoded once, before the workers fork
        forge.talk(index, 300)
    columns = ("Dated", "Misdated", "Dated on the wrong day", "Best place right", "libhum's", "Seconds", "libhum's")
    heading(f"Dating, of {CASES} cases each", "Hum", *columns)
    for seconds, below_db in CONDITIONS:
        results = np.array([*Workers().map(partial(case, seconds, below_db), range(CASES), "Dating")])
        row(f"{seconds} s, {below_db} dB under", *results[:, :5].sum(0).astype(int), *np.median(results[:, 5:], 0))


if __name__ == "__main__":
    if "--real" in sys.argv:
        real(Path(sys.argv[-1]))
    elif "--year" in sys.argv:
        year()
    else:
        main()
