"""Settings for one run."""

from enum import Enum
from typing import Any

from webui.base.records import Options


class StreamingMode(Enum):
    NONE = None
    SSE = "sse"
    """Partial events are yielded as the tokens arrive."""


class RunConfig(Options):
    streaming_mode: StreamingMode = StreamingMode.NONE
    max_llm_calls: int = 500
    """The call after this many raises `LlmCallsLimitExceededError`. 0 or less is no limit."""
    custom_metadata: dict[str, Any] | None = None
    """Added to every event of the run."""
