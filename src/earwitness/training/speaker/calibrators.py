"""The speakers that the shipped engines are calibrated on: readers, actors in six moods, and four other domains."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from earwitness.base.types import Array
from earwitness.features.pitch import median_pitch_hz
from earwitness.features.presence import Sound
from earwitness.speaker.population.sessions import Population, Session, load_population
from earwitness.training.speaker.bank import joined_speech

NAME = "read English, acted moods, and English and Mandarin on people's own devices"
EMPHASIS = {"ls": 1.0, "cr": 1.6}
ONE_SITTING = 0.25  # the emphasis on speakers whose two sessions are halves of one, and so too easy
HIGH_VOICE_HZ = 160
CLIPS = 12  # to a session


def calibration_population(kit: Path, held_out: dict[str, list[Path]]) -> tuple[Population, Array]:
    """Return the kit's reference speakers with those held out of training, and the emphasis on each.

    Speakers are paired within their corpus, and by sex where it is stated or else by the height of their voice.
    """
    readers = load_population(kit / "speech/reference")
    sessions = [Session(each.speaker, f"ls {each.group}", each.files) for each in readers.sessions]
    emphasis = [EMPHASIS["ls"]] * readers.speakers
    for name, files in held_out.items():
        parts = moods(files) if name[:2] == "cr" else [files[0::2], files[1::2]]
        high = median_pitch_hz(Sound(joined_speech(parts[0], 20))) > HIGH_VOICE_HZ
        sessions += [Session(len(emphasis), f"{name[:2]} {high}", tuple(part[:CLIPS])) for part in parts]
        emphasis.append(EMPHASIS.get(name[:2], ONE_SITTING))
    return Population(NAME, tuple(sessions), {}), np.array(emphasis)


def moods(files: Sequence[Path]) -> list[list[Path]]:
    """Sort an actor's files by mood. They are named `<actor>_<sentence>_<mood>_<level>`."""
    return [[file for file in files if f"_{mood}_" in file.name] for mood in ("NEU", "ANG", "SAD", "HAP", "FEA", "DIS")]
