"""Simulated conversations of one to four people, with the truth of who speaks in each 0.4 s."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from earwitness.audio.recording import RATE, resample
from earwitness.base.progress import track
from earwitness.base.types import Array
from earwitness.base.workers import threaded
from earwitness.exhibit.passages import near_speech
from earwitness.features.pitch import median_pitch_hz
from earwitness.features.presence import Sound, widen
from earwitness.features.spectrum import SPEECH_HOP
from earwitness.simulate.distortions import HARDEST, LEARNT, Distortion
from earwitness.simulate.noise import log_uniform
from earwitness.simulate.scenery import Scenery, random_degradation
from earwitness.speaker.diarisation.cells import Cells
from earwitness.speaker.engines.compact import CELL_FRAMES, CompactExtractor
from earwitness.training.speaker.bank import Bank, joined_speech
from earwitness.training.speaker.calibrators import HIGH_VOICE_HZ, moods

CONVERSATIONS = 3_600
PEOPLE_SHARES = (0.46, 0.39, 0.1, 0.05)  # of conversations of one person, two, and so on
SHORTEST_S, LONGEST_S = 6, 70
CORPUS_SHARES = {"ls": 0.3, "cv": 0.2, "en": 0.12, "zh": 0.1, "so": 0.06, "fa": 0.02, "cr": 0.07, "mo": 0.13}
MOOD_S = 14
DISTORTED_SHARE = 0.25
DISTORTIONS = (*sorted(set(LEARNT) - {"tempo", "stutter"}), *3 * HARDEST)  # which keep the turns in their places


@dataclass(frozen=True, eq=False)
class Person:
    """Someone's `speech`, their `corpus`, and whether their voice is `high`."""

    speech: Array
    corpus: str
    high: bool


@dataclass(frozen=True, eq=False)
class Conversation:
    """For each of its `cells`: the share that each person speaks `alone`, and that of `overlap`."""

    cells: Cells
    alone: Array
    overlap: Array


def cast(bank: Bank, held_out: Mapping[str, Sequence[Path]]) -> list[Person]:
    """Take the bank's longer speakers, and those held out of it.

    The bank's actors change their mood with each sentence. The others (`mo`) keep each mood for a while.
    """

    def person(who: int | str) -> Person:
        if isinstance(who, int):
            speech, corpus = bank.speech(who, 0, LONGEST_S * RATE), bank.names[who][:2]
        elif who[:2] == "cr":
            speech, corpus = np.concatenate([joined_speech(each, MOOD_S) for each in moods(held_out[who])]), "mo"
        else:
            speech, corpus = joined_speech(held_out[who], LONGEST_S), who[:2]
        high = median_pitch_hz(Sound(speech[: 8 * RATE])) > HIGH_VOICE_HZ
        return Person((speech / speech.std()).astype(np.float16), corpus, high)

    everyone: list[int | str] = [*np.flatnonzero(bank.lengths > 10 * RATE).tolist(), *held_out]
    return [each for each in threaded(person, everyone) if each.corpus in CORPUS_SHARES]


def conversations(
    extractor: CompactExtractor, people: Sequence[Person], scenery: Scenery, count: int = CONVERSATIONS
) -> list[Conversation]:
    """Simulate so many conversations, and return those in which speech was found."""
    corpora, weights = (
        np.array([each.corpus for each in people]),
        np.array([len(each.speech) for each in people], float),
    )
    for corpus in set(corpora):
        weights[corpora == corpus] *= CORPUS_SHARES[corpus] / weights[corpora == corpus].sum()
    made = threaded(partial(_conversation, extractor, people, weights / weights.sum(), scenery), range(count))
    return [each for each in track(made, "Conversations", count) if each]


