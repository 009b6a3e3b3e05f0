"""One HTTP call of a watched program, as it crossed the wire. It is stored before it is read."""

from base64 import b64decode, b64encode
from typing import Any, Self

from pydantic import Field, FiniteFloat, model_validator

from webui.base.records import Record

from .observation import Origin


class WireReply(Record):
    """What the program received, which is enough for a replay to give it again."""

    status: int | None = Field(default=None, ge=100, le=999)
    """None when no reply began."""
    headers: dict[str, str] = Field(default_factory=dict)
    body: str = ""
    """The reply's own bytes, decompressed and with keys hidden. Read them through `content`."""
    is_base64: bool | None = None
    """True when the bytes are not UTF-8, as with audio."""
    broken: str | None = None
    """How the connection ended, if that was before the body did."""
    abandoned_after: float | None = None
    """The seconds after which the program hung up."""
    injected: bool = False

    @property
    def content(self) -> bytes:
        return b64decode(self.body) if self.is_base64 else self.body.encode()

    def set_content(self, content: bytes) -> None:
        try:
            self.body, self.is_base64 = content.decode(), None
        except UnicodeDecodeError:
            self.body, self.is_base64 = b64encode(content).decode(), True

    @model_validator(mode="after")
    def _check_base64(self) -> Self:
        if self.is_base64:
            b64decode(self.body)
        return self


class Exchange(Record):
    """A request and its reply. The entry that is read from it names its `id`."""

    id: str
    method: str
    url: str
    began: FiniteFloat
    duration: FiniteFloat
    """In seconds."""
    time_to_first_token: float | None = None
    origin: Origin | None = None
    reply: WireReply
    request: dict[str, Any] = Field(default_factory=dict, exclude=True, repr=False)
    """The body that was sent. It is stored as other requests are, with each message once."""
