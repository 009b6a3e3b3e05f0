"""The `state` table: a row for each key, so that a change costs the same however many there are."""

import json
from collections.abc import Mapping
from sqlite3 import Connection
from typing import Any

from pydantic_core import to_json

from .. import Entry, Event, InitialState
from .catalog import SessionInfo
from .keys import APP_PREFIX, TEMP_PREFIX, USER_PREFIX, owner
from .large import Rows, giving_way


def changes(entry: Entry) -> dict[str, Any]:
    """The keys that this entry sets."""
    if isinstance(entry, Event):
        return entry.actions.state_delta
    return entry.state if isinstance(entry, InitialState) else {}


def lasting(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if not name.startswith(TEMP_PREFIX)}


def read(db: Connection, info: SessionInfo) -> dict[str, Any]:
    return parse(rows(db, info))


def read_shared(db: Connection, app_name: str, user_id: str) -> dict[str, Any]:
    return parse(_rows(db, owner(app_name, user_id), owner(app_name)))


def rows(db: Connection, info: SessionInfo) -> Rows:
    return _rows(db, _owner(info, ""), _owner(info, USER_PREFIX), _owner(info, APP_PREFIX))


def _rows(db: Connection, *owners: str) -> Rows:
    marks = ", ".join("?" * len(owners))
    return db.execute(
        f"SELECT name, value FROM state WHERE owner IN ({marks}) ORDER BY rowid", owners
    ).fetchall()


def parse(stored: Rows) -> dict[str, Any]:
    return {name: json.loads(giving_way(value)) for name, value in stored}


def serialise(values: Mapping[str, Any]) -> Rows:
    return [(name, to_json(value).decode()) for name, value in values.items()]


def write(db: Connection, info: SessionInfo, values: Rows) -> None:
    db.executemany(
        "INSERT INTO state VALUES (?, ?, ?) "
        "ON CONFLICT (owner, name) DO UPDATE SET value = excluded.value",
        [(_owner(info, name), name, value) for name, value in values],
    )


def _owner(info: SessionInfo, name: str) -> str:
    if name.startswith(APP_PREFIX) and not info.isolated:
        return owner(info.app_name)
    if name.startswith(USER_PREFIX) and not info.isolated:
        return owner(info.app_name, info.user_id)
    return owner(*info.key)
