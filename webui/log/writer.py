"""The one writer of turns. Whatever the source, a run is opened, judged and closed here."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from webui.base.concurrency import uninterrupted
from webui.base.errors import SessionNotFoundError, StorageError

from .answers import final_answer
from .drafts import Drafts, Marks
from .event import Event
from .notes import Entry, NodeFinished, TurnEnded, TurnOutcome, TurnStarted
from .pending import PendingCalls
from .storage.keys import is_shared

SAVE_SECONDS = 1.0
"""How much of a streaming reply a killed process may lose."""


class TurnWriter:
    """Writes one run. `append` commits an entry and numbers it; `show` then hands it on.

    `append` is also given a partial event about once a second, with the text streamed since.
    """

    def __init__(
        self,
        append: Callable[[Entry], Awaitable[object]],
        show: Callable[[Entry], None],
        invocation_id: str,
        earlier: Iterable[Entry] = (),
    ) -> None:
        """`earlier` holds the entries of the turn's earlier runs, if this resumes it."""
        self.invocation_id = invocation_id
        self.events = [entry for entry in earlier if isinstance(entry, Event)]
        """The turn's events, with the hidden ones and those of its earlier runs."""
        self.started: TurnStarted | None = None
        self.ended: TurnEnded | None = None
        self._finished: dict[str, int] = {}
        """Where in the log each of a workflow's function nodes finished, by its path."""
        self._append = append
        self._show = show
        self._writing = asyncio.Lock()
        self._drafts = Drafts()
        self._saved: Marks = {}
        self._saving: asyncio.Task[None] | None = None

    @property
    def is_open(self) -> bool:
        return bool(self.started and self.started.seq and not self.ended)

    async def begin(
        self,
        author: str,
        number: int,
        state: Mapping[str, Any],
        branch: str | None = None,
        **details: Any,
    ) -> None:
        """`details` are more of `TurnStarted`'s fields."""
        self.started = TurnStarted(
            author=author,
            branch=branch,
            number=number,
            resumed=bool(self.events),
            shared_state={name: value for name, value in state.items() if is_shared(name)},
            **details,
        )
        await self.write(self.started)

    async def write(self, entry: Entry) -> None:
        """Commits the entry, then shows it. Stop cannot come between the two."""
        entry.invocation_id = entry.invocation_id or self.invocation_id
        await uninterrupted(self._write(entry))

    def stream(self, partial: Event) -> None:
        """Shows the next piece of a reply at once, and saves it soon."""
        self._drafts.add(partial)
        self._show(partial)
        if self._saving is None:
            self._saving = asyncio.create_task(self._save_drafts())

    async def end(
        self,
        outcome: TurnOutcome | None = None,
        *,
        at: float | None = None,
        answer: Event | None = None,
    ) -> None:
        """Closes the run. The events say what the source does not: how it went, and its answer."""
        assert self.started, "begin comes first"
        if self._saving:
            self._saving.cancel()
        events = [each for each in self.events if not self._is_made_good(each)]
        self.ended = ending(self.started, events, outcome)
        if answer and answer.seq and self.ended.outcome == "answered":
            self.ended.answer_seq = answer.seq
        self.ended.timestamp = at or self.ended.timestamp
        await self.write(self.ended)

    def _is_made_good(self, event: Event) -> bool:
        """A node that fails and then finishes may give no event that says so."""
        return bool(event.error_code) and event.seq < self._finished.get(event.node_info.path, 0)

    async def _write(self, entry: Entry) -> None:
        async with self._writing:
            await self._append(entry)
            self._drafts.add(entry)
            if isinstance(entry, Event) and entry.invocation_id == self.invocation_id:
                self.events.append(entry)
            elif isinstance(entry, NodeFinished):
                self._finished[entry.path] = entry.seq
            self._show(entry)

    async def _save_drafts(self) -> None:
        await asyncio.sleep(SAVE_SECONDS)
        async with self._writing:
            self._saving = None
            pieces, reached = self._drafts.read(self._saved)
            # The next save takes this text along, and the reply's own write reports the trouble.
            with suppress(StorageError, SessionNotFoundError):
                for number, piece in pieces.items():
                    await self._append(piece)
                    self._saved[number] = reached[number]


def ending(
    started: TurnStarted,
    events: Sequence[Event],
    outcome: TurnOutcome | None = None,
    *,
    witnessed: bool = True,
) -> TurnEnded:
    """The note that closes a run. Its events decide, unless the source knows the `outcome`.

    A run that nobody `witnessed`, such as an imported one, may have broken off anywhere.
    """
    own = [event for event in events if not event.turnscope.hidden]
    outcome = outcome or _outcome_of(own, witnessed)
    answer = final_answer(own) if outcome == "answered" else None
    return TurnEnded(
        invocation_id=started.invocation_id,
        author=started.author,
        branch=started.branch,
        outcome=outcome,
        answer_seq=answer.seq if answer else None,
    )


def _outcome_of(events: Sequence[Event], witnessed: bool) -> TurnOutcome:
    last = next(filter(_says_something, reversed(events)), None)
    if last and last.turnscope.failure:
        return "failed"
    if any(pending.blocks for pending in PendingCalls(events).values()):
        return "paused"
    is_final = last and last.author != "user" and last.is_final_response()
    return "answered" if witnessed or is_final else "interrupted"


def _says_something(event: Event) -> bool:
    return bool(event.content or event.error_code or event.output is not None)
