"""What `trace` returns: findings on one timeline, and a list of what was looked for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from earwitness.audio.stream import Facts
from earwitness.base.brief import brief
from earwitness.base.records import PRIVATE
from earwitness.base.types import Array
from earwitness.trace.signs import DESCRIBES, SIGNS, Kind, Sign, Topic, on_untouched

EDITS = (Kind.CUT, Kind.COPY, Kind.MICROPHONE)
CAUTION = "Finding no sign of editing does not show that a recording is unedited."


@dataclass(frozen=True)
class Finding:
    """One sign, in seconds of the recording. What concerns the whole file has no times.

    `detail` says what was measured, `innocent` what else can cause it, and `on_untouched` how often it shows in
    recordings that nobody edited. `other_s` is where the other occurrence of a copy starts, and `reference_s` is the
    second of the mains reference at which the file starts.
    """

    kind: Kind
    sign: Sign
    start_s: float | None
    end_s: float | None
    detail: str
    innocent: str
    on_untouched: str
    other_s: float | None = None
    reference_s: float | None = None

    @property
    def has_rate(self) -> bool:
        """Whether `on_untouched` speaks of a rate. It does not for what merely describes the file."""
        return self.on_untouched != DESCRIBES


def finding(
    sign: Sign,
    detail: str,
    start_s: float | None = None,
    end_s: float | None = None,
    *,
    other_s: float | None = None,
    reference_s: float | None = None,
) -> Finding:
    """Describe a sign. Without `end_s` it is a point."""
    times = (start_s, start_s if end_s is None else end_s, other_s, reference_s)
    start_s, end_s, other_s, reference_s = (None if each is None else round(float(each), 2) for each in times)
    about = SIGNS[sign]
    return Finding(about.kind, sign, start_s, end_s, detail, about.innocent, on_untouched(sign), other_s, reference_s)


@dataclass(frozen=True)
class Check:
    """Something that `trace` looks for. Where it could not, `done` is false; `note` gives the reason or a limit."""

    name: Topic
    done: bool = True
    note: str = ""


@dataclass(frozen=True, eq=False)
class HumTrack:
    """The grid's frequency at `times_s`, NaN where the hum is lost, and that of the reference where it fits."""

    nominal_hz: int
    harmonics: tuple[int, ...]
    times_s: Array
    hertz: Array
    reference_hz: Array | None = None


@dataclass(frozen=True, eq=False)
class Trace:
    """The answer for one recording. A refused one has only `file` and `problem`.

    `findings` start with those on the whole file, and go on in order of time. `levels_db` is the level in even steps
    from start to end, for a picture.
    """

    file: str
    problem: str = ""
    facts: Facts | None = None
    findings: Sequence[Finding] = ()
    checks: Sequence[Check] = ()
    tags: Mapping[str, str] = field(default_factory=dict)
    hum: HumTrack | None = None
    levels_db: Array | None = field(default=None, repr=False, metadata=PRIVATE)
    models: Mapping[str, str] = field(default_factory=dict, metadata=PRIVATE)

    _gist = ("file", "summary")
    __repr__ = brief

    @property
    def edits(self) -> list[Finding]:
        """The findings that may be edits: cuts, copies and changes of microphone."""
        return [each for each in self.findings if each.kind in EDITS]

    @property
    def summary(self) -> str:
        """One sentence on the signs of editing."""
        if self.problem:
            return f"It was not examined: it {self.problem}."
        if not self.edits:
            return f"The checks that could be made found no cut, copy or change of microphone. {CAUTION}"
        kinds = [each.kind for each in self.edits]
        names = ("a cut", "a copy", "a change of microphone")
        counts = [(kinds.count(kind), name) for kind, name in zip(EDITS, names, strict=True) if kind in kinds]
        listed = ", ".join(f"{count} sign{'s' * (count > 1)} of {name}" for count, name in counts)
        return f"Found {listed}. Each is a place to examine, and can have an innocent cause."


@dataclass(frozen=True, eq=False)
class Traces:
    """The answers, in the order of the recordings.

    `mains` and `models` give the SHA-256 of each file of the reference, and of each network.
    """

    results: Sequence[Trace]
    mains: Mapping[str, str] = field(default_factory=dict)
    models: Mapping[str, str] = field(default_factory=dict)

    __repr__ = brief
