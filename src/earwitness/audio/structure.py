"""How a file is put together, and the tags that FFmpeg does not hand on: the encoder's vendor, iXML and XMP."""

import re
import struct
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from xml.etree import ElementTree

from earwitness.audio.formats import chunked, mp4
from earwitness.audio.formats.file import File
from earwitness.audio.formats.signatures import after_tags, kind_at

END_BYTES = 1 << 18  # at either end of a file, where XML is sought
MOST_PARTS, MOST_EDITS, LONGEST_VENDOR = 200, 10_000, 200
VENDOR = re.compile(rb"(?:OpusTags|\x03vorbis)(.)\0\0\0", re.DOTALL)
IXML_FIELDS = (
    *("PROJECT", "SCENE", "TAKE", "TAPE", "NOTE", "FILE_UID", "ORIGINAL_FILENAME", "PARENT_FILENAME"),
    *("FILE_SAMPLE_RATE", "TRACK_COUNT"),
)
XMP_FIELDS = ("CreatorTool", "CreateDate", "ModifyDate")


@dataclass(frozen=True)
class Edit:
    """One entry of an MP4 edit list: `length_s` of the stored sound from `stored_s` on, or else of silence."""

    stored_s: float | None
    length_s: float


@dataclass(frozen=True)
class Structure:
    """`parts` names the outermost chunks or boxes in order, and `private` the boxes of user data in an MP4.

    `edits` is the edit list of the track, of which `stored_s` are in the file. `others` gives the kind of each MP4
    track that is not sound.
    """

    parts: tuple[str, ...] = ()
    private: tuple[str, ...] = ()
    tags: Mapping[str, str] = field(default_factory=dict)
    edits: tuple[Edit, ...] = ()
    stored_s: float | None = None
    others: tuple[str, ...] = ()


def read_structure(file: File, track: int) -> Structure:
    """Describe a file's first recording. What is damaged is left out."""
    start = after_tags(file, 0)
    head = file.read(0, END_BYTES)
    ends = head + file.read(max(file.size - END_BYTES, END_BYTES), END_BYTES)
    tags = {**_ixml(ends), **_xmp(ends)}
    match kind_at(file, start):
        case "chunked":
            family = chunked.FAMILIES[file.read(start, 4)]
            chunks = islice(family.chunking.chunks(file, start + family.first), MOST_PARTS)
            return Structure(tuple(_name(name) for name, _ in chunks if any(name)), tags=tags)
        case "mp4":
            return _movie(file, range(start, file.size), track, tags)
        case "ogg" if found := VENDOR.search(head):
            tags["vendor"] = _name(head[found.end() :][: found[1][0]])
        case "flac":
            tags |= _flac_vendor(file, start + 4)
    return Structure(tags=tags)


def _name(stored: bytes) -> str:
    return stored.decode("latin-1").strip("\0 ")


def _flac_vendor(file: File, place: int) -> dict[str, str]:
    for _ in range(MOST_PARTS):
        kind = file.number(place, 1)
        if kind & 0x7F == 4:
            return {"vendor": _name(file.read(place + 8, min(file.number(place + 4, 4, "little"), LONGEST_VENDOR)))}
        if kind & 0x80:
            break
        place += 4 + file.number(place + 1, 3)
    return {}


def _elements(stored: bytes, root: bytes) -> Iterator[ElementTree.Element]:
    """Parse from the root element on, so that no document type can define entities."""
    start = stored.find(b"<" + root)
    end = stored.find(b"</" + root + b">", start)
    if 0 <= start < end:
        try:
            yield from ElementTree.fromstring(stored[start : end + len(root) + 3].decode(errors="replace")).iter()
        except ElementTree.ParseError:
            return


def _ixml(stored: bytes) -> dict[str, str]:
    texts = [(each.tag, (each.text or "").strip()) for each in _elements(stored, b"BWFXML")]
    return {f"ixml.{name.lower()}": text for name, text in texts if text and name in IXML_FIELDS}


def _xmp(stored: bytes) -> dict[str, str]:
    """A property may be an attribute or an element."""
    tags: dict[str, str] = {}
    history = []
    for element in _elements(stored, b"x:xmpmeta"):
        pairs = [*element.attrib.items(), *((child.tag, child.text or "") for child in element)]
        own = {name.rpartition("}")[2]: text.strip() for name, text in pairs if text.strip()}
        tags |= {f"xmp.{name}": own[name] for name in XMP_FIELDS if name in own}
        if "action" in own:
            history.append(" ".join(own[name] for name in ("action", "softwareAgent", "when") if name in own))
    return tags | ({"xmp.History": "; ".join(history)} if history else {})


def _children(file: File, body: range) -> list[tuple[str, range]]:
    found = mp4.boxes_in(file, body.start, body.stop)
    return [(_name(name), range(start + 8, min(end, body.stop))) for name, start, end in found]


def _inside(file: File, body: range, *path: str) -> range:
    """Return the body of the first box on a path, which is empty if there is none."""
    for name in path:
        body = next((inner for own, inner in _children(file, body) if own == name), range(0))
    return body


def _clock(file: File, header: range) -> tuple[int, int]:
    """Return the ticks to a second, and the length in ticks, from the header of a movie or of a track's media."""
    width = 8 if file.number(header.start, 1) else 4
    place = header.start + 4 + 2 * width
    return (file.number(place, 4), file.number(place + 4, width)) if header else (0, 0)


def _movie(file: File, whole: range, track: int, tags: dict[str, str]) -> Structure:
    parts = tuple(dict.fromkeys(name for name, _ in _children(file, whole)))[:MOST_PARTS]
    movie = _inside(file, whole, "moov")
    private = dict(_children(file, _inside(file, movie, "udta"))[:MOST_PARTS])
    if date := private.get("date"):
        tags["date"] = _name(file.read(date.start, min(len(date), LONGEST_VENDOR)))
    tracks = [body for name, body in _children(file, movie) if name == "trak"]
    kinds = [_name(file.read(_inside(file, body, "mdia", "hdlr").start + 8, 4)) for body in tracks]
    sounds = [body for body, kind in zip(tracks, kinds, strict=True) if kind == "soun"]
    own = sounds[track - 1] if track <= len(sounds) else range(0)
    movie_rate, _ = _clock(file, _inside(file, movie, "mvhd"))
    rate, ticks = _clock(file, _inside(file, own, "mdia", "mdhd"))
    edits = _edits(file, _inside(file, own, "edts", "elst"), movie_rate, rate) if movie_rate and rate else ()
    others = tuple(kind for kind in kinds if kind != "soun")
    return Structure(parts, tuple(private), tags, edits, ticks / rate if rate and ticks else None, others)


def _edits(file: File, body: range, movie_rate: int, rate: int) -> tuple[Edit, ...]:
    entry = struct.Struct(">Qqi" if file.number(body.start, 1) else ">Iii")
    count = min(file.number(body.start + 4, 4), (len(body) - 8) // entry.size, MOST_EDITS)
    entries = entry.iter_unpack(file.read(body.start + 8, count * entry.size))
    return tuple(Edit(None if start < 0 else start / rate, length / movie_rate) for length, start, _ in entries)