def _conversation(
    extractor: CompactExtractor, people: Sequence[Person], weights: Array, scenery: Scenery, seed: int
) -> Conversation | None:
    """Its length depends on its first person alone, so that it says nothing of how many there are."""
    rng = np.random.default_rng([5, seed])
    first, *others = (people[each] for each in rng.choice(len(people), 60, replace=False, p=weights))
    alike = rng.random(2) < (0.8, 0.8)
    others.sort(key=lambda each: (alike[0] and each.high != first.high, alike[1] and each.corpus != first.corpus))
    present = [first, *others[: rng.choice(len(PEOPLE_SHARES), p=PEOPLE_SHARES)]]
    length = int(min(log_uniform(rng, SHORTEST_S, LONGEST_S) * RATE, len(first.speech))) // SPEECH_HOP * SPEECH_HOP
    tracks = _tracks(present, length, rng)
    levels = np.square(tracks).reshape(len(tracks), -1, SPEECH_HOP).mean(2)
    speaking = np.array([widen(each > 0.04, 8) for each in levels])
    signal = np.sum([_placed(each, scenery, rng) for each in tracks], 0)
    talkers = [each.speech[: 10 * RATE].astype(np.float32) for each in others[-14:]]
    plan = random_degradation(scenery, rng, talkers, noise=0.6, codec=0.35, snr_db=(-6, 28))
    if rng.random() < DISTORTED_SHARE:
        plan = replace(plan, snr_db=plan.snr_db + 10, distortions=(Distortion.drawn(rng, DISTORTIONS),))
    sound = Sound(np.resize(plan.apply(signal, rng), length))
    selected = near_speech(sound)
    if selected.sum() < 8 * CELL_FRAMES:
        return None
    count = speaking.sum(0)
    truth = np.c_[(speaking & (count == 1)).T, count > 1][selected]
    truth = np.add.reduceat(truth, np.arange(0, len(truth), CELL_FRAMES), dtype=np.float32) / CELL_FRAMES
    return Conversation(Cells.of(extractor, sound, selected), truth[:, :-1], truth[:, -1])


def _tracks(people: Sequence[Person], length: int, rng: np.random.Generator) -> Array:
    """Give each person their turns. Some talk is polite, and in some the turns overlap or are talked into."""
    tracks = np.zeros((len(people), length), np.float32)
    speech = [
        resample(np.roll(each.speech, -rng.integers(len(each.speech)))[:length].astype(np.float32), RATE * speed, RATE)
        for each, speed in zip(people, rng.uniform(0.96, 1.04, len(people)), strict=True)
    ]
    turns_s = log_uniform(rng, 1.5, min(length / RATE / 2.5, 12)) * np.exp(rng.normal(0, 0.35, len(people)))
    rudeness, gap_s = rng.choice([0, 0, 0.3, 0.8]) * (len(people) > 1), rng.choice([0, 0.3, 0.8])
    said, who, start = np.zeros(len(people), int), 0, 0

    def say(person: int, at: int, span: int) -> None:
        words = speech[person][said[person] :][: max(min(span, length - at), 0)]
        tracks[person, at : at + len(words)] = words * np.float32(np.exp(rng.normal(0, 0.2)))
        said[person] += len(words)

    while start < length:
        span, following = (
            int(turns_s[who] * np.exp(rng.normal(0, 0.4)) * RATE),
            who + rng.integers(1, max(len(people), 2)),
        )
        say(who, start, span)
        who = int(following % len(people))
        if rng.random() < rudeness:
            say(who, start + int(rng.integers(span)), int(log_uniform(rng, 0.5, 3) * RATE))
        early = min(rng.exponential(RATE), 0.7 * span) if rng.random() < rudeness else -rng.uniform(0, gap_s) * RATE
        start += int(span - early)
    return tracks


def _placed(own: Array, scenery: Scenery, rng: np.random.Generator) -> Array:
    """Give a person a level, now and then a place of their own, and now and then a second one that they move to."""

    def place(share: float) -> Array:
        plan = random_degradation(scenery, rng, room=0.6, microphone=0.6, noise=0.2, codec=0.05, snr_db=(10, 30))
        heard = plan.apply(own, rng) if rng.random() < share else own
        return np.asarray(heard * ((own.std() + 1e-9) / (heard.std() + 1e-9) * 10 ** rng.normal(0, 0.13)), np.float32)

    if rng.random() < 0.8:
        return place(0.3)
    moves = np.cumsum(rng.uniform(0.4, 1.6, 40) * log_uniform(rng, 2.5, 15) * RATE)
    return np.where(np.searchsorted(moves, np.arange(len(own))) % 2, place(1), place(0.5))
