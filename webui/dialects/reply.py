"""Reads the reply that another program got, from its status, headers and bytes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from webui.base.errors import ModelError
from webui.log import Notice
from webui.log.content import GenerateContentResponseUsageMetadata, Part
from webui.log.response import LlmResponse

from .compression import Decompressor, TooLargeError
from .dialect import Dialect
from .failures import CallFailure, read_failure, too_long
from .finish_reasons import Ending, ending_of
from .provider_calls import ProviderCall
from .request import APPROVAL_CALL, Message
from .stream import StreamReader

ReplyState = Literal["answered", "paused", "queued", "awaits_approval", "failed", "unread"]

_MAX_ERROR_BYTES = 2**20


@dataclass(frozen=True, slots=True, kw_only=True)
class Reply:
    state: ReplyState
    """A `paused` reply goes on in the next request, and a `queued` one is polled for.

    An `unread` reply holds nothing that we can read, and is never a success.
    """
    response: LlmResponse | None
    """The text, reasoning, pictures and calls for the program. None only if the call failed."""
    failure: CallFailure | ModelError | None
    provider_calls: list[ProviderCall]
    unread: list[str]
    """The kinds of content that were left out."""
    notices: list[Notice]
    id: str | None
    model: str | None
    usage: GenerateContentResponseUsageMetadata | None
    text: str
    """The text that came, even if the reply then failed."""
    reasoning: str
    message: Message
    """The reply as a later request would hold it."""


class ReplyReader:
    """Reads a reply as its bytes arrive. It never raises: a failure is part of the `Reply`."""

    def __init__(self, dialect: Dialect, status: int, headers: Mapping[str, str]) -> None:
        """The status is 0 if no response came."""
        self._status = status
        self._headers = {name.lower(): value for name, value in headers.items()}
        self._draft = dialect.new_draft()
        self._stream = StreamReader(self._draft)
        self._decompressor = Decompressor(self._headers.get("content-encoding", ""))
        self._received = 0
        self._error_body = bytearray()
        self._failure: CallFailure | ModelError | None = None
        self._is_unreadable = False

    @property
    def has_begun(self) -> bool:
        """Whether the first token has come."""
        return self._draft.has_begun

    @property
    def is_whole(self) -> bool:
        """Whether the program has all that it waits for, and so may send its next request."""
        has_last_event = self._draft.ends_at_finish_reason and bool(self._draft.finish_reason)
        has_length = self._headers.get("content-length") == str(self._received)
        return self._stream.done or has_last_event or has_length

    @property
    def _is_refused(self) -> bool:
        """A redirect counts too, since it holds no reply."""
        return self._status >= 300

    def feed(self, data: bytes) -> list[Part]:
        """Takes bytes as they were on the wire. Returns the text and reasoning that are new."""
        self._received += len(data)
        parts: list[Part] = []
        if self._failure or self._is_unreadable or len(self._error_body) > _MAX_ERROR_BYTES:
            return parts
        try:
            # All is decompressed before any is parsed, so that a bomb is refused at once.
            for piece in list(self._decompressor.feed(data)):
                if self._is_refused:
                    self._error_body += piece
                else:
                    parts += self._read(self._stream.feed(piece))
                if self._failure or len(self._error_body) > _MAX_ERROR_BYTES:
                    break
        except TooLargeError:
            self._failure = too_long()
        except ValueError as error:
            self._is_unreadable = True
            self._draft.leave_out(error)
        return parts

    def close(self, broken: CallFailure | None = None) -> Reply:
        """Ends the reply. `broken` says how the connection ended, if before the body did."""
        draft = self._draft
        if self._is_refused:
            text = self._error_body.decode(errors="replace")
            self._failure = read_failure(text, self._status, self._headers)
        elif broken and not draft.finish_reason:
            self._failure = self._failure or broken
        elif self._is_unreadable:
            draft.finish_reason = draft.finish_reason or "stop"
        elif not self._failure:
            self._read(self._stream.close())
        response = self._response()
        return Reply(
            state=self._state(response),
            response=response,
            failure=self._failure,
            provider_calls=draft.provider_calls.finished(),
            unread=draft.unread,
            notices=draft.notices,
            id=draft.id if isinstance(draft.id, str) else None,
            model=draft.model,
            usage=draft.usage,
            text=draft.text,
            reasoning=draft.reasoning,
            message=draft.message,
        )

    def _read(self, chunks: Iterable[list[Part]]) -> list[Part]:
        parts: list[Part] = []
        try:
            for each in chunks:
                parts += each
        except CallFailure as failure:
            self._failure = failure
        return parts

    def _response(self) -> LlmResponse | None:
        try:
            return None if self._failure else self._draft.watched_response()
        except (CallFailure, ModelError) as failure:
            self._failure = failure
            return None

    def _state(self, response: LlmResponse | None) -> ReplyState:
        if response is None:
            return "failed"
        ending = ending_of(self._draft.finish_reason or "")
        if ending in (Ending.PAUSED, Ending.QUEUED):
            return "paused" if ending is Ending.PAUSED else "queued"
        if any(call.name == APPROVAL_CALL for call in self._draft.message.calls):
            return "awaits_approval"
        has_answer = response.content and any(not part.thought for part in response.content.parts)
        is_unread = self._is_unreadable or (self._draft.unread and not has_answer)
        return "unread" if is_unread else "answered"


def read_reply(
    dialect: Dialect,
    status: int,
    headers: Mapping[str, str],
    body: bytes,
    broken: CallFailure | None = None,
) -> Reply:
    """Reads a reply whose bytes have all come."""
    reader = ReplyReader(dialect, status, headers)
    reader.feed(body)
    return reader.close(broken)
