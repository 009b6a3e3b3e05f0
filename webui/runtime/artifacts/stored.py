"""The one implementation behind the in-memory and the SQLite artifact services."""

import json
import time
from typing import Any
from urllib.parse import quote

from aiosqlite import Connection

from webui.base.plain import plain, plain_text
from webui.log.storage.artifacts import StoredArtifact, insert, owner_of, owners
from webui.log.storage.database import Database
from webui.log.storage.keys import USER_PREFIX
from webui.log.storage.rows import fetch_all, fetch_one

from ..types import Part
from .base_artifact_service import ArtifactVersion, BaseArtifactService


class StoredArtifactService(BaseArtifactService):
    """Files are rows, so a name is never a path and may hold anything."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def save_artifact(
        self,
        *,
        app_name: str,
        user_id: str,
        filename: str,
        artifact: Part | dict[str, Any],
        session_id: str | None = None,
        custom_metadata: dict[str, Any] | None = None,
    ) -> int:
        if session_id is None and not filename.startswith(USER_PREFIX):
            raise ValueError(
                f"The artifact {filename!r} needs a session_id, or a name that starts with 'user:'."
            )
        part = Part.model_validate(artifact)
        stored = StoredArtifact(
            filename=filename,
            version=0,
            create_time=time.time(),
            custom_metadata=plain(custom_metadata or {}),
            part=part.model_copy(update={"text": plain_text(part.text)}) if part.text else part,
        )

        async def work(db: Connection) -> int:
            whose = await owner_of(db, app_name, user_id, session_id, filename)
            (following,) = await fetch_one(
                db,
                "SELECT coalesce(max(version) + 1, 0) FROM artifacts "
                "WHERE owner = ? AND filename = ?",
                (whose, filename),
            )
            stored.version = int(following)
            await insert(db, whose, stored)
            return stored.version

        return await self._database.write(work)

    async def load_artifact(
        self,
        *,
        app_name: str,
        user_id: str,
        filename: str,
        session_id: str | None = None,
        version: int | None = None,
    ) -> Part | None:
        async def work(db: Connection) -> Part | None:
            row = await fetch_one(
                db,
                "SELECT part FROM artifacts WHERE owner = ? AND filename = ? "
                "AND version = coalesce(?, version) ORDER BY version DESC LIMIT 1",
                (await owner_of(db, app_name, user_id, session_id, filename), filename, version),
            )
            return Part.model_validate_json(row[0]) if row else None

        return await self._database.read(work)

    async def list_artifact_keys(
        self, *, app_name: str, user_id: str, session_id: str | None = None
    ) -> list[str]:
        async def work(db: Connection) -> list[str]:
            rows = await fetch_all(
                db,
                "SELECT DISTINCT filename FROM artifacts WHERE owner IN (?, ?) ORDER BY filename",
                await owners(db, app_name, user_id, session_id),
            )
            return [filename for (filename,) in rows]

        return await self._database.read(work)

    async def delete_artifact(
        self, *, app_name: str, user_id: str, filename: str, session_id: str | None = None
    ) -> None:
        async def work(db: Connection) -> None:
            await db.execute(
                "DELETE FROM artifacts WHERE owner = ? AND filename = ?",
                (await owner_of(db, app_name, user_id, session_id, filename), filename),
            )

        await self._database.write(work)

    async def list_artifact_versions(
        self, *, app_name: str, user_id: str, filename: str, session_id: str | None = None
    ) -> list[ArtifactVersion]:
        async def work(db: Connection) -> list[ArtifactVersion]:
            whose = await owner_of(db, app_name, user_id, session_id, filename)
            path = "/".join(quote(name, safe="") for name in (*json.loads(whose), filename))
            rows = await fetch_all(
                db,
                "SELECT version, created, mime_type, metadata FROM artifacts "
                "WHERE owner = ? AND filename = ? ORDER BY version",
                (whose, filename),
            )
            return [
                ArtifactVersion(
                    version=version,
                    canonical_uri=f"artifact://{path}/{version}",
                    custom_metadata=json.loads(metadata),
                    create_time=created,
                    mime_type=mime_type,
                )
                for version, created, mime_type, metadata in rows
            ]

        return await self._database.read(work)

    async def close(self) -> None:
        await self._database.close()
