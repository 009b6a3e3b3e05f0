"""The interface of a summariser."""

from abc import ABC, abstractmethod

from webui.log import Event


class BaseEventsSummarizer(ABC):
    @abstractmethod
    async def maybe_summarize_events(self, *, events: list[Event]) -> Event | None:
        """An event with `actions.compaction`, or None to leave the events as they are."""
