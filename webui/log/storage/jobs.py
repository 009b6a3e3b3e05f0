"""The tables of jobs. A task has its own row, so that its end costs one write."""

from collections.abc import Mapping
from typing import NamedTuple

from aiosqlite import Connection

from .keys import SessionKey
from .rows import fetch_all, fetch_one


class JobKey(NamedTuple):
    app_name: str
    user_id: str
    kind: str


class StoredJob(NamedTuple):
    key: JobKey
    id: str
    body: str
    tasks: list[str]
    """The body and each task are JSON."""


async def insert(db: Connection, job: StoredJob) -> None:
    await db.execute("INSERT INTO jobs VALUES (?, ?, ?, ?, ?)", (job.id, *job.key, job.body))
    await db.executemany(
        "INSERT INTO tasks VALUES (?, ?, ?)", ((job.id, *row) for row in enumerate(job.tasks))
    )


async def delete_of_session(db: Connection, key: SessionKey) -> None:
    """Deletes the jobs that are shown only with the session. A table of runs has its own list."""
    await db.execute(
        "DELETE FROM jobs WHERE app_name = ? AND user_id = ? AND kind != 'table' "
        "AND json_extract(body, '$.session_id') = ?",
        key,
    )


async def swept_sessions(db: Connection, app_name: str) -> set[str]:
    """Returns the ids of the forks that sweeps have made."""
    rows = await fetch_all(
        db,
        "SELECT json_extract(tasks.body, '$.session_id') FROM jobs JOIN tasks ON job = jobs.id "
        "WHERE app_name = ? AND kind = 'sweep'",
        (app_name,),
    )
    return {session_id for (session_id,) in rows}


async def delete(db: Connection, job_id: str) -> None:
    await db.execute("DELETE FROM jobs WHERE id = ?", (job_id,))


async def update_task(
    db: Connection, job_id: str, position: int, body: str, parts: Mapping[str, str]
) -> None:
    await db.executemany(
        "INSERT OR REPLACE INTO task_parts VALUES (?, ?, ?, ?)",
        ((job_id, position, *part) for part in parts.items()),
    )
    await db.execute(
        "UPDATE tasks SET body = ? WHERE job = ? AND position = ?", (body, job_id, position)
    )


async def newest_first(
    db: Connection, key: JobKey, limit: int, session_id: str | None
) -> list[tuple[str, str]]:
    """Returns the id and the JSON of each job."""
    return await fetch_all(
        db,
        "SELECT id, body FROM jobs WHERE app_name = ? AND user_id = ? AND kind = ? "
        "AND (? IS NULL OR json_extract(body, '$.session_id') = ?) ORDER BY rowid DESC LIMIT ?",
        (*key, session_id, session_id, limit),
    )


async def with_tasks(db: Connection, job_id: str, body: str) -> str:
    """Returns the job's JSON, with its tasks in it."""
    rows = await fetch_all(db, "SELECT body FROM tasks WHERE job = ? ORDER BY position", (job_id,))
    tasks = ",".join(task for (task,) in rows)
    return f'{body[:-1]},"tasks":[{tasks}]}}'


async def find(db: Connection, key: JobKey, job_id: str) -> str | None:
    row = await fetch_one(
        db,
        "SELECT body FROM jobs WHERE app_name = ? AND user_id = ? AND kind = ? AND id = ?",
        (*key, job_id),
    )
    return row[0] if row else None


async def read_part(db: Connection, job_id: str, position: int, name: str) -> str | None:
    row = await fetch_one(
        db,
        "SELECT body FROM task_parts WHERE job = ? AND position = ? AND name = ?",
        (job_id, position, name),
    )
    return row[0] if row else None
