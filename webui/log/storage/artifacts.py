"""The `artifacts` table: every version of every file."""

import json
from typing import Annotated, Any

from aiosqlite import Connection
from pydantic import Field, FiniteFloat

from webui.base.records import Record

from ..content import Part
from . import catalog
from .keys import USER_PREFIX, SessionKey, owner
from .rows import fetch_all


class StoredArtifact(Record):
    filename: str
    version: Annotated[int, Field(ge=0, lt=2**31)]
    create_time: FiniteFloat
    custom_metadata: dict[str, Any] = Field(default_factory=dict)
    part: Part


async def owner_of(
    db: Connection, app_name: str, user_id: str, session_id: str | None, name: str
) -> str:
    """A `user:` file is the user's, except in an isolated session. Any other is the session's."""
    if session_id is None:
        return owner(app_name, user_id)
    key = SessionKey(app_name, user_id, session_id)
    if not name.startswith(USER_PREFIX):
        return owner(*key)
    info = await catalog.find(db, key)
    return owner(*key) if info and info.isolated else owner(app_name, user_id)


async def owners(
    db: Connection, app_name: str, user_id: str, session_id: str | None
) -> tuple[str, str]:
    """Returns the owners of the files that this session sees: its own, and its `user:` files."""
    return (
        await owner_of(db, app_name, user_id, session_id, ""),
        await owner_of(db, app_name, user_id, session_id, USER_PREFIX),
    )


async def insert(db: Connection, whose: str, artifact: StoredArtifact) -> None:
    media = artifact.part.inline_data or artifact.part.file_data
    await db.execute(
        "INSERT INTO artifacts VALUES (?, ?, ?, ?, ?, ?, ?)",
        (
            *(whose, artifact.filename, artifact.version, artifact.create_time),
            media.mime_type if media else "text/plain",
            json.dumps(artifact.custom_metadata),
            artifact.part.model_dump_json(by_alias=True, exclude_none=True),
        ),
    )


async def read_all(db: Connection, key: SessionKey) -> list[StoredArtifact]:
    rows = await fetch_all(
        db,
        "SELECT filename, version, created, metadata, part FROM artifacts "
        "WHERE owner IN (?, ?) ORDER BY filename, version",
        await owners(db, *key),
    )
    return [
        StoredArtifact(
            filename=filename,
            version=version,
            create_time=created,
            custom_metadata=json.loads(metadata),
            part=Part.model_validate_json(part),
        )
        for filename, version, created, metadata, part in rows
    ]
