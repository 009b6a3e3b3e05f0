"""A model's reply. It lives here, below the models, because an `Event` is one too."""

from typing import Any

from pydantic import ConfigDict, Field

from webui.base.records import Record

from .content import Content, FinishReason, GenerateContentResponseUsageMetadata
from .details import EventDetails


class CacheMetadata(Record):
    """ADK's view of a context cache. Name, expiry and uses are all set, or all None."""

    model_config = ConfigDict(alias_generator=None)

    fingerprint: str
    contents_count: int
    cache_name: str | None = None
    expire_time: float | None = None
    invocations_used: int | None = None
    created_at: float | None = None


class LlmResponse(Record):
    """A whole reply, or with `partial` the next few tokens of one."""

    content: Content | None = None
    partial: bool | None = None
    turn_complete: bool | None = None
    interrupted: bool | None = None
    finish_reason: FinishReason | None = None
    error_code: str | None = None
    error_message: str | None = None
    usage_metadata: GenerateContentResponseUsageMetadata | None = None
    cache_metadata: CacheMetadata | None = None
    custom_metadata: dict[str, Any] | None = None
    model_version: str | None = None
    turnscope: EventDetails = Field(default_factory=EventDetails)

    @property
    def grounding_metadata(self) -> None:
        """ADK programs look here for the sources of Gemini's built-in search."""
        return None
