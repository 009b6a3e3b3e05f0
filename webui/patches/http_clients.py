"""Sees the requests that a model class sends through httpx. It changes none of them."""

import functools
import importlib
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing
from contextvars import ContextVar
from typing import Any, Protocol


class HttpObserver(Protocol):
    """The arguments are a `Request` and a `Response` of httpx or httpx2."""

    async def sending(self, request: Any) -> None: ...

    def received(self, response: Any) -> None: ...


_observer: ContextVar[HttpObserver | None] = ContextVar("observer", default=None)


def observe_http(observer: HttpObserver) -> None:
    """Tells `observer` of the requests of this task, and of the tasks that it starts."""
    _tap_clients()
    _observer.set(observer)


def overhear(response: Any, hear: Callable[[bytes], None]) -> None:
    """Gives `hear` the decoded body of a response, as its caller reads it."""
    if response.is_stream_consumed:
        hear(response.content)
        return
    read = response.aiter_bytes

    async def overheard(*args: Any, **options: Any) -> AsyncIterator[bytes]:
        async with aclosing(read(*args, **options)) as pieces:
            async for piece in pieces:
                hear(piece)
                yield piece

    response.aiter_bytes = overheard


@functools.cache
def _tap_clients() -> None:
    """ADK's model classes make their own clients, so there is no instance to give a hook to."""
    for library in ("httpx", "httpx2"):
        client = importlib.import_module(library).AsyncClient
        client.send = _tapped(client.send)


def _tapped(send: Callable[..., Awaitable[Any]]) -> Callable[..., Awaitable[Any]]:
    @functools.wraps(send)
    async def tapped(client: Any, request: Any, **options: Any) -> Any:
        if (observer := _observer.get()) is None:
            return await send(client, request, **options)
        await observer.sending(request)
        response = await send(client, request, **options)
        observer.received(response)
        return response

    return tapped
