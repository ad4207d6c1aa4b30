"""One voice or one selection of a recording, as audio to listen to."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from earwitness.audio.ranges import Ranges, merge, within
from earwitness.audio.recording import Recording, Source
from earwitness.audio.stream import Audio, Block
from earwitness.base.brief import brief
from earwitness.base.cache import Cache
from earwitness.base.errors import AudioError
from earwitness.base.jobs import Job, checkpoint, running
from earwitness.base.records import PRIVATE
from earwitness.base.types import Array, PathLike
from earwitness.base.workers import single_threaded
from earwitness.enhance import mark
from earwitness.enhance.output import check_audio_output, write_audio
from earwitness.enhance.restore import NATIVE_S, restored
from earwitness.enhance.steps import Steps
from earwitness.exhibit.passages import Passages
from earwitness.exhibit.reader import Reader
from earwitness.exhibit.selection import Exhibit, as_exhibit
from earwitness.speaker.diarisation.voices import Analysis, Voice, analyse
from earwitness.speaker.examined import chosen_voice, reading_key

MARGIN_S = 0.15  # around a voice's turns, for their soft starts and ends
GAP_S, FADE_S = 0.3, 0.005  # so that a cut is heard as one, and does not click
COMMENT = "excerpt made by earwitness: parts of a recording, joined by silence; examine the original"


@dataclass(frozen=True, eq=False)
class Excerpt:
    """`ranges` are the seconds of the original that are heard, in order. Without `out`, `audio` holds the samples."""

    out: Path | None
    duration_s: float
    ranges: Ranges
    steps: tuple[str, ...]
    audio: Recording | None = field(metadata=PRIVATE)

    __repr__ = brief


def excerpt(
    recording: Source | Exhibit,
    out: PathLike | None = None,
    *,
    enhance: bool = False,
    cache: Cache | None = None,
    job: Job | None = None,
) -> Excerpt:
    """Cut out an exhibit's chosen voice, times, track or channel, with a short silence at each cut.

    The samples are the recording's own, at its rate, unless `enhance` restores them as `enhance_speech` does.
    """
    exhibit, steps = as_exhibit(recording), Steps()
    if out is not None:
        check_audio_output(out, [exhibit.path] if exhibit.path else [])
    with running(job):
        if exhibit.voice:
            exhibit = _voice_as_times(exhibit, cache or Cache())
        audio, heard = Reader(exhibit).audio(), list[tuple[float, float]]()
        blocks = cut_out(audio, exhibit.ranges, heard)
        blocks = restored(blocks, steps, name=exhibit.title) if enhance else blocks
        if out is None:
            kept = list(blocks)
            whole = Recording(np.concatenate([each.samples for each in kept]), kept[0].sample_rate, exhibit.title)
        else:
            write_audio(out, blocks, mark.COMMENT if enhance or mark.is_marked(audio) else COMMENT, deep=not enhance)
    ranges = tuple((round(start, 3), round(end, 3)) for start, end in merge(heard))
    duration_s = round(sum(end - start for start, end in ranges) + GAP_S * (len(ranges) - 1), 2)
    where = [f"track {audio.track} of {audio.tracks}"] if audio.tracks > 1 else []
    where += [f"channel {audio.channel}"] if audio.channel else []
    told = (*where, *steps.sentences())
    return Excerpt(None if out is None else Path(out), duration_s, ranges, told, whole if out is None else None)


def turns(analysis: Analysis, voice: Voice) -> Ranges:
    """Return a voice's times with a margin, which stops at the chosen times and at other voices on its channel."""
    place = voice.track, voice.channel
    rivals = (each for each in analysis.voices if each.number != voice.number and (each.track, each.channel) == place)
    others, chosen = merge(span for each in rivals for span in each.ranges), analysis.chosen_times or ((0, np.inf),)
    wide = merge((max(start - MARGIN_S, 0), end + MARGIN_S) for start, end in voice.ranges)
    edges = np.unique([time for own in (wide, others, voice.ranges, chosen) for span in own for time in span])
    middles = (edges[:-1] + edges[1:]) / 2
    kept = within(chosen, middles) & (within(voice.ranges, middles) | within(wide, middles) & ~within(others, middles))
    return merge(zip(edges[:-1][kept].tolist(), edges[1:][kept].tolist(), strict=True))


def cut_out(audio: Audio, ranges: Ranges | None, heard: list[tuple[float, float]]) -> Iterator[Block]:
    """Yield some times of a track at its own rate, add them to `heard`, and read no further than the last."""
    position, end_s, spans_s = 0, 0.0, np.array(ranges or [(0, np.inf)])
    for block in audio.native_blocks(NATIVE_S):
        checkpoint()
        rate, low, high = block.sample_rate, block.start, block.start + len(block.samples)
        spans, pieces, end_s = np.rint(spans_s * rate), list[Array](), high / rate
        for start, end in spans[np.minimum(spans[:, 1], high) > np.maximum(spans[:, 0], low)]:
            places = np.arange(int(max(start, low)), int(min(end, high)))
            if heard and start >= low:
                pieces.append(np.zeros((round(GAP_S * rate), block.samples.shape[1]), np.float32))
            fade = np.minimum(places + 1 - (start or -np.inf), end - places) / (FADE_S * rate)
            pieces.append(block.samples[places - low] * np.minimum(fade, 1).astype(np.float32)[:, None])
            heard.append((int(places[0]) / rate, int(places[-1] + 1) / rate))
        if pieces:
            yield Block(position, np.concatenate(pieces), rate)
            position += sum(map(len, pieces))
        if spans[-1, 1] <= high:
            break
    if not heard:
        late = ranges and ranges[0][0] >= end_s
        cause = (
            f"is {end_s:.1f} s long, so the chosen times lie past its end" if late else "has no sample in those times"
        )
        raise AudioError(audio.name, cause)


def _voice_as_times(exhibit: Exhibit, cache: Cache) -> Exhibit:
    def analysed() -> Analysis:
        with single_threaded():
            return replace(analyse(Passages(Reader(exhibit)), None)[0], reader=None)

    assert exhibit.voice is not None
    analysis = cache.remembered(("analysis", reading_key(exhibit)), analysed)
    voice = chosen_voice(analysis, exhibit.voice)
    channel = exhibit.channel or voice.channel
    return replace(exhibit, voice=None, times=turns(analysis, voice), track=voice.track, channel=channel)
