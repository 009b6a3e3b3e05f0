"""Forwards each request that the proxy gets, passes its reply back, and has both recorded."""

from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager
from dataclasses import replace
from http import HTTPStatus

from . import problems
from .calls import Call, hung_up
from .messages import BrokenConnectionError, Deliver, Request, Response, decode_headers
from .recorder import Recorder
from .routes import is_telemetry
from .tampering import Plan, Tamperer, cut_short
from .upstream import Upstream

_REFUSAL_BYTES = 2**16


class Relay:
    """Leads one run's calls through the tamperer to the provider, and tells the recorder."""

    def __init__(self, recorder: Recorder, tamperer: Tamperer, upstream: Upstream) -> None:
        self.recorder = recorder
        self.rebuilder = recorder.rebuilder
        self.tamperer = tamperer
        self.upstream = upstream

    async def handle(self, request: Request, deliver: Deliver) -> None:
        if request.opens_websocket or is_telemetry(request.url):
            await self._pass_unrecorded(request, deliver)
            return
        await self.recorder.exchanges.make_room()
        call, is_tampered = Call(request), self.tamperer.is_active
        self.recorder.begin(call, is_tampered=is_tampered)
        with self.ending(call):
            plan = await self.tamperer.prepare(call) if is_tampered else Plan()
            if plan.answer:
                await self.pass_back(call, await plan.answer(), deliver)
                return
            async with self.upstream.send(call.sent) as response:
                await self.pass_back(call, cut_short(response) if plan.cuts else response, deliver)

    @contextmanager
    def ending(self, call: Call) -> Iterator[None]:
        """Records the end of a call that is left before its reply has been passed back."""
        try:
            yield
        except BrokenConnectionError as error:
            self.recorder.end(call, error.failure)
            raise
        finally:
            self.recorder.end(call, hung_up())

    async def pass_back(self, call: Call, response: Response, deliver: Deliver) -> None:
        async def recorded(body: AsyncGenerator[bytes, None]) -> AsyncGenerator[bytes, None]:
            async for data in body:
                yield data  # The program has it before we look at it.
                self.recorder.feed(call, data)
            self.recorder.end(call)

        call.begin(response.status, decode_headers(response.headers))
        if response.status >= HTTPStatus.MULTIPLE_CHOICES:
            response = replace(response, body=await _read_ahead(response.body))
        await deliver(replace(response, body=recorded(response.body)))

    async def _pass_unrecorded(self, request: Request, deliver: Deliver) -> None:
        if self.tamperer.is_offline:
            await deliver(Response.error(400, "A replay sends nothing on to the provider."))
            return
        if request.opens_websocket:
            self.rebuilder.note(problems.websocket_unread())
        async with self.upstream.send(request) as response:
            await deliver(response)


async def _read_ahead(body: AsyncGenerator[bytes, None]) -> AsyncGenerator[bytes, None]:
    """A program may hang up once it has a refusal's status, before the reason has reached us."""
    start, broken = b"", None
    try:
        while len(start) < _REFUSAL_BYTES and (data := await anext(body, None)) is not None:
            start += data
    except BrokenConnectionError as error:
        broken = error

    async def again() -> AsyncGenerator[bytes, None]:
        yield start
        if broken:
            raise broken
        async for data in body:
            yield data

    return again()
