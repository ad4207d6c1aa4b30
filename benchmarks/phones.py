"""Accuracy of the device commands across rooms and codecs: `python benchmarks/phones.py [identify|compare|scan]`.

Simulated phones record the kit's studio talkers in simulated rooms with its test noise; training has met none of these
phones, talkers or noises. Everything else is real audio from the kit's evaluation sets.
"""

import sys
from collections import defaultdict
from functools import cache
from itertools import combinations
from pathlib import Path

import numpy as np
from harness import KIT, heading, row, scratch

from earwitness import compare_devices, identify_device, scan_device, train_devices
from earwitness.audio.corpus import recordings
from earwitness.audio.recording import RATE, resample
from earwitness.base.workers import Workers
from earwitness.device.reading import read_signals
from earwitness.evidence.metrics import performance
from earwitness.simulate.codecs import CODECS, encode
from earwitness.simulate.filters import at_peak
from earwitness.simulate.phones import Phone
from earwitness.simulate.places import Place, voice_at
from earwitness.simulate.recoding import Coding, recoded
from earwitness.simulate.responses import convolve

CLIP = 20 * RATE
ENROLMENTS = 24


@cache
def signals(part):
    return read_signals(recordings(KIT / part))


def stored(path, signal, codec, bit_rate):
    with path.open("wb") as file:
        encode(file, at_peak(signal, 0.7), CODECS[codec], bit_rate)
    return path


def enrolment(seed):
    """Enrol three phones in one place, and ask of those and of two strangers. Every fourth enrolment is at 48 kHz."""
    rng, rate = np.random.default_rng([2, seed]), RATE if seed % 4 else 48_000
    phones, talkers = [Phone.draw(rng, rate) for _ in range(5)], iter(rng.permutation(24))
    here, there = (Place.draw(rng, signals("noise/test")[rng.integers(4)][:CLIP]) for _ in range(2))
    seat = here.seat(rate, rng)

    def sound(place, seat):
        return place.sound(voice_at(signals("speech/studio")[next(talkers)][:CLIP], rate, rng), seat, rate, rng)

    sounds = [sound(here, seat) for _ in range(4)]
    model = train_devices({str(n): [(phones[n].record(x, rng), rate) for x in sounds] for n in range(3)}, workers=1)
    places = {"The enrolment's room and seat": (here, seat), "Another room": (there, there.seat(rate, rng))}
    answers = []
    with scratch() as folder:
        for title, place in places.items():
            heard = sound(*place)
            takes = [phone.record(heard, rng) for phone in phones]
            cases = [(title if n < 3 else f"{title}, a stranger", n, (x, rate)) for n, x in enumerate(takes)]
            for n, codec, kbits in ((0, "opus", 16), (1, "mp3", 32)):
                path = stored(Path(folder, f"note.{codec}"), resample(takes[n], rate, RATE), codec, 1_000 * kbits)
                cases.append((f"{title}, {codec} at {kbits} kbit/s", n, path))
            found = identify_device([source for *_, source in cases], model, workers=1).results
            answers += [(kind, outcome(one, str(n))) for (kind, n, _), one in zip(cases, found, strict=True)]
    return answers


def outcome(one, name):
    return one.closest == name, one.device == name, one.device not in ("", name), one.verdict == "none of these"


def identify():
    heading("Simulated phones, %", "20 s from", "Count", "Closest right", "Named", "Misnamed", "None of these")
    outcomes = defaultdict(list)
    for answers in Workers().map(enrolment, range(ENROLMENTS), "Enrolling"):
        for kind, found in answers:
            outcomes[kind].append(found)
    for kind, found in outcomes.items():
        row(kind, len(found), *(100 * np.mean(found, 0)))


def ratio(pair):
    return compare_devices(*((signal, RATE) if isinstance(signal, np.ndarray) else signal for signal in pair)).log10_lr


def phone_clips():
    """Return (room, phone, 20 s) for the two real phones."""
    folders = sorted(KIT.glob("phones/*/*"))
    joined = [np.concatenate(signals(folder.relative_to(KIT)))[: 8 * CLIP] for folder in folders]
    return [(f.parent.name, f.name, clip) for f, x in zip(folders, joined, strict=True) for clip in x.reshape(8, -1)]


def phone_pairs():
    """Return pairs of neighbouring clips of one phone in one room."""
    clips = phone_clips()
    return list(zip(clips[::2], clips[1::2], strict=True))


def compare():
    heading("Comparisons", "Pairs", "One device", "Two", "Cllr", "EER, %", "One, below 1/10, %", "Two, above 10, %")
    phones = list(combinations(phone_clips()[::2], 2))
    sets = {
        "Two real phones, across rooms": [(a[2], b[2], a[1] == b[1]) for a, b in phones if a[0] != b[0]],
        "Two real phones, in one room": [(a[2], b[2], a[1] == b[1]) for a, b in phones if a[0] == b[0]],
    }
    for title, part in (("Telephone callers", "speech/telephone"), ("LibriSpeech readers", "speech/reference")):
        people = [sorted(folder.iterdir()) for folder in sorted((KIT / part).glob("*/"))]
        sets[title] = [(a[0], b[1], a is b) for n, a in enumerate(people) for b in people[n : n + 3]]
    for title, trials in sets.items():
        found = np.array(list(Workers().map(ratio, [trial[:2] for trial in trials], title)))
        same = np.array([trial[2] for trial in trials])
        figures, misleading = performance(found, same), [np.mean(found[same] < -1), np.mean(found[~same] > 1)]
        row(title, same.sum(), (~same).sum(), figures.cllr, figures.eer_percent, *(100 * np.array(misleading)))


def scan():
    heading("Scans, %", "Recordings", "Count", "Change", "Inconclusive", "One device")
    played = list(map(convolve, signals("speech/studio"), signals("microphones/enrolled")))

    def half_coded(sources, *settings):
        codings = [Coding.near(codec, 1_000 * kbits, RATE) for codec, kbits in settings]
        return [(np.r_[x[: 15 * RATE], recoded(x[15 * RATE :], RATE, each)], RATE) for x in sources for each in codings]

    others = ("opus", 16), ("opus", 32), ("mp3", 32), ("aac", 32), ("gsm", 13)
    sets = {
        "One microphone, half through a codec": half_coded(played, ("opus", 12), ("mp3", 24), ("aac", 20)),
        "One real phone, half through another": half_coded(
            [np.r_[a[2], b[2]][: 30 * RATE] for a, b in phone_pairs()], *others
        ),
        "LibriSpeech chapters": recordings(KIT / "speech/reference"),
    }
    for title, sources in sets.items():
        verdicts = np.array([one.verdict.split()[0] for one in scan_device(sources).results])
        row(
            title,
            len(verdicts),
            *(100 * np.mean(verdicts == word) for word in ("change", "inconclusive", "consistent")),
        )


def main(names=("identify", "compare", "scan")):
    for name in names:
        globals()[name]()


if __name__ == "__main__":
    main(*[sys.argv[1:]] * bool(sys.argv[1:]))
