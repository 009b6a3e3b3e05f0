"""Turns one event of a real ADK program into ours, with the details that ADK does not record."""

import json
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from typing import Any

from webui.base.foreign_json import validate_known
from webui.log import Entry, Event, EventCompaction, Failure, ModelCall, Observation, SummaryDetails
from webui.log.classify import classify, reason_for
from webui.log.content import FinishReason, FunctionResponse, unwrapped
from webui.log.pending import CONTROL_CALLS
from webui.log.storage.state import lasting
from webui.runtime.apps.ranges import CHARS_PER_TOKEN

UNKNOWN_FIELDS = "adkFields"
"""The key in `custom_metadata` that keeps, by path, what our `Event` has no field for."""

_REQUEST_CREDENTIAL = "adk_request_credential"
_ABORTED = "INVOCATION_ABORTED"


class AdkConverter:
    """Call `convert` for each event, then `add` once the result has its place in the log."""

    def __init__(self, log: Iterable[Entry] = ()) -> None:
        self._arguments: dict[str, dict[str, Any]] = {}
        self._long_running: set[str] = set()
        # Of each event that a summary can cover: its time, its place, and the characters up to it.
        self._times: list[float] = []
        self._seqs: list[int] = []
        self._chars = [0]
        for entry in log:
            self.add(entry)

    def convert(self, data: Any) -> Event:
        """`data` is the event's JSON, and is used up. Raises `BadJsonError`."""
        event = read_event(data)
        if event.error_code == _ABORTED:
            _set_error_aside(event)
        details = event.turnscope
        if responses := event.get_function_responses():
            details.observations = [self._observe(event, each) for each in responses]
        if event.actions.compaction:
            details.summary = self._place(event.actions.compaction)
        if event.usage_metadata or event.finish_reason:
            details.model_call = ModelCall(model=event.model_version or "")
        if event.finish_reason == FinishReason.MAX_TOKENS and event.text:
            details.cut = "length"
        elif event.error_code:
            message = event.error_message or event.error_code
            details.failure = Failure(error_type=event.error_code, message=message)
        return event

    def add(self, entry: Entry) -> None:
        if not isinstance(entry, Event) or entry.actions.compaction:
            return
        self._arguments |= {call.id or call.name: call.args for call in entry.get_function_calls()}
        self._long_running |= entry.long_running_tool_ids or set()
        self._times.append(max([entry.timestamp, *self._times[-1:]]))  # Clocks can step back.
        self._seqs.append(entry.seq)
        self._chars.append(self._chars[-1] + _size(entry))

    def _observe(self, event: Event, response: FunctionResponse) -> Observation:
        call_id, result = response.id or response.name, response.response
        args = self._arguments.get(call_id, {})
        value = unwrapped(result)
        outcome = classify(value, args)
        interim = call_id in self._long_running and event.author != "user" and outcome != "error"
        unflagged = (
            interim
            or response.name in CONTROL_CALLS
            or call_id in event.actions.requested_tool_confirmations
        )
        return Observation(
            call_id=call_id,
            tool=response.name,
            args=args,
            outcome=None if unflagged else outcome,
            reason=None if unflagged else reason_for(outcome, value, args),
            text=json.dumps(result, ensure_ascii=False),  # ADK adds no marker.
            value=value,
        )

    def _place(self, summary: EventCompaction) -> SummaryDetails:
        start = bisect_left(self._times, summary.start_timestamp)
        end = max(bisect_right(self._times, summary.end_timestamp), start)
        return SummaryDetails(
            first_seq=self._seqs[start] if end > start else 0,
            last_seq=self._seqs[end - 1] if end > start else 0,
            event_count=end - start,
            tokens_before=(self._chars[end] - self._chars[start]) // CHARS_PER_TOKEN,
            tokens_after=len(summary.compacted_content.text) // CHARS_PER_TOKEN,
        )


def read_event(data: Any) -> Event:
    """The event alone, with none of the details that its place in a log gives."""
    if isinstance(data, dict):
        data.pop("turnscope", None)  # Its sequence numbers belong to another log.
        if isinstance(actions := data.get("actions"), dict):
            actions.pop("requestedAuthConfigs", None)
            actions.pop("requested_auth_configs", None)
    event, unknown = validate_known(Event, data)
    if unknown:
        event.custom_metadata = {**(event.custom_metadata or {}), UNKNOWN_FIELDS: unknown}
    event.actions.state_delta = lasting(event.actions.state_delta)
    # Credentials never enter the log.
    for call in event.get_function_calls():
        if call.name == _REQUEST_CREDENTIAL:
            call.args = {}
    for response in event.get_function_responses():
        if response.name == _REQUEST_CREDENTIAL:
            response.response = {}
    return event


def _set_error_aside(event: Event) -> None:
    """ADK records Stop as an error, which it is not."""
    metadata = event.custom_metadata = event.custom_metadata or {}
    error = {"errorCode": event.error_code, "errorMessage": event.error_message}
    known = metadata.get(UNKNOWN_FIELDS)
    metadata[UNKNOWN_FIELDS] = (known if isinstance(known, dict) else {}) | error
    event.error_code = event.error_message = None


def is_abort(event: Event) -> bool:
    aside = (event.custom_metadata or {}).get(UNKNOWN_FIELDS)
    return isinstance(aside, dict) and aside.get("errorCode") == _ABORTED


def _size(event: Event) -> int:
    calls = (json.dumps(call.args, ensure_ascii=False) for call in event.get_function_calls())
    results = (response.as_text() for response in event.get_function_responses())
    return sum(map(len, (event.text, *calls, *results)))
