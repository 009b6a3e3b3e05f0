"""Leads each HTTP library's requests through `calls.exchange`."""

from __future__ import annotations

import copy
import functools
import io
from contextlib import suppress
from typing import Any

from .calls import Call, Client, exchange, exchange_async

_REFUSED = 300
"""A program may raise at such a status without reading the reason, so the hook reads it."""


def _without_length(headers: Any) -> list[tuple[str, str]]:
    return [(name, value) for name, value in headers if name.lower() != "content-length"]


def _in_memory(body: Any) -> bytes:
    """A body that is a file or a generator can be read only once, so it is left to the library."""
    if isinstance(body, str):
        return body.encode(errors="replace")
    return bytes(body) if isinstance(body, (bytes, bytearray)) else b""


def _patch_httpx(httpx: Any) -> None:
    send = httpx.HTTPTransport.handle_request
    send_async = httpx.AsyncHTTPTransport.handle_async_request

    class ReportedStream(httpx.SyncByteStream, httpx.AsyncByteStream):  # type: ignore[misc]
        def __init__(self, response: Any, call: Call) -> None:
            self._stream, self._call = response.stream, call
            self._has_unread_reason = response.status_code >= _REFUSED
            call.begin(response.status_code, response.headers.items())

        def __iter__(self) -> Any:
            self._has_unread_reason = False
            return self._call.reporting(self._stream)

        def __aiter__(self) -> Any:
            self._has_unread_reason = False
            return self._call.reporting_async(self._stream)

        def close(self) -> None:
            with suppress(httpx.TransportError):
                for _ in self if self._has_unread_reason else ():
                    pass
            self._call.abandon()
            self._stream.close()

        async def aclose(self) -> None:
            if self._has_unread_reason:
                with suppress(httpx.TransportError):
                    async for _ in self:
                        pass
            self._call.abandon()
            await self._stream.aclose()

    class Httpx(Client):
        def __init__(self, transport: Any, request: Any) -> None:
            self.transport, self.request = transport, request
            self.method, self.url = request.method, str(request.url)

        def headers(self) -> Any:
            return self.request.headers.items()

        def body(self) -> bytes:
            is_whole = isinstance(self.request.stream, httpx.ByteStream)
            return b"".join(self.request.stream) if is_whole else b""

        def changed(self, url: str, body: bytes) -> Any:
            if not body:
                return self.request
            headers, extensions = _without_length(self.headers()), self.request.extensions
            return httpx.Request("POST", url, headers=headers, content=body, extensions=extensions)

        def question(self, url: str, kind: Any) -> tuple[Any, Any]:
            """The transport keeps no connection, so it needs no closing."""
            limits = httpx.Limits(max_keepalive_connections=0)
            timeout = {"timeout": self.request.extensions.get("timeout", {})}
            return kind(verify=False, limits=limits), httpx.Request("POST", url, extensions=timeout)

        def reported(self, response: Any, call: Call | None) -> Any:
            if call:
                response.stream = ReportedStream(response, call)
            return response

        def send(self, call: Call | None = None, url: str = "", body: bytes = b"") -> Any:
            return self.reported(send(self.transport, self.changed(url, body)), call)

        def ask(self, url: str) -> Any:
            return send(*self.question(url, httpx.HTTPTransport))

    class AsyncHttpx(Httpx):
        async def send(self, call: Call | None = None, url: str = "", body: bytes = b"") -> Any:
            return self.reported(await send_async(self.transport, self.changed(url, body)), call)

        async def ask(self, url: str) -> Any:
            return await send_async(*self.question(url, httpx.AsyncHTTPTransport))

        async def read(self, response: Any) -> Any:
            return await response.aread()

    @functools.wraps(send)
    def handle_request(self: Any, request: Any) -> Any:
        return exchange(Httpx(self, request))

    @functools.wraps(send_async)
    async def handle_async_request(self: Any, request: Any) -> Any:
        return await exchange_async(AsyncHttpx(self, request))

    httpx.HTTPTransport.handle_request = handle_request
    httpx.AsyncHTTPTransport.handle_async_request = handle_async_request


