"""Commits each call when it ends, and only then has it interpreted. It changes nothing."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from webui.base.errors import TurnscopeError
from webui.dialects.failures import CallFailure
from webui.log.exchange import Exchange
from webui.log.storage import SessionKey, SessionStore

from . import problems
from .calls import Call
from .rebuilder import Rebuilder

_READ_SECONDS = 0.05
"""A request is read once its first token has been passed on, or after this long."""
_MOST_UNCOMMITTED = 32
"""With more calls than this waiting for the database, the program's next call waits too."""


class ExchangeWriter:
    """Commits exchanges in the order in which they ended, several at a time under load."""

    def __init__(
        self, store: SessionStore, key: SessionKey, on_error: Callable[[TurnscopeError], None]
    ) -> None:
        self._store = store
        self._key = key
        self._on_error = on_error
        self._waiting: list[tuple[Exchange, str]] = []
        self._committing: asyncio.Task[None] | None = None

    def add(self, exchange: Exchange, conversation: str) -> None:
        self._waiting.append((exchange, conversation))
        self._committing = self._committing or asyncio.create_task(self._commit())

    async def flush(self) -> None:
        if self._committing:
            await asyncio.wait([self._committing])

    async def make_room(self) -> None:
        if len(self._waiting) > _MOST_UNCOMMITTED:
            await self.flush()

    async def _commit(self) -> None:
        try:
            while batch := self._waiting:
                self._waiting = []
                try:
                    await self._store.add_exchanges(self._key, batch)
                except TurnscopeError as error:
                    self._on_error(error)
        finally:
            self._committing = None


class Recorder:
    """The proxy and the hook both tell it of each call. Nothing that fails here reaches them."""

    def __init__(
        self, exchanges: ExchangeWriter, rebuilder: Rebuilder, on_call: Callable[[Call, str], None]
    ) -> None:
        """`on_call` is told of each model call as it ends, with its agent's name."""
        self.exchanges = exchanges
        self.rebuilder = rebuilder
        self._on_call = on_call
        self.last: Call | None = None
        """The call that ended last."""
        self.is_incomplete = False
        self._unplaced: dict[Call, asyncio.TimerHandle | None] = {}
        self._with_trailer: set[Call] = set()
        """The calls that have received more bytes since their reply was whole, and was stored."""
        self._unread: set[Call] = set()
        """The calls that could not be interpreted. They are stored all the same."""

    def begin(self, call: Call, *, is_tampered: bool) -> None:
        later = asyncio.get_running_loop().call_later
        self._unplaced[call] = None if is_tampered else later(_READ_SECONDS, self._place, call)

    def take_over(self, call: Call) -> None:
        """The tamperer places its calls with the rebuilder itself, since it needs the result."""
        if timer := self._unplaced.pop(call):
            timer.cancel()

    def feed(self, call: Call, data: bytes) -> None:
        call.feed(data)
        if call.ended:
            self._with_trailer.add(call)
            return
        with self.interpreting(call):
            if call.dialect and call not in self._unread and (parts := call.read(data)):
                self._place(call)
                self.rebuilder.stream(call, parts)
        if call.is_whole:  # The program may send its next request before this connection ends.
            self.end(call)

    def end(self, call: Call, broken: CallFailure | None = None) -> None:
        if call in self._with_trailer:
            self._with_trailer.remove(call)
            self.exchanges.add(call.end(call.broken), call.conversation_id)
        if call.ended:
            return
        call.ended = time.time()
        self._place(call)
        with self.interpreting(call):
            call.remember_keys()
            conversation = self.rebuilder.conversation_of(call)
            call.conversation_id = conversation.id if conversation else ""
            self.exchanges.add(call.end(broken), call.conversation_id)
            if conversation:
                self._on_call(call, conversation.author)
            if call not in self._unread:
                self.rebuilder.hear(call)
        if call in self._unread:
            self._unread.remove(call)
            self.rebuilder.give_up_on(call)
        self.last = call

    @contextmanager
    def interpreting(self, call: Call) -> Iterator[None]:
        """Whatever goes wrong in here is reported, and never reaches the program."""
        try:
            yield
        except Exception as error:
            if call not in self._unread:
                self.rebuilder.note(problems.not_recorded(error))
            self._unread.add(call)
            self.is_incomplete = True

    def _place(self, call: Call) -> None:
        if call in self._unplaced:
            self.take_over(call)
            with self.interpreting(call):
                call.remember_keys()
                if call.dialect:
                    self.rebuilder.write_request(self.rebuilder.place(call))
