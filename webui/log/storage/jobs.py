"""The `jobs` and `tasks` tables. A task has its own row, so that its end costs one write."""

from collections.abc import Iterable
from sqlite3 import Connection
from typing import NamedTuple


class JobKey(NamedTuple):
    app_name: str
    user_id: str
    kind: str


def insert(db: Connection, key: JobKey, job_id: str, body: str, tasks: Iterable[str]) -> None:
    db.execute("INSERT INTO jobs VALUES (?, ?, ?, ?, ?)", (job_id, *key, body))
    db.executemany(
        "INSERT INTO tasks VALUES (?, ?, ?)", ((job_id, *row) for row in enumerate(tasks))
    )


def update_task(db: Connection, job_id: str, position: int, body: str) -> None:
    db.execute("UPDATE tasks SET body = ? WHERE job = ? AND position = ?", (body, job_id, position))


def newest_first(
    db: Connection, key: JobKey, limit: int, session_id: str | None
) -> list[tuple[str, str]]:
    """Each job's id and body."""
    return db.execute(
        "SELECT id, body FROM jobs WHERE app_name = ? AND user_id = ? AND kind = ? "
        "AND (? IS NULL OR json_extract(body, '$.session_id') = ?) ORDER BY rowid DESC LIMIT ?",
        (*key, session_id, session_id, limit),
    ).fetchall()


def read_tasks(db: Connection, job_id: str) -> list[str]:
    rows = db.execute("SELECT body FROM tasks WHERE job = ? ORDER BY position", (job_id,))
    return [body for (body,) in rows]
