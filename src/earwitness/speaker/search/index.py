"""The search index: voiceprints in SQLite, keyed by the hashes of the recording and of their provenance.

Each batch of recordings is one transaction, so a run that is killed, or that fills the disk, leaves whole batches
only. A batch's segments are packed into one *sheet*, which lets a query read a million of them in a moment.

The `engine` columns hold a provenance's key. Version 1 lacked the table of provenances, and gains it at its next write.
"""

import hashlib
import json
import os
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from earwitness.audio.ranges import Ranges
from earwitness.base.errors import ModelError
from earwitness.base.files import make_private
from earwitness.base.types import Array, PathLike
from earwitness.speaker.search.provenance import Provenance, numbers
from earwitness.speaker.voiceprint import Voiceprint

FORMAT_VERSION = 2
APPLICATION_ID = 0x45415257  # "EARW"
BYTES_AT_ONCE = 1 << 20
PASSING_ERRORS = tuple(f"SQLITE_{name}" for name in ("BUSY", "LOCKED", "READONLY", "IOERR", "FULL", "CANTOPEN"))
PROVENANCES = "CREATE TABLE IF NOT EXISTS provenances (key TEXT PRIMARY KEY, record TEXT NOT NULL)"
SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS recordings (
    id INTEGER PRIMARY KEY, engine TEXT NOT NULL, sha256 TEXT NOT NULL, path BLOB NOT NULL, problem TEXT,
    segments TEXT NOT NULL, crc32 INTEGER NOT NULL, UNIQUE (engine, sha256)
);
CREATE TABLE IF NOT EXISTS sheets (engine TEXT NOT NULL, crc32 INTEGER NOT NULL, rows BLOB NOT NULL);
{PROVENANCES};
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


@dataclass(frozen=True, eq=False)
class Segment:
    """Up to about a minute of one voice of a recording."""

    voice: int
    ranges: Ranges
    print: Voiceprint


@dataclass(frozen=True)
class Entry:
    """A recording's segments, or the reason why it has none."""

    sha256: str
    path: str
    segments: Sequence[Segment] = ()
    problem: str | None = None


class Part:
    """The voiceprints of one provenance in an open index. `width` is the length of their points."""

    def __init__(self, connection: sqlite3.Connection, provenance: Provenance, width: int) -> None:
        self._connection, self._engine = connection, provenance.key
        self.provenance, self.row = provenance, provenance.row(width)

    def contents(self) -> dict[str, tuple[int, str | None]]:
        """Return each stored recording's number and problem, by its hash."""
        rows = self._connection.execute("SELECT sha256, id, problem FROM recordings WHERE engine = ?", [self._engine])
        return {sha256: (number, problem) for sha256, number, problem in rows}

    def add(self, entries: Sequence[Entry]) -> None:
        """Store recordings, all of them or none."""
        if not entries:
            return
        rows = []
        with self._connection:
            for statement in ("BEGIN IMMEDIATE", PROVENANCES, f"PRAGMA user_version = {FORMAT_VERSION}"):
                self._connection.execute(statement)
            record = [self._engine, self.provenance.text]
            self._connection.execute("INSERT OR IGNORE INTO provenances VALUES (?, ?)", record)
            for entry in entries:
                segments = json.dumps([(segment.voice, segment.ranges) for segment in entry.segments])
                values = (entry.sha256, os.fsencode(entry.path), segments)
                added = self._connection.execute(
                    "INSERT OR IGNORE INTO recordings (sha256, path, segments, crc32, engine, problem) "
                    "VALUES (?, ?, ?, ?, ?, ?)",
                    [*values, _crc32(*values), self._engine, entry.problem],
                )
                if added.rowcount:  # another search may have been quicker
                    rows += [
                        (added.lastrowid, place, *_packed(each.print)) for place, each in enumerate(entry.segments)
                    ]
            if sheet := np.array(rows, self.row).tobytes():
                self._connection.execute(
                    "INSERT INTO sheets VALUES (?, ?, ?)", [self._engine, zlib.crc32(sheet), sheet]
                )

    def sheets(self) -> Iterator[Array]:
        """Yield all segments as arrays of `row`. A point is `step` times `coordinates`, and then `tail`."""
        held, execute = bytearray(), self._connection.execute
        with self._connection:
            execute("BEGIN")  # so that both tables are read as they stood at one moment
            query = "SELECT count(*) FROM recordings NOT INDEXED WHERE engine = ? AND problem IS NULL"
            (awaited,) = execute(query, [self._engine]).fetchone()
            for crc32, sheet in execute("SELECT crc32, rows FROM sheets WHERE engine = ?", [self._engine]):
                if not isinstance(sheet, bytes) or zlib.crc32(sheet) != crc32:
                    raise sqlite3.DatabaseError("a checksum does not agree with its voiceprints")
                awaited -= np.count_nonzero(np.frombuffer(sheet, self.row)["place"] == 0)
                held += sheet
                if len(held) >= BYTES_AT_ONCE:
                    yield np.frombuffer(held, self.row)
                    held = bytearray()
        if awaited:
            raise sqlite3.DatabaseError("its recordings and its voiceprints do not agree")
        yield np.frombuffer(held, self.row)

    def recording(self, number: int) -> tuple[str, str, list[tuple[int, list[tuple[float, float]]]]]:
        """Return a recording's hash, the path that it had when it was stored, and each segment's voice and times."""
        query = "SELECT sha256, path, segments, crc32 FROM recordings WHERE id = ?"
        sha256, path, segments, crc32 = self._connection.execute(query, [number]).fetchone() or [None] * 4
        if _crc32(sha256, path, segments) != crc32:
            raise sqlite3.DatabaseError("a checksum does not agree with its recording")
        return sha256, os.fsdecode(path), json.loads(segments)


