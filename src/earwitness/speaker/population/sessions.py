"""A relevant population: speakers in `<speaker>/<session>` folders, where a session is a file or a folder of files."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from earwitness.audio.corpus import labelled
from earwitness.audio.damage import Damage
from earwitness.audio.recording import RATE
from earwitness.base.errors import AudioError, EarwitnessError
from earwitness.base.files import sha256
from earwitness.base.lazy import lazy
from earwitness.base.tables import column_name, read_table
from earwitness.base.types import Array, PathLike
from earwitness.base.workers import threaded
from earwitness.exhibit.guard import guarded
from earwitness.exhibit.passages import Passages
from earwitness.exhibit.reader import Reader
from earwitness.exhibit.selection import Exhibit
from earwitness.features.presence import Sound

FEWEST_SPEAKERS = 10  # with two sessions or more
MOST_SESSIONS = 4  # of one speaker, so that none outweighs the rest
SESSION_S = 60
MOST_TRIALS = 200_000  # of different speakers
BABBLE_TALKERS = 12
MOST_NAMED = 3  # causes, in a refusal
SEXES = {"female": "f", "male": "m"}


@dataclass(frozen=True, eq=False)
class SessionSpeech:
    """A session's speech, the codec that it was stored in, and the damage of the files read to their end."""

    sound: Sound
    codec: str
    damage: Mapping[str, tuple[Damage, ...]]


@dataclass(frozen=True)
class Session:
    """One sitting of a speaker, who is numbered from 0. Only speakers of the same `group` are compared."""

    speaker: int
    group: str
    files: tuple[Path, ...]
    name: str = ""  # the speaker's

    def read(self) -> tuple[Sound, str]:
        """Return about the first minute in which someone speaks, and the codec that it was stored in."""
        found = self.speech()
        return found.sound, found.codec

    def speech(self) -> SessionSpeech:
        """Read about the first minute in which someone speaks."""
        sounds: list[Sound] = []
        damage: dict[str, tuple[Damage, ...]] = {}
        for file in self.files:
            reader = Reader(Exhibit(file))
            if passage := next(iter(Passages(reader)), None):
                reader.refuse_enhanced()
                audio = reader.audio(passage.track)
                sounds.append(passage.sound)
                if passage.track in reader.finished and audio.facts.damage:
                    damage[audio.name] = audio.facts.damage
            if sum(len(sound.signal) for sound in sounds) >= SESSION_S * RATE:
                break
        if not sounds:
            raise AudioError(str(self.files[0]), "holds no speech")
        joined = sounds[0] if len(sounds) == 1 else Sound(np.concatenate([sound.signal for sound in sounds]))
        return SessionSpeech(joined, audio.codec, damage)


