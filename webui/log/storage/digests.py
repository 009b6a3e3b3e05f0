"""The `digests` table: what was worked out from each log. Any row may be thrown away."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from aiosqlite import Connection

from . import files, log
from .catalog import SessionInfo
from .rows import Rows, fetch_all, fetch_one


class DigestRow(NamedTuple):
    session: int
    through: int
    """The digest covers the log up to this entry."""
    copied: int
    """The last entry that is a copy of another session's."""
    original: int | None
    """For an import, the session that already had those entries."""
    model: str | None
    problems: int
    body: str


async def read(db: Connection, rules: str) -> dict[int, DigestRow]:
    """Reads the digests by session, less those that are damaged or were made under other rules."""
    columns = ", ".join(DigestRow._fields)
    rows = await fetch_all(
        db, f"SELECT {columns} FROM digests WHERE rules = ? AND json_valid(body)", (rules,)
    )
    return {row[0]: DigestRow(*row) for row in rows}


async def write(db: Connection, rules: str, rows: Iterable[DigestRow]) -> None:
    await db.executemany(
        "INSERT OR REPLACE INTO digests SELECT number, ?, ?, ?, ?, ?, ?, ? FROM sessions "
        "WHERE number = ?",
        ((*row[1:], rules, row.session) for row in rows),
    )


async def short_logs(db: Connection, infos: list[SessionInfo]) -> dict[int, log.Unparsed]:
    """Reads many logs with one query, by session. A log that lacks an entry is left out."""
    stored: dict[int, Rows] = {info.number: [] for info in infos}
    for number, kind, body in await fetch_all(
        db,
        "SELECT session, kind, body FROM json_each(?) AS wanted CROSS JOIN entries "
        "ON session = json_extract(wanted.value, '$[0]') "
        "AND seq <= json_extract(wanted.value, '$[1]') ORDER BY session, seq",
        (json.dumps([(info.number, info.last_seq) for info in infos]),),
    ):
        stored[number].append((kind, body))
    return {
        info.number: log.Unparsed(rows, await files.read(db, info.number, rows))
        for info in infos
        if len(rows := stored[info.number]) == info.last_seq
    }


async def copied_from(db: Connection, info: SessionInfo) -> tuple[int, int | None]:
    """Works out a digest's `copied` and `original`. Equal entries are copies, as each has its
    time."""
    forked = info.fork_seq or 0
    found = await fetch_one(
        db,
        """
        SELECT theirs.seq, older.number FROM sessions AS older
        CROSS JOIN entries AS start ON start.session = older.number AND start.seq = :first
        CROSS JOIN entries AS theirs ON theirs.session = older.number AND theirs.seq >= :first
        CROSS JOIN entries AS ours ON ours.session = :own AND ours.seq = theirs.seq
        WHERE older.number < :own AND older.app_name = :app AND ours.body = theirs.body
            AND start.body = (SELECT body FROM entries WHERE session = :own AND seq = :first)
        ORDER BY theirs.seq DESC LIMIT 1
        """,
        {"own": info.number, "app": info.app_name, "first": forked + 1},
    )
    return found or (forked, None)
