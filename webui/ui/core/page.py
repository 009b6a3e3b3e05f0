"""What one browser tab shows. What it asks of the agent is in `commands`."""

import asyncio
import inspect
import json
import re
from collections.abc import Callable, Coroutine, Mapping
from typing import Any, Literal, TypeVar
from urllib.parse import urlencode

from nicegui import background_tasks, context, ui

from webui.base.errors import SessionNotFoundError, TurnscopeError
from webui.experiments.controls import Controls
from webui.hosting.app_info import AppInfo
from webui.hosting.errors import AppLoadError, SessionReplacedError
from webui.hosting.project import Project
from webui.hosting.session import HostedSession
from webui.server.host import Host
from webui.ui import extend

from . import kit
from .feed import Feed
from .topics import Topic
from .view import SessionView
from .watchers import Watchers

T = TypeVar("T")

_FIRST_PAINT_SECONDS = 0.3
"""Reading the rest of a long log waits this long, so that the browser can paint its end first."""


class Page:
    def __init__(self, host: Host, project: Project, user: str, query: Mapping[str, str]) -> None:
        self.host = host
        self.project = project
        self.user = user
        self.query = dict(query)
        self.client = context.client
        self.selected: int | None = None
        self.panel = "observations"
        self.presenting = "present" in query
        self.moment: SessionView | None = None
        """The log up to the point that a replay has reached."""
        self.problem: TurnscopeError | None = None
        """Why the app or session that was asked for is not shown."""
        self.feed = Feed()
        self.feed.join(self._hear_feed)
        self._watchers = Watchers()
        self._handlers: dict[str, Callable[[dict[str, str]], object]] = {}
        self._states: dict[type, Any] = {}
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._opening = asyncio.Lock()
        self.client.on_delete(self._close)
        self.watch(self._notice_lost_session, "feed")
        self.spawn("host", self._follow_host())

    # What is shown

    @property
    def app(self) -> str:
        return self.project.name

    @property
    def info(self) -> AppInfo | None:
        """None until the app has loaded."""
        return self.project.info

    @property
    def controls(self) -> Controls:
        return self.project.controls(self.user)

    @property
    def session(self) -> HostedSession | None:
        """None for a new session, which is created with its first message."""
        return self.feed.session

    @property
    def session_id(self) -> str | None:
        return self.session.id if self.session else None

    @property
    def view(self) -> SessionView:
        return self.moment or self.feed.view

    @property
    def running(self) -> bool:
        return self.feed.view.turns.open_run is not None and self.feed.unstored is None

    @property
    def replaying(self) -> bool:
        return self.moment is not None

    def stamp(self, seq: int) -> object:
        """Returns a value that changes when the entry's row in a `RowList` must be rendered
        again."""
        settled = self.view.stamp(seq)
        return settled and (settled, self.presenting, id(self.info))

    def state(self, kind: type[T]) -> T:
        """A feature's own state in this tab."""
        if kind not in self._states:
            self._states[kind] = kind()
        found: T = self._states[kind]
        return found

    # Changing it

    def select(self, seq: int | None, panel: str | None = None) -> None:
        self.selected = seq
        self.notify("selection")
        if panel:
            self.show_panel(panel)

    def show_panel(self, name: str) -> None:
        if any(panel.name == name for panel in extend.PANELS):
            self.panel = name
            self.notify("panel")
            self.bring_forward("panels")

    def bring_forward(self, pane: Literal["chat", "panels"]) -> None:
        """On a phone, and while a panel fills the screen, only one of them is in view."""
        self.call("turnscope.bringForward", pane)

    def set_query(self, name: str, value: str | None) -> None:
        self._set_address({name: value}, is_step=False)

    def call(self, function: str, *args: object) -> None:
        """Calls one of the browser's functions."""
        self.client.run_javascript(f"void {function}(...{json.dumps(args)})")

    async def open(
        self, app: str | None = None, session_id: str | None = None, user: str | None = None
    ) -> None:
        """Shows a session, or with no id a new one. The app and the user stay unless named."""
        await self._open(app, session_id, user, is_step=True)

    async def follow_address(self, query: Mapping[str, str]) -> None:
        """Shows what a link, or the browser's Back, asks for; or else why it cannot."""
        # A link may name a row and a panel. They are shown once, and leave the address.
        self.query = {key: each for key, each in query.items() if key not in ("row", "panel")}
        app, user = query.get("app"), query.get("userId")
        try:
            await self._open(app, query.get("session"), user, is_step=False)
            if re.fullmatch(r"\d{1,9}", row := query.get("row", "")):
                self.select(int(row))
            self.show_panel(query.get("panel", ""))
        except TurnscopeError as error:
            await self._open(app if app in self.host.projects else None, None, user, is_step=False)
            self.problem = error

    async def _open(
        self, app: str | None, session_id: str | None, user: str | None, *, is_step: bool
    ) -> None:
        project = self.host.project(app) if app else self.project
        user = user or self.user
        async with self._opening:
            feed = await Feed.of(project.session(user, session_id)) if session_id else Feed()
            if project is not self.project or "app" not in self._tasks:
                self.project = project
                self.spawn("app", self._load_app())
                self.notify("app")
            self.notify("lab")
            self.user = user
            self._show(feed, is_step=is_step)

    async def require_session(self) -> HostedSession:
        """The open session. A new one is created now."""
        async with self._opening:
            session = self.session
            if session is None:
                session = await self.project.create_session(self.user)
                self._show(await Feed.of(session))
            return session

    def put_chat_first(self) -> None:
        self._watchers.put_chat_first()

    # Following it

    def watch(self, callback: Callable[[], object], *topics: Topic) -> None:
        """Calls back now, and after each change in one of the topics."""
        self._watchers.add(callback, topics)

    def live(
        self, build: Callable[[], object], *topics: Topic, of: Callable[[], object] = object
    ) -> ui.element:
        """A container that is built anew after each change in one of the topics.

        A click or a key is lost if its control is replaced under it. So where changes come unasked,
        give `of`: the container is left alone for as long as that returns the same.
        """
        built_of = object()

        def rebuild() -> object:
            nonlocal built_of
            if (now := of()) == built_of:
                return None
            built_of = now
            self._watchers.forget(container, keep=rebuild)
            if container.default_slot.children:  # Any update has the browser render the page anew.
                container.clear()
            return build()

        with kit.box("contents") as container:
            self.watch(rebuild, *topics)
        return container

    def notify(self, *topics: Topic) -> None:
        self._watchers.notify(*topics)

    def on(self, name: str, handler: Callable[[dict[str, str]], object]) -> None:
        """Handles clicks on HTML that has `data-do=name`, given its other data attributes."""
        self._handlers[name] = handler

    async def handle(self, data: dict[str, str]) -> None:
        if "select" in data:
            self.select(int(data["select"]))
        if "panel" in data:
            self.show_panel(data["panel"])
        if "do" in data and inspect.iscoroutine(work := self._handlers[data["do"]](data)):
            await work

    def spawn(self, name: str, work: Coroutine[Any, Any, None]) -> None:
        """Runs work in the background until the tab closes, in place of any of the same name."""

        async def within_page() -> None:
            with self.client:
                await work

        self.cancel(name)
        task = background_tasks.create(within_page(), name=name, context=self.client)
        task.add_done_callback(lambda _: work.close())  # It may be cancelled before it began.
        self._tasks[name] = task

    def cancel(self, name: str) -> None:
        if task := self._tasks.pop(name, None):
            task.cancel()

    def _close(self) -> None:
        for name in list(self._tasks):
            self.cancel(name)
        self._listen_to(Feed())  # Also frees the log before the next garbage collection.

    def _listen_to(self, feed: Feed) -> None:
        feed.join(self._hear_feed)
        self.feed.leave(self._hear_feed)
        self.feed, self.moment = feed, None

    def _hear_feed(self, *topics: Topic) -> None:
        if "log" in topics:
            self._watchers.put_chat_first()
        self.notify(*topics)

    def _set_address(self, changes: Mapping[str, str | None], *, is_step: bool) -> None:
        before = self.query
        self.query = {key: each for key, each in {**before, **changes}.items() if each is not None}
        self.call("turnscope.setAddress", urlencode(self.query), is_step and self.query != before)

    def _show(self, feed: Feed, *, is_step: bool = False) -> None:
        self._listen_to(feed)
        self.selected = self.problem = None
        place = {"app": self.app, "userId": self.user, "session": self.session_id}
        if is_step or not self.session:
            place["replay"] = None  # A replay's position belongs to the session that is left.
        self._set_address(place, is_step=is_step)
        self.bring_forward("chat")
        self.spawn("session", self._read_rest(feed))
        self.notify("session", "sessions", "log", "stream", "selection", "running", "mode")
        if self.client.is_deleted:  # The tab closed while the session was being read.
            self._close()

    async def _load_app(self) -> None:
        await self.client.connected()
        try:
            if driver := self.project.driver:
                await driver.load()
        except AppLoadError:
            self.notify("app")  # The page shows `project.error`.

    async def _read_rest(self, feed: Feed) -> None:
        await self.client.connected()
        await asyncio.sleep(_FIRST_PAINT_SECONDS)
        await feed.complete()

    def _notice_lost_session(self) -> None:
        if isinstance(self.feed.error, SessionNotFoundError):
            self._show(Feed())
        elif isinstance(self.feed.error, SessionReplacedError):
            self.spawn("reopen", self._open(None, self.session_id, None, is_step=False))
        elif self.feed.error:
            self.problem = self.feed.error
            self.notify("app")

    async def _follow_host(self) -> None:
        async for change in self.host.changes():
            if change.kind == "apps":
                self.notify("apps")
            elif change.app != self.app:
                continue
            elif change.kind == "reloaded":
                self.notify("app", "reloaded")
            elif change.kind == "flags":
                self.notify("sessions")
                self.feed.follow_corrections()
            else:
                self.notify("sessions" if change.kind == "running" else change.kind)
