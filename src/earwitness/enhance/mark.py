"""The tag that `enhance` writes, by which its output is known again and refused as an exhibit."""

from pathlib import Path

from earwitness.audio.stream import Audio

MARK = "earwitness-enhanced"  # stored in files, so it never changes
COMMENT = f"{MARK}: for listening only; examine the original"
REFUSAL = "was written by `enhance`, which changes the voice and the microphone's colour; use the original recording"
END_BYTES = 1 << 16  # at either end of a file, where containers keep their tags


def is_marked(audio: Audio) -> bool:
    """Tell whether any tag holds the mark. Converters keep a comment under various names."""
    if not isinstance(audio.source, Path):
        return False
    with audio.source.open("rb") as file:  # parsing every file's tags would slow a batch of short ones
        head = file.read(END_BYTES)
        file.seek(max(audio.source.stat().st_size - END_BYTES, 0))
        ends = head + file.read(END_BYTES)
    return MARK.encode() in ends and any(MARK in value for value in audio.tags().values())
