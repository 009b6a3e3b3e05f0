"""The record of one call to a model."""

from typing import Any, Literal

from pydantic import Field

from webui.base.records import Record

from .content import Content, GenerateContentResponseUsageMetadata
from .exchange import WireReply
from .observation import Origin

CacheAction = Literal[
    "off",
    "first_request",
    "below_minimum",
    "created",
    "reused",
    "renewed",
    "prefix_changed",
    "creation_failed",
    "provider_managed",
]


class CacheDecision(Record):
    """What we did about the context cache. What the provider did is in the usage."""

    action: CacheAction
    fingerprint: str
    """A hash of the model, the instruction, the tools and the first `contents_count` messages."""
    contents_count: int = 0
    uses: int | None = None
    """The n of "reused (n of N)", counted in turns."""
    max_uses: int | None = None
    renewed_because: Literal["uses", "time"] | None = None
    minimum_tokens: int | None = None
    cache_name: str | None = None
    expire_time: float | None = None
    problem: str | None = None
    """Why the creation failed."""


class ModelCall(Record):
    """How a reply, or a failure, came about. The model fills it in as the call goes on."""

    model: str
    base_url: str | None = None
    """None for a model that is not reached over HTTP."""
    client: str | None = None
    """The model class of google-adk that worded the request, such as `LiteLlm`."""
    dialect: str | None = None
    """Set for a watched program: the body of a request does not always tell."""
    scripted: bool | None = None
    """True for the demo provider."""
    attempts: int = 1
    duration: float | None = None
    """In seconds, waits between attempts included."""
    time_to_first_token: float | None = None
    failed_usage: list[GenerateContentResponseUsageMetadata] | None = None
    """What failed attempts reported. It is spent as well as the event's `usage_metadata`."""
    failed_reasoning: str | None = None
    """What the model thought, when it then gave no answer."""
    exchanges: list[str] | None = None
    """For a watched program: the ids of the `Exchange`s of this call's attempts, in order."""
    failed_replies: list[WireReply] | None = None
    """Release 0.2 stored no exchanges, and kept a watched program's failed attempts here."""
    cache: CacheDecision | None = None
    origin: Origin | None = None
    instruction: str | None = None
    """The agent's instruction before state is filled in; set only when it has changed."""
    quotes_model: bool | None = None
    """True when the instruction holds an earlier step's words, and so is no source for a figure."""
    reply: Content | None = None
    """What the model said, when a callback or a parser made the event's content differ."""
    request: dict[str, Any] | None = Field(default=None, exclude=True, repr=False)
    """The last attempt's body, as it was sent, on its way to the session service.

    The service stores it and clears this field; read it back with `get_request`.
    """

    def add_failed_usage(self, usage: GenerateContentResponseUsageMetadata | None) -> None:
        if usage:
            self.failed_usage = [*(self.failed_usage or ()), usage]

    def take_failed_usage(self) -> GenerateContentResponseUsageMetadata | None:
        """Removes the last attempt's counts, for the event that tells of its failure."""
        if not self.failed_usage:
            return None
        *earlier, last = self.failed_usage
        self.failed_usage = earlier or None
        return last
