"""The listener on loopback. It serves only those who know the token in its address."""

import asyncio
import json
import re
import secrets
from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping
from contextlib import aclosing, suppress
from dataclasses import dataclass
from typing import Self, cast
from urllib.parse import unquote, urlsplit

import h11

Headers = list[tuple[bytes, bytes]]

_HOOK = "hook"
"""The start-up hook names the origin in a header or, for a child process, as `hook-HEX`."""
_ORIGIN, _VIA, _TRUST = b"x-turnscope-origin", b"x-turnscope-via", b"x-turnscope-trust"
_IDENTITY = b"x-turnscope-identity"
_PIECE_BYTES = 2**16
_OF_ONE_HOP = {
    b"connection",
    b"keep-alive",
    b"proxy-authorization",
    b"te",
    b"transfer-encoding",
    b"upgrade",
}
_NOT_SENT_ON = {
    *_OF_ONE_HOP,
    b"content-length",
    b"expect",
    b"host",
    _ORIGIN,
    _VIA,
    _TRUST,
    _IDENTITY,
}


@dataclass(frozen=True, slots=True)
class Request:
    method: str
    url: str
    """Where the program means it to go."""
    headers: Headers
    body: bytes
    via: str | None = None
    """The HTTP proxy that the program would have used."""
    trust: str | None = None
    """Its own file of certificates, or `anyone` if it checks none."""
    opens_websocket: bool = False
    identity: tuple[str, ...] = ()
    """The files of its client certificate and of that one's key."""


@dataclass(frozen=True, slots=True)
class Response:
    status: int
    headers: Headers
    body: AsyncGenerator[bytes, None]
    reason: bytes = b""
    send: Callable[[bytes], Awaitable[None]] | None = None
    """Set once a WebSocket is open: it takes the program's bytes, and `body` gives the server's."""

    @classmethod
    def whole(cls, status: int, content: bytes, kind: bytes = b"application/json") -> Self:
        async def body() -> AsyncGenerator[bytes, None]:
            yield content

        headers = [(b"content-type", kind), (b"content-length", b"%d" % len(content))]
        return cls(status, headers, body())

    @classmethod
    def error(cls, status: int, message: str) -> Self:
        """In a form that the clients of all three dialects read."""
        error = {"type": "error", "error": {"type": "turnscope", "message": message}}
        return cls.whole(status, json.dumps(error).encode())


Deliver = Callable[[Response], Awaitable[None]]
Handler = Callable[[Request, Deliver], Awaitable[None]]
"""Cancelled if the program hangs up. A `ConnectionError` breaks the program's connection too."""


class Proxy:
    def __init__(
        self,
        handle: Handler,
        upstreams: Mapping[str, str],
        *,
        token: str | None = None,
        serves_hook: bool = False,
    ) -> None:
        """`upstreams` are base URLs, by name. Only the start-up hook may name any other address."""
        self._handle = handle
        self._upstreams = upstreams
        self._serves_hook = serves_hook
        self._serving: set[asyncio.Task[None]] = set()
        self.token = token or secrets.token_urlsafe(18)
        self.port = 0

    @property
    def address(self) -> str:
        return f"http://127.0.0.1:{self.port}/{self.token}"

    @property
    def base_urls(self) -> dict[str, str]:
        """What stands in for each upstream. It ends as the real one does: clients look at that."""
        return {
            name: f"{self.address}/{name.lower()}{urlsplit(url).path.rstrip('/')}"
            for name, url in self._upstreams.items()
        }

    async def listen(self, port: int = 0) -> None:
        loop = asyncio.get_running_loop()
        self._server = await loop.create_server(
            lambda: _Connection(self._answer, self._serving), "127.0.0.1", port, backlog=1024
        )
        self.port = self._server.sockets[0].getsockname()[1]

    async def close(self) -> None:
        self._server.close()
        for task in self._serving:
            task.cancel()
        if self._serving:
            await asyncio.wait(self._serving)

    async def _answer(self, head: h11.Request, body: bytes, deliver: Deliver) -> None:
        _, token, name, path = [*head.target.decode("latin-1").split("/", 3), "", "", ""][:4]
        given = dict(head.headers)
        origin = self._origin(name, given)
        if origin is None or not secrets.compare_digest(token.encode(), self.token.encode()):
            await deliver(Response.error(403, "This address is not one that Turnscope gave out."))
        else:
            headers = [h for h in head.headers.raw_items() if h[0].lower() not in _NOT_SENT_ON]
            if is_websocket := given.get(b"upgrade", b"").lower() == b"websocket":
                headers += [(b"Connection", b"Upgrade"), (b"Upgrade", b"websocket")]
            own = given if name == _HOOK else {}
            via, trust = own.get(_VIA, b"").decode("latin-1"), unquote(own.get(_TRUST, b""))
            url, method = f"{origin}/{path}", head.method.decode()
            identity = tuple(map(unquote, own.get(_IDENTITY, b"").split()))
            request = Request(
                method, url, headers, body, via or None, trust or None, is_websocket, identity
            )
            await self._handle(request, deliver)

    def _origin(self, name: str, headers: Mapping[bytes, bytes]) -> str | None:
        if name == _HOOK and self._serves_hook and _ORIGIN in headers:
            return headers[_ORIGIN].decode("latin-1")
        if self._serves_hook and (coded := re.fullmatch(rf"{_HOOK}-((?:[0-9a-f]{{2}})+)", name)):
            return bytes.fromhex(coded[1]).decode("latin-1")
        if url := self._upstreams.get(name.upper()):
            return "{0.scheme}://{0.netloc}".format(urlsplit(url))
        return None


