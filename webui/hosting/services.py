"""The services of one project, over one database."""

import logging
import os
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from webui.base.errors import StorageError
from webui.base.files import make_private
from webui.log.storage import SessionStore
from webui.log.storage.database import Database, FileDatabase, MemoryDatabase
from webui.runtime.artifacts import BaseArtifactService
from webui.runtime.artifacts.stored import StoredArtifactService
from webui.runtime.auth import BaseCredentialService, InMemoryCredentialService
from webui.runtime.context.turn import Services
from webui.runtime.memory import BaseMemoryService, InMemoryMemoryService, SearchMemoryResponse
from webui.runtime.memory.stored import StoredMemoryService
from webui.runtime.sessions.stored import StoredSessionService

DATA_FOLDER = ".turnscope"
DATABASE_FILE = "sessions.db"

_log = logging.getLogger(__name__)


def keep_private(folder: Path) -> None:
    """Closes a project's data to other accounts, to whom earlier versions left it open.

    --data-dir may lead to a folder that has the user's own files. That folder stays as it is.
    """
    try:
        ignore = folder / ".gitignore"
        is_ours = folder.name == DATA_FOLDER or (
            ignore.is_file() and ignore.read_bytes().strip() == b"*"
        )
        if is_ours and folder.is_dir():
            make_private(folder)
            if os.name == "nt":  # Files there take their rights from the folder.
                return
        for path in folder.glob(f"{DATABASE_FILE}*"):
            with suppress(FileNotFoundError):  # Another process has just closed its journal.
                make_private(path)
    except OSError as error:  # Some drives have no permissions, and sessions still work there.
        _log.warning("Other accounts may be able to read %s: %s.", folder, error.strerror)


@dataclass(frozen=True, kw_only=True)
class StoredServices(Services):
    database: Database
    sessions: StoredSessionService
    artifacts: BaseArtifactService
    memory: BaseMemoryService
    credentials: BaseCredentialService

    @property
    def store(self) -> SessionStore:
        return self.sessions.store

    @classmethod
    def over(cls, database: Database) -> Self:
        return cls(
            database=database,
            sessions=StoredSessionService(database, refuse_stale=True),
            artifacts=StoredArtifactService(database),
            memory=StoredMemoryService(database),
            credentials=InMemoryCredentialService(),
        )

    @classmethod
    def in_memory(cls) -> Self:
        return cls.over(MemoryDatabase())

    @classmethod
    def in_folder(cls, folder: Path) -> Self:
        try:
            folder.mkdir(0o700, parents=True, exist_ok=True)
            ignore = folder / ".gitignore"
            # --data-dir may lead to a folder that has other files, which git must go on seeing.
            if set(folder.iterdir()) <= {ignore}:
                ignore.write_text("*\n", encoding="utf-8")
            if not (folder / DATABASE_FILE).exists():
                (folder / DATABASE_FILE).touch(0o600)  # SQLite gives its journal the same mode.
        except OSError as error:
            raise StorageError(
                f"Sessions cannot be kept in {folder}: {error.strerror}.",
                remedy="Choose another place with --data-dir.",
            ) from error
        keep_private(folder)
        return cls.over(FileDatabase(folder / DATABASE_FILE, keep_reserve=True))

    def for_fork(self) -> Self:
        """The store keeps a fork's shared state and files to itself. This does so for memories."""
        return replace(self, memory=UnchangingMemory(self.memory))

    async def close(self) -> None:
        await self.sessions.close()


class UnchangingMemory(InMemoryMemoryService):
    """Searches find the real memories. What is added or deleted lasts only for the turn."""

    def __init__(self, real: BaseMemoryService) -> None:
        super().__init__()
        self._real = real

    async def search_memory(
        self, *, app_name: str, user_id: str, query: str
    ) -> SearchMemoryResponse:
        found = await self._real.search_memory(app_name=app_name, user_id=user_id, query=query)
        added = await super().search_memory(app_name=app_name, user_id=user_id, query=query)
        return SearchMemoryResponse(memories=[*added.memories, *found.memories])
