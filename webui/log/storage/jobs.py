"""The tables of jobs. A task has its own row, so that its end costs one write."""

from collections.abc import Iterable, Mapping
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


def delete(db: Connection, job_id: str) -> None:
    db.execute("DELETE FROM jobs WHERE id = ?", (job_id,))


def update_task(
    db: Connection, job_id: str, position: int, body: str, parts: Mapping[str, str]
) -> None:
    db.executemany(
        "INSERT OR REPLACE INTO task_parts VALUES (?, ?, ?, ?)",
        ((job_id, position, *part) for part in parts.items()),
    )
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


def find(db: Connection, key: JobKey, job_id: str) -> str | None:
    row = db.execute(
        "SELECT body FROM jobs WHERE app_name = ? AND user_id = ? AND kind = ? AND id = ?",
        (*key, job_id),
    ).fetchone()
    return row[0] if row else None


def read_part(db: Connection, job_id: str, position: int, name: str) -> str | None:
    row = db.execute(
        "SELECT body FROM task_parts WHERE job = ? AND position = ? AND name = ?",
        (job_id, position, name),
    ).fetchone()
    return row[0] if row else None
