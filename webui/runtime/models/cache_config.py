"""The app-wide setting for the context cache."""

from pydantic import Field

from webui.base.records import Options

from ..types import HttpOptions


class ContextCacheConfig(Options):
    """Asks the provider to keep the start of each prompt, in the way that it supports."""

    cache_intervals: int = Field(default=10, ge=1, le=100)
    """How many turns one cache serves before it is renewed."""
    ttl_seconds: int = Field(default=1800, gt=0)
    min_tokens: int = Field(default=0, ge=0)
    """Nothing is cached until the previous prompt has reached this size."""
    create_http_options: HttpOptions | None = None
    """Its time-out bounds the creation of a cache; past it, the request goes on uncached."""
