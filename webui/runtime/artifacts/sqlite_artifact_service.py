import os

from webui.log.storage.database import sqlite_database

from .stored import StoredArtifactService


class SqliteArtifactService(StoredArtifactService):
    """Artifacts in a file, normally the one that holds the sessions."""

    def __init__(self, db_path: str | os.PathLike[str]) -> None:
        super().__init__(sqlite_database(db_path))
