"""Passes each request on and its reply back, and has them recorded on the way."""

import asyncio
import time
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from webui.base.errors import TurnscopeError
from webui.dialects import dialect_at
from webui.dialects.failures import CallFailure
from webui.log.content import FunctionCall

from . import problems
from .conversation import Conversation
from .exchange import Exchange
from .meddler import Meddler
from .proxy import Deliver, Request, Response
from .rebuilder import Rebuilder
from .results import Replacement
from .upstream import Upstream, UpstreamError

_READ_SECONDS = 0.05
"""A request is read once its first token has been passed on, or after this long."""
_CTRL_C_SECONDS = 0.1
"""How much later than the program we may hear of a Ctrl-C that a terminal sent to both."""
_REFUSAL_BYTES = 2**16


class Relay:
    """Takes one run's requests from the proxy to the provider, past the meddler and rebuilder."""

    def __init__(
        self,
        rebuilder: Rebuilder,
        meddler: Meddler,
        upstream: Upstream,
        on_call: Callable[[Exchange, str], None],
    ) -> None:
        """`on_call` is told of each call as it ends, with its agent's name."""
        self.rebuilder = rebuilder
        self.meddler = meddler
        self.upstream = upstream
        self._on_call = on_call
        self.last: Exchange | None = None
        """The model call that ended last."""
        self._last_heard: Conversation | None = None
        self.tools: set[str] = set()
        """Those that the program has offered, or the model has called."""
        self.is_stopping = False
        self.ctrl_c_at = 0.0
        """A program may survive Ctrl-C, but the calls that it then drops were stopped."""
        self.shares_terminal = False
        self.is_incomplete = False

    @property
    def error(self) -> TurnscopeError | None:
        """Why the last call came to nothing, if it did."""
        return self._last_heard.error if self._last_heard else None

    def wait_for_ctrl_c(self, since: float) -> None:
        """The main thread notes signals. This blocks, so that no retry overtakes a dropped call."""
        deadline = time.monotonic() + _CTRL_C_SECONDS
        while self.shares_terminal and self.ctrl_c_at <= since and time.monotonic() < deadline:
            time.sleep(0.002)

    def conclude(self, exchange: Exchange, conversation: Conversation) -> None:
        self._on_call(exchange, conversation.author)
        conversation.hear(exchange, stopped=self.is_stopping or exchange.began < self.ctrl_c_at)
        self.tools.update(exchange.history.tools, (c.call.name for c in conversation.open_calls))
        self.last, self._last_heard = exchange, conversation

    async def handle(self, request: Request, deliver: Deliver) -> None:
        dialect = dialect_at(request.url) if request.method == "POST" else None
        exchange = Exchange(request, dialect) if dialect else None
        if exchange and exchange.is_model_call:
            await _Passage(self, exchange, deliver).run()
        elif self.meddler.is_offline:
            await deliver(Response.error(400, "A replay sends nothing on to the provider."))
        else:
            if request.opens_websocket:
                self.rebuilder.note(problems.websocket_unread())
            async with self.upstream.send(request) as response:
                await deliver(response)


class _Passage:
    """One model call on its way through."""

    def __init__(self, relay: Relay, exchange: Exchange, deliver: Deliver) -> None:
        self._relay = relay
        self._exchange = exchange
        self._deliver = deliver
        self._conversation: Conversation | None = None
        self._is_lost = False

    async def run(self) -> None:
        reading = asyncio.get_running_loop().call_later(_READ_SECONDS, self._read_request)
        try:
            await self._pass_on()
        except UpstreamError as error:
            self._end(error.failure)
            raise
        finally:
            reading.cancel()
            if not self._exchange.is_over:
                self._relay.wait_for_ctrl_c(since=self._exchange.began)
                self._end(problems.hung_up())

    async def _pass_on(self) -> None:
        exchange, meddler = self._exchange, self._relay.meddler
        if meddler.is_active:
            self._read_request()
        answer, cuts = None, False
        if conversation := self._conversation:
            with self._recording():
                meddler.edit(exchange, conversation)
            await meddler.hold(exchange, conversation)
            answer, cuts = await meddler.answer(exchange, conversation)
        elif meddler.is_offline:
            answer = Response.error(400, "The request cannot be read, so it cannot be replayed.")
        if answer:
            await self._pass_back(answer, cuts=cuts)
            return
        request = replace(exchange.request, body=exchange.sent)
        async with self._relay.upstream.send(request) as response:
            await self._pass_back(response, cuts=cuts)

    async def _pass_back(self, response: Response, *, cuts: bool) -> None:
        with self._recording():
            self._exchange.begin(response)
        body = _cut_short(response) if cuts else response.body
        if self._exchange.is_refused:
            body = await _read_ahead(body)
        await self._deliver(replace(response, body=self._overheard(body)))

    async def _overheard(self, body: AsyncGenerator[bytes, None]) -> AsyncGenerator[bytes, None]:
        exchange = self._exchange
        async for data in body:
            yield data  # The program has it before we look at it.
            if exchange.is_over or self._is_lost:
                continue
            with self._recording():
                if (parts := exchange.feed(data)) and (conversation := self._read_request()):
                    conversation.stream(parts)
            if exchange.is_whole:
                self._end()
        self._end()

    def _read_request(self) -> Conversation | None:
        if self._conversation is None and not self._is_lost:
            relay, exchange = self._relay, self._exchange
            with self._recording():
                exchange.remember_keys()
                replaced: list[str] = []

                def tamper(call: FunctionCall) -> Replacement | None:
                    replacement = relay.meddler.replace(call)
                    replaced.extend([call.name] if replacement else [])
                    return replacement

                self._conversation = relay.rebuilder.place(exchange, tamper)
                for tool in replaced if relay.meddler.tools_run else ():
                    self._conversation.write(problems.real_tool_ran(tool))
        return self._conversation

    def _end(self, broken: CallFailure | None = None) -> None:
        exchange = self._exchange
        if exchange.is_over:
            return
        conversation = self._read_request()
        with self._recording():
            exchange.end(broken)
            if conversation and not self._is_lost:
                self._relay.conclude(exchange, conversation)
        if conversation:
            conversation.is_asking = False

    @contextmanager
    def _recording(self) -> Iterator[None]:
        """Whatever goes wrong in here is reported, and never reaches the program."""
        try:
            yield
        except Exception as error:
            if not self._is_lost:
                self._relay.rebuilder.note(problems.not_recorded(error))
            self._is_lost = self._relay.is_incomplete = True


async def _read_ahead(body: AsyncGenerator[bytes, None]) -> AsyncGenerator[bytes, None]:
    """A program may hang up once it has a refusal's status, before the reason has reached us."""
    start, broken = b"", None
    try:
        while len(start) < _REFUSAL_BYTES and (data := await anext(body, None)) is not None:
            start += data
    except UpstreamError as error:
        broken = error

    async def again() -> AsyncGenerator[bytes, None]:
        yield start
        if broken:
            raise broken
        async for data in body:
            yield data

    return again()


async def _cut_short(response: Response) -> AsyncGenerator[bytes, None]:
    whole = b"".join([data async for data in response.body])
    yield whole[: len(whole) // 3]
    raise UpstreamError(
        CallFailure("The stream was cut (an injected fault).", cause="broken_stream")
    )
