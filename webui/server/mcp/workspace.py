"""The folder that the MCP server serves: its projects, their sessions, and links to the page."""

from functools import partial
from pathlib import Path
from typing import Annotated
from urllib.parse import urlencode

from pydantic import Field

from webui.hosting.project import Project
from webui.hosting.reading import LAST, find_session
from webui.hosting.session import HostedSession
from webui.log.storage import SessionInfo

from ..host import Host

App = Annotated[str | None, Field(description="The app's name, if the folder holds several.")]
SessionId = Annotated[str, Field(description="A session's id, or `last` for the newest.")]
UserId = Annotated[str | None, Field(description="Needed only if two users share a session id.")]


class Workspace:
    def __init__(
        self, directory: Path, page_url: str, data_dir: Path | None, model: str | None
    ) -> None:
        self._open = partial(Host, directory, data_dir=data_dir, model=model)
        self._page_url = page_url.rstrip("/")
        self._host: Host | None = None

    def _current_host(self) -> Host:
        """The folder is read at each call, since the assistant may have written an app since."""
        if self._host:
            self._host.rescan()
        self._host = self._host or self._open()
        return self._host

    def projects(self, app: str | None) -> list[Project]:
        host = self._current_host()
        return [host.project(app)] if app else list(host.projects.values())

    def project(self, app: str | None) -> Project:
        host = self._current_host()
        return host.project(app) if app else host.only_project()

    async def session(self, app: str | None, name: str, user_id: str | None) -> HostedSession:
        """Without an app's name, it looks in every app."""
        projects = self.projects(app)
        found = [
            (info.updated, project)
            for project in (projects if len(projects) > 1 else ())
            for info in await project.store.infos(project.storage_name, user_id)
            if name in (LAST, info.id)
        ]
        _, project = max(found, key=lambda each: each[0], default=(0, projects[0]))
        return await find_session(project, name, user_id)

    def link(
        self,
        project: Project,
        session: HostedSession | SessionInfo | None = None,
        **place: str | int | None,
    ) -> str:
        """Returns the address at which `turnscope web` shows that place."""
        query = {"userId": session.user_id, "session": session.id} if session else {}
        given = {name: value for name, value in place.items() if value is not None}
        return f"{self._page_url}/?{urlencode({'app': project.name, **query, **given})}"

    async def close(self) -> None:
        if self._host:
            await self._host.close()