def _patch_requests(adapters: Any) -> None:
    original = adapters.HTTPAdapter.send

    class Requests(Client):
        def __init__(self, adapter: Any, request: Any, args: Any, options: Any) -> None:
            self.adapter, self.request, self.args, self.options = adapter, request, args, options
            self.method, self.url = request.method, request.url

        def headers(self) -> Any:
            return self.request.headers.items()

        def body(self) -> bytes:
            return _in_memory(self.request.body)

        def send(self, call: Call | None = None, url: str = "", body: bytes = b"") -> Any:
            request = self.request.copy() if body else self.request
            if body:
                request.url = url
                request.prepare_body(body, None)
            response = original(self.adapter, request, *self.args, **self.options)
            if call:
                self.report(response, call)
            return response

        def report(self, response: Any, call: Call) -> None:
            raw, stream = response.raw, response.raw.stream
            call.begin(response.status_code, response.headers.items(), decompressed=True)
            call.report_reads(raw, ["read"], lambda: raw.closed)

            def reported_stream(*args: Any, **options: Any) -> Any:
                for name in ("read", "close"):  # The stream calls these itself.
                    vars(raw).pop(name, None)
                return call.reporting(stream(*args, **options))

            raw.stream = reported_stream
            if response.status_code >= _REFUSED:
                with suppress(OSError):
                    self.read(response)

        def ask(self, url: str) -> Any:
            question = type(self.request)()
            question.prepare("POST", url)
            response = original(adapters.HTTPAdapter(), question, True, self.options.get("timeout"))
            response.request, response.url = self.request, self.url
            return response

        def read(self, response: Any) -> Any:
            return response.content

    @functools.wraps(original)
    def send(self: Any, request: Any, *args: Any, **options: Any) -> Any:
        return exchange(Requests(self, request, args, options))

    adapters.HTTPAdapter.send = send


def _patch_urllib(urllib: Any) -> None:
    original, http = urllib.AbstractHTTPHandler.do_open, urllib.http.client

    class Urllib(Client):
        def __init__(self, handler: Any, connection: Any, request: Any, options: Any) -> None:
            self.handler, self.connection, self.options = handler, connection, options
            self.request, self.method, self.url = request, request.get_method(), request.full_url

        def headers(self) -> Any:
            return self.request.header_items()

        def body(self) -> bytes:
            return _in_memory(self.request.data)

        def send(self, call: Call | None = None, url: str = "", body: bytes = b"") -> Any:
            request = copy.copy(self.request) if body else self.request
            if body:
                request.headers, request.unredirected_hdrs = dict(self.headers()), {}
                # Through a proxy the selector is the whole URL, and otherwise its end.
                request.selector = url[len(self.url) - len(request.selector) :]
                request.data = body
            response = original(self.handler, self.connection, request, **self.options)
            if call:
                self.report(response, call)
            return response

        def report(self, response: Any, call: Call) -> None:
            call.begin(response.status, response.getheaders())
            if response.status < _REFUSED:
                reads = ["read", "read1", "readline", "readinto"]
                call.report_reads(response, reads, response.isclosed)
                return
            try:
                reason = response.read()
            except http.IncompleteRead as error:
                reason = error.partial
            call.feed(reason)
            call.end()
            response.fp = io.BufferedReader(io.BytesIO(reason))
            response.chunked, response.length = False, len(reason)

        def ask(self, url: str) -> Any:
            question = urllib.Request(url, b"", method="POST")
            question.timeout = self.request.timeout
            response = original(self.handler, http.HTTPConnection, question)
            response.url = self.url
            return response

    @functools.wraps(original)
    def do_open(self: Any, connection: Any, request: Any, **options: Any) -> Any:
        return exchange(Urllib(self, connection, request, options))

    urllib.AbstractHTTPHandler.do_open = do_open


