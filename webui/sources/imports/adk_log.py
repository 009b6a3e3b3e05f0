"""Turns the events of a finished ADK session into a log: it works out where the turns lie."""

from collections.abc import Iterable
from typing import Any

from webui.base.foreign_json import BadJsonError
from webui.log import Entry, Event, InitialState, TurnOutcome, TurnStarted
from webui.log.storage.log import set_seq
from webui.log.writer import ending

from .adk_events import AdkConverter, is_abort

_LAST_TIMESTAMP = 32_000_000_000
"""The year 2984, about the last that Windows can turn into a date."""


def adk_log(events: Iterable[Any], initial_state: dict[str, Any]) -> list[Entry]:
    """`events` are ADK's JSON, and are used up. Raises `BadJsonError`."""
    builder = _LogBuilder()
    if initial_state:
        builder.append(InitialState(state=initial_state))
    for index, data in enumerate(events):
        try:
            event = builder.converter.convert(data)
            check_timestamp(event)
        except BadJsonError as error:
            raise error.inside("events", index) from error
        if not event.partial:
            builder.add(event)
    builder.end_run()
    if initial_state and len(builder.log) > 1:
        builder.log[0].timestamp = builder.log[1].timestamp
    return builder.log


def check_timestamp(entry: Entry) -> None:
    if not 0 <= entry.timestamp <= _LAST_TIMESTAMP:
        raise BadJsonError("Input should be in seconds since 1970", ["timestamp"])


class _LogBuilder:
    def __init__(self) -> None:
        self.converter = AdkConverter()
        self.log: list[Entry] = []
        self._numbers: dict[str, int] = {}
        self._turns = 0
        self._started: TurnStarted | None = None
        self._run: list[Event] = []
        self._summaries: list[Event] = []
        """Held back until the next event shows whether they came in a turn or after it."""

    def append(self, entry: Entry) -> None:
        self.log.append(entry)
        set_seq(entry, len(self.log))
        self.converter.add(entry)

    def add(self, event: Event) -> None:
        if event.actions.compaction:
            self._summaries.append(event)
            return
        by_user = event.author == "user"
        same_run = self._started and self._started.invocation_id == event.invocation_id
        if not same_run or (by_user and event.content):
            self.end_run()
            # With no content, a user's event is a rewind or an edit of the state: not a turn.
            if event.content or not by_user:
                self._start_run(event)
        self._release_summaries()
        self.append(event)
        if self._started:
            self._run.append(event)
            if not (by_user or self._started.author):
                self._started.author = event.author

    def end_run(self) -> None:
        if self._started:
            last = self._run[-1]
            known: TurnOutcome | None = "stopped" if is_abort(last) else None
            ended = ending(self._started, self._run, known, witnessed=False)
            ended.timestamp = last.timestamp
            self.append(ended)
        self._started, self._run = None, []
        self._release_summaries()

    def _start_run(self, first: Event) -> None:
        new_message = first.author == "user" and not first.get_function_responses()
        resumed = first.invocation_id in self._numbers and not new_message
        if not resumed:
            self._numbers[first.invocation_id] = self._turns = self._turns + 1
        self._started = TurnStarted(
            number=self._numbers[first.invocation_id],
            resumed=resumed,
            invocation_id=first.invocation_id,
            timestamp=first.timestamp,
        )
        self.append(self._started)

    def _release_summaries(self) -> None:
        for summary in self._summaries:
            self.append(summary)
        self._summaries.clear()
