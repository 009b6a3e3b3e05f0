"""Reads the body of a 200: server-sent events, or whatever came in their place."""

import json
from collections.abc import Iterator

from webui.base.errors import EndpointError
from webui.base.limits import MAX_REPLY_BYTES
from webui.log.content import Part

from .draft import ReplyDraft
from .failures import CallFailure, read_failure, too_long

_LINE_COST = 64
"""Keeping a line takes about this many bytes, beside its text."""


class StreamReader:
    """Feeds a `ReplyDraft` from bytes, wherever the network has cut them.

    The SDK's own reader ends silently on several kinds of failure, so we read the lines.
    """

    def __init__(self, draft: ReplyDraft) -> None:
        self.done = False
        self._draft = draft
        self._unfinished = bytearray()
        self._other_lines: list[str] = []
        self._other_size = 0
        self._event = ""

    def feed(self, data: bytes) -> Iterator[list[Part]]:
        """Yields the new text and reasoning of each chunk that the data completes.

        Raises `CallFailure`, as `close` does.
        """
        # Lines are cut as bytes: as text they would also end at a U+2028 inside a reply.
        whole, newline, rest = data.replace(b"\r", b"\n").rpartition(b"\n")
        if newline:
            lines = (self._unfinished + whole).split(b"\n")
            self._unfinished.clear()
            for line in filter(None, lines):
                yield from self._read_line(line.decode("utf-8-sig", "replace"))
        self._unfinished += rest
        if max(len(self._unfinished), self._other_size, self._draft.size) > MAX_REPLY_BYTES:
            raise too_long()

    def close(self) -> Iterator[list[Part]]:
        """The body has ended. One that held no events is a whole completion, or a failure."""
        yield from self.feed(b"\n")
        self._draft.close()
        if self._draft.finish_reason or not self._other_lines:
            return
        body = "\n".join(self._other_lines).strip()
        if body.startswith(("{", "[")):
            yield self._read_chunk(body)
            self._draft.close()
            if self._draft.finish_reason or self._draft.has_begun:
                return
        failure = read_failure(body)
        if not self._draft.has_begun and failure.cause == "server_error":
            failure.cause, failure.error_type = None, EndpointError
        raise failure

    def _read_line(self, line: str) -> Iterator[list[Part]]:
        name, _, value = line.partition(":")
        value = value.strip()
        if self.done or name in ("", "id", "retry"):
            return
        if self._draft.reads_json_lines and line.startswith("{") and line.endswith("}"):
            yield self._read_chunk(line)
        elif name == "error" or (name == "data" and self._event == "error"):
            raise read_failure(value)
        elif name == "event":
            self._event = value
        elif name != "data":
            self._other_lines.append(line)
            self._other_size += len(line) + _LINE_COST
        elif value == "[DONE]":
            self.done = True
            self._draft.mark_done()
        elif value:
            yield self._read_chunk(value)

    def _read_chunk(self, text: str) -> list[Part]:
        try:
            value = json.loads(text)
            # Gemini's stream is one list of chunks, unless the request asked for events.
            chunks = value if isinstance(value, list) and value else [value]
            return [part for chunk in chunks for part in self._draft.add(chunk)]
        except (ValueError, TypeError, AttributeError, LookupError, RecursionError) as error:
            # Any field of a chunk may have the wrong type. Skipping the chunk would lose text.
            words = f"a chunk could not be read: {text}"
            raise CallFailure(words, cause="broken_stream") from error
