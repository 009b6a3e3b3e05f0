"""Watches ADK's summariser, which no plugin hook sees and whose failures ADK only logs."""

import asyncio
import copy
from typing import Any

from google.adk.apps.app import EventsCompactionConfig
from google.adk.apps.base_events_summarizer import BaseEventsSummarizer
from google.adk.apps.llm_event_summarizer import LlmEventSummarizer
from google.adk.events import Event

from webui.base.errors import NoAnswerError
from webui.experiments.experiment import Experiment
from webui.experiments.recording import SUMMARISER
from webui.log import CompactionFailed, Failure
from webui.log.history import Speaker
from webui.patches.http_clients import observe_http

from .calls import ModelCallWatch
from .model_calls import RelayedCall, needs_relay
from .own_models import RelayLlm, client_for
from .recorder import Recorder


def watched_compaction(
    config: EventsCompactionConfig, recorder: Recorder, experiment: Experiment
) -> "_WatchedConfig":
    """A copy of the config, for one turn."""
    watched = _WatchedConfig(**dict(config))
    watched._recorder, watched._experiment = recorder, experiment
    watched.summarizer = config.summarizer
    return watched


class _WatchedConfig(EventsCompactionConfig):
    _recorder: Recorder
    _experiment: Experiment

    def __setattr__(self, name: str, value: Any) -> None:
        """ADK assigns its default summariser when the first summary is due."""
        if name == "summarizer" and value is not None:
            value = _WatchedSummarizer(value, self._recorder, self._experiment)
        super().__setattr__(name, value)


class _WatchedSummarizer(BaseEventsSummarizer):
    def __init__(
        self, summarizer: BaseEventsSummarizer, recorder: Recorder, experiment: Experiment
    ) -> None:
        self._summarizer = summarizer
        self._recorder = recorder
        self._experiment = experiment

    async def maybe_summarize_events(self, *, events: list[Event]) -> Event | None:
        recorder = self._recorder
        if recorder.agents_are_done:
            await recorder.end()  # The answer does not wait for the summary.
        summarizer, call = self._prepare()
        try:
            # In a task of its own, so that the HTTP observer ends with it.
            summary = await asyncio.ensure_future(_summarize(summarizer, events, call))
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
            CompactionFailed(failure=Failure.from_exception(error), model_call=seen)
        )

    def _prepare(self) -> tuple[BaseEventsSummarizer, ModelCallWatch]:
        """Only ADK's own summariser has a model that we know how to reach."""
        summarizer, recorder = self._summarizer, self._recorder
        if not isinstance(summarizer, LlmEventSummarizer):
            return summarizer, ModelCallWatch(None, type(summarizer).__name__, recorder.note)
        own = summarizer._llm
        watch = ModelCallWatch(None, client_for(own), recorder.note)
        if needs_relay(own, self._experiment):
            call = RelayedCall(own, Speaker(SUMMARISER), watch, self._experiment, recorder)
            summarizer = copy.copy(summarizer)
            summarizer._llm = RelayLlm(model=own.model, own=own, generate=call.generate)
        return summarizer, watch


async def _summarize(
    summarizer: BaseEventsSummarizer, events: list[Event], call: ModelCallWatch
) -> Event | None:
    observe_http(call)
    try:
        return await summarizer.maybe_summarize_events(events=events)
    finally:
        call.finish()
