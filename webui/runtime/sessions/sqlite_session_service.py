import os

from webui.log.storage.database import sqlite_database

from .stored import StoredSessionService


class SqliteSessionService(StoredSessionService):
    """Sessions in a file, which threads and processes may share. It is created at first use."""

    def __init__(self, db_path: str | os.PathLike[str]) -> None:
        super().__init__(sqlite_database(db_path), refuse_stale=True)
