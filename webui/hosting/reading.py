"""Finds and reads a project's sessions for a terminal or a coding assistant."""

import asyncio
import json
from dataclasses import dataclass, replace
from typing import Any

from webui.base.errors import SessionNotFoundError, SettingsError
from webui.base.keys import redact
from webui.insights.digest import local_time
from webui.insights.report import SessionReport, block, whole_text
from webui.insights.requests import request_text
from webui.log import Entry
from webui.log.storage import SessionInfo, jobs
from webui.log.storage.log import without_keys

from .project import Project
from .session import HostedSession

LAST = "last"


@dataclass(frozen=True, slots=True)
class ListedSession:
    info: SessionInfo
    model: str | None
    problems: int | None
    """The page's count of failures, empty results and unverified answers. None if unreadable."""
    error: str | None

    @property
    def time(self) -> str:
        return f"{local_time(self.info.updated):%Y-%m-%d %H:%M}"

    def to_json(self) -> dict[str, Any]:
        info = self.info
        return {
            "id": info.id,
            "user_id": info.user_id,
            "time": local_time(info.updated).astimezone().isoformat(timespec="seconds"),
            "title": info.name,
            "model": self.model,
            "turns": info.turns,
            "problems": self.problems,
            "running": info.turn_open,
            "forked_from": info.parent_id,
            "error": self.error,
        }


async def list_sessions(
    project: Project, user_id: str | None = None, limit: int | None = None
) -> tuple[list[ListedSession], int]:
    """Returns the newest sessions, of every user unless one is named, and how many there are."""
    every = await project.store.infos(project.storage_name, user_id)
    infos = [
        await project.session(info.user_id, info.id).require() if info.turn_open else info
        for info in every[:limit]
    ]
    failures, listed = await project.index.catch_up(infos), []
    for info in infos:
        row, failure = project.index.row(info), failures.get(info.number)
        problems = None if failure else row.problems if row else 0
        model, error = row.model if row else None, failure.message if failure else None
        listed.append(ListedSession(_without_keys_in_title(info), model, problems, error))
    return listed, len(every)


async def find_session(project: Project, name: str, user_id: str | None = None) -> HostedSession:
    """`name` is a session's id, or `last` for the one that was written to most recently.

    A sweep's forks are never the last, since a test saved from one would hold its fault.
    """
    infos = await project.store.infos(project.storage_name, user_id)
    if name == LAST and infos and infos[0].parent_id:
        database, app_name = project.services.database, project.storage_name
        swept = await database.read(lambda db: jobs.swept_sessions(db, app_name))
        infos = [info for info in infos if info.id not in swept]
    found = infos[:1] if name == LAST else [info for info in infos if info.id == name]
    if not found:
        whose = f" of user {user_id!r}" if user_id else ""
        raise SessionNotFoundError(
            f"Session not found: {name!r}{whose} in {project.name!r}."
            if infos
            else f"{project.name} has no session{whose} yet.",
            remedy="`turnscope sessions` lists them." if infos else "Send the agent a message.",
        )
    if len(found) > 1:
        users = ", ".join(info.user_id for info in found)
        raise SettingsError(
            f"Several users have a session {name!r}: {users}.", remedy="Name one with its user id."
        )
    return project.session(found[0].user_id, found[0].id)


async def read_report(session: HostedSession) -> SessionReport:
    info, log = _without_keys_in_title(await session.require()), await session.read()
    return await asyncio.to_thread(lambda: SessionReport([*map(without_keys, log)], info))


def _without_keys_in_title(info: SessionInfo) -> SessionInfo:
    return replace(info, title=info.title and redact(info.title))


async def read_entry(session: HostedSession, seq: int) -> Entry:
    last = (await session.require()).last_seq
    if not 1 <= seq <= last:
        raise SettingsError(f"This session has no row #{seq}.", remedy=f"Its last row is #{last}.")
    return without_keys((await session.read(seq - 1, seq))[0])


async def read_request(session: HostedSession, seq: int) -> dict[str, Any]:
    if request := await session.project.store.request(session.store_key, seq):
        return dict(json.loads(redact(json.dumps(request, ensure_ascii=False))))
    raise SettingsError(
        f"No request is stored for row #{seq}.", remedy="Name a row that holds a model's reply."
    )


async def read_row(session: HostedSession, seq: int, *, as_request: bool = False) -> str:
    """Returns the row whole, or else the request to which it is the model's reply."""
    entry = await read_entry(session, seq)
    if not as_request:
        return whole_text(entry)
    return "\n".join([f"#{seq} request", *block(request_text(await read_request(session, seq)))])
