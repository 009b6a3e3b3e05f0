"""The app's settings for compaction and resumption."""

from typing import Self

from pydantic import Field, model_validator

from webui.base.records import Options

from .base_events_summarizer import BaseEventsSummarizer


class EventsCompactionConfig(Options):
    """When old events are replaced, in the prompt, by a summary. Set one pair or both."""

    compaction_interval: int | None = Field(default=None, gt=0)
    """Summarise after this many new turns."""
    overlap_size: int | None = Field(default=None, ge=0)
    """How many turns before those the summary covers again."""
    token_threshold: int | None = Field(default=None, gt=0)
    """Summarise when the prompt reaches this size."""
    event_retention_size: int | None = Field(default=None, ge=0)
    """How many of the latest events stay as they are."""
    summarizer: BaseEventsSummarizer | None = None
    """By default, an `LlmEventSummarizer` on the root agent's model."""

    @model_validator(mode="after")
    def _check_pairs(self) -> Self:
        if (self.compaction_interval is None) != (self.overlap_size is None):
            raise ValueError("Set compaction_interval and overlap_size together.")
        if (self.token_threshold is None) != (self.event_retention_size is None):
            raise ValueError("Set token_threshold and event_retention_size together.")
        if self.compaction_interval is None and self.token_threshold is None:
            raise ValueError(
                "Set at least one trigger: compaction_interval with overlap_size, "
                "or token_threshold with event_retention_size."
            )
        return self


class ResumabilityConfig(Options):
    is_resumable: bool = False
    """Lets a turn that was cut short go on. An unfinished tool then runs again."""
