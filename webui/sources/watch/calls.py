"""One call to a provider while it is under way, and the `Exchange` that is stored of it."""

import hashlib
import re
import time
from functools import cached_property
from typing import Literal, Self
from urllib.parse import urlsplit

from pydantic_core import to_json

from webui.base.errors import EndpointError, ModelError
from webui.base.keys import redact, redact_stream, remember_request
from webui.base.limits import MAX_REPLY_BYTES
from webui.base.plain import plain_text
from webui.dialects import (
    RESPONSES,
    Dialect,
    Json,
    ModelRequest,
    Reply,
    ReplyReader,
    decompress,
    dialect_at,
    parse_body,
    polled_reply_id,
)
from webui.dialects.failures import CallFailure, too_long
from webui.log import ModelCall
from webui.log.content import Part
from webui.log.event import new_id
from webui.log.exchange import Exchange, WireReply

from .messages import Request, decode_headers

_KEPT_HEADERS = re.compile(
    r"content-(type|encoding)|location|retry-after(-ms)?|x-should-retry|(x-)?request-id"
    r"|(x|anthropic)-ratelimit-.*"
)
_MOST_KEPT_BYTES = 4 * MAX_REPLY_BYTES
"""A stream wraps each token in an event, so it is far longer than the reply that it carries."""
_KEY_HEADERS = {"authorization", "x-api-key", "api-key", "x-goog-api-key"}
_REACTION_SECONDS = 1
"""A program that hangs up so soon after something has reached it does so because of that."""


