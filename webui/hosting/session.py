"""One session of a served app: its turn, and those who follow it."""

from __future__ import annotations

import threading
from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from webui.base.errors import SessionBusyError, SessionNotFoundError, StorageError
from webui.log import Entry, Event
from webui.log.content import Content
from webui.log.event import new_id
from webui.log.storage import SessionInfo, SessionKey
from webui.runtime.models.settings import ModelSettings, use_settings

from .backend import TurnRequest
from .live_turn import Progress
from .news import POLL_SECONDS, Broadcast, News
from .running_turn import RunningTurn

if TYPE_CHECKING:
    from webui.runtime.plugins import BasePlugin

    from .app import HostedApp
    from .services import Services


class HostedSession:
    """Get one from `HostedApp.session`, so that everyone shares the same."""

    def __init__(self, app: HostedApp, user_id: str, session_id: str) -> None:
        self.app = app
        self.user_id = user_id
        self.id = session_id
        self.store_key = SessionKey(app.storage_name, user_id, session_id)
        self.turn: RunningTurn | None = None
        """The turn that runs in this process."""
        self._last_unstored: Entry | None = None
        self._starting = threading.Lock()
        self._news: Broadcast[None] = Broadcast()

    @property
    def key(self) -> dict[str, Any]:
        """The keyword arguments by which the services name this session."""
        return self.store_key._asdict()

    def not_found(self) -> SessionNotFoundError:
        return SessionNotFoundError(
            f"Session not found: {self.id!r} of user {self.user_id!r} in {self.app.name!r}.",
            remedy=self.app.name_hint,
        )

    async def require(self) -> SessionInfo:
        """Raises if there is no such session. Closes a turn that a dead process left open."""
        info = await self.app.services.store.info(self.store_key)
        if info is None:
            raise self.not_found()
        if info.turn_open and self.turn is None and await self._close_dead_turn():
            self._announce()
            return await self.require()
        return info

    async def start(
        self,
        message: Content | str | None = None,
        *,
        invocation_id: str | None = None,
        state_delta: dict[str, Any] | None = None,
        streaming: bool = True,
        plugins: Sequence[BasePlugin] = (),
        settings: ModelSettings | None = None,
        model: str | None = None,
        services: Services | None = None,
    ) -> RunningTurn:
        """Returns once the turn's first entry is stored. A refusal raises, and stores nothing."""
        if services is None:
            await self.require()
        await self.app.load()  # A broken app's own error comes before one in its settings.
        settings = settings or self.app.model_settings()
        request = TurnRequest(
            key=self.store_key,
            services=services or self.app.services,
            settings=replace(settings, override=model) if model else settings,
            message=Content.from_text(message) if isinstance(message, str) else message,
            invocation_id=invocation_id,
            state_delta=state_delta,
            streaming=streaming,
            plugins=list(plugins),
        )
        await self._wait_for_summary()
        with self._starting:
            self._refuse_if_running()
            turn = self.turn = RunningTurn(self.app.thread, request.stop, self._news)
        await turn.begin(self._run(request), on_end=self._end_turn)
        return turn

    def stop(self) -> None:
        if turn := self.turn:
            turn.stop()

    async def rewind(self, before_invocation_id: str) -> None:
        await self._require_idle()
        services = self.app.services
        await self.app.call(lambda app: app.rewind(services, self.store_key, before_invocation_id))
        self._announce()

    async def edit_state(self, delta: dict[str, Any]) -> None:
        await self._require_idle()
        sessions = self.app.services.sessions
        async with sessions.claim(**self.key):
            session = await sessions.get_session(**self.key)
            if session is None:
                raise self.not_found()
            edit = Event(author="user", invocation_id=f"p-{new_id()}", state=delta)
            await sessions.append_event(session, edit)
        self._announce()

    async def delete(self) -> None:
        if turn := self.turn:
            turn.stop()
            await turn.wait()
        sessions = self.app.services.sessions
        async with sessions.claim(**self.key):
            await sessions.delete_session(**self.key)
        self._announce()

    async def follow(self, after: int = 0) -> AsyncIterator[list[Entry]]:
        """Batches of the entries past `after`, each followed by the text streamed since the last.

        A follower is only ever woken, and then reads what it lacks. So it can miss nothing, and
        a slow one costs no memory.
        """
        followed: RunningTurn | None = None
        progress: Progress = {}
        told_unstored = self._last_unstored
        first = True
        with self._news.listening() as listener:
            while True:
                turn = self.turn
                if turn is not followed:
                    followed, progress = turn, {}
                head, deltas, reached = turn.live.read(progress) if turn else (None, [], {})
                if head is None:
                    head = (await self.require()).last_seq
                batch: list[Entry] = []
                if head > after:
                    store = self.app.services.store
                    batch += await store.read(self.store_key, after=after, through=head)
                    after += len(batch)
                # Otherwise the follower has read ahead, and may already hold the whole reply.
                if head == after:
                    batch += deltas
                    progress = reached
                if self._last_unstored and self._last_unstored is not told_unstored:
                    told_unstored = self._last_unstored
                    batch.append(told_unstored)
                if batch or first:
                    first = False
                    yield batch
                await listener.take(POLL_SECONDS)

    async def _run(self, request: TurnRequest) -> AsyncIterator[Entry]:
        self._announce_running()
        async with self.app.code.use() as backend:
            if (info := await request.services.store.info(request.key)) and info.isolated:
                from webui.experiments.isolation import equip_isolated

                await equip_isolated(self, request, info)
            with use_settings(request.settings):
                async with aclosing(backend.run(request)) as entries:
                    async for entry in entries:
                        yield entry
                        if entry.author == "user":
                            self.app.sessions_changed()  # It moves up, and may get its title.

    def _end_turn(self, unstored: Entry | None) -> None:
        self._last_unstored = unstored
        self.turn = None
        self._announce_running()
        self.app.sessions_changed()

    async def _close_dead_turn(self) -> bool:
        try:
            return await self.app.services.store.settle(self.store_key) is not None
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
        self._news.tell(None)
        self.app.sessions_changed()

    def _announce_running(self) -> None:
        self.app.announce(News("running", self.app.name, self.user_id, self.id))
