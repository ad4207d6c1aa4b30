"""The speech that the shipped speaker network learns from: the kit's LibriSpeech readers and eight public repositories.

`clones` is a folder with a checkout of each repository that the data kit's README lists, under the repository's name.
The kit's own Common Voice and speechocean762 speakers are left out, since the repositories hold them under other names.
"""

import csv
import hashlib
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from earwitness.audio.corpus import labelled

COMMON_VOICE = {
    "rsample-100-cv-corpus-6.1-2020-12-11": "cv",
    "mychinesemultipa": "zh",
    "whisper": "en",
    "SR": "fa",
    "18": "en",
}
LAST_TRAINING_ACTOR, LAST_CALIBRATION_ACTOR = 1_051, 1_067  # CREMA-D's later actors are for evaluation alone
HELD_OUT = {"zh": 24, "so": 24, "en": 16, "sc": 24}  # speakers of each corpus, which the network never hears
FEWEST_HELD_OUT_CLIPS = 10


@dataclass(frozen=True)
class Corpus:
    """Each speaker's clips. The first two letters of a name say which corpus the speaker is from."""

    training: dict[str, list[Path]]
    held_out: dict[str, list[Path]]


def public_corpus(kit: Path, clones: Path) -> Corpus:
    """List the speakers, and hold out some of each domain for calibration."""
    speakers = {name: files for name, files in labelled(kit / "speech/train", "speaker").items() if name[:2] == "ls"}
    speakers |= _common_voice(clones)
    speakers |= {f"so{name}": files for name, files in labelled(clones / "speechocean762/WAVE", "speaker").items()}
    speakers |= _by_prefix("sc", clones / "speech_command")
    actors = _by_prefix("cr", clones / "Master")
    speakers |= {name: files for name, files in actors.items() if int(name[2:]) <= LAST_CALIBRATION_ACTOR}
    held = [name for name in speakers if name[:2] == "cr" and int(name[2:]) > LAST_TRAINING_ACTOR]
    for prefix, count in HELD_OUT.items():
        own = [name for name, files in speakers.items() if name[:2] == prefix and len(files) >= FEWEST_HELD_OUT_CLIPS]
        held += sorted(own, key=_shuffled)[:count]
    mixed = {name: sorted(files, key=lambda file: _shuffled(file.name)) for name, files in speakers.items()}
    return Corpus({name: files for name, files in mixed.items() if name not in held}, {n: mixed[n] for n in held})


def _shuffled(name: str) -> bytes:
    return hashlib.sha256(name.encode()).digest()


def _by_prefix(corpus: str, folder: Path) -> dict[str, list[Path]]:
    """Group files that are named `<speaker>_<anything>.wav`."""
    speakers = defaultdict(list)
    for file in sorted(folder.rglob("*_*.wav")):
        speakers[corpus + file.name.partition("_")[0]].append(file)
    return speakers


def _common_voice(clones: Path) -> dict[str, list[Path]]:
    """Join the sets by `client_id`. A speaker belongs to the last set that has them."""
    clips: dict[str, dict[str, Path]] = defaultdict(dict)
    corpora = {}
    for repository, corpus in COMMON_VOICE.items():
        present = {file.name: file for file in (clones / repository).rglob("*.mp3")}
        for table in sorted((clones / repository).rglob("*.tsv")):
            with table.open(encoding="utf-8", newline="") as file:
                for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
                    if row.get("client_id") and row.get("path") in present:
                        clips[row["client_id"]][row["path"]] = present[row["path"]]
                        corpora[row["client_id"]] = corpus
    return {corpora[client] + client[:16]: list(own.values()) for client, own in sorted(clips.items())}
