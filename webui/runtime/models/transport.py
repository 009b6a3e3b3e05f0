"""HTTP to a provider, through the `openai` SDK. Import it at first use: the SDK loads slowly."""

import asyncio
import os
import ssl
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, Literal

import httpx2
import openai
from pydantic_core import PydanticSerializationError, to_json

from webui.base.errors import EndpointError, SettingsError
from webui.base.network import is_local
from webui.base.plain import plain
from webui.dialects import Json
from webui.dialects.failures import CallFailure, read_failure, silence

from .providers import OPENAI
from .settings import Endpoint

_CONNECT_TIMEOUT = 10.0
_LONGEST_ERROR = 2**20
"""This leaves room for an error that repeats the whole request."""
_LIMITS = httpx2.Limits(max_connections=None, max_keepalive_connections=100)

announced_limits: dict[Endpoint, str] = {}
"""How many requests each endpoint last said that it allows."""

_ROUTING = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR")
"""A client reads these once, and an app's `.env` may set or change them."""

_Pool = tuple[asyncio.AbstractEventLoop, bool, tuple[str | None, ...]]
_clients: dict[_Pool, tuple[openai.AsyncOpenAI, AsyncGenerator[None, None]]] = {}


class _Http(httpx2.AsyncClient):
    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        """Sends again when a kept connection turns out to be closed, as browsers do.

        llama.cpp closes each one just after its stream, and that is no failure of the model's.
        """
        connected = False

        async def trace(event: str, details: object) -> None:
            nonlocal connected
            connected = connected or event == "connection.connect_tcp.started"

        request.extensions["trace"] = trace
        try:
            return await self._send_once(request, **options)
        except (httpx2.RemoteProtocolError, httpx2.ReadError, httpx2.WriteError):
            if connected:
                raise
        return await self._send_once(request, **options)

    async def _send_once(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        """The SDK would read an error's body whole, however long it is."""
        response = await super().send(request, **options)
        if response.is_success or response.is_closed:
            return response
        start = bytearray()
        try:
            async for data in response.aiter_bytes():
                start += data
                if len(start) > _LONGEST_ERROR:
                    break
        finally:
            await response.aclose()
        headers = response.headers.copy()
        headers.pop("content-encoding", None)
        return httpx2.Response(
            response.status_code, headers=headers, content=bytes(start), request=request
        )


async def _client(url: str) -> openai.AsyncOpenAI:
    """Connections belong to one event loop, so each loop has its own client."""
    routing = tuple(os.environ.get(name.lower()) or os.environ.get(name) for name in _ROUTING)
    pool = (asyncio.get_running_loop(), is_local(url), routing)
    if pool not in _clients:
        for stale in [each for each in list(_clients) if each[0].is_closed()]:
            _clients.pop(stale, None)
        try:
            # A proxy cannot reach this machine's loopback.
            http = _Http(
                trust_env=not pool[1],
                verify=_system_certificates() if pool[1] else True,
                limits=_LIMITS,
                follow_redirects=False,
            )
        except (ImportError, ValueError, OSError, httpx2.InvalidURL) as error:
            raise SettingsError(
                f"The proxy or certificate settings cannot be used: {error}",
                remedy="Check HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE.",
            ) from error
        client = openai.AsyncOpenAI(api_key="set per request", max_retries=0, http_client=http)
        _clients[pool] = client, _close_with_loop(pool, client)
        await anext(_clients[pool][1])
    return _clients[pool][0]


@cache
def _system_certificates() -> ssl.SSLContext:
    """Reading them takes longer than a local model call, so the loops share them."""
    return httpx2.create_ssl_context(trust_env=False)


async def _close_with_loop(pool: _Pool, client: openai.AsyncOpenAI) -> AsyncGenerator[None, None]:
    """asyncio has no hook for the end of a loop, but it does close the loop's generators."""
    try:
        yield
    finally:
        _clients.pop(pool, None)
        await client.close()


def _headers(client: openai.AsyncOpenAI, endpoint: Endpoint) -> Json:
    """The SDK adds headers from `OPENAI_*` variables, which are for OpenAI's eyes only."""
    headers: Json = {}
    if not OPENAI.serves(endpoint.base_url):
        general = ("Accept", "Content-Type", "User-Agent")
        headers = {name: openai.omit for name in client.default_headers if name not in general}
    key = endpoint.api_key
    headers["Authorization"] = f"Bearer {key}" if key else openai.omit
    spelling = {name.lower(): name for name in (*client.default_headers, *headers)}
    return headers | {spelling.get(n.lower(), n): value for n, value in endpoint.headers.items()}


def _encode(body: Json) -> bytes:
    try:
        return to_json(body)
    except PydanticSerializationError:
        return to_json(plain(body))


@contextmanager
def _failures(timeout: float) -> Iterator[None]:
    try:
        yield
    except openai.APIStatusError as error:
        response = error.response
        moved = response.headers.get("location") if response.status_code < 400 else None
        text = f"it redirects to {moved}" if moved else response.text
        raise read_failure(text, response.status_code, response.headers) from None
    except (openai.APIConnectionError, httpx2.RequestError, ssl.SSLError) as error:
        cause = error.__cause__ if isinstance(error, openai.APIConnectionError) else error
        words = str(cause or "") or "the connection was reset"
        if isinstance(cause, httpx2.ConnectTimeout):
            raise CallFailure("connecting timed out", cause="timeout") from None
        if isinstance(cause, httpx2.TimeoutException):
            raise silence(timeout) from None
        if isinstance(cause, httpx2.ConnectError | httpx2.ProxyError):
            raise CallFailure(words, error_type=EndpointError) from None
        began = cause is error
        raise CallFailure(words, cause="broken_stream" if began else "connection") from None


async def stream_reply(
    endpoint: Endpoint, route: str, body: Json, timeout: float, retries_taken: int
) -> AsyncGenerator[bytes, None]:
    """The bytes of a reply, as they arrive. Raises `CallFailure`."""
    client = await _client(endpoint.base_url)
    headers = _headers(client, endpoint) | {"x-stainless-retry-count": str(retries_taken)}
    with _failures(timeout):
        response: Any = await client.post(
            endpoint.base_url + route,
            cast_to=httpx2.Response,
            content=_encode(body),
            stream=True,
            stream_cls=openai.AsyncStream[Any],
            options={
                "headers": headers,
                "timeout": httpx2.Timeout(timeout, connect=min(timeout, _CONNECT_TIMEOUT)),
            },
        )
        if limit := response.headers.get("x-ratelimit-limit-requests"):
            announced_limits[endpoint] = limit
        try:
            async for data in response.aiter_bytes():
                yield data
        finally:
            await response.aclose()


async def request_json(
    endpoint: Endpoint,
    method: Literal["get", "post", "delete"],
    url: str,
    *,
    timeout: float,
    body: Json | None = None,
    key_header: str | None = None,
) -> Any:
    """Another request to the same provider. Raises `CallFailure`."""
    client = await _client(url)
    headers = _headers(client, endpoint)
    if key_header:
        headers |= {"Authorization": openai.omit, key_header: endpoint.api_key or openai.omit}
    options: openai.RequestOptions = {"headers": headers, "timeout": timeout}
    content = {} if body is None else {"content": _encode(body)}
    send = getattr(client, method)
    try:
        with _failures(timeout):
            async with asyncio.timeout(timeout):
                response = await send(url, cast_to=httpx2.Response, options=options, **content)
    except TimeoutError:
        raise silence(timeout) from None
    try:
        return response.json()
    except ValueError:
        raise read_failure(response.text, response.status_code) from None
