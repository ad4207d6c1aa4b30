"""Who and what a population holds, for the record."""

from dataclasses import dataclass

from earwitness.base.brief import brief
from earwitness.speaker.population.sessions import Population


@dataclass(frozen=True)
class Member:
    """One file of a population. A speaker's sessions count from 1, and `sex` is empty where none was stated."""

    speaker: str
    sex: str
    session: int
    file: str
    sha256: str


@dataclass(frozen=True)
class Roster:
    """The files that a calibration could draw on. Its validation names those that it left out."""

    name: str
    speakers: int
    sessions: int
    members: tuple[Member, ...]

    __repr__ = brief


def roster_of(population: Population | None) -> Roster | None:
    """List a population, if there is one."""
    if population is None:
        return None
    hashes, members = {file: digest for digest, file in population.hashes.items()}, []
    counts: dict[int, int] = {}
    for session in population.sessions:
        number = counts[session.speaker] = counts.get(session.speaker, 0) + 1
        for file in session.files:
            members.append(Member(session.name, session.group, number, str(file), hashes.get(file, "")))
    return Roster(population.name, population.speakers, len(population.sessions), tuple(members))
