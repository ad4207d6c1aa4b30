"""The record of one reading of an exhibit, which comparisons, populations, devices and reports all use."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from earwitness.audio.damage import Damage, DamageKind
from earwitness.audio.ranges import Ranges
from earwitness.audio.stream import Facts
from earwitness.base.brief import brief
from earwitness.base.errors import AudioError
from earwitness.base.records import PRIVATE
from earwitness.enhance.treatment import Method, Treatment
from earwitness.exhibit.reader import Reader
from earwitness.features.quality import Conditions
from earwitness.models.file import shipped_model

SILENT_DBFS = -200
MONO = Treatment(Method.MONO)


@dataclass(frozen=True)
class Track:
    """An audio track that was read. `repeated_s` is its speech that was left out, having been met already."""

    facts: Facts
    treatments: tuple[Treatment, ...]
    repeated_s: float

    def __str__(self) -> str:
        parts = [*map(str, self.treatments)]
        if self.repeated_s:
            parts.append(f"{self.repeated_s:.1f} s of speech left out, as it repeats an earlier track or channel")
        return "; ".join(parts) or "no speech in any channel"


@dataclass(frozen=True, eq=False)
class Reading:
    """What an exhibit holds. `facts` are those of the first of `tracks_read`; the rest covers them all.

    `channels` says in words what was done with tracks and channels, and `channel` names the one used, if only one was.
    `models` gives the SHA-256 of each model that the reading depends on. `reader` gives the audio again, for its
    background, for a picture, or as it is stored; it is None for an array, which a batch must not hold on to.
    """

    facts: Facts
    tracks_read: tuple[Track, ...]
    channels: str
    channel: int | None
    chosen_times: Ranges | None
    speech: Ranges
    conditions: Conditions
    damage: tuple[Damage, ...]
    enhanced: bool
    models: Mapping[str, str]
    reader: Reader | None = field(repr=False, metadata=PRIVATE)

    __repr__ = brief

    def track(self, number: int) -> Track:
        """Return one of the tracks that were read."""
        return next(each for each in self.tracks_read if each.facts.track == number)

    @property
    def duration_s(self) -> float:
        """The length of the longest track."""
        return max(each.facts.duration_s for each in self.tracks_read)

    def emptiness(self) -> AudioError | None:
        """Return the refusal for a recording in which there was nothing to listen to."""
        if all(each.facts.peak_dbfs <= SILENT_DBFS for each in self.tracks_read):
            return AudioError(self.facts.file, "is silent")
        if self.chosen_times and self.chosen_times[0][0] >= self.duration_s:
            return AudioError(self.facts.file, f"is {self.duration_s:.1f} s long, so the chosen times lie past its end")
        return None


def record(
    reader: Reader,
    treatments: Mapping[int, Iterable[Treatment]],
    speech: Ranges,
    conditions: Conditions,
    repeated_s: Mapping[int, float] | None = None,
) -> Reading:
    """Describe an exhibit once the tracks in `treatments` have been read to their end."""
    tracks = tuple(
        _track(reader.audio(number).facts, own, (repeated_s or {}).get(number, 0)) for number, own in treatments.items()
    )
    facts = tracks[0].facts
    used = {1 if each == MONO else each.channel for track in tracks for each in track.treatments}
    prefix = {each.facts.track: f"track {each.facts.track}: " if facts.tracks > 1 else "" for each in tracks}
    damage = [replace(d, detail=prefix[each.facts.track] + d.detail) for each in tracks for d in each.facts.damage]
    damage += [
        Damage(DamageKind.UNDECODABLE, 0, facts.duration_s, f"track {number} was left out: it {error.cause}")
        for number, error in reader.unread.items()
    ]
    return Reading(
        facts=facts,
        tracks_read=tracks,
        channels="; ".join(prefix[each.facts.track] + str(each) for each in tracks),
        channel=used.pop() if len(used) == 1 else None,
        chosen_times=reader.ranges,
        speech=speech,
        conditions=conditions,
        damage=tuple(damage),
        enhanced=reader.enhanced,
        models={"speech detector": shipped_model("presence", "presence").sha256},
        reader=reader if reader.exhibit.path else None,
    )


def _track(facts: Facts, treatments: Iterable[Treatment], repeated_s: float) -> Track:
    return Track(facts, tuple(MONO if facts.channels == 1 else each for each in treatments), repeated_s)
