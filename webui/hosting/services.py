"""The services of one app, over one database in its data folder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from webui.base.errors import StorageError
from webui.log.storage import SessionStore
from webui.runtime.artifacts import (
    BaseArtifactService,
    InMemoryArtifactService,
    SqliteArtifactService,
)
from webui.runtime.auth import BaseCredentialService, InMemoryCredentialService
from webui.runtime.memory import BaseMemoryService, InMemoryMemoryService, SqliteMemoryService
from webui.runtime.sessions import InMemorySessionService, SqliteSessionService

DATABASE_FILE = "sessions.db"


@dataclass(frozen=True, slots=True)
class Services:
    sessions: SqliteSessionService | InMemorySessionService
    artifacts: BaseArtifactService
    memory: BaseMemoryService
    credentials: BaseCredentialService

    @property
    def store(self) -> SessionStore:
        return self.sessions.store

    @classmethod
    def in_memory(cls) -> Self:
        return cls(
            InMemorySessionService(),
            InMemoryArtifactService(),
            InMemoryMemoryService(),
            InMemoryCredentialService(),
        )

    @classmethod
    def in_folder(cls, folder: Path) -> Self:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            ignore = folder / ".gitignore"
            # --data-dir may lead to a folder that has other files, which git must go on seeing.
            if set(folder.iterdir()) <= {ignore}:
                ignore.write_text("*\n", encoding="utf-8")
        except OSError as error:
            raise StorageError(
                f"Sessions cannot be kept in {folder}: {error.strerror}.",
                remedy="Choose another place with --data-dir.",
            ) from error
        path = folder / DATABASE_FILE
        return cls(
            SqliteSessionService(path),
            SqliteArtifactService(path),
            SqliteMemoryService(path),
            InMemoryCredentialService(),
        )

    async def close(self) -> None:
        for service in (self.sessions, self.artifacts, self.memory):
            if isinstance(
                service, SqliteSessionService | SqliteArtifactService | SqliteMemoryService
            ):
                await service.close()
