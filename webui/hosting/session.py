"""One session of a project: its turn, and those who follow it."""

from __future__ import annotations

import threading
from collections.abc import AsyncIterator
from contextlib import aclosing
from typing import TYPE_CHECKING, Any

from webui.base.errors import SessionBusyError, SessionNotFoundError, StorageError
from webui.experiments.compiling import compile_setup
from webui.experiments.controls import Controls
from webui.experiments.recording import RecordingReader
from webui.experiments.setup import TurnSetup
from webui.log import Entry, Event, Failure
from webui.log.content import Content
from webui.log.drafts import Marks
from webui.log.event import new_id
from webui.log.storage import SessionInfo, SessionKey
from webui.log.storage.unstored import Unstored
from webui.runtime.runners.rewind import rewind
from webui.runtime.sessions import Session

from .driver import Driver, TurnRequest
from .errors import SessionReplacedError
from .news import POLL_SECONDS, Broadcast, News
from .running_turn import RunningTurn

if TYPE_CHECKING:
    from .project import Project


class HostedSession:
    """The handle by which a session is read, run and followed. `Project.session` shares it."""

    def __init__(self, project: Project, user_id: str, session_id: str) -> None:
        self.project = project
        self.user_id = user_id
        self.id = session_id
        self.store_key = SessionKey(project.storage_name, user_id, session_id)
        self.turn: RunningTurn | None = None
        """The turn that runs in this process."""
        self._starting = threading.Lock()
        self._news: Broadcast[None] = Broadcast()

    @property
    def key(self) -> dict[str, Any]:
        """The keyword arguments by which the services name this session."""
        return self.store_key._asdict()

    def not_found(self) -> SessionNotFoundError:
        return SessionNotFoundError(
            f"Session not found: {self.id!r} of user {self.user_id!r} in {self.project.name!r}.",
            remedy=self.project.app.name_hint if self.project.app else None,
        )

    async def require(self) -> SessionInfo:
        """Raises if there is no such session. Closes a turn that a dead process left open."""
        info = await self.project.store.info(self.store_key)
        if info is None:
            raise self.not_found()
        if self.turn is None and await self._close_dead_turn(info):
            self._announce()
            return await self.require()
        return info

    async def read(self, after: int = 0, through: int | None = None) -> list[Entry]:
        """The log, with the user's corrections to its flags."""
        return self._corrected(await self.project.store.read(self.store_key, after, through))

    async def tail(self, count: int) -> list[Entry]:
        return self._corrected(await self.project.store.tail(self.store_key, count))

    def _corrected(self, entries: list[Entry]) -> list[Entry]:
        return list(map(self.project.corrections.read().correct, entries))

    async def load(self) -> Session:
        """As the services hand it to an app."""
        session = await self.project.services.sessions.get_session(**self.key)
        if session is None:
            raise self.not_found()
        return session

    async def rename(self, title: str) -> None:
        await self.project.store.rename(self.store_key, title)
        self.project.sessions_changed()

    def recordings(self) -> RecordingReader:
        return RecordingReader(self.project.store, self.project.services.artifacts, self.store_key)

    async def start(
        self,
        message: Content | str | None = None,
        setup: TurnSetup | None = None,
        *,
        controls: Controls | None = None,
        invocation_id: str | None = None,
        state_delta: dict[str, Any] | None = None,
        streaming: bool = True,
    ) -> RunningTurn:
        """Returns once the turn's first entry is stored. A refusal raises, and stores nothing."""
        info = await self.require()
        app_info = await self.project.require("chat")
        content = Content.from_text(message) if isinstance(message, str) else message
        services = self.project.services
        experiment = await compile_setup(
            setup or TurnSetup(),
            info,
            self.recordings(),
            message=content,
            controls=controls,
            tools=app_info.tools,
        )
        request = TurnRequest(
            key=self.store_key,
            services=services.for_fork() if info.parent_id else services,
            experiment=experiment,
            corrections=self.project.corrections.read(),
            message=content,
            invocation_id=invocation_id,
            state_delta=state_delta,
            streaming=streaming,
        )
        return await self._begin(request)

    async def go_on(self, turn: RunningTurn, replies: Content | None) -> RunningTurn:
        """Answers the calls that a turn waits on, or with no replies resumes the turn.

        Its experiment goes on from where it was.
        """
        earlier = turn.request
        request = TurnRequest(
            key=earlier.key,
            services=earlier.services,
            experiment=earlier.experiment,
            corrections=earlier.corrections,
            message=replies,
            invocation_id=None if replies else turn.invocation_id,
        )
        return await self._begin(request)

    def stop(self) -> None:
        if turn := self.turn:
            turn.stop()

    async def stop_and_wait(self) -> None:
        if turn := self.turn:
            turn.stop()
            await turn.wait()

    async def rewind(self, before_invocation_id: str) -> None:
        await self._require_idle()
        services = self.project.services
        async with services.sessions.claim(**self.key):
            await rewind(services, await self.load(), before_invocation_id)
        self._announce()

    async def edit_state(self, delta: dict[str, Any]) -> None:
        await self._require_idle()
        sessions = self.project.services.sessions
        async with sessions.claim(**self.key):
            edit = Event(author="user", invocation_id=f"p-{new_id()}", state=delta)
            await sessions.append_event(await self.load(), edit)
        self._announce()

    async def delete(self) -> None:
        await self.stop_and_wait()
        await self.project.store.delete(self.store_key, unless_busy=True)
        self._announce()

    async def follow(self, after: int = 0) -> AsyncIterator[list[Entry]]:
        """Batches of the entries past `after`, each followed by the text streamed since the last.

        A follower is only ever woken, and then reads what it lacks. So it can miss nothing, and
        a slow one costs no memory.
        """
        followed: RunningTurn | None = None
        marks: Marks = {}
        told_unstored = number = None
        first = True
        with self._news.listening() as listener:
            while True:
                turn = self.turn
                if turn is not followed:
                    followed, marks = turn, {}
                head, deltas, reached = turn.live.read(marks) if turn else (None, [], {})
                if head is None:
                    info = await self.require()
                    if number not in (None, info.number):
                        raise SessionReplacedError(f"Session {self.id!r} has been written anew.")
                    head, number = info.last_seq, info.number
                batch: list[Entry] = []
                if head > after:
                    batch += await self.read(after, head)
                    after += len(batch)
                # Otherwise the follower has read ahead, and may already hold the whole reply.
                if head == after:
                    batch += deltas
                    marks = reached
                unstored = None if turn else self.project.store.unstored.get(self.store_key)
                if unstored and unstored is not told_unstored:
                    told_unstored = unstored
                    batch += unstored.shown()
                if batch or first:
                    first = False
                    yield batch
                await listener.take(POLL_SECONDS)

    def wake_followers(self) -> None:
        """Says that something other than a turn of this process has written to the log."""
        self._news.tell(None)

    async def _begin(self, request: TurnRequest) -> RunningTurn:
        driver = self.project.require_driver()
        await self._wait_for_summary()
        with self._starting:
            self._refuse_if_running()
            turn = self.turn = RunningTurn(driver.thread, request, self._news)
        await turn.begin(self._run(driver, request), on_end=self._end_turn)
        return turn

    async def _run(self, driver: Driver, request: TurnRequest) -> AsyncIterator[Entry]:
        self._announce_running()
        async with aclosing(driver.run(request)) as entries:
            async for entry in entries:
                yield entry
                if entry.author == "user":
                    self.project.sessions_changed()  # It moves up, and may get its title.

    def _end_turn(self, unstored: Failure | None) -> None:
        if unstored:
            self.project.store.unstored.setdefault(self.store_key, Unstored(unstored))
        self.turn = None
        self._announce_running()
        self.project.sessions_changed()

    async def _close_dead_turn(self, info: SessionInfo) -> bool:
        store, recover = self.project.store, self.project.recover
        try:
            if recover and await store.has_unread_exchanges(info):
                return await recover(store, self.store_key)
            return info.turn_open and await store.settle(self.store_key) is not None
        except StorageError:
            return False  # On a full disk the session can still be read. The next write reports it.

    async def _require_idle(self) -> None:
        await self.require()
        await self._wait_for_summary()
        self._refuse_if_running()

    async def _wait_for_summary(self) -> None:
        """Whoever has seen the answer may go on at once, and should not be told "busy"."""
        if (turn := self.turn) and turn.ended:
            await turn.wait()

    def _refuse_if_running(self) -> None:
        if self.turn:
            raise SessionBusyError(
                "This session is running a turn.", remedy="Wait for it to end, or stop it."
            )

    def _announce(self) -> None:
        self.wake_followers()
        self.project.sessions_changed()

    def _announce_running(self) -> None:
        self.project.announce(News("running", self.project.name, self.user_id, self.id))
