from typing import Any

from pydantic import Field

from webui.base.records import Record

from ..types import Content


class MemoryEntry(Record):
    """One thing that is remembered."""

    content: Content
    custom_metadata: dict[str, Any] = Field(default_factory=dict)
    id: str | None = None
    author: str | None = None
    timestamp: str | None = None
    """In ISO 8601."""
