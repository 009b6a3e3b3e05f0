"""The listener on loopback. It serves only those who know the token in its address."""

import asyncio
import re
import secrets
from collections.abc import Awaitable, Callable, Mapping
from contextlib import aclosing, suppress
from dataclasses import replace
from http import HTTPStatus
from typing import cast
from urllib.parse import urljoin, urlsplit

import h11

from .messages import Deliver, Request, Response

Handler = Callable[[Request, Deliver], Awaitable[None]]
"""A handler is cancelled if the program hangs up. Its `ConnectionError` is passed on as one."""

_CHILD = re.compile(r"hook-((?:[0-9a-f]{2})+)")
"""The hook names a child process's provider so, with the origin in hexadecimal."""
_PIECE_BYTES = 2**16
_OF_ONE_HOP = {
    b"connection",
    b"keep-alive",
    b"proxy-authorization",
    b"te",
    b"transfer-encoding",
    b"upgrade",
}
_NOT_SENT_ON = {*_OF_ONE_HOP, b"content-length", b"expect", b"host"}
_NOT_SENT_ELSEWHERE = {*_NOT_SENT_ON, b"authorization", b"cookie"}
"""A client drops these when it is redirected to another host, but through us it sees only one."""
_ORIGIN_AND_PATH = re.compile(r"(https?://[^/?#]+)(/.*)")


class Proxy:
    def __init__(
        self,
        handle: Handler,
        upstreams: Mapping[str, str],
        *,
        token: str | None = None,
        answer_hook: Callable[[str, Deliver], Awaitable[None]] | None = None,
    ) -> None:
        """`upstreams` are base URLs, by name. With `answer_hook`, the hook may name others."""
        self._handle = handle
        self.upstreams = upstreams
        self._answer_hook = answer_hook
        self._redirects: dict[str, str] = {}
        """The other origins that a provider has redirected to, by the name that we gave each."""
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
            for name, url in self.upstreams.items()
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
        is_ours = secrets.compare_digest(token.encode(), self.token.encode())
        if is_ours and name == "answer" and self._answer_hook:
            await self._answer_hook(path, deliver)
        elif is_ours and (origin := self._origin(name)):
            dropped = _NOT_SENT_ELSEWHERE if name in self._redirects else _NOT_SENT_ON
            headers = [each for each in head.headers.raw_items() if each[0].lower() not in dropped]
            if is_websocket := dict(head.headers).get(b"upgrade", b"").lower() == b"websocket":
                headers += [(b"Connection", b"Upgrade"), (b"Upgrade", b"websocket")]
            request = Request(head.method.decode(), f"{origin}/{path}", headers, body, is_websocket)
            await self._handle(
                request, lambda response: deliver(self._redirected(response, request.url, name))
            )
        else:
            await deliver(Response.error(403, "This address is not one that Turnscope gave out."))

    def _origin(self, name: str) -> str | None:
        if self._answer_hook and (coded := _CHILD.fullmatch(name)):
            return bytes.fromhex(coded[1]).decode("latin-1")
        if url := self.upstreams.get(name.upper()):
            return "{0.scheme}://{0.netloc}".format(urlsplit(url))
        return self._redirects.get(name)

    def _redirected(self, response: Response, url: str, name: str) -> Response:
        """A redirect has to lead through the proxy again, or the call would escape."""
        is_redirect = HTTPStatus.MULTIPLE_CHOICES < response.status < HTTPStatus.BAD_REQUEST

        def moved(location: bytes) -> bytes:
            target = _ORIGIN_AND_PATH.fullmatch(urljoin(url, location.decode("latin-1")))
            if target and target[1] == self._origin(name):
                return f"{self.address}/{name}{target[2]}".encode("latin-1")
            if target and is_redirect:
                other = f"moved-{target[1].encode('latin-1').hex()}"
                self._redirects[other] = target[1]
                return f"{self.address}/{other}{target[2]}".encode("latin-1")
            return location

        headers = [(n, moved(v) if n.lower() == b"location" else v) for n, v in response.headers]
        return replace(response, headers=headers)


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
