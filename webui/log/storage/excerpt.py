"""The few entries of a long log that bear on its end, found without parsing the others.

A search of the JSON text may also find a tool's own data. That only adds an entry.
"""

from bisect import bisect_right
from sqlite3 import Connection

from .catalog import SessionInfo
from .large import Rows

_HUGE = "length(CAST(body AS BLOB)) > 2000000"
"""Searching such an entry as it is stored would hold up the database, so it is taken on trust."""
_STARTS = "kind = 'turn_started'"
_TROUBLE = (
    f"kind IN ('retry', 'notice', 'compaction_failed') OR kind = 'event' AND ({_HUGE} OR "
    """instr(body, '"outcome":"e') OR instr(body, '"errorCode":'))"""
)
_STANDING = (
    f"kind = 'initial_state' OR kind = 'event' AND ({_HUGE} OR "
    """instr(body, '"instruction":"') OR """
    """instr(body, '"author":"user"') AND NOT instr(body, '"stateDelta":{}'))"""
)
_REWINDS = f"""kind = 'event' AND ({_HUGE} OR instr(body, '"rewindBeforeInvocationId":'))"""
_INDEXED = {"starts": _STARTS, "trouble": _TROUBLE, "standing": _STANDING, "rewinds": _REWINDS}
_COMMON = ("""instr(body, '"author":"user"')""", """instr(body, '"outcome":"ok"')""")
"""Messages and results. The latest are never far to seek."""

INDEXES = ";\n".join(
    f"CREATE INDEX entries_{name} ON entries (session, seq) WHERE {condition}"
    for name, condition in _INDEXED.items()
)
"""Part of version 2 of the database: a change to a condition needs a migration."""


def troubles(db: Connection, info: SessionInfo, before: int) -> Rows:
    """Every failure, flagged result, retry and notice."""
    return db.execute(
        "SELECT kind, body FROM entries INDEXED BY entries_trouble "
        f"WHERE session = ? AND seq < ? AND ({_TROUBLE}) ORDER BY seq",
        (info.number, before),
    ).fetchall()


def sources(db: Connection, info: SessionInfo, before: int, most: int) -> Rows:
    """The whole turns that hold the latest messages, results, failures, instructions and state.

    With them come the rewinds, each with the start of the first turn that it undid.
    """

    def latest(condition: str, limit: int, index: str = "") -> list[int]:
        rows = db.execute(
            f"SELECT seq FROM entries {index and f'INDEXED BY entries_{index}'} "
            f"WHERE session = ? AND seq < ? AND ({condition}) ORDER BY seq DESC LIMIT ?",
            (info.number, before, limit),
        )
        return [seq for (seq,) in rows]

    edges = sorted({1, before, *latest(_STARTS, -1, "starts")})
    wanted = [seq for condition in _COMMON for seq in latest(condition, most)]
    wanted += [before - 1]
    wanted += latest(_TROUBLE, most, "trouble") + latest(_STANDING, most, "standing")
    wanted += latest(_REWINDS, -1, "rewinds") + _rewound_starts(db, info, before)
    return [
        row
        for place in sorted({bisect_right(edges, seq) for seq in wanted})
        for row in db.execute(
            "SELECT kind, body FROM entries "
            "WHERE session = ? AND seq >= ? AND seq < ? ORDER BY seq",
            (info.number, edges[place - 1], edges[place]),
        )
    ]


def _rewound_starts(db: Connection, info: SessionInfo, before: int) -> list[int]:
    undone = {
        invocation_id
        for (invocation_id,) in db.execute(
            "SELECT json_extract(body, '$.actions.rewindBeforeInvocationId') FROM entries "
            f"INDEXED BY entries_rewinds WHERE session = ? AND ({_REWINDS})",
            (info.number,),
        )
    }
    if not undone:
        return []
    starts = db.execute(
        "SELECT seq, json_extract(body, '$.invocationId') FROM entries "
        f"INDEXED BY entries_starts WHERE session = ? AND seq < ? AND {_STARTS}",
        (info.number, before),
    )
    return [seq for seq, invocation_id in starts if invocation_id in undone]