class Index:
    """An open index."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def part(self, provenance: Provenance, width: int) -> Part:
        """Return the voiceprints of one provenance, of which there may be none yet."""
        return Part(self._connection, provenance, width)

    def provenances(self) -> list[Provenance]:
        """Return those that the index holds, the last written first."""
        execute = self._connection.execute
        keys = execute("SELECT engine FROM recordings GROUP BY engine ORDER BY max(id) DESC").fetchall()
        (version,) = execute("PRAGMA user_version").fetchone()
        records = dict(execute("SELECT key, record FROM provenances")) if version > 1 else {}
        if any(hashlib.sha256(str(record).encode()).hexdigest() != key for key, record in records.items()):
            raise sqlite3.DatabaseError("a checksum does not agree with its record of models")
        return [Provenance.parse(records[key]) if key in records else Provenance.first_release(key) for (key,) in keys]

    def searchable(self, provenance: Provenance) -> dict[str, int]:
        """Return the number of each recording that has voiceprints of a provenance, by its hash."""
        query = "SELECT sha256, id FROM recordings WHERE engine = ? AND problem IS NULL"
        return dict(self._connection.execute(query, [provenance.key]))


@contextmanager
def open_index(path: PathLike | None) -> Iterator[Index]:
    """Open an index, making it if need be, readable by its owner alone. With no path, nothing reaches the disk."""
    try:
        if path is not None and not Path(path).exists():
            Path(path).touch(0o600)
        with closing(sqlite3.connect(":memory:" if path is None else Path(path).absolute(), timeout=30)) as connection:
            owner, version, pages = (
                connection.execute(f"PRAGMA {name}").fetchone()[0]
                for name in ("application_id", "user_version", "page_count")
            )
            if pages and owner != APPLICATION_ID:
                raise ModelError(f"{path}: is not an earwitness index")
            if version > FORMAT_VERSION:
                raise ModelError(f"{path}: has format version {version}; upgrade earwitness to open it")
            if not pages:
                if path is not None:
                    make_private(path)  # an empty file may have been there
                connection.executescript(SCHEMA)
            yield Index(connection)
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:  # SQLite quotes damaged text in its messages
        cause = " ".join(str(error).split())[:100]
        if getattr(error, "sqlite_errorname", "").startswith(PASSING_ERRORS):
            raise ModelError(
                f"{path}: cannot be used ({cause}); what it held is kept, and the next search goes on from there"
            ) from error
        raise ModelError(f"{path}: is not an earwitness index, or is cut off or damaged ({cause})") from error


def _crc32(*values: object) -> int:
    return zlib.crc32(b"\0".join(value if isinstance(value, bytes) else str(value).encode() for value in values))


def _packed(voiceprint: Voiceprint) -> tuple[Array, ...]:
    coordinates = voiceprint.points[:, :-3]
    step = np.abs(coordinates).max() / 127
    return step, *numbers(voiceprint).values(), np.round(coordinates / step)