@dataclass(frozen=True)
class Population:
    """`hashes` names every file of the sessions by its SHA-256. `kept` holds those that were read for babble."""

    name: str
    sessions: tuple[Session, ...]
    hashes: Mapping[str, Path]
    kept: dict[Session, SessionSpeech] = field(default_factory=dict, repr=False, compare=False)

    @property
    def speakers(self) -> int:
        """The number of speakers."""
        return len({session.speaker for session in self.sessions})

    @lazy
    def talkers(self) -> list[Array]:
        """The speech of some sessions, evenly spread, to make babble of."""
        spread = self.sessions[:: -(-len(self.sessions) // BABBLE_TALKERS)]
        results = threaded(lambda session: guarded(str(session.files[0]), session.speech), spread)
        for session, found in zip(spread, results, strict=True):
            if isinstance(found, SessionSpeech):  # a refusal is reported where the session is scored
                self.kept[session] = replace(found, sound=Sound(found.sound.signal))
        return [each.sound.signal for each in self.kept.values()]

    @property
    def pairing(self) -> str:
        """Which pairs are scored, in words."""
        within = "of the same sex" if any(session.group for session in self.sessions) else "whatever their sex"
        return f"Same-speaker pairs are always of two sessions. Different speakers are paired {within}."

    def pair(self, known: Array, questioned: Array) -> tuple[Array, Array]:
        """Pair samples, given by their sessions' places, across sessions. Return places in both arguments."""
        speakers = np.array([session.speaker for session in self.sessions])
        groups = np.unique([session.group for session in self.sessions], return_inverse=True)[1]
        rng, share = np.random.default_rng(0), MOST_TRIALS * (groups.max() + 1) / (len(known) * len(questioned))
        partners = [
            np.flatnonzero(
                (questioned != place)
                & (groups[questioned] == groups[place])
                & ((speakers[questioned] == speakers[place]) | (rng.random(len(questioned)) < share))
            )
            for place in known
        ]
        return np.repeat(np.arange(len(known)), [len(each) for each in partners]), np.concatenate(partners)

    def speaker_numbers(self, places: Array) -> Array:
        """Return the speaker of each session given by its place."""
        numbers: Array = np.array([session.speaker for session in self.sessions])[places]
        return numbers

    def pair_numbers(self, first: Array, second: Array) -> Array:
        """Give each pair of sessions' places a number, the same whichever side each is on."""
        numbers: Array = np.minimum(first, second) * len(self.sessions) + np.maximum(first, second)
        return numbers

    def check(self, usable: Array | None = None, left_out: Sequence[str] = ()) -> None:
        """Refuse a population with too few second sessions, counting only the places in `usable` if given.

        `left_out` gives the causes for which others do not count.
        """
        sessions = self.sessions if usable is None else [self.sessions[place] for place in np.unique(usable)]
        counts = Counter(session.speaker for session in sessions)
        twice = sum(count > 1 for count in counts.values())
        if twice < FEWEST_SPEAKERS:
            which = "" if usable is None else " with usable speech in these conditions"
            raise EarwitnessError(
                f"{self.name}: has {len(counts)} speakers{which}, {twice} of them with a second session; at least "
                f"{FEWEST_SPEAKERS} speakers with two sessions each are needed"
                + "".join(f"; left out {cause}" for cause in left_out[:MOST_NAMED])
                + (f"; and {len(left_out) - MOST_NAMED} more" if len(left_out) > MOST_NAMED else "")
            )


def load_population(folder: PathLike, where: Mapping[str, str] | None = None) -> Population:
    """List a population, keeping the speakers whose row in `speakers.csv` has the values in `where`."""
    speakers = labelled(folder, "speaker")
    wanted = {column_name(column): _value(column_name(column), value) for column, value in (where or {}).items()}
    rows = _speaker_table(Path(folder), wanted)
    missing = [name for name in speakers if name.casefold() not in rows]
    if missing and (wanted or (rows and len(missing) == len(speakers))):
        raise EarwitnessError(f"{folder}: speakers.csv has no row for the speaker {missing[0]}")
    kept = {name: files for name, files in speakers.items() if wanted.items() <= rows.get(name.casefold(), {}).items()}
    sexes = {name: rows.get(name.casefold(), {}).get("sex", "") for name in kept}
    if any(sexes.values()) and (unstated := [name for name, sex in sexes.items() if not sex]):
        raise EarwitnessError(f"{folder}: speakers.csv gives the sex of some speakers, but not of {unstated[0]}")
    name = str(folder) + "".join(f", {column}={value}" for column, value in wanted.items())
    return population_of(name, Path(folder), kept, sexes)


def population_of(name: str, folder: Path, speakers: Mapping[str, list[Path]], sexes: Mapping[str, str]) -> Population:
    """Make a population of some speakers of a folder, and refuse one that cannot serve."""
    sessions = [
        Session(number, sexes.get(speaker, ""), tuple(files), speaker)
        for number, speaker in enumerate(speakers)
        for files in sessions_of(folder, speakers[speaker])[:MOST_SESSIONS]
    ]
    hashes: dict[str, Path] = {}
    for file in (file for session in sessions for file in session.files if file.is_file()):
        if (first := hashes.setdefault(sha256(file), file)) is not file:
            raise EarwitnessError(f"{file}: has the same content as {first}; each session must be its own recording")
    population = Population(name, tuple(sessions), hashes)
    population.check()
    return population


def sessions_of(folder: Path, files: list[Path]) -> list[list[Path]]:
    """Group one speaker's files by the entry of the speaker's folder that holds them."""
    sessions: dict[str, list[Path]] = {}
    for file in files:
        sessions.setdefault(file.relative_to(folder).parts[1], []).append(file)
    return list(sessions.values())


def _value(column: str, text: str) -> str:
    value = text.strip().casefold()
    return SEXES.get(value, value) if column == "sex" else value


def _speaker_table(folder: Path, wanted: Mapping[str, str]) -> dict[str, dict[str, str]]:
    path = next((entry for entry in folder.iterdir() if entry.name.casefold() == "speakers.csv"), None)
    if path is None:
        if wanted:
            raise EarwitnessError(
                f"{folder}: a filter needs a speakers.csv with the columns speaker, {', '.join(wanted)}"
            )
        return {}
    rows: dict[str, dict[str, str]] = {}
    for row in read_table(path, ["speaker", *wanted]):
        values = {column: _value(column, text) for column, text in row.cells.items()}
        if values["speaker"] and rows.setdefault(values["speaker"], values) != values:
            raise EarwitnessError(f"{row.place}: the speaker {row.cells['speaker']} has another row, which differs")
    return rows
