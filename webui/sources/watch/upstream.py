"""Forwards a request to the provider unchanged, and neither follows redirects nor retries."""

import ssl
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import cache
from http import HTTPStatus
from typing import cast
from urllib.request import getproxies, proxy_bypass

import httpcore2
import httpx2

from webui.base.network import is_local

from .calls import broken_off
from .messages import BrokenConnectionError, Request, Response

_CONNECT_SECONDS = 10
"""The program's own limit on connecting never strikes, since it connects to us at once."""

_FAILURES = (
    httpx2.RequestError,
    httpx2.InvalidURL,
    httpcore2.NetworkError,
    OSError,
    ImportError,
    ValueError,
)


class Upstream:
    def __init__(self) -> None:
        self._transports: dict[tuple[object, ...], httpx2.AsyncHTTPTransport] = {}

    @asynccontextmanager
    async def send(self, request: Request) -> AsyncIterator[Response]:
        """Waits with no time limit, since the program cancels this call by hanging up."""
        with _as_broken_connection(began=False):
            sent = httpx2.Request(
                request.method, request.url, headers=request.headers, content=request.body
            )
            sent.extensions["timeout"] = {"connect": _CONNECT_SECONDS}
            response = await self._transport(request, sent.url).handle_async_request(sent)

        async def body() -> AsyncGenerator[bytes, None]:
            with _as_broken_connection(began=True):
                async for data in cast(httpx2.AsyncByteStream, response.stream):
                    yield data

        try:
            reason = response.extensions.get("reason_phrase", b"")
            if response.status_code == HTTPStatus.SWITCHING_PROTOCOLS:
                yield _websocket(response, reason)
            else:
                yield Response(response.status_code, response.headers.raw, body(), reason)
        finally:
            await response.aclose()

    def warm_up(self) -> None:
        """Does the slow part of a first call, while the program is still starting."""
        with suppress(OSError):  # The first call reports it.
            httpx2.AsyncHTTPTransport(verify=_certificates())

    async def close(self) -> None:
        for transport in self._transports.values():
            await transport.aclose()

    def _transport(self, request: Request, url: httpx2.URL) -> httpx2.AsyncHTTPTransport:
        local = is_local(request.url)
        via = None if local else _usual_proxy(url)
        if (kind := (local, via)) not in self._transports:
            # llama.cpp closes a connection just after its stream, and a new local one is cheap.
            limits = httpx2.Limits(
                max_connections=None, max_keepalive_connections=0 if local else 100
            )
            proxy = via and (via if "://" in via else f"http://{via}")
            self._transports[kind] = httpx2.AsyncHTTPTransport(
                verify=_certificates(), limits=limits, proxy=proxy
            )
        return self._transports[kind]


def _websocket(response: httpx2.Response, reason: bytes) -> Response:
    stream: httpcore2.AsyncNetworkStream = response.extensions["network_stream"]

    async def received() -> AsyncGenerator[bytes, None]:
        with _as_broken_connection(began=True):
            while data := await stream.read(2**16):
                yield data

    async def send(data: bytes) -> None:
        with _as_broken_connection(began=True):
            await stream.write(data)

    return Response(response.status_code, response.headers.raw, received(), reason, send)


def _usual_proxy(url: httpx2.URL) -> str | None:
    proxies = getproxies()
    via = proxies.get(url.scheme) or proxies.get("all")
    return via if via and not proxy_bypass(url.host) else None


@cache
def _certificates() -> ssl.SSLContext:
    return httpx2.create_ssl_context()


@contextmanager
def _as_broken_connection(*, began: bool) -> Iterator[None]:
    try:
        yield
    except _FAILURES as error:
        is_slow = isinstance(error, httpx2.ConnectTimeout)
        words = str(error) or ("connecting timed out" if is_slow else "the connection was reset")
        was_connected = isinstance(error, httpx2.ReadError | httpx2.RemoteProtocolError)
        failure = broken_off(words, began=began, is_unreachable=not was_connected)
        raise BrokenConnectionError(failure) from error
