"""The MCP tools that only read. Their docstrings are what an assistant is told of them."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from webui.hosting import reading
from webui.hosting.index import Reading
from webui.hosting.project import Project
from webui.hosting.session import HostedSession
from webui.insights.digest import Kind
from webui.insights.report import DATA_NOTICE, name_of, quoted, report_text

from .workspace import App, SessionId, UserId, Workspace

_PAGE_CHARS = 20_000
_GROUPS_LISTED = 8
_GROUPS: dict[Kind, str] = {
    "failure": "Failures",
    "unverified": "Unverified answers",
    "retry": "Retries",
    "miss": "Cache misses",
}

Limit = Annotated[int, Field(ge=1, le=200)]


class ReadingTools:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    async def list_sessions(self, app: App = None, limit: Limit = 20) -> str:
        """Lists each app's sessions, newest first, with time, title, model and problems."""
        lines = [DATA_NOTICE]
        for project in self._workspace.projects(app):
            listed, total = await reading.list_sessions(project, limit=limit)
            lines.append(f"App {name_of(project.name)}: {len(listed)} of {total} sessions")
            for each in listed:
                facts = [
                    name_of(each.info.id),
                    each.time,
                    quoted(each.info.name or "", 100),
                    name_of(each.model or "-"),
                    f"unreadable: {quoted(each.error)}"
                    if each.error
                    else f"problems: {each.problems}",
                    self._workspace.link(project, each.info),
                ]
                lines.append(f"  {' · '.join(facts)}")
        return "\n".join(lines)

    async def show_session(
        self, session_id: SessionId = reading.LAST, app: App = None, user_id: UserId = None
    ) -> str:
        """Shows a session: its problems with evidence, traceback and remedy, then its turns."""
        session = await self._workspace.session(app, session_id, user_id)
        return await shown(self._workspace, session)

    async def read_row(
        self,
        row: Annotated[int, Field(description="The N of #N in show_session.")],
        session_id: SessionId = reading.LAST,
        request: Annotated[bool, Field(description="Give what the model was sent.")] = False,
        offset: Annotated[int, Field(ge=0, description="Where to go on in a long row.")] = 0,
        app: App = None,
        user_id: UserId = None,
    ) -> str:
        """Gives one row of a session whole, with its traceback and what the tool printed."""
        session = await self._workspace.session(app, session_id, user_id)
        text, end = await reading.read_row(session, row, as_request=request), offset + _PAGE_CHARS
        lines = [DATA_NOTICE, "| " * bool(offset) + text[offset:end]]
        if len(text) > end:
            lines.append(f"{len(text) - end:,} characters follow. Ask again with offset={end}.")
        link = self._workspace.link(session.project, session, row=row)
        return "\n".join([*lines, f"In the page: {link}"])

    async def search_sessions(
        self, query: Annotated[str, Field(pattern=r"\S")], app: App = None, limit: Limit = 20
    ) -> str:
        """Finds the sessions in which one row, or the title, holds every word of the query."""
        lines = []
        for project in self._workspace.projects(app):
            for hit in await project.store.search(project.storage_name, None, query, limit):
                place = f"#{hit.seq}" if hit.seq else "title"
                link = self._workspace.link(project, hit.info, row=hit.seq)
                lines.append(f"{name_of(hit.info.id)} {place} {quoted(hit.snippet)} {link}")
        return "\n".join([DATA_NOTICE, *(lines or ["No session holds those words."])])

    async def get_overview(self, app: App = None) -> str:
        """Sums up all of an app's sessions: each tool's failures and speed, and common causes.

        Injected faults and replayed results are not counted.
        """
        lines = [DATA_NOTICE]
        for project in self._workspace.projects(app):
            await reading.list_sessions(project)
            lines += self._overview(project, await project.index.read())
        return "\n".join(lines)

    def _overview(self, project: Project, read: Reading) -> Iterator[str]:
        overview, usage = read.overview, read.overview.usage
        yield (
            f"App {name_of(project.name)}: {overview.sessions} sessions, "
            f"{overview.count('turn')} turns, {usage.calls} model calls, "
            f"{usage.prompt + usage.output:,} reported tokens. "
            f"{self._workspace.link(project, view='overview')}"
        )
        if left_out := read.waiting + len(read.unreadable):
            yield f"{left_out} sessions are unreadable or still changing, and not fully counted."
        for tool in overview.tools[: 2 * _GROUPS_LISTED]:
            slow = tool.latency(0.95)
            yield (
                f"  {name_of(tool.name)}: {tool.calls} calls, {tool.outcomes['error']} failed, "
                f"{tool.outcomes['empty']} empty"
                + ("" if slow is None else f", 95% within {slow:.2f} s")
            )
        if more := overview.tools[2 * _GROUPS_LISTED :]:
            yield f"  … and {len(more)} tools with fewer failures"
        for kind, title in _GROUPS.items():
            groups = overview.groups(kind)
            if groups:
                yield f"{title}: {overview.count(kind)}"
            for name, detail, count in groups[:_GROUPS_LISTED]:
                latest = overview.turns_behind(kind, name, detail)[0]
                link = self._workspace.link(project, latest.session, row=latest.seq)
                cause, session = quoted(f"{name} {detail}"), name_of(latest.session.id)
                yield f"  {count} × {cause}, as in {session} #{latest.seq} {link}"


async def shown(workspace: Workspace, session: HostedSession) -> str:
    text = report_text(await reading.read_report(session))
    return f"{text}\nIn the page: {workspace.link(session.project, session)}"
