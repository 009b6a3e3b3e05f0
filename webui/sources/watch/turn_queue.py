"""Writes a program's turns to the log one after another, however they overlapped in time."""

import asyncio
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from webui.base.errors import TurnscopeError
from webui.log import Entry, Event, TurnOutcome, TurnStarted
from webui.log.event import new_id
from webui.log.storage import SessionKey, SessionStore
from webui.log.writer import TurnWriter

from .problems import not_recorded

AGENT = "agent"
"""The name of a program's first agent. The wire carries no names."""

QueuedEntry = Entry | Callable[[], Entry]
"""A function stands for an entry that needs the sequence numbers of earlier ones."""


class QueuedTurn(ABC):
    """A turn's entries, which wait here until the turns before it have been written."""

    def __init__(self, conversation: str) -> None:
        self.conversation = conversation
        """The id of the conversation that the turn began with."""
        self.began = self.last_active = time.time()
        self.held_until = 0.0
        """Until when the turn stays out of the log, since it may prove to be part of another."""
        self.entries: deque[QueuedEntry] = deque()
        self.answer: Event | None = None
        self.writer: TurnWriter | None = None
        """The writer of its latest run. It is None until the turn has come first in the queue."""

    @property
    def is_being_written(self) -> bool:
        return bool(self.writer and not self.writer.ended)

    @abstractmethod
    def deadline(self, *, is_blocking: bool) -> float | None:
        """When to end the turn if nothing more comes. It `is_blocking` if other turns wait."""

    @abstractmethod
    def wind_up(self) -> TurnOutcome | None:
        """Adds the turn's last entries and returns None, or else returns how the turn went."""


class TurnQueue:
    """Only the first turn is ever ended. One that is added to after its end is resumed."""

    def __init__(
        self,
        store: SessionStore,
        key: SessionKey,
        *,
        turns: int,
        state: dict[str, Any],
        show: Callable[[Entry], None],
        tell: Callable[[Entry], None],
    ) -> None:
        """`show` is given what is stored. `tell` is given each entry at once, as it happens."""
        self._store = store
        self._key = key
        self._number = turns
        self._state = state
        self._show = show
        self.tell = tell
        self.has_begun = False
        """True once the log holds a turn of this run of the program."""
        self.error: TurnscopeError | None = None
        self._has_shown = False
        self._turns: dict[QueuedTurn, None] = {}
        self._instructions: dict[str, tuple[str | None, str]] = {}
        self._news = asyncio.Event()
        self._is_closing = False
        self._between: deque[Entry] = deque()

    def touch(self, turn: QueuedTurn) -> None:
        """Notes that the turn has changed, and queues it if it is not in the queue."""
        turn.last_active = time.time()
        self._turns.setdefault(turn)
        self._news.set()

    def withdraw(self, turn: QueuedTurn) -> list[QueuedEntry]:
        """Takes back a turn that is still waiting, since it has proved to be part of another."""
        del self._turns[turn]
        entries, turn.entries = turn.entries, deque()
        return list(entries)

    def is_waiting(self, turn: QueuedTurn) -> bool:
        return turn.writer is None and turn in self._turns

    def add_between_turns(self, note: Entry) -> None:
        self.tell(note)
        self._between.append(note)
        self._news.set()

    def report(self, error: TurnscopeError) -> None:
        """Tells of the first failure to store something."""
        if self.error is None:
            self.tell(not_recorded(error))
        self.error = error

    def close(self) -> None:
        """Nothing more will come, so no turn waits for its deadline."""
        self._is_closing = True
        self._news.set()

    async def write(self, commit_exchanges: Callable[[], Awaitable[None]]) -> None:
        """Runs until all is written, after `close`. An entry follows the exchange that it names."""
        while self._turns or self._between or not self._is_closing:
            self._news.clear()
            turn = next(iter(self._turns), None)
            if turn is None and self._between:
                await self._append(note := self._between.popleft())
                self._show_stored(note)
            elif turn is None:
                await self._news.wait()
            elif self.has_begun and not self._is_closing and turn.held_until > time.time():
                await self._wait_for_news(turn.held_until)
            elif not (turn.writer and turn.is_being_written):
                await self._begin(turn)
            elif turn.entries:
                entry = turn.entries.popleft()
                await self._write(turn.writer, entry, commit_exchanges)
            else:
                await self._end_when_due(turn, turn.writer)

    async def _begin(self, turn: QueuedTurn) -> None:
        if (earlier := turn.writer) and earlier.started:
            writer = TurnWriter(
                self._append, self._show_stored, earlier.invocation_id, earlier.events
            )
            number, began = earlier.started.number, turn.last_active
        else:
            writer = TurnWriter(self._append, self._show_stored, f"e-{new_id()}")
            self._number += 1
            number, began = self._number, turn.began
        turn.writer, follows, self.has_begun = writer, self.has_begun or None, True
        details = {"timestamp": began, "conversation": turn.conversation, "follows": follows}
        await writer.begin(AGENT, number, self._state, None, **details)

    async def _end_when_due(self, turn: QueuedTurn, writer: TurnWriter) -> None:
        deadline = 0 if self._is_closing else turn.deadline(is_blocking=len(self._turns) > 1)
        if deadline is None or deadline > time.time():
            await self._wait_for_news(deadline)
            return
        ended = turn.last_active
        outcome = turn.wind_up()
        turn.last_active = ended
        if outcome and not turn.entries:
            del self._turns[turn]
            await writer.end(outcome, at=ended, answer=turn.answer)

    async def _wait_for_news(self, until: float | None) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(until and until - time.time()):
                await self._news.wait()

    async def _write(
        self, writer: TurnWriter, queued: QueuedEntry, commit: Callable[[], Awaitable[None]]
    ) -> None:
        entry = queued() if callable(queued) else queued
        if isinstance(entry, Event) and entry.partial:
            entry.invocation_id = writer.invocation_id
            writer.stream(entry)
            return
        if isinstance(entry, Event) and (call := entry.turnscope.model_call):
            given = entry.branch, call.instruction or ""
            if self._instructions.get(entry.author, (entry.branch, "")) == given:
                call.instruction = None
            self._instructions[entry.author] = given
        await commit()
        await writer.write(entry)

    async def _append(self, entry: Entry) -> None:
        if isinstance(entry, Event) and entry.partial:
            await self._store.append_draft(self._key, entry)
            return
        try:
            await self._store.append(self._key, entry, after=None, committed=lambda: None)
        except TurnscopeError as error:
            self.report(error)
            if isinstance(entry, TurnStarted) and not self._has_shown:
                self._has_shown = True
                self._show(entry)  # Whoever started the program waits for a first entry.

    def _show_stored(self, entry: Entry) -> None:
        if entry.seq or (isinstance(entry, Event) and entry.partial):
            self._has_shown = True
            self._show(entry)
