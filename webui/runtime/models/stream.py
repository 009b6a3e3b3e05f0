"""Reads the body of a 200: server-sent events, or whatever came in their place."""

import asyncio
import json
import time
from collections.abc import AsyncGenerator, Iterator

from webui.base.errors import EndpointError

from ..types import Part
from .failures import CallFailure, read_failure, silence
from .reply import Reply


async def read_stream(
    source: AsyncGenerator[bytes, None], reply: Reply, timeout: float
) -> AsyncGenerator[list[Part], None]:
    """Fills in the reply, and yields what each chunk adds. Raises `CallFailure`."""
    reader = StreamReader(reply)
    heard = time.monotonic()
    while (data := await _next_data(source, reader, reply)) is not None:
        for parts in reader.feed(data):
            yield parts
            heard = time.monotonic()
        # Keep-alive comments reset the socket's timer, so the chunks have one of their own.
        if time.monotonic() - heard > timeout:
            if reply.finish_reason:
                return
            raise silence(timeout)
    for parts in reader.close():
        yield parts


async def _next_data(
    source: AsyncGenerator[bytes, None], reader: "StreamReader", reply: Reply
) -> bytes | None:
    """None at the end. Reading past `[DONE]` frees the connection, but is not worth a long wait."""
    try:
        if not reader.done:
            return await anext(source, None)
        async with asyncio.timeout(1):
            await anext(source, None)
    except (CallFailure, TimeoutError):
        if not (reply.finish_reason or reader.done):
            raise
    return None


class StreamReader:
    """Feeds a `Reply` from bytes, wherever the network has cut them.

    The SDK's own reader ends silently on several kinds of failure, so we read the lines.
    """

    def __init__(self, reply: Reply) -> None:
        self.done = False
        self._reply = reply
        self._unfinished = bytearray()
        self._other_lines: list[str] = []
        self._event = ""

    def feed(self, data: bytes) -> Iterator[list[Part]]:
        """Yields the new text and reasoning of each chunk that the data completes."""
        # Lines are cut as bytes: as text they would also end at a U+2028 inside a reply.
        whole, newline, rest = data.replace(b"\r", b"\n").rpartition(b"\n")
        if newline:
            lines = (self._unfinished + whole).split(b"\n")
            self._unfinished.clear()
            for line in filter(None, lines):
                yield from self._read_line(line.decode("utf-8-sig", "replace"))
        self._unfinished += rest

    def close(self) -> Iterator[list[Part]]:
        """The body has ended. One that held no events is a whole completion, or a failure."""
        yield from self.feed(b"\n")
        if self._reply.finish_reason or not self._other_lines:
            return
        body = "\n".join(self._other_lines).strip()
        if body.startswith(("{", "[")):
            yield self._read_chunk(body)
            if self._reply.finish_reason or self._reply.has_begun:
                return
        failure = read_failure(body)
        if not self._reply.has_begun and failure.cause == "server_error":
            failure.cause, failure.error_type = None, EndpointError
        raise failure

    def _read_line(self, line: str) -> Iterator[list[Part]]:
        name, _, value = line.partition(":")
        value = value.strip()
        if self.done or name in ("", "id", "retry"):
            return
        if name == "error" or (name == "data" and self._event == "error"):
            raise read_failure(value)
        if name == "event":
            self._event = value
        elif name != "data":
            self._other_lines.append(line)
        elif value == "[DONE]":
            self.done = True
        elif value:
            yield self._read_chunk(value)

    def _read_chunk(self, text: str) -> list[Part]:
        try:
            chunk = json.loads(text)
            return self._reply.add(chunk[0] if isinstance(chunk, list) else chunk)
        except (ValueError, TypeError, AttributeError, LookupError, RecursionError) as error:
            # Any field of a chunk may have the wrong type. Skipping the chunk would lose text.
            words = f"a chunk could not be read: {text}"
            raise CallFailure(words, cause="broken_stream") from error
