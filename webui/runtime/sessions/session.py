"""One conversation."""

from typing import Any, Self

from pydantic import Field, model_validator

from webui.base.records import Record
from webui.log import Entry, Event


class Session(Record):
    """Stored entries are shared between the copies of a session: read them, never edit them."""

    id: str
    app_name: str
    user_id: str
    state: dict[str, Any] = Field(default_factory=dict)
    events: list[Event] = Field(default_factory=list)
    """The events that ADK would have."""
    last_update_time: float = 0.0
    log: list[Entry] = Field(default_factory=list, exclude=True, repr=False)
    """Everything, in order: those events, the hidden ones, and the notes."""

    _last_seq: int | None = None
    """Where the stored log ended when this copy was read. None if no service of ours read it."""

    @model_validator(mode="after")
    def _log_from_events(self) -> Self:
        """A service written for ADK gives only `events`: all that it was asked to append."""
        if self.events and not self.log:
            seq = 0
            for event in self.events:
                seq = event.turnscope.seq = max(event.seq, seq + 1)
            self.log = list(self.events)
            self.events = [event for event in self.events if not event.turnscope.hidden]
        return self
