"""HTTP requests and responses, as the proxy and the hook pass them around."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Self

from webui.dialects import CHAT, Dialect
from webui.dialects.failures import CallFailure

Headers = list[tuple[bytes, bytes]]


@dataclass(frozen=True, slots=True)
class Request:
    method: str
    url: str
    """Where the program means the request to go."""
    headers: Headers
    body: bytes
    opens_websocket: bool = False


@dataclass(frozen=True, slots=True)
class Response:
    status: int
    headers: Headers
    body: AsyncGenerator[bytes, None]
    reason: bytes = b""
    send: Callable[[bytes], Awaitable[None]] | None = None
    """Set once a WebSocket is open: it takes the program's bytes, and `body` gives the server's."""

    @classmethod
    def whole(cls, status: int, content: bytes, headers: Mapping[str, str]) -> Self:
        async def body() -> AsyncGenerator[bytes, None]:
            yield content

        return cls(status, encode_headers({**headers, "content-length": str(len(content))}), body())

    @classmethod
    def error(cls, status: int, message: str, dialect: Dialect | None = None) -> Self:
        content = (dialect or CHAT).write_failure(status, message)
        return cls.whole(status, content, {"content-type": "application/json"})


Deliver = Callable[[Response], Awaitable[None]]
"""Sends a response to the program."""


class BrokenConnectionError(ConnectionError):
    """The provider could not be reached, or broke off. The program's connection breaks too."""

    def __init__(self, failure: CallFailure) -> None:
        super().__init__(failure.words)
        self.failure = failure


def encode_headers(headers: Mapping[str, str]) -> Headers:
    return [(name.encode(), value.encode("latin-1", "replace")) for name, value in headers.items()]


def decode_headers(headers: Headers) -> dict[str, str]:
    """The names are in lower case."""
    return {name.decode("latin-1").lower(): value.decode("latin-1") for name, value in headers}
