"""One call to a model as it passes by: its request, and the reply or failure in its bytes."""

import json
import time
from collections.abc import Iterable
from functools import cached_property
from urllib.parse import parse_qsl, urlsplit

from pydantic_core import from_json

from webui.base.errors import ModelError
from webui.base.keys import redact, remember_key
from webui.base.plain import plain, plain_text
from webui.dialects import Dialect, Json
from webui.dialects.compression import Decompressor
from webui.dialects.failures import CallFailure, read_failure
from webui.dialects.stream import StreamReader
from webui.log import ModelCall
from webui.log.content import Part
from webui.log.exchange import WireReply
from webui.log.response import LlmResponse

from .history import History
from .proxy import Request, Response

_KEY_HEADERS = (b"authorization", b"x-api-key", b"api-key", b"x-goog-api-key")
_KEY_PARAMETERS = ("key", "api_key", "api-key", "token", "access_token")
_KEPT_BYTES = 2**20
"""Of a reply, in case it fails."""
_KEPT_HEADERS = ("content-type", "retry-after", "retry-after-ms", "x-should-retry")


class Exchange:
    def __init__(self, request: Request, dialect: Dialect) -> None:
        self.request = request
        """As the program sent it."""
        self.dialect = dialect
        self.sent = request.body
        """The body that the model gets. Only an experiment changes it."""
        self.began = time.time()
        self.call = ModelCall(model="", base_url=base_url(request, dialect), dialect=dialect.name)
        self.draft = dialect.new_draft()
        self.failure: CallFailure | ModelError | None = None
        self.is_over = False
        self.has_key = False
        self._reader = StreamReader(self.draft)
        self._status = 0
        self._headers: dict[str, str] = {}
        self._received = 0
        self._kept = bytearray()
        self._broken: CallFailure | None = None
        self._decompressor = Decompressor("")

    @cached_property
    def body(self) -> Json:
        """Raises `ValueError` if it is no JSON object."""
        return _parse(self.request.body)

    @cached_property
    def history(self) -> History:
        return History.of(self.dialect.to_chat(self.body))

    @property
    def sent_body(self) -> Json:
        return self.body if self.sent is self.request.body else _parse(self.sent)

    @property
    def instruction(self) -> str:
        """As the model read it."""
        body = self.sent_body
        history = self.history if body is self.body else History.of(self.dialect.to_chat(body))
        return history.instruction

    @property
    def is_model_call(self) -> bool:
        """Other services have routes named `/messages` and `/responses` too."""
        return b'"model"' in self.request.body or self.dialect.name == "chat"

    def remember_keys(self) -> None:
        """So that no echo of one is stored."""
        headers = (value for name, value in self.request.headers if name.lower() in _KEY_HEADERS)
        keys = [value.decode("latin-1").rpartition(" ")[2] for value in headers]
        query = parse_qsl(urlsplit(self.request.url).query)
        keys += (value for name, value in query if name in _KEY_PARAMETERS)
        for key in keys:
            remember_key(key)
        self.has_key = bool(keys)

    def restart_clock(self) -> None:
        """The time for which the user held the request is not the model's."""
        self.began = time.time()

    def begin(self, response: Response) -> None:
        self._status = response.status
        self._headers = {
            name.decode("latin-1").lower(): value.decode("latin-1")
            for name, value in response.headers
        }
        self._decompressor = Decompressor(self._headers.get("content-encoding", ""))

    @property
    def is_refused(self) -> bool:
        """A redirect counts too: it holds no reply."""
        return self._status >= 300

    def feed(self, data: bytes) -> list[Part]:
        """Returns the text and reasoning that are new."""
        self._received += len(data)
        data = b"".join(self._decompressor.feed(data))
        self._kept += data[: _KEPT_BYTES - len(self._kept)]
        if self.is_refused:
            return []
        parts = self._read(self._reader.feed(data))
        if self.call.time_to_first_token is None and self.draft.has_begun:
            self.call.time_to_first_token = time.time() - self.began
        return parts

    @property
    def is_whole(self) -> bool:
        """Whether the program has all that it waits for, and so may send its next request."""
        has_last_event = self.dialect.name != "chat" and bool(self.draft.finish_reason)
        has_length = self._headers.get("content-length") == str(self._received)
        return self._reader.done or has_last_event or has_length

    def end(self, broken: CallFailure | None = None) -> None:
        """`broken` says how the connection ended, if before the body did."""
        self.is_over = True
        self.call.duration = time.time() - self.began
        if self.is_refused:
            text = self._kept.decode(errors="replace")
            self.failure = self.failure or read_failure(text, self._status, self._headers)
        elif broken and not self.draft.finish_reason:
            self._broken = None if self.failure else broken
            self.failure = self.failure or broken
        else:
            self._read(self._reader.close())

    def reply(self) -> LlmResponse | None:
        """None when there is a `failure`. Its calls keep the ids that the program was given."""
        try:
            return None if self.failure else self.draft.response(set())
        except (CallFailure, ModelError) as failure:
            self.failure = failure
            return None

    def failed_reply(self) -> WireReply:
        said, broken = self.draft.reasoning + self.draft.text, self._broken
        holds_key = redact(said) != said  # A stream splits it, so that it cannot be taken out.
        return WireReply(
            status=self._status or None,
            headers={name: self._headers[name] for name in _KEPT_HEADERS if name in self._headers},
            body="" if holds_key else redact(self._kept.decode(errors="replace")),
            broken=broken.words if broken else None,
            abandoned_after=self.call.duration if broken and broken.cause == "timeout" else None,
            injected=self.call.origin == "injected",
        )

    def stored_call(self) -> ModelCall:
        text = self.sent.decode(errors="replace")
        clean = redact(text)
        self.call.request = self.sent_body if clean == text else _parse(clean.encode())
        self.call.model = plain_text(str(self.call.request.get("model") or "unknown"))
        return self.call

    def _read(self, chunks: Iterable[list[Part]]) -> list[Part]:
        try:
            return [] if self.failure else [part for parts in chunks for part in parts]
        except CallFailure as failure:
            self.failure = failure
            return []


def base_url(request: Request, dialect: Dialect) -> str:
    url = urlsplit(request.url)
    path = url.path.rstrip("/").removesuffix(dialect.route)
    return f"{url.scheme}://{url.netloc.rpartition('@')[2]}{path}"


def _parse(body: bytes) -> Json:
    try:
        value = from_json(body, allow_inf_nan=False)
    except ValueError:  # Half of an emoji, say, which Python's own parser takes.
        value = plain(json.loads(body))
    if not isinstance(value, dict):
        raise ValueError("the request's body is not a JSON object")
    return value
