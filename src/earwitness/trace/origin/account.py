"""A file's own account of itself, as findings."""

from collections.abc import Iterator, Mapping
from itertools import accumulate

from earwitness.audio.damage import DamageKind
from earwitness.audio.stream import Facts
from earwitness.audio.structure import Structure
from earwitness.trace.findings import Finding, finding
from earwitness.trace.origin.contradictions import DATE_TAGS, container_name, contradictions
from earwitness.trace.origin.writers import find_writers, software_tags
from earwitness.trace.signs import Sign

HISTORY_TAGS = {
    "Dates": (*DATE_TAGS, "xmp.ModifyDate"),
    "BWF history": ("coding_history", "originator_reference"),
    "iXML history": ("ixml.project", "ixml.scene", "ixml.take", "ixml.original_filename", "ixml.parent_filename"),
    "XMP history": ("xmp.History",),
    "Place": ("location", "com.apple.quicktime.location.ISO6709"),
}
TRACK_KINDS = {"vide": "video", "text": "text", "sbtl": "subtitle", "meta": "metadata", "tmcd": "timecode"}
PRIMING_S = 0.35  # the most that an edit list hides of an encoder's delay or padding
LONGEST_TEXT = 300  # characters of a tag


def origin_findings(
    facts: Facts, tags: Mapping[str, str], structure: Structure, *, coded_earlier: bool
) -> Iterator[Finding]:
    """Yield the format, the writers, the history, the contradictions, the edit list and the damage."""
    yield finding(Sign.FORMAT, _format(facts, structure))
    writers = find_writers(facts, tags, structure)
    for each in writers:
        yield finding(Sign.WRITER, f"points to {each.name}, {each.role} ({_short(each.clue)})")
    if not writers and facts.container != "array":
        named = "; ".join(f"tag {key}: {_short(text)}" for key, text in software_tags(tags).items() if text)
        yield finding(Sign.WRITER, f"names no known writer ({named})" if named else "nothing in it names its writer")
    for title, keys in HISTORY_TAGS.items():
        if stated := [f"{key} {_short(tags[key])}" for key in keys if tags.get(key, "").strip()]:
            yield finding(Sign.HISTORY, f"{title}, as stated: {'; '.join(stated)}")
    for sentence in contradictions(facts, tags, writers, coded_earlier=coded_earlier):
        yield finding(Sign.CONTRADICTION, sentence)
    yield from _edit_list(structure)
    for damage in facts.damage:
        sign = Sign.JOIN if damage.kind is DamageKind.JOIN else Sign.DAMAGE
        yield finding(sign, damage.detail, damage.start_s, damage.end_s)


def _short(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= LONGEST_TEXT else f"{text[:LONGEST_TEXT]}..."


def _format(facts: Facts, structure: Structure) -> str:
    parts = [f"{facts.codec} in {container_name(facts)}", f"{facts.sample_rate} Hz"]
    parts += [f"{facts.channels} channel{'s' * (facts.channels > 1)}"]
    parts += [f"{facts.bit_rate / 1000:.0f} kbit/s"] if facts.bit_rate else []
    parts += [f"{facts.duration_s:.1f} s"]
    parts += [f"audio track {facts.track} of {facts.tracks}"] if facts.tracks > 1 else []
    parts += [f"with a {TRACK_KINDS.get(kind, 'data')} track" for kind in dict.fromkeys(structure.others)]
    return ", ".join(parts) + (f"; laid out as {_short(', '.join(structure.parts))}" if structure.parts else "")


def _edit_list(structure: Structure) -> Iterator[Finding]:
    """An edit list can leave out sound that is still in the file. A length of 0 stands for all that is left."""
    edits = structure.edits
    starts_s = accumulate((edit.length_s for edit in edits), initial=0.0)
    reached_s = None
    for edit, start_s in zip(edits, starts_s, strict=False):
        if edit.stored_s is None:
            continue
        if reached_s is None and edit.stored_s > PRIMING_S:
            yield finding(Sign.HISTORY, f"the edit list hides the first {edit.stored_s:.1f} s of the stored sound")
        elif reached_s is not None and abs(edit.stored_s - reached_s) > PRIMING_S / 10:
            detail = f"the edit list jumps from {reached_s:.2f} s to {edit.stored_s:.2f} s of the stored sound"
            yield finding(Sign.EDIT_LIST, detail, start_s)
        reached_s = edit.stored_s + edit.length_s
    if reached_s and edits[-1].length_s and (hidden_s := (structure.stored_s or 0) - reached_s) > PRIMING_S:
        yield finding(Sign.HISTORY, f"the edit list stops {hidden_s:.1f} s before the end of the stored sound")
