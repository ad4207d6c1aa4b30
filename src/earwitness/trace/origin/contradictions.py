"""Where what a file says of itself disagrees with itself, or with its sound."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import PurePath

from earwitness.audio.stream import Facts
from earwitness.trace.origin.writers import RECORDS, Role, Writer, software_tags

CONTAINERS = {
    **dict.fromkeys((".m4a", ".mp4", ".mov", ".3gp", ".3ga"), "mp4"),
    **dict.fromkeys((".ogg", ".oga", ".opus"), "ogg"),
    **dict.fromkeys((".webm", ".mkv", ".mka"), "matroska"),
    **{f".{name}": name for name in ("wav", "mp3", "aac", "flac", "amr", "caf")},
}
DATE_TAGS = ("date", "creation_time", "com.apple.quicktime.creationdate", "xmp.CreateDate")
UNSET_YEARS = (1904, 1970)  # the zeros of clocks
FFMPEG_YEARS = {54: 2012, 55: 2013, 56: 2014, 57: 2015, 58: 2017, 59: 2021, 60: 2023, 61: 2024, 62: 2025}
SLACK_S = 2.0  # between lengths, and between times that are given to the second


def container_name(facts: Facts) -> str:
    """Name a family of containers once. FFmpeg lists all its members."""
    return "mp4" if "mp4" in facts.container else facts.container.partition(",")[0]


def contradictions(
    facts: Facts, tags: Mapping[str, str], writers: Sequence[Writer], *, coded_earlier: bool
) -> Iterator[str]:
    """Yield a sentence for each."""
    suffix, container = PurePath(facts.file).suffix.lower(), container_name(facts)
    if facts.container != "array" and CONTAINERS.get(suffix, container) != container:
        yield f"the name ends in {suffix}, but the container is {container}"
    recorder = next((each for each in writers if each.role in RECORDS), None)
    later = [each.name for each in writers if each.role in (Role.CONVERTER, Role.EDITOR)]
    if recorder and later:
        yield f"it names {recorder.name} as its recorder, but {' and '.join(later)} wrote it too"
    if recorder and coded_earlier:
        yield f"it names {recorder.name} as its recorder, but its sound had been coded before"
    yield from _of_format(facts, tags)
    yield from _of_dates(facts, tags)


def _of_format(facts: Facts, tags: Mapping[str, str]) -> Iterator[str]:
    last_rate = re.findall(r"\bF=(\d{1,9})", tags.get("coding_history", ""))[-1:]
    claims = [
        ("the coding history ends at {} Hz", "".join(last_rate), facts.sample_rate),
        ("iXML gives {} Hz", tags.get("ixml.file_sample_rate", ""), facts.sample_rate),
        ("iXML gives {} channels", tags.get("ixml.track_count", ""), facts.channels),
    ]
    for sentence, stated, actual in claims:
        if re.fullmatch(r"[0-9]{1,9}", stated) and int(stated) != actual:
            yield f"{sentence.format(int(stated))}, but the sound has {actual}"
    if found := re.match(r"\s*(?:\w{8} ){3}([0-9A-F]{16})\b", tags.get("iTunSMPB", "")):
        stated_s = int(found[1], 16) / facts.sample_rate
        # HE-AAC may count its samples at half the rate.
        if stated_s and min(abs(each * stated_s - facts.duration_s) for each in (1, 2)) > SLACK_S / 4:
            yield f"the encoder counted {stated_s:.1f} s (tag iTunSMPB), but the sound lasts {facts.duration_s:.1f} s"


def _of_dates(facts: Facts, tags: Mapping[str, str]) -> Iterator[str]:
    years = [int(tags[key][:4]) for key in DATE_TAGS if re.match(r"[12][0-9]{3}[-:]", tags.get(key, ""))]
    if years := [year for year in years if year not in UNSET_YEARS]:
        for name, year in _releases(tags):
            if year > max(years):
                yield f"it is dated {max(years)}, but {name}, which wrote it, dates from {year}"
    began, closed = (_moment(tags.get(key, "")) for key in ("date", "creation_time"))
    if "VoiceMemos" in tags.get("encoder", "") and began and closed:
        passed_s = (closed - began).total_seconds()
        if abs(passed_s) > SLACK_S and passed_s < facts.duration_s - SLACK_S:
            yield f"it was written {passed_s:.0f} s after recording began, but lasts {facts.duration_s:.0f} s"
    created, changed = (_moment(tags.get(key, "")) for key in ("xmp.CreateDate", "xmp.ModifyDate"))
    if created and changed and (created - changed).total_seconds() > SLACK_S:
        yield f"XMP says that it was changed at {changed}, before it was created at {created}"


def _releases(tags: Mapping[str, str]) -> Iterator[tuple[str, int]]:
    """Yield each version that the tags name, with the year before which it did not exist."""
    text = " ".join(f"{key} {value}" for key, value in software_tags(tags).items())
    if found := re.search(r"\biOS ([0-9]{1,2})\b", text):  # numbered by the year after its release from 26 on
        yield found[0], int(found[1]) + (1999 if int(found[1]) >= 26 else 2006)
    if (found := re.search(r"android\.version ([0-9]{1,2})\b", text)) and int(found[1]) >= 5:
        yield f"Android {found[1]}", 2009 + int(found[1])
    if (found := re.search(r"\bLavf([0-9]{2})\.", text)) and int(found[1]) in FFMPEG_YEARS:
        yield f"FFmpeg's Lavf{found[1]}", FFMPEG_YEARS[int(found[1])]


def _moment(text: str) -> datetime | None:
    """Read a time that states its zone."""
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    return moment if moment.tzinfo else None
