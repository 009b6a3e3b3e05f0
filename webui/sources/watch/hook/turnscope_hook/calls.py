"""The course of one call, which is the same for every HTTP library.

The program sends the call itself, so its proxies, certificates and redirects stay its own. Only
while an experiment is at work does it ask Turnscope first. It asks through its own library, so a
recorded reply or an injected failure reaches it just as a real one would.
"""

from __future__ import annotations

import os
import re
import sys
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from . import functions, link, spans
from .link import SETTINGS

_REPORT, _ASK = b"r", b"a"
_PLAN, _URL = "x-turnscope-plan", "x-turnscope-url"
_SEND_THEN_ASK = "send-then-ask"

_providers = set(SETTINGS.get("providers", ()))
"""The base URLs under which every request is a call to a provider. Model calls add their own."""


class Client:
    """How one library sends one request. In an async library, `ask`, `send` and `read` are too."""

    method: str
    url: str

    def headers(self) -> Iterable[tuple[str, str]]:
        raise NotImplementedError

    def body(self) -> bytes:
        raise NotImplementedError

    def send(self, call: Call | None = None, url: str = "", body: bytes = b"") -> Any:
        """Sends the request, with any `url` or `body` in place of its own. Reports to `call`."""
        raise NotImplementedError

    def ask(self, url: str) -> Any:
        """Posts nothing to Turnscope's address, past any proxy and with the same time limit."""
        raise NotImplementedError

    def header(self, response: Any, name: str) -> Any:
        return response.headers.get(name)

    def read(self, response: Any) -> Any:
        return response.read()


def exchange(client: Client) -> Any:
    call = _announce(client)
    if call is None:
        return client.send()
    url, body, plan = "", b"", None
    with call.reporting_errors():
        if call.must_ask:
            answer = client.ask(call.address)
            if (plan := client.header(answer, _PLAN)) is None:
                return answer
            url, body = client.header(answer, _URL), client.read(answer)
        response = client.send(call, url, body)
        if plan != _SEND_THEN_ASK:
            return response
        client.read(response)
        return client.ask(call.address)


async def exchange_async(client: Client) -> Any:
    call = _announce(client)
    if call is None:
        return await client.send()
    url, body, plan = "", b"", None
    with call.reporting_errors():
        if call.must_ask:
            answer = await client.ask(call.address)
            if (plan := client.header(answer, _PLAN)) is None:
                return answer
            url, body = client.header(answer, _URL), await client.read(answer)
        response = await client.send(call, url, body)
        if plan != _SEND_THEN_ASK:
            return response
        await client.read(response)
        return await client.ask(call.address)


class Call:
    """Reports the reply to one request, as the program reads it."""

    def __init__(self) -> None:
        self.id = os.urandom(8).hex()
        self.address = f"{SETTINGS['address']}/answer/{self.id}"
        self.must_ask = False
        self.is_over = False

    def begin(self, status: int, headers: Any, *, decompressed: bool = False) -> None:
        kept = {name.lower(): value for name, value in headers}
        if decompressed and kept.pop("content-encoding", None):
            kept.pop("content-length", None)
        link.send("response", call=self.id, status=status, headers=kept)

    def feed(self, data: bytes | memoryview) -> None:
        if data and not self.is_over:
            link.send("data", bytes(data), call=self.id)

    def end(self, error: BaseException | None = None) -> None:
        if not self.is_over:
            self.is_over = True
            problem = {"error": type(error).__name__, "words": str(error)} if error else {}
            link.send("end", b"", call=self.id, **problem)

    def abandon(self) -> None:
        """Reports that the reply was closed: by a time limit, or else by the program's choice."""
        error = sys.exc_info()[1]
        is_forced = re.search("Timeout|Cancelled", type(error).__name__)
        self.end(error if is_forced else GeneratorExit())

    @contextmanager
    def reporting_errors(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self.end(error)
            raise

    def reporting(self, pieces: Iterable[bytes]) -> Iterator[bytes]:
        with self.reporting_errors():
            for data in pieces:
                self.feed(data)
                yield data
        self.end()

    async def reporting_async(self, pieces: Any) -> AsyncIterator[bytes]:
        with self.reporting_errors():
            async for data in pieces:
                self.feed(data)
                yield data
        self.end()

    def report_reads(self, file: Any, names: Iterable[str], is_done: Callable[[], bool]) -> None:
        """Reports what the named methods of a file read. They may call one another."""
        depth = 0

        def reported(read: Any) -> Any:
            def method(*args: Any, **options: Any) -> Any:
                nonlocal depth
                depth += 1
                try:
                    with self.reporting_errors():
                        result = read(*args, **options)
                finally:
                    depth -= 1
                if not depth:
                    is_count = isinstance(result, int)
                    self.feed(memoryview(args[0])[:result] if is_count else result)
                    if is_done():
                        self.end()
                return result

            return method

        def close(close: Any = file.close) -> None:
            if not depth:
                self.abandon()
            close()

        for name in names:
            setattr(file, name, reported(getattr(file, name)))
        file.close = close


def _announce(client: Client) -> Call | None:
    """Tells Turnscope of a request to a provider. Returns None for any other request."""
    url = client.url.partition("?")[0].rstrip("/")
    route = re.search(SETTINGS["routes"], url) if client.method == "POST" else None
    if not (route or url.startswith(tuple(_providers))) or url.startswith(SETTINGS["address"]):
        return None
    call, request = Call(), {"method": client.method, "url": client.url, "spans": spans.enclosing()}
    functions.before_request(body := client.body())
    reply = link.ask("request", body, call=call.id, headers=[*client.headers()], **request)
    if not reply and SETTINGS["offline"]:
        raise ConnectionError("Turnscope has ended, and a replay sends nothing to the provider.")
    if reply not in (_REPORT, _ASK):
        return None
    if route and url[: route.start()].count("/") > 2:  # A bare host may serve other things too.
        _providers.add(url[: route.start()] + "/")
    call.must_ask = reply == _ASK
    return call
