"""Time and memory on whole archives, on a million indexed segments, and on recordings of many hours."""

from pathlib import Path

from harness import command, heading, row, scratch
from material import clips, long_recording

from earwitness.exhibit.selection import Exhibit
from earwitness.speaker.compare import accepted
from earwitness.speaker.engines.engine import load_engine
from earwitness.speaker.extraction import Request
from earwitness.speaker.search.index import Entry, Segment, open_index
from earwitness.speaker.search.provenance import Provenance

ENGINE = ("--engine", "compact")


def report(title, *words, repeats=1):
    cost = command(*words, repeats=repeats)
    row(title, cost.seconds, cost.peak_mb)


def archives(folder):
    (voice,) = clips(folder, 1, seconds=30)
    for count in (1_000, 10_000):
        clips(folder / str(count), count, seconds=5)
        words = ("search", voice, "--in", folder / str(count), "--index", folder / f"{count}.index", *ENGINE)
        report(f"`search`, {count:,} new files of 5 s", *words)
        report(f"`search`, the same {count:,} files again", *words)


def million(folder):
    """Fill an index with 200 real voiceprints, over and over, as 100,000 recordings of ten segments."""
    engine, files = load_engine("compact"), clips(folder / "segments", 200)
    found = [each.voices[0] for each in accepted(engine, [Request(Exhibit(file, voices=1)) for file in files])]
    segments = [Segment(1, each.voice.ranges, each.print) for each in found]
    with open_index(folder / "million.index") as opened:
        index = opened.part(Provenance.of(engine, found[0].print), found[0].print.points.shape[1])
        for batch in range(1_000):
            numbers = range(100 * batch, 100 * batch + 100)
            index.add([Entry(f"{n:064}", f"{n}.wav", segments[10 * (n % 19) + n % 7 :][:10]) for n in numbers])
    report(
        "`search`, an index of a million segments",
        "search",
        files[0],
        "--index",
        folder / "million.index",
        *ENGINE,
        repeats=3,
    )


def hours(folder):
    (known,) = clips(folder, 1, seconds=30)
    for count in (1, 10):
        recording = long_recording(folder / "long.wav", 3_600 * count)
        report(f"`compare`, {count} h", "compare", "--known", known, "--questioned", recording, *ENGINE)
        report(f"`enhance`, {count} h", "enhance", recording, folder / "out.wav")


def main():
    heading("At scale", "Job", "Time (s)", "Peak memory (MB)")
    for part in (archives, million, hours):
        with scratch() as name:
            part(Path(name))


if __name__ == "__main__":
    main()
