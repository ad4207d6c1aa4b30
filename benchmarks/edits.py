"""How often `trace` finds simulated histories and edits: `python benchmarks/edits.py [--design] [--cases N] [WORD]`.

With a WORD, only the rows whose names hold it are run. A finding counts if it lies within half a second of the edit.
"""

import argparse
from functools import partial
from pathlib import Path

import forgeries as forge
import numpy as np
from harness import heading, row, scratch
from scipy.signal import butter, lfilter

from earwitness.audio.recording import RATE, resample
from earwitness.audio.stream import Audio
from earwitness.base.workers import Workers
from earwitness.simulate.codecs import through_codec
from earwitness.trace.examine import examine_sound
from earwitness.trace.signs import Kind, Sign

SECONDS, SLACK_S = 16, 0.5
NAMES = {"libmp3lame": "MP3", "aac": "AAC", "vorbis": "Vorbis"}
HISTORIES = {  # the recorder's encoder, rate and kbit/s, and what else happens
    "MP3, 128 kbit/s, 48 kHz stereo": ("libmp3lame", 48_000, 128, {"stereo": True}),
    "MP3, 32 kbit/s, 22.05 kHz": ("libmp3lame", 22_050, 32, {}),
    "MP3, 16 kbit/s, 8 kHz": ("libmp3lame", 8_000, 16, {}),
    "MP3, 192 kbit/s, 48 kHz": ("libmp3lame", 48_000, 192, {}),
    "AAC, 128 kbit/s, 44.1 kHz stereo": ("aac", 44_100, 128, {"stereo": True}),
    "AAC, 32 kbit/s, 16 kHz": ("aac", 16_000, 32, {}),
    "AAC, 192 kbit/s, 44.1 kHz": ("aac", 44_100, 192, {}),
    "Vorbis, 44.1 kHz": ("vorbis", 44_100, 0, {}),
    "AAC at 64, cut with a 50 ms crossfade": ("aac", 44_100, 64, {"fade_s": 0.05}),
    "AAC at 64, resampled from 44.1 to 48 kHz": ("aac", 44_100, 64, {"to_hz": 48_000}),
    "MP3 at 64, resampled from 44.1 to 16 kHz": ("libmp3lame", 44_100, 64, {"to_hz": 16_000}),
    "AAC at 64, under noise at 30 dB SNR": ("aac", 44_100, 64, {"snr_db": 30}),
    "MP3 at 64, saved as AAC at 128": ("libmp3lame", 44_100, 64, {"saved": ("aac", 128)}),
    "AAC at 64, saved as MP3 at 128": ("aac", 48_000, 64, {"saved": ("libmp3lame", 128)}),
    "AAC at 64, saved as AAC at 96": ("aac", 44_100, 64, {"saved": ("aac", 96)}),
    "AAC at 64, saved as Opus at 32": ("aac", 48_000, 64, {"saved": ("libopus", 32)}),
}
PASTES = {  # seconds, the SNR of the noise that covers it, the last codec, and what was done to the word
    "1 s, 20 dB SNR, MP3 at 24": (1, 20, "mp3", None),
    "0.5 s, 20 dB SNR, AAC at 24": (0.5, 20, "aac", None),
    "0.3 s, 20 dB SNR, AAC at 24": (0.3, 20, "aac", None),
    "0.5 s, 10 dB SNR, AAC at 24": (0.5, 10, "aac", None),
    "0.5 s, 20 dB SNR, Opus at 16": (0.5, 20, "opus", None),
    "1 s, 20 dB SNR, Opus at 16": (1, 20, "opus", None),
    "1 s, 20 dB SNR, GSM": (1, 20, "gsm", None),
    "0.5 s, filtered, 20 dB SNR, AAC at 24": (0.5, 20, "aac", partial(lfilter, *butter(1, 400, "high", fs=RATE))),
    "0.5 s, 3% faster, 20 dB SNR, AAC at 24": (0.5, 20, "aac", partial(resample, from_hz=103, to_hz=100)),
}


def findings(samples, rate, saved=None):
    """Examine samples as a 16-bit file, or as a file of the `saved` encoder and kbit/s."""
    if not saved:
        return examine_sound(Audio((forge.as_16_bits(samples), rate)), None).findings
    with scratch() as folder:
        (path := Path(folder, "saved")).write_bytes(forge.stored(samples, rate, *saved))
        return examine_sound(Audio(path), None).findings