class _Connection(asyncio.Protocol):
    """Speaks HTTP itself: a web framework can neither cut a stream nor see a client leave."""

    def __init__(
        self,
        answer: Callable[[h11.Request, bytes, Deliver], Awaitable[None]],
        serving: set[asyncio.Task[None]],
    ) -> None:
        self._answer = answer
        self._serving = serving
        self._http = h11.Connection(h11.SERVER)
        self._readable, self._writable = asyncio.Event(), asyncio.Event()
        self._writable.set()
        self._frames: asyncio.StreamReader | None = None
        """What the program sends, once the connection has become a WebSocket."""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._task = asyncio.create_task(self._serve())
        self._serving.add(self._task)
        self._task.add_done_callback(self._end)

    def data_received(self, data: bytes) -> None:
        if self._frames:
            self._frames.feed_data(data)
        else:
            self._http.receive_data(data)
            self._readable.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self._task.cancel()

    def pause_writing(self) -> None:
        self._writable.clear()

    def resume_writing(self) -> None:
        self._writable.set()

    def _end(self, task: asyncio.Task[None]) -> None:
        self._serving.discard(task)
        self._transport.close()

    async def _serve(self) -> None:
        # Either way the program is told as it would be without us: its connection breaks.
        with suppress(ConnectionError, h11.ProtocolError):
            while isinstance(head := await self._next_event(), h11.Request):
                if self._http.they_are_waiting_for_100_continue:
                    self._send(h11.InformationalResponse(status_code=100, headers=[]))
                pieces = []
                while isinstance(piece := await self._next_event(), h11.Data):
                    pieces.append(piece.data)
                await self._answer(head, b"".join(pieces), self._deliver)
                if self._frames:
                    return
                self._http.start_next_cycle()

    async def _next_event(self) -> object:
        while (event := self._http.next_event()) is h11.NEED_DATA:
            self._readable.clear()
            await self._readable.wait()
        return event

    async def _deliver(self, response: Response) -> None:
        if response.send:
            await self._tunnel(response, response.send)
            return
        headers = [each for each in response.headers if each[0].lower() not in _OF_ONE_HOP]
        async with aclosing(response.body) as body:
            status, reason = response.status, response.reason
            self._send(h11.Response(status_code=status, headers=headers, reason=reason))
            async for data in body:
                self._send(h11.Data(data=data))
                await self._writable.wait()
        self._send(h11.EndOfMessage())

    async def _tunnel(self, response: Response, send: Callable[[bytes], Awaitable[None]]) -> None:
        headers, reason = response.headers, response.reason
        self._send(h11.InformationalResponse(status_code=101, headers=headers, reason=reason))
        frames = self._frames = asyncio.StreamReader()
        frames.set_transport(self._transport)  # It pauses a program that outruns the server.
        frames.feed_data(self._http.trailing_data[0])

        async def send_on() -> None:
            with suppress(ConnectionError):  # The server's side of the tunnel ends too.
                while data := await frames.read(_PIECE_BYTES):
                    await send(data)

        sending = asyncio.create_task(send_on())
        try:
            async with aclosing(response.body) as body:
                async for data in body:
                    self._transport.write(data)
                    await self._writable.wait()
        finally:
            sending.cancel()

    def _send(self, event: h11.Event) -> None:
        if not self._transport.is_closing():
            self._transport.write(self._http.send(event) or b"")
