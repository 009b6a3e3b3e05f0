"""One run of an agent. It belongs to the server: whoever started it may leave."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass

from webui.base.concurrency import outcome_of
from webui.base.errors import TurnscopeError
from webui.base.keys import words_of_error
from webui.log import Entry, Event, Failure, TurnEnded, TurnOutcome, TurnStarted

from .app_thread import AppThread
from .driver import TurnRequest
from .errors import AppExitedError
from .live_turn import LiveTurn
from .news import Broadcast

logger = logging.getLogger(__name__)

OnEnd = Callable[[Failure | None], None]
"""It is given the failure that the log could not take, if there was one."""


@dataclass(frozen=True, slots=True)
class TurnResult:
    outcome: TurnOutcome
    answer: Event | None = None
    error: BaseException | None = None
    """As it was raised, so it may hold a key. Store or show `error_text` instead."""

    @property
    def error_text(self) -> str:
        return words_of_error(self.error) if self.error else ""


class RunningTurn:
    def __init__(self, thread: AppThread, request: TurnRequest, news: Broadcast[None]) -> None:
        self._thread = thread
        self.request = request
        self._news = news
        self._ending: TurnEnded | None = None
        self._begun: Future[BaseException | None] = Future()
        self._result: Future[TurnResult] = Future()
        self.live = LiveTurn()
        self.entries: list[Entry] = []
        """What has been stored so far."""

    @property
    def invocation_id(self) -> str:
        return self.entries[0].invocation_id if self.entries else ""

    @property
    def ended(self) -> bool:
        """True once the outcome is stored. A summary may still be under way."""
        return self._ending is not None

    @property
    def done(self) -> bool:
        return self._result.done()

    def stop(self) -> None:
        self._thread.call_urgently(self.request.stop.set)

    def abandon(self) -> None:
        """Lets those who wait for it go, when the process ends and the turn cannot be stopped."""
        error = TurnscopeError("Turnscope was ended, and the turn could not be stopped first.")
        self._settle(TurnResult("interrupted", error=error))

    async def wait(self) -> TurnResult:
        return await outcome_of(self._result)

    async def __aiter__(self) -> AsyncIterator[Entry]:
        """Every stored entry and partial event, from the start. A failure is in `wait`."""
        given = 0
        with self._news.listening() as listener:
            while not (self.done and given == len(self.live)):
                if given == len(self.live):
                    await listener.take()
                for entry in self.live.since(given):
                    given += 1
                    yield entry

    async def begin(self, entries: AsyncIterator[Entry], on_end: OnEnd) -> None:
        """Returns once the first entry is stored. Raises whatever refused the turn."""
        self._thread.submit(self._run(entries, on_end))
        if refusal := await outcome_of(self._begun):
            raise refusal

    async def _run(self, entries: AsyncIterator[Entry], on_end: OnEnd) -> None:
        error: BaseException | None = None
        try:
            async for entry in entries:
                self._add(self.request.corrections.correct(entry))
        except Exception as raised:
            error = raised
        except (SystemExit, KeyboardInterrupt) as raised:
            error = AppExitedError(raised)
        except asyncio.CancelledError:
            error = TurnscopeError("The turn was cancelled from inside the app, or by its closing.")
        unstored = None
        if error and self.entries and not self.ended:
            unstored = Failure.from_exception(error)
            logger.error("A turn failed, and that could not be stored: %r", unstored.message)
        on_end(unstored)
        self._settle(self._conclude(error))

    def _settle(self, result: TurnResult) -> None:
        with suppress(InvalidStateError):  # It may have been abandoned.
            self._result.set_result(result)
        with suppress(InvalidStateError):
            self._begun.set_result(result.error)
        self._news.tell(None)

    def _add(self, entry: Entry) -> None:
        if not (isinstance(entry, Event) and entry.partial):
            self.entries.append(entry)
        if isinstance(entry, TurnStarted | TurnEnded):  # A watched program may have many turns.
            self._ending = entry if isinstance(entry, TurnEnded) else None
        self.live.add(entry)
        self._news.tell(None)
        if not self._begun.done():
            self._begun.set_result(None)

    def _conclude(self, error: BaseException | None) -> TurnResult:
        if self._ending is None:
            if error:
                return TurnResult("failed", error=error)
            # It was stopped before it began, or it resumed a turn that had nothing left to do.
            return TurnResult("stopped" if self.request.stop.is_set() else "answered")
        events = {entry.seq: entry for entry in self.entries if isinstance(entry, Event)}
        return TurnResult(self._ending.outcome, events.get(self._ending.answer_seq or 0), error)