def _patch_aiohttp(aiohttp: Any) -> None:
    original = aiohttp.ClientSession._request

    class Aiohttp(Client):
        def __init__(self, session: Any, method: str, target: Any, options: Any) -> None:
            self.session, self.target, self.options = session, target, options
            self.method, self.url = method.upper(), ""
            with suppress(ValueError, TypeError):  # The library reports a wrong URL in its own way.
                url, params = session._build_url(target), options.get("params")
                self.url = str(url.update_query(params) if params else url)

        def headers(self) -> Any:
            return [*self.session.headers.items(), *dict(self.options.get("headers") or {}).items()]

        def body(self) -> bytes:
            value = self.options.get("json")
            return _in_memory(
                self.options.get("data") if value is None else self.session._json_serialize(value)
            )

        async def send(self, call: Call | None = None, url: str = "", body: bytes = b"") -> Any:
            options = dict(self.options)
            if body:
                given = _without_length(dict(options.get("headers") or {}).items())
                headers = {name.lower(): value for name, value in given}
                headers["content-type"] = "application/json"
                options.update(json=None, data=body, params=None, headers=headers)
            if call:
                options["raise_for_status"] = False
            response = await original(self.session, self.method, url or self.target, **options)
            if call:
                self.report(response, call)
                await self.check_status(response)
            return response

        def report(self, response: Any, call: Call) -> None:
            """The library buffers a reply as it comes, whether or not the program reads it."""
            content, is_decompressed = response.content, self.options.get("auto_decompress")
            if is_decompressed is None:
                is_decompressed = self.session.auto_decompress
            call.begin(response.status, response.headers.items(), decompressed=is_decompressed)
            call.feed(b"".join(getattr(content, "_buffer", ())))
            if content.is_eof() or content.exception():
                call.end(content.exception())
                return

            class Reported(type(content)):  # type: ignore[misc]
                __slots__ = ()

                def feed_data(self, data: bytes, *args: Any) -> Any:
                    call.feed(data)
                    return super().feed_data(data, *args)

                def feed_eof(self) -> None:
                    call.end()
                    super().feed_eof()

                def set_exception(self, error: BaseException, *args: Any) -> None:
                    if type(error) is aiohttp.ClientConnectionError:  # The program has closed it.
                        call.abandon()
                    else:
                        call.end(error)
                    super().set_exception(error, *args)

            content.__class__ = Reported

        async def check_status(self, response: Any) -> None:
            """Does what `raise_for_status` asks for, once the reason has been reported."""
            check = self.options.get("raise_for_status")
            check = self.session._raise_for_status if check is None else check
            if callable(check):
                await check(response)
            elif check and not response.ok:
                await response.read()
                response.raise_for_status()

        async def ask(self, url: str) -> Any:
            """The session keeps no connection, so it needs no closing."""
            session = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(force_close=True), timeout=self.session.timeout
            )
            kept = {name: self.options[name] for name in ["timeout"] if name in self.options}
            try:
                response = await original(session, "POST", url, allow_redirects=False, **kept)
            finally:
                session.detach()
            if not response.ok:
                await self.check_status(response)
            return response

    @functools.wraps(original)
    async def request(self: Any, method: str, str_or_url: Any, **options: Any) -> Any:
        return await exchange_async(Aiohttp(self, method, str_or_url, options))

    aiohttp.ClientSession._request = request


class _Lm15(Client):
    """lm15 is the HTTP client of DSPy."""

    def __init__(self, original: Any, transport: Any, request: Any) -> None:
        self.original, self.transport, self.request = original, transport, request
        self.method, self.url = request.method, request.url

    def headers(self) -> Any:
        return self.request.headers

    def body(self) -> bytes:
        return _in_memory(self.request.body)

    def header(self, response: Any, name: str) -> Any:
        return response.header(name)

    def changed(self, url: str, body: bytes) -> Any:
        request = copy.copy(self.request)
        if body:
            request.url, request.body, request.headers = url, body, _without_length(self.headers())
        return request

    def question(self, url: str) -> tuple[Any, Any]:
        timeout = self.request.read_timeout or self.transport._read_timeout
        question = type(self.request)("POST", url, [("connection", "close")], read_timeout=timeout)
        return type(self.transport)(trust_env=False), question

    def send(self, call: Call | None = None, url: str = "", body: bytes = b"") -> Any:
        response = self.original(self.transport, self.changed(url, body))
        if call:
            call.begin(response.status, response.headers, decompressed=True)
            response._chunks = call.reporting(response._chunks)
        return response

    def ask(self, url: str) -> Any:
        return self.original(*self.question(url))


class _AsyncLm15(_Lm15):
    async def send(self, call: Call | None = None, url: str = "", body: bytes = b"") -> Any:
        response = await self.original(self.transport, self.changed(url, body))
        if call:
            call.begin(response.status, response.headers, decompressed=True)
            response._chunks = call.reporting_async(response._chunks)
        return response


def _patch_lm15(transports: Any) -> None:
    stream = transports.StdlibTransport.stream
    stream_async = transports.StdlibAsyncTransport._do_stream

    @functools.wraps(stream)
    def send(self: Any, request: Any) -> Any:
        return exchange(_Lm15(stream, self, request))

    @functools.wraps(stream_async)
    async def send_async(self: Any, request: Any) -> Any:
        return await exchange_async(_AsyncLm15(stream_async, self, request))

    transports.StdlibTransport.stream = send
    transports.StdlibAsyncTransport._do_stream = send_async


PATCHES = {
    "httpx": _patch_httpx,
    "httpx2": _patch_httpx,
    "requests.adapters": _patch_requests,
    "urllib.request": _patch_urllib,
    "aiohttp.client": _patch_aiohttp,
    "lm15.transports": _patch_lm15,
    "dspy._vendor.lm15.transports": _patch_lm15,
}
