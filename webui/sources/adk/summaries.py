"""Watches ADK's summariser, which no plugin hook sees and whose failures ADK only logs."""

import asyncio
from typing import Any

from google.adk.apps.app import EventsCompactionConfig
from google.adk.apps.base_events_summarizer import BaseEventsSummarizer
from google.adk.events import Event

from webui.base.errors import NoAnswerError
from webui.log import CompactionFailed
from webui.patches import http_clients as wire
from webui.runtime.context.invocation import redacted_failure

from .calls import ModelCallWatch
from .recorder import Recorder


def watched_compaction(config: EventsCompactionConfig, recorder: Recorder) -> "_WatchedConfig":
    """A copy of the config, for one turn."""
    watched = _WatchedConfig(**dict(config))
    watched._recorder = recorder
    watched.summarizer = config.summarizer
    return watched


class _WatchedConfig(EventsCompactionConfig):
    _recorder: Recorder

    def __setattr__(self, name: str, value: Any) -> None:
        """ADK assigns its default summariser when the first summary is due."""
        if name == "summarizer" and value is not None:
            value = _WatchedSummarizer(value, self._recorder)
        super().__setattr__(name, value)


class _WatchedSummarizer(BaseEventsSummarizer):
    def __init__(self, summarizer: BaseEventsSummarizer, recorder: Recorder) -> None:
        self._summarizer = summarizer
        self._recorder = recorder

    async def maybe_summarize_events(self, *, events: list[Event]) -> Event | None:
        recorder = self._recorder
        if recorder.agents_are_done:
            await recorder.end()  # The answer does not wait for the summary.
        call = ModelCallWatch(None, recorder.note)
        try:
            # In a task of its own, so that the listener ends with it.
            summary = await asyncio.ensure_future(self._summarize(events, call))
        except Exception as error:
            await self._report(error, call)
            raise
        if summary is None and call.record.request:
            await self._report(NoAnswerError("The summariser's reply was blank."), call)
        elif summary and (call.record.request or summary.usage_metadata):
            recorder.summary_calls[summary.id] = call.record
        return summary

    async def _report(self, error: Exception, call: ModelCallWatch) -> None:
        seen = call.record if call.record.request else None
        await self._recorder.note(
            CompactionFailed(failure=redacted_failure(error), model_call=seen)
        )

    async def _summarize(self, events: list[Event], call: ModelCallWatch) -> Event | None:
        wire.listen(call)
        try:
            return await self._summarizer.maybe_summarize_events(events=events)
        finally:
            call.finish()
