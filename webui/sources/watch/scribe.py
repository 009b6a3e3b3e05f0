"""Writes a program's turns to the log one after another, however they overlapped in time."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from webui.base.errors import StorageError
from webui.base.keys import redact
from webui.log import Entry, Event, TurnOutcome, TurnStarted
from webui.log.event import new_id
from webui.log.storage import SessionKey, SessionStore
from webui.log.writer import TurnWriter

from .problems import not_recorded

AGENT = "agent"
"""The name of a program's first agent. The wire carries no names."""

QueuedEntry = Entry | Callable[[], Entry]
"""A function stands for an entry that needs the sequence numbers of earlier ones."""


@dataclass(eq=False, slots=True)
class QueuedTurn:
    """A run's entries, which wait here until the runs before it are written."""

    conversation: str
    resumes: "QueuedTurn | None" = None
    began: float = field(default_factory=time.time)
    lines: deque[QueuedEntry] = field(default_factory=deque)
    ended: float | None = None
    outcome: TurnOutcome | None = None
    writer: TurnWriter | None = None
    """Set when its writing begins."""

    def close(self, outcome: TurnOutcome) -> None:
        self.ended, self.outcome = time.time(), outcome


class Scribe:
    """The queue of turns to write. Nothing waits for it, so the database cannot slow a program."""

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
        self._turns_before = self._number = turns
        self._state = state
        self._show = show
        self.tell = tell
        self.queue: deque[QueuedTurn] = deque()
        self.error: StorageError | None = None
        self._instructions: dict[str, tuple[str | None, str]] = {}
        self._news = asyncio.Event()
        self._is_closing = False
        self._between: deque[Entry] = deque()

    def open(self, conversation: str, resumes: QueuedTurn | None = None) -> QueuedTurn:
        self.queue.append(QueuedTurn(conversation, resumes))
        self._news.set()
        return self.queue[-1]

    def add(self, turn: QueuedTurn, line: QueuedEntry) -> None:
        turn.lines.append(line)
        self._news.set()

    def close_turn(self, turn: QueuedTurn, outcome: TurnOutcome) -> None:
        turn.close(outcome)
        self._news.set()

    def withdraw(self, turn: QueuedTurn) -> list[QueuedEntry]:
        """Takes back a turn that is still waiting, since it has proved to be part of another."""
        self.queue.remove(turn)
        return list(turn.lines)

    def add_between_turns(self, note: Entry) -> None:
        self.tell(note)
        self._between.append(note)
        self._news.set()

    def close(self) -> None:
        """Every turn is closed, and no more will come."""
        self._is_closing = True
        self._news.set()

    async def write(self) -> None:
        """Runs until all is written, after `close`."""
        while self.queue or self._between or not self._is_closing:
            turn = self.queue[0] if self.queue else None
            if turn and turn.writer is None:
                await self._begin(turn)
            elif turn and turn.writer and turn.lines:
                await self._write_line(turn.writer, turn.lines.popleft())
            elif turn and turn.writer and turn.outcome:
                await turn.writer.end(turn.outcome, at=turn.ended)
                self.queue.popleft()
            elif self._between and not turn:
                _hide_keys(note := self._between.popleft())
                await self._append(note)
                self._show_stored(note)
            else:
                self._news.clear()
                await self._news.wait()

    async def _begin(self, turn: QueuedTurn) -> None:
        earlier = turn.resumes.writer if turn.resumes else None
        if earlier and earlier.started:
            turn.writer = TurnWriter(
                self._append, self._show_stored, earlier.invocation_id, earlier.events
            )
            number = earlier.started.number
        else:
            turn.writer = TurnWriter(self._append, self._show_stored, f"e-{new_id()}")
            number = self._number = self._number + 1
        turn.resumes = None
        follows = bool(earlier) or number > self._turns_before + 1
        await turn.writer.begin(
            AGENT,
            number,
            self._state,
            timestamp=turn.began,
            conversation=turn.conversation,
            follows=follows or None,
        )

    async def _write_line(self, writer: TurnWriter, line: QueuedEntry) -> None:
        entry = line() if callable(line) else line
        if isinstance(entry, Event) and entry.partial:
            entry.invocation_id = writer.invocation_id
            writer.stream(entry)
            return
        if isinstance(entry, Event) and (call := entry.turnscope.model_call):
            given = entry.branch, call.instruction or ""
            if self._instructions.get(entry.author, (entry.branch, "")) == given:
                call.instruction = None
            self._instructions[entry.author] = given
        _hide_keys(entry)
        await writer.write(entry)

    async def _append(self, entry: Entry) -> None:
        if isinstance(entry, Event) and entry.partial:
            _hide_keys(entry)
            await self._store.append_draft(self._key, entry)
            return
        try:
            await self._store.append(self._key, entry, after=None, committed=lambda: None)
        except StorageError as error:
            if self.error is None:
                self.tell(not_recorded(error))
            self.error = error
            if isinstance(entry, TurnStarted) and not entry.follows:
                self._show(entry)  # Whoever started the program waits for a first entry.
        finally:
            if isinstance(entry, Event) and entry.turnscope.model_call:
                entry.turnscope.model_call.request = None

    def _show_stored(self, entry: Entry) -> None:
        if entry.seq or (isinstance(entry, Event) and entry.partial):
            self._show(entry)


def _hide_keys(entry: Entry) -> None:
    """A tool's result, or a reply, may repeat a key."""
    text = entry.model_dump_json()
    if (clean := redact(text)) != text:
        call = entry.turnscope.model_call if isinstance(entry, Event) else None
        vars(entry).update(type(entry).model_validate_json(clean))
        if call and isinstance(entry, Event) and entry.turnscope.model_call:
            entry.turnscope.model_call.request = call.request