def placed(found, at_s, sign):
    """Tell whether a sign is at the edit, and whether it is anywhere else."""
    near = [each.start_s - SLACK_S <= at_s <= each.end_s + SLACK_S for each in found if each.sign is sign]
    return any(near), not all(near)


def history(name, index):
    encoder, rate, kbps, more = HISTORIES[name]
    rng, to_hz = forge.generator(name, index), more.get("to_hz", rate)
    samples = forge.captured(forge.talk(index, SECONDS), rate, rng, stereo="stereo" in more)
    samples = resample(forge.coded(samples, rate, encoder, kbps), rate, to_hz)[rng.integers(to_hz // 2) :]
    samples, at_s = forge.cut(samples, to_hz, rng, fade_s=more.get("fade_s", 0))
    if "snr_db" in more:
        samples = forge.with_noise(samples, rng.standard_normal(len(samples)), more["snr_db"])
    found = findings(samples, to_hz, more.get("saved"))
    named = [f"as {NAMES[encoder]}" in each.detail for each in found if each.kind is Kind.CODING]
    return any(named), not all(named), *placed(found, at_s, Sign.GRID_JUMP)


def pasted(name, index):
    (length_s, snr_db, codec, treat), rng = PASTES[name], forge.generator(name, index)
    samples, from_s, to_s = forge.paste(forge.talk(index, SECONDS), length_s, rng, treat or np.asarray)
    found = findings(through_codec(forge.in_real_noise(samples, snr_db, rng), codec), RATE)
    right = [abs(each.start_s - each.other_s - (to_s - from_s)) < 0.1 for each in found if each.sign is Sign.COPY]
    return any(right), not all(right)


def cut_in_hum(below_db, nominal_hz, name, index):
    rng = forge.generator(name, index)
    hum = forge.hum(rng.choice(forge.grid()[1]), 60, rng, nominal_hz=nominal_hz)
    samples = forge.with_noise(forge.in_real_noise(forge.talk(index, 60), 25, rng), hum, below_db)
    samples, at_s = forge.cut(samples, RATE, rng, longest_s=8)
    return placed(findings(samples, RATE), at_s, Sign.PHASE_JUMP)


def muted(name, index):
    rng = forge.generator(name, index)
    samples, at_s = forge.in_real_noise(forge.talk(index, SECONDS), 25, rng), rng.uniform(4, 12)
    samples[int(at_s * RATE) : int((at_s + rng.uniform(0.1, 1)) * RATE)] = 0
    return placed(findings(samples, RATE), at_s, Sign.SILENCE)


def joined(name, index):
    rng = forge.generator(name, index)
    sides = [forge.talk(index, 24)[start * RATE :][: 12 * RATE] for start in (0, 12)]
    samples = np.concatenate([*map(forge.in_real_noise, sides, rng.permutation([10, 25]), [rng] * 2)])
    return placed(findings(samples, RATE), 12, Sign.BACKGROUND_STEP)


OTHER_CUTS = {
    "60 Hz hum, 25 dB under the speech": partial(cut_in_hum, 25, 60),
    "50 Hz hum, 35 dB under the speech": partial(cut_in_hum, 35, 50),
    "Muted for 0.1 to 1 s": muted,
    "Noise at 10 dB SNR joined to noise at 25": joined,
}


def main(words=()):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("word", nargs="?", default="")
    parser.add_argument("--design", action="store_true")
    parser.add_argument("--cases", type=int, default=12)
    options = parser.parse_args(words)
    for index in range(options.cases):  # decoded once, before the workers fork
        forge.talk(index, 60)
    tables = {
        ("Earlier coding", "Codec named", "Another named", "Cut found", "Cut elsewhere"): dict.fromkeys(
            HISTORIES, history
        ),
        ("Pasted speech", "Found", "Copy elsewhere"): dict.fromkeys(PASTES, pasted),
        ("Cuts in lossless audio", "Found", "Cut elsewhere"): OTHER_CUTS,
    }
    for columns, cases in tables.items():
        heading(f"{columns[0]}, of {options.cases} cases each", *columns)
        for name in (name for name in cases if options.word in name):
            row(name, *np.sum([*Workers().map(partial(cases[name], name), range(options.cases), name)], axis=0))


if __name__ == "__main__":
    main(None)
