"""The programs and devices that a file's tags, structure and name point to."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from pathlib import PurePath

from earwitness.audio.stream import Facts
from earwitness.audio.structure import Structure
from earwitness.enhance.mark import MARK


class Role(StrEnum):
    """What a writer does to a recording."""

    PHONE = "a phone's recorder"
    RECORDER = "a field recorder"
    BROWSER = "a browser's recorder"
    MESSENGER = "a messenger"
    SYSTEM = "which both recorders and editors use"
    CONVERTER = "a converter or an encoder"
    EDITOR = "an editor"


RECORDS = (Role.PHONE, Role.RECORDER)
SOFTWARE_TAG = re.compile(
    r"encoder|encoded.by|encoding|software|vendor$|handler_name|coding_history|creatortool|history|\.(make|model)$"
    r"|^com\.android\.|^TSS",
    re.IGNORECASE,
)
EDITORS = (
    r"Audacity|Adobe (?:Audition|Premiere|Soundbooth|Media Encoder)|Pro ?Tools|REAPER|Nuendo|Cubase|WaveLab|Logic Pro"
    r"|GarageBand|Sound Forge|GoldWave|iZotope|ocenaudio|FL Studio|Ableton|Pyramix|Sequoia|Samplitude|DaVinci Resolve"
    r"|Final Cut|iMovie|Descript\b|Sound Grinder|WavePad|Hindenburg|Cool ?Edit|TwistedWave|CapCut"
)
RECORDERS = r"ZOOM\b[\w ]*|TASCAM|Zaxcom|Aaton|Nagra|Edirol|Marantz|OLYMPUS|SONY (?:IC|PCM)|Metacorder"
CONVERTERS = r"LAME|SoX\b|HandBrake|iTunes|mkvmerge|GStreamer|libsndfile|libFLAC|libVorbis"
# Patterns for clues, which are lines such as `tag encoder: Lavf58`. Without a name, the text that fits is the name.
WRITERS = (
    (r"^tag .*com\.apple\.VoiceMemos", "Apple's Voice Memos", Role.PHONE),
    (r"^tag com\.apple\.quicktime\.model: iP", "the camera of an iPhone or iPad", Role.PHONE),
    (r"^box vrdt$", "Samsung's Voice Recorder", Role.PHONE),
    (r"^tag com\.android\.|^tag handler_name: SoundHandle$", "Android's media library", Role.SYSTEM),
    (r"^tag handler_name: (?:Core Media|Apple Sound)", "Apple's media library", Role.SYSTEM),
    (r"^tag [^:]*: Sound Dev", "Sound Devices", Role.RECORDER),
    (rf"^tag [^:]*: (?P<name>{RECORDERS})", "", Role.RECORDER),
    (r"^tag [^:]*: Chrome$", "Chrome", Role.BROWSER),
    (r"^tag [^:]*: (?:Mozilla|QTmuxingAppLibWebM)", "Firefox", Role.BROWSER),
    (r"^tag [^:]*: WhatsApp", "WhatsApp", Role.MESSENGER),
    (r"^name: (?:(?:PTT|AUD|VID)-\d{8}-WA\d|WhatsApp (?:Audio|Ptt|Video))", "WhatsApp", Role.MESSENGER),
    (r"^tag vendor: (?:libopus unknown-fixed|tweb$|telegram)", "Telegram", Role.MESSENGER),
    (r"^name: audio_\d{4}-\d\d-\d\d_\d\d-", "Telegram", Role.MESSENGER),
    (r"^name: signal-\d{4}-\d\d-\d\d-", "Signal", Role.MESSENGER),
    (r"^container: silk", "WeChat or QQ", Role.MESSENGER),
    (r"^tag .*\b(?:Lav[fc]|ffmpeg)", "FFmpeg", Role.CONVERTER),
    (r"^tag .*produced by Google", "YouTube or another of Google's services", Role.CONVERTER),
    (rf"^tag .*?\b(?P<name>{CONVERTERS})", "", Role.CONVERTER),
    (rf"^tag .*?\b(?P<name>{EDITORS})", "", Role.EDITOR),
    (r"^chunk (?:regn|elm1|DGDA)$", "Pro Tools", Role.EDITOR),
    (r"^chunk LGWV$", "Logic Pro", Role.EDITOR),
    (rf"^tag .*{MARK}", "earwitness enhance", Role.EDITOR),
)
LONGEST_CLUE = 2_000  # characters


@dataclass(frozen=True)
class Writer:
    """A program or a device, and the first `clue` that points to it."""

    name: str
    role: Role
    clue: str


def software_tags(tags: Mapping[str, str]) -> dict[str, str]:
    """Return the tags that name software or a device. A title or a comment may name anything."""
    chosen = {key: text for key, text in tags.items() if SOFTWARE_TAG.search(key) or MARK in text}
    return {key: " ".join(text[:LONGEST_CLUE].split()) for key, text in chosen.items()}


def find_writers(facts: Facts, tags: Mapping[str, str], structure: Structure) -> list[Writer]:
    """List the writers, from those that record to those that edit."""
    clues = [
        *(f"tag {key}: {text}" for key, text in software_tags(tags).items()),
        *(f"chunk {name}" for name in structure.parts),
        *(f"box {name}" for name in structure.private),
        f"container: {facts.container}",
        f"name: {PurePath(facts.file).name}",
    ]
    writers: dict[str, Writer] = {}
    for pattern, known, role in WRITERS:
        for clue in clues:
            if found := re.search(pattern, clue, re.IGNORECASE):
                name = known or found["name"].strip()
                writers.setdefault(name.lower(), Writer(name, role, clue))
    return [*writers.values()]
