"""Listens to a reply's bytes, for as long as they bring something."""

import asyncio
import time
from collections.abc import AsyncGenerator

from webui.dialects.draft import ReplyDraft
from webui.dialects.failures import CallFailure, silence
from webui.dialects.stream import StreamReader
from webui.log.content import Part


async def read_stream(
    source: AsyncGenerator[bytes, None], draft: ReplyDraft, timeout: float
) -> AsyncGenerator[list[Part], None]:
    """Fills in the draft, and yields what each chunk adds. Raises `CallFailure`."""
    reader = StreamReader(draft)
    heard, size = time.monotonic(), 0
    while (data := await _next_data(source, reader, draft)) is not None:
        for parts in reader.feed(data):
            yield parts
        # Comments and empty chunks reset the socket's timer, so the content has one of its own.
        if draft.size > size:
            heard, size = time.monotonic(), draft.size
        elif time.monotonic() - heard > timeout:
            if draft.finish_reason:
                return
            raise silence(timeout)
    for parts in reader.close():
        yield parts


async def _next_data(
    source: AsyncGenerator[bytes, None], reader: StreamReader, draft: ReplyDraft
) -> bytes | None:
    """None at the end. Reading past `[DONE]` frees the connection, but is not worth a long wait."""
    try:
        if not reader.done:
            return await anext(source, None)
        async with asyncio.timeout(1):
            await anext(source, None)
    except (CallFailure, TimeoutError):
        if not (draft.finish_reason or reader.done):
            raise
    return None
