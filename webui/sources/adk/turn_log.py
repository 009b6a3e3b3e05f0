"""One run's share of the log, from `TurnStarted` to `TurnEnded`."""

import asyncio
from collections.abc import Coroutine
from typing import Any

from webui.log import Entry, Event, PendingCalls, TurnEnded, TurnOutcome, TurnStarted, live_events
from webui.log.answers import final_answer
from webui.log.storage import is_shared
from webui.runtime.runners.turn_task import TurnTask
from webui.runtime.sessions import BaseSessionService, Session
from webui.sources.imports.adk_log import says_something


class TurnLog:
    def __init__(
        self, sessions: BaseSessionService, session: Session, root_name: str, task: TurnTask
    ) -> None:
        self.session = session
        self.root_name = root_name
        self.task = task
        self.invocation_id = ""
        """Empty until the run has begun: ADK chooses it."""
        self.has_ended = False
        self._sessions = sessions
        self._events: list[Event] = []
        """The turn's, with those of its earlier runs."""
        self._writing = asyncio.Lock()

    async def begin(self, invocation_id: str) -> None:
        if self.invocation_id:
            return
        self.invocation_id = invocation_id
        log, state = self.session.log, self.session.state
        numbers = {e.invocation_id: e.number for e in log if isinstance(e, TurnStarted)}
        events = live_events(self.session.events)
        self._events = [event for event in events if event.invocation_id == invocation_id]
        start = TurnStarted(
            author=self.root_name,
            number=numbers.get(invocation_id) or max(numbers.values(), default=0) + 1,
            resumed=invocation_id in numbers,
            shared_state={name: value for name, value in state.items() if is_shared(name)},
        )
        await self.add(start)

    async def add(self, entry: Entry) -> None:
        """Commits the entry, then shows it. Stop cannot come between the two."""
        entry.invocation_id = entry.invocation_id or self.invocation_id
        await uninterrupted(self._write(entry))

    async def end(self, outcome: TurnOutcome | None) -> None:
        """With no outcome, the turn's events decide."""
        self.has_ended = True
        outcome = outcome or self._outcome()
        answer = final_answer(self._events) if outcome == "answered" else None
        answer_seq = answer.seq if answer else None
        await self.add(TurnEnded(author=self.root_name, outcome=outcome, answer_seq=answer_seq))

    def _outcome(self) -> TurnOutcome:
        last = next(filter(says_something, reversed(self._events)), None)
        if last and last.turnscope.failure:
            return "failed"
        waits = any(pending.blocks for pending in PendingCalls(self._events).values())
        return "paused" if waits else "answered"

    async def _write(self, entry: Entry) -> None:
        async with self._writing:
            if isinstance(entry, Event):
                await self._sessions.append_event(self.session, entry)
                if not entry.turnscope.hidden:
                    self._events.append(entry)
            else:
                await self._sessions.append_note(self.session, entry)
            self.task.show(entry)


async def uninterrupted(work: Coroutine[Any, Any, None]) -> None:
    """A cancellation takes effect once the work is done."""
    task = asyncio.ensure_future(work)
    try:
        await asyncio.shield(task)
    except asyncio.CancelledError:
        await task
        raise
