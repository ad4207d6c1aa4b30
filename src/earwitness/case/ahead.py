"""Reading a case's speech before anyone asks for its comparison."""

from earwitness.base.cache import Cache
from earwitness.case.contents import Contents
from earwitness.speaker.engines.engine import load_engine
from earwitness.speaker.examined import examine


def read_ahead(contents: Contents, cache: Cache) -> None:
    """Leave the voiceprints of both sides in the cache. A recording that is refused is left for the comparison."""
    sides = (contents.known, contents.questioned)
    known, questioned = ([each.exhibit() for subject in side for each in subject.selections] for side in sides)
    examine(load_engine(contents.engine), known, questioned, cache)
