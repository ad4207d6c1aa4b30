"""The tag that `enhance` writes, by which its output is known again and refused as an exhibit."""

from collections.abc import Mapping

MARK = "earwitness-enhanced"  # stored in files, so it never changes
COMMENT = f"{MARK}: for listening only; examine the original"
REFUSAL = "was written by `enhance`, which changes the voice and the microphone's colour; use the original recording"


def is_marked(tags: Mapping[str, str]) -> bool:
    """Tell whether any tag holds the mark. Converters keep a comment under various names."""
    return any(MARK in value for value in tags.values())
