"""The `state` table: a row for each key, so that a change costs the same however many there are."""

import json
from collections.abc import Mapping
from typing import Any

from aiosqlite import Connection
from pydantic_core import to_json

from webui.base.keys import seal, unseal

from .. import Entry, Event, InitialState
from .catalog import SessionInfo
from .keys import APP_PREFIX, TEMP_PREFIX, USER_PREFIX, owner
from .rows import Rows, fetch_all


def changes(entry: Entry) -> dict[str, Any]:
    """The keys that this entry sets."""
    if isinstance(entry, Event):
        return entry.actions.state_delta
    return entry.state if isinstance(entry, InitialState) else {}


def lasting(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if not name.startswith(TEMP_PREFIX)}


async def read(db: Connection, info: SessionInfo) -> dict[str, Any]:
    return parse(await rows(db, info))


async def read_shared(db: Connection, app_name: str, user_id: str) -> dict[str, Any]:
    return parse(await _rows(db, owner(app_name, user_id), owner(app_name)))


async def rows(db: Connection, info: SessionInfo) -> Rows:
    return await _rows(db, _owner(info, ""), _owner(info, USER_PREFIX), _owner(info, APP_PREFIX))


async def _rows(db: Connection, *owners: str) -> Rows:
    marks = ", ".join("?" * len(owners))
    return await fetch_all(
        db, f"SELECT name, value FROM state WHERE owner IN ({marks}) ORDER BY rowid", owners
    )


def parse(stored: Rows) -> dict[str, Any]:
    return {name: json.loads(unseal(value, with_keys=True)) for name, value in stored}


def serialise(values: Mapping[str, Any]) -> Rows:
    """A key that no setting holds is kept here, since the app could not get it back otherwise."""
    return [(name, seal(to_json(value).decode(), by_form=False)) for name, value in values.items()]


async def write(db: Connection, info: SessionInfo, values: Rows) -> None:
    if not values:
        return
    await db.executemany(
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
