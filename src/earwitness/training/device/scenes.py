"""What the model of traits learns from: simulated phones in simulated rooms, and real recordings.

A scene is a few sounds, each recorded by the same few phones. Sound 1 goes on from sound 0 in the same place, at times
with another talker, seat or noise. Later sounds are each of another talker in another place.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d

from earwitness.audio.recording import RATE, resample
from earwitness.audio.stream import Audio
from earwitness.base.types import Array
from earwitness.device import traits
from earwitness.enhance.spectrogram import SEGMENT_SAMPLES
from earwitness.simulate.filters import coloured, spectra
from earwitness.simulate.noise import noise_at_snr
from earwitness.simulate.phones import Phone
from earwitness.simulate.places import Place, voice_at
from earwitness.simulate.recoding import Coding, recoded
from earwitness.simulate.scenery import Scenery
from earwitness.training.speaker.corpus import public_corpus

SEGMENTS, PHONES = 3, 3
TAKE = SEGMENTS * SEGMENT_SAMPLES
PEOPLE = {"ls": 200, "so": 180, "zh": 140, "en": 110, "fa": 40, "cr": 50}  # the most from each corpus
TALKER_DB = 3.0  # how far the smoothed spectra of talkers differ; the rest of a recording's colour is its channel's
KBITS = {"opus": (8, 12, 16, 16, 24, 32), "mp3": (16, 24, 32, 32, 48), "aac": (16, 24, 32), "gsm": (13,), "alaw": (64,)}
CODEC_SHARES = (0.4, 0.3, 0.2, 0.06, 0.04)
CODED = ((0, 1), (1, 0), (0, 2))  # the (phone, sound) of each take that is also put through a codec
OVERLAID = 0.12  # share of scenes in which noise is added after the phones, as an editor or a line adds it


@dataclass(frozen=True, eq=False)
class Scene:
    """`takes` and `coded` hold the rows of traits of 12.3 s of each recording, by (phone, sound).

    In a scene of a real recording, `person` names its speaker, and phone 0 leaves it as it is.
    """

    sample_rate: int
    takes: Mapping[tuple[int, int], Array]
    coding: Coding
    coded: Mapping[tuple[int, int], Array]
    person: str = ""

    @classmethod
    def of(cls, signals: Mapping[tuple[int, int], Array], rate: int, rng: Generator, person: str = "") -> "Scene":
        """Measure the recordings of a scene."""
        codec = str(rng.choice(list(KBITS), p=CODEC_SHARES))
        coding = Coding.near(codec, 1_000 * rng.choice(KBITS[codec]), rng.choice([RATE, RATE, rate, 44_100]))
        coded = {key: traits.traits_of(recoded(signals[key], rate, coding), rate) for key in CODED if key in signals}
        takes = {key: traits.traits_of(signal, rate) for key, signal in signals.items()}
        return cls(rate, takes, coding, coded, person)


def read_people(kit: Path, clones: Path) -> dict[str, Array]:
    """Return two takes' worth of each of some speakers, joined from their clips, at 16 kHz."""
    people: dict[str, Array] = {}
    for name, files in public_corpus(kit, clones).training.items():
        room = PEOPLE.get(name[:2], 0) - sum(other[:2] == name[:2] for other in people)
        parts = []
        for file in files if room and (name[:2] == "ls" or len(files) >= 6) else ():
            parts.append(Audio(file).start(2 * TAKE // RATE + 1)[:, 0])
            if sum(map(len, parts)) >= 2 * TAKE:
                people[name] = np.concatenate(parts)[: 2 * TAKE]
                break
    return people


def talkers(signals: Sequence[Array]) -> list[Array]:
    """Return the cleaner half of those with a wide band, with most of their own channels taken out."""
    rows = np.concatenate([traits.traits(traits.cells(signal, RATE)) for signal in signals])
    ranges = rows[:, traits.TRAIT["range"][0]] * [traits.band_hz(row, RATE) > 7_000 for row in rows]
    signals = [signal / signal.std() for signal, own in zip(signals, ranges, strict=True) if own > np.median(ranges)]
    logs = np.log([np.square(np.abs(spectra(signal))).mean(1) + 1e-12 for signal in signals])
    strays = gaussian_filter1d(logs - logs.mean(0), 3)
    strays -= strays[:, 8:96].mean(1, keepdims=True)
    excess = strays * (1 - TALKER_DB * np.log(10) / 10 / strays.std(0)).clip(0)
    return [coloured(signal, np.exp(-own)) for signal, own in zip(signals, excess, strict=True)]


def simulated_scene(voices: Sequence[Array], scenery: Scenery, seed: int) -> Scene:
    """Simulate a scene. Every fifth is at 48 kHz; in half of the others one program has converted all files."""
    rng, rate = np.random.default_rng(seed), 48_000 if seed % 5 == 0 else RATE
    phones = [Phone.draw(rng, rate) for _ in range(PHONES)]
    if rate == RATE and rng.random() < 0.5:
        phones = [replace(phone, edge_db=phones[0].edge_db) for phone in phones]
    here, *others = (Place.draw(rng, scenery.draw_noise(TAKE, rng)) for _ in range(3))
    one, second, *rest = (voices[index] for index in rng.choice(len(voices), 4, replace=False))
    seat, new_talker = here.seat(rate, rng), rng.random() < 0.5
    sounds = [here.sound(voice_at(one[:TAKE], rate, rng), seat, rate, rng)]
    seat = here.seat(rate, rng) if new_talker or rng.random() < 0.2 else seat
    here = replace(others[0], decay_s=here.decay_s) if rng.random() < 0.2 else here
    sounds.append(here.sound(voice_at((second if new_talker else one)[TAKE:], rate, rng), seat, rate, rng))
    for place, voice in zip(others, rest, strict=True):
        sounds.append(place.sound(voice_at(voice[:TAKE], rate, rng), place.seat(rate, rng), rate, rng))
    signals = {(p, s): phone.record(sound, rng) for p, phone in enumerate(phones) for s, sound in enumerate(sounds)}
    if rng.random() < OVERLAID:
        noise, snr_db = resample(scenery.draw_noise(TAKE, rng), RATE, rate), rng.uniform(10, 35)
        for key in [key for key in signals if key[1] < 2]:
            signals[key] += noise_at_snr(signals[key], np.roll(noise, key[1] * len(noise) // 2), snr_db)
    return Scene.of(signals, rate, rng)


def real_scene(numbered: tuple[int, tuple[str, Array]]) -> Scene:
    """Take the halves of a real recording as two sounds: as they are, and played to two simulated phones."""
    index, (person, signal) = numbered
    rng, halves = np.random.default_rng([1, index]), np.split(signal, 2)
    signals = {(0, sound): half for sound, half in enumerate(halves)}
    for number in range(1, PHONES):
        phone = Phone.draw(rng, RATE)
        signals |= {(number, sound): phone.record(half / signal.std(), rng) for sound, half in enumerate(halves)}
    return Scene.of(signals, RATE, rng, person)