class Call:
    def __init__(self, request: Request, id: str | None = None) -> None:
        self.id = id or new_id()
        self.request = request
        """The request as the program made it."""
        self.sent = request
        """The request that the provider gets. Only an experiment makes it differ."""
        self.began = time.time()
        self.ended: float | None = None
        self.record = ModelCall(model="")
        """What the log will say of a model call. An experiment notes its origin here."""
        self.conversation_id = ""
        self.status = 0
        self.headers: dict[str, str] = {}
        self.broken: CallFailure | None = None
        """How the connection ended, if that was before the reply did."""
        self.given_up_by: Literal["timeout", "cancellation"] | None = None
        """What made the program hang up, where the hook has seen that."""
        self.refusal: ModelError | None = None
        """Why Turnscope itself refused the call, as a replay does when it has no reply left."""
        self.spans: Json | None = None
        """The program's own OpenTelemetry spans that were open around the call."""
        self._changed_body: Json | None = None
        self._received = bytearray()
        self._size = 0
        self._last_words_at = 0.0
        self._reader: ReplyReader | None = None

    @classmethod
    def restored(cls, exchange: Exchange) -> Self:
        """The call as it was when it ended, for a process that did not see it."""
        reply = exchange.reply
        call = cls(
            Request(exchange.method, exchange.url, [], to_json(exchange.request)), exchange.id
        )
        call.begin(reply.status or 0, reply.headers)
        call.feed(reply.content)
        call.began, call.ended = exchange.began, exchange.began + exchange.duration
        call.record.origin = exchange.origin
        call.record.time_to_first_token = exchange.time_to_first_token
        call.broken = failure_of(reply)
        return call

    # The request

    @cached_property
    def body(self) -> Json:
        """The program's JSON. Any other body, such as a file, is known only by its digest."""
        return _parse(self.request)

    @property
    def sent_body(self) -> Json:
        return self.body if self._changed_body is None else self._changed_body

    @property
    def is_changed(self) -> bool:
        return self._changed_body is not None

    def change(self, body: Json, url: str | None = None) -> None:
        """Has the provider get another request than the program's."""
        headers = [each for each in self.sent.headers if each[0].lower() != b"content-encoding"]
        self.sent = Request("POST", url or self.sent.url, headers, to_json(body))
        self._changed_body = body

    def reword(self, body: Json) -> None:
        """Changes the request, and has it read as if the program had made it so."""
        self.change(body)
        self.body = body

    def restart_clock(self) -> None:
        """The time for which the request was held is not the model's."""
        self.began = time.time()

    @cached_property
    def dialect(self) -> Dialect | None:
        """None unless the call asks a model for a reply."""
        return dialect_at(self.request.url, self.body) if self.request.method == "POST" else None

    @cached_property
    def asked(self) -> ModelRequest:
        assert self.dialect
        return self.dialect.read_request(self.body, self.request.url)

    @cached_property
    def polled_id(self) -> str | None:
        """The id of the queued reply that this call fetches, if it fetches one."""
        return polled_reply_id(self.request.method, self.request.url)

    @property
    def has_key(self) -> bool:
        return bool(_KEY_HEADERS & decode_headers(self.request.headers).keys())

    @property
    def url(self) -> str:
        """The address without its password and query, which may hold a key."""
        url = urlsplit(self.sent.url)
        return plain_text(redact(f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}"))

    def remember_keys(self) -> None:
        remember_request(self.request.url, decode_headers(self.request.headers).items(), self.body)

    def describe(self) -> ModelCall:
        """Completes `record` with what the model was sent."""
        assert self.dialect and self.ended
        record, sent = self.record, self.asked
        if self.is_changed:
            sent = self.dialect.read_request(self.sent_body, self.sent.url)
        record.model = sent.model or self.reply.model or "unknown"
        record.instruction = sent.instruction
        record.base_url, record.dialect = self.dialect.base_url(self.url), self.dialect.name
        record.duration, record.request = self.ended - self.began, None
        return record

    # The reply

    def begin(self, status: int, headers: dict[str, str]) -> None:
        self.status, self.headers = status, headers

    def feed(self, data: bytes) -> None:
        self._size += len(data)
        self._received += data[: _MOST_KEPT_BYTES - len(self._received)]

    def read(self, data: bytes) -> list[Part]:
        """Reads the piece that was fed last, and returns the text and reasoning that are new."""
        reader = self._reader = self._reader or self._new_reader()
        parts = reader.feed(data)
        if self.record.time_to_first_token is None and reader.has_begun:
            self.record.time_to_first_token = time.time() - self.began
        if parts:
            self._last_words_at = time.time()
        return parts

    @property
    def is_whole(self) -> bool:
        """Whether the program has all that it waits for, and so may leave or go on."""
        has_length = self.headers.get("content-length") == str(self._size)
        return has_length or bool(self._reader and self._reader.is_whole)

    @property
    def is_abandoned(self) -> bool:
        return self.broken is not None and self.broken.cause == "timeout"

    def was_dropped_for(self, news_at: float) -> bool:
        """Whether the program hung up because of what reached it then, and not at a time limit."""
        assert self.ended
        is_soon_after = max(self.began, self.ended - _REACTION_SECONDS) < news_at
        return self.is_abandoned and self.given_up_by != "timeout" and is_soon_after

    @property
    def was_read_enough(self) -> bool:
        """Whether the program closed the stream because it had the words that it wanted.

        A task is cancelled from outside, as by `asyncio.wait_for`, whatever it has read.
        """
        is_own_choice = self.given_up_by is None and self.was_dropped_for(self._last_words_at)
        return is_own_choice and self.reply.failure is self.broken and bool(self.reply.text.strip())

    def end(self, broken: CallFailure | None) -> Exchange:
        self.ended = self.ended or time.time()
        self.broken = None if self.is_whole else broken
        if self._size > _MOST_KEPT_BYTES:
            self.broken = too_long()
        return Exchange(
            id=self.id,
            method=self.request.method,
            url=self.url,
            began=self.began,
            duration=self.ended - self.began,
            time_to_first_token=self.record.time_to_first_token,
            origin=self.record.origin,
            reply=self._wire_reply(self.ended - self.began),
        ).model_copy(update={"request": self.sent_body})

    @cached_property
    def reply(self) -> Reply:
        """What the reply says. It is known once the call has ended."""
        if self._reader is None:
            self._reader = self._new_reader()
            self._reader.feed(bytes(self._received))
        return self._reader.close(self.broken)

    @property
    def content(self) -> bytes | None:
        """The reply's bytes, decompressed. None if they cannot be, or would be too many."""
        received, encoding = bytes(self._received), self.headers.get("content-encoding")
        try:
            return decompress(received, encoding) if encoding else received
        except ValueError:
            return None

    def _new_reader(self) -> ReplyReader:
        return ReplyReader(self.dialect or RESPONSES, self.status, self.headers)

    def _wire_reply(self, duration: float) -> WireReply:
        kept = (name for name in self.headers if _KEPT_HEADERS.fullmatch(name))
        reply = WireReply(
            status=self.status or None,
            headers={name: plain_text(redact(self.headers[name])) for name in kept},
            broken=self.broken.words if self.broken else None,
            abandoned_after=duration if self.is_abandoned else None,
            injected=self.record.origin == "injected",
        )
        if (content := self.content) is not None:
            reply.headers.pop("content-encoding", None)
        reply.set_content(bytes(self._received) if content is None else redact_stream(content))
        return reply


def hung_up() -> CallFailure:
    return CallFailure("the program hung up first, as it does at its time limit", cause="timeout")


def broken_off(words: str, *, began: bool, is_unreachable: bool = False) -> CallFailure:
    """The failure of a connection, before or after the reply `began`."""
    if began:
        return CallFailure(f"the stream was cut: {words}", cause="broken_stream")
    failure = CallFailure(words, cause="connection")
    if is_unreachable:
        failure.error_type = EndpointError
    return failure


def failure_of(reply: WireReply) -> CallFailure | None:
    """How a stored reply's connection broke, if it did."""
    if reply.abandoned_after is not None:
        return hung_up()
    if reply.broken is None:
        return None
    return CallFailure(reply.broken, cause="broken_stream" if reply.status else "connection")


def _parse(request: Request) -> Json:
    try:
        encoding = decode_headers(request.headers).get("content-encoding")
        return parse_body(decompress(request.body, encoding) if encoding else request.body)
    except ValueError:
        # A form's boundary is another at each run, so its digest would never be the same.
        is_compared = request.body and not request.body.startswith(b"--")
        return {"sha256": hashlib.sha256(request.body).hexdigest()} if is_compared else {}
