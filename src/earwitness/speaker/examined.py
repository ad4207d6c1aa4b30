"""The exhibits of one or many comparisons, each analysed once however many sides it is on."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace

from earwitness.base.cache import Cache, stamp
from earwitness.base.errors import AudioError
from earwitness.base.progress import track
from earwitness.base.workers import MOST_THREADS, cores, threaded
from earwitness.exhibit.guard import guarded
from earwitness.exhibit.passages import Passages
from earwitness.exhibit.reader import Reader
from earwitness.exhibit.selection import Exhibit
from earwitness.speaker.diarisation.voices import Analysis, Voice
from earwitness.speaker.engines.engine import Engine
from earwitness.speaker.extraction import Extraction, extract_case

MOST_KEPT = 8  # exhibits whose audio stays in memory; the others are decoded again for a population or a report


@dataclass(frozen=True, eq=False)
class Examined:
    """An exhibit with its chosen voices. `key` is equal for the same choices in an unchanged file."""

    exhibit: Exhibit
    extraction: Extraction
    key: Hashable
    kept: Passages | None = None

    @property
    def passages(self) -> Passages:
        """Its speech, to be measured further."""
        return self.kept or Passages(Reader(self.exhibit))

    @property
    def analysis(self) -> Analysis:
        """Its analysis, with a reader from which a report can draw it."""
        return replace(self.extraction.analysis, reader=self.passages.reader)


def reading_key(exhibit: Exhibit) -> Hashable:
    """Return what an analysis depends on, which the choice of a voice is no part of."""
    choices = exhibit.channel, exhibit.ranges, exhibit.voices, exhibit.track, exhibit.format
    return stamp(exhibit.source), exhibit.title, choices


def chosen_voice(analysis: Analysis, number: int) -> Voice:
    """Return a voice by its number, or refuse."""
    if number > analysis.voices_found:
        raise AudioError(analysis.facts.file, f"holds {analysis.voices_found} voice(s), so there is no voice {number}")
    return analysis.voices[number - 1]


def examine(
    engine: Engine, known: Sequence[Exhibit], questioned: Sequence[Exhibit], cache: Cache
) -> dict[Exhibit, Examined | AudioError]:
    """Analyse both sides. The questioned come first, since their bands decide whether the known pass a telephone.

    A lone questioned recording is analysed beside the known ones, which is quicker unless it turns out narrow.
    """
    keys = {exhibit: reading_key(exhibit) for exhibit in (*questioned, *known)}
    wholes = {key: replace(exhibit, voice=None) for exhibit, key in keys.items()}
    kept = {key: Passages(Reader(wholes[key], keep=True)) for key in list(wholes)[:MOST_KEPT]}

    def extraction(key: Hashable, telephone: bool) -> Extraction:
        def extracted() -> Extraction:
            (found,) = extract_case(engine, [kept.get(key) or Passages(Reader(wholes[key]))], telephone=telephone)
            cache.values["analysis", key] = analysis = replace(found.analysis, reader=None)
            return replace(found, analysis=analysis)

        telephone |= ("extraction", engine.identity.sha256, key, True) in cache.values
        return cache.remembered(("extraction", engine.identity.sha256, key, telephone), extracted)

    def examined(exhibits: Iterable[Exhibit], telephone: bool) -> dict[Exhibit, Examined | AudioError]:
        own = list(dict.fromkeys(keys[exhibit] for exhibit in exhibits))
        count = min(cores(), MOST_THREADS)
        results = threaded(lambda key: guarded(wholes[key].title, extraction, key, telephone), own, count)
        found = dict(zip(own, track(results, "Analysing", len(own)), strict=True))
        return {
            each: guarded(each.title, _chosen, each, found[keys[each]], keys[each], kept.get(keys[each]))
            for each in exhibits
        }

    lone = len(questioned) == 1
    results = examined([*questioned, *(known if lone else ())], False)
    asked = (found.extraction for each in questioned if isinstance(found := results[each], Examined))
    narrow = any(voice.voice.conditions.narrow for each in asked for voice in each.voices)
    return results | examined(known, narrow) if narrow or not lone else results


def _chosen(exhibit: Exhibit, found: Extraction | AudioError, key: Hashable, kept: Passages | None) -> Examined:
    if isinstance(found, AudioError):
        raise found
    if exhibit.voice:
        only = found.voices[chosen_voice(found.analysis, exhibit.voice).number - 1]
        if only.problem:
            raise AudioError(exhibit.title, only.problem)
        found = replace(found, voices=(only,))
    return Examined(exhibit, found, (key, exhibit.voice), kept)
