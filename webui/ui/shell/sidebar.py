"""The user's sessions, with forks under their parents."""

import asyncio
import inspect
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from nicegui import ui

from webui.base.errors import StorageError, TurnscopeError
from webui.base.text import clip
from webui.log.storage import SessionInfo
from webui.ui import extend
from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.core.row_list import RowList
from webui.ui.core.session_names import describe
from webui.ui.render.i18n import t
from webui.ui.render.templates import render

_READ_PAUSE = 0.2
"""Seconds between two readings of the list. One turn announces many changes to it."""
_INDEX_PAUSE = 0.5
"""Seconds for which a page that has just opened, or begun a turn, goes before the index."""

Item = tuple[SessionInfo, int]
"""A session, and how many forks deep it is."""


def nest(sessions: Sequence[SessionInfo]) -> list[Item]:
    """Each fork comes under its parent, or stands alone if that is gone."""
    created = {session.id: session.created for session in sessions}
    forks: defaultdict[str | None, list[SessionInfo]] = defaultdict(list)
    for session in sessions:
        # A later session may have taken the id of a deleted parent.
        has_parent = created.get(session.parent_id or "", float("inf")) < session.created
        forks[session.parent_id if has_parent else None].append(session)
    items: list[Item] = []
    waiting = [(session, 0) for session in reversed(forks[None])]
    while waiting:
        session, depth = waiting.pop()
        items.append((session, depth))
        waiting += ((fork, depth + 1) for fork in reversed(forks[session.id]))
    return items


class Sidebar:
    def __init__(self, page: Page) -> None:
        self._page = page
        self._items: list[Item] = []
        self._by_id: dict[str, SessionInfo] = {}
        self._revealed: object = None
        self._running: set[tuple[str, str]] = set()
        kit.button(t("sessions.new"), lambda: page.open(), "primary", "new-session")
        extend.fill("sidebar_top", page)
        ui.label(t("sessions.title")).classes("heading")
        self._list = RowList(
            page,
            rows=lambda: self._items[::-1],
            render=lambda item: render("shell/session.html", **self._facts(item)),
            stamp=self._facts,
            key=lambda item: item[0].id,
            empty=lambda: kit.empty_html(t("sessions.empty")),
            newest_first=True,
            row_height=43,
            topics=("session", "running", "selection", "index"),
            of_session=False,
        )
        kit.testid(self._list, "sessions").classes("sessions")
        self._menu_anchor = kit.box("menu-anchor")
        extend.fill("sidebar", page)
        with kit.box("hstack sidebar-foot"):
            user = kit.button("", self._change_user, "quiet grow", "user-id").props("icon=person")
            user.props["title"] = t("sessions.change_user")
            keys = partial(page.handle, {"do": "shortcuts"})
            kit.icon_button("keyboard", t("shortcuts.title"), lambda: keys(), "shortcuts")
        page.watch(lambda: user.set_text(page.user), "session")
        page.watch(self._read, "sessions")
        page.watch(self._refresh_index, "sessions")
        page.on("new_session", lambda _: page.open())
        page.on("open_session", lambda data: page.open(session_id=data["session"]))
        page.on("session_menu", self._open_menu)

    async def _read(self) -> None:
        page, project = self._page, self._page.project
        try:
            self._items = nest(await project.list_sessions(page.user))
        except StorageError as error:
            self._items, page.problem = [], error
            page.notify("app")
        self._by_id = {session.id: session for session, _ in self._items}
        self._running = project.running()
        self._list.refresh()
        own = self._by_id.get(page.session_id or "")
        self._scroll_to(own)
        self._name_the_tab(own)
        await asyncio.sleep(_READ_PAUSE)

    async def _refresh_index(self) -> None:
        await self._page.client.connected()
        await asyncio.sleep(_INDEX_PAUSE)
        if self._items:
            with suppress(TurnscopeError):  # Opening a session, or the overview, reports it.
                await self._page.project.index.refresh()

    def _scroll_to(self, own: SessionInfo | None) -> None:
        """When it is opened, or a new turn moves it. In between, the user may scroll away."""
        place = self._page.app, self._page.user, own and (own.id, own.turns)
        if place != self._revealed:
            self._revealed = place
            if own:
                self._list.reveal(own.id)
            else:
                self._list.follow()

    def _name_the_tab(self, own: SessionInfo | None) -> None:
        page = self._page
        if (
            title := f"{clip((own and own.name) or page.app, 60)} · Turnscope"
        ) != page.client.title:
            ui.page_title(title)

    def _facts(self, item: Item) -> dict[str, object]:
        page, (session, depth) = self._page, item
        return {
            "id": session.id,
            "facts": describe(page, session, self._by_id.get(session.parent_id or "")),
            "depth": depth,
            "active": session.id == page.session_id,
            "running": (session.user_id, session.id) in self._running,
        }

    def _open_menu(self, data: dict[str, str]) -> None:
        async def run(action: extend.SessionAction) -> None:
            with self._page.client:
                if inspect.iscoroutine(work := action.run(self._page, data["session"])):
                    await work

        self._menu_anchor.clear()
        self._menu_anchor.style(f"left: {int(data['x'])}px; top: {int(data['y'])}px")
        with self._menu_anchor, kit.menu() as menu:
            for action in extend.SESSION_ACTIONS:
                kit.testid(ui.menu_item(t(action.label), partial(run, action)), action.label)
        menu.open()

    async def _change_user(self) -> None:
        user = await kit.ask(t("sessions.change_user"), t("sessions.user_id"), self._page.user)
        if user and user.strip() not in ("", self._page.user):
            await self._page.open(user=user.strip())


@extend.session_action("sessions.rename", order=10)
async def _rename(page: Page, session_id: str) -> None:
    session = page.project.session(page.user, session_id)
    info = await session.require()
    title = await kit.ask(t("sessions.rename"), t("sessions.name"), info.name or "")
    if title and title.strip():
        await session.rename(title.strip())


@extend.session_action("sessions.copy_link", order=20)
def _copy_link(page: Page, session_id: str) -> None:
    page.call("turnscope.copyLink", {"app": page.app, "userId": page.user, "session": session_id})
    kit.toast(t("common.copied"))


@extend.session_action("common.delete", order=90)
async def _delete(page: Page, session_id: str) -> None:
    session = page.project.session(page.user, session_id)
    title = (await session.require()).name or t("sessions.untitled")
    if await kit.confirm(t("sessions.delete_question", title=title), t("common.delete")):
        await session.delete()
