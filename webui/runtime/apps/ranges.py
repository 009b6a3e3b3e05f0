"""Which events the next summary covers."""

import itertools
import json
from collections.abc import Iterable, Sequence

from webui.log import Event
from webui.log.pending import REQUEST_CONFIRMATION

from ..types import Content

CHARS_PER_TOKEN = 4
"""ADK's estimate, for text that no provider has counted."""


def window(events: Sequence[Event], summarised_to: int, interval: int, overlap: int) -> list[Event]:
    """The new turns and the `overlap` before them, once there are `interval` new ones."""
    spoken = (event for event in events if event.content)
    turns = [list(turn) for _, turn in itertools.groupby(spoken, lambda e: e.invocation_id)]
    new_turns = sum(turn[-1].seq > summarised_to for turn in turns)
    if new_turns < interval:
        return []
    first_seq = turns[max(0, len(turns) - new_turns - overlap)][0].seq
    return [event for event in events if event.seq >= first_seq]


def self_contained(events: Sequence[Event], keep: int, invocation_id: str) -> list[Event]:
    """All but the last `keep` events, and fewer if that would part a call from its response.

    Only a call of the running turn is waited for, so that an open one cannot block for ever.
    """
    answered = {each.id for event in events for each in event.get_function_responses()}
    open_calls: set[str | None] = set()
    end = 0
    for index, event in enumerate(events[: max(0, len(events) - keep)]):
        for call in event.get_function_calls():
            may_wait = call.name == REQUEST_CONFIRMATION or event.long_running_tool_ids
            if event.invocation_id == invocation_id or (call.id in answered and not may_wait):
                open_calls.add(call.id)
        open_calls -= {response.id for response in event.get_function_responses()}
        if not open_calls:
            end = index + 1
    return list(events[:end])


def keeps_late_response(events: Sequence[Event], keep: int) -> bool:
    """Whether one of the last `keep` events answers a call that is already in a summary."""
    calls = {call.id for event in events for call in event.get_function_calls()}
    kept = events[max(0, len(events) - keep) :]
    return any(each.id not in calls for event in kept for each in event.get_function_responses())


def prompt_tokens(events: Sequence[Event]) -> int | None:
    """The last count reported since the latest summary, plus an estimate for what came after."""
    for index in reversed(range(len(events))):
        event = events[index]
        if event.actions.compaction:
            break
        if event.usage_metadata and (count := event.usage_metadata.prompt_token_count) is not None:
            return count + estimate_tokens(each.content for each in events[index:])
    return None


def estimate_tokens(contents: Iterable[Content | None]) -> int:
    """Counts bytes, which is ADK's estimate for English, and three times that for Chinese."""
    texts = []
    for part in (part for content in contents if content for part in content.parts):
        texts.append(part.text or "")
        if call := part.function_call:
            texts += call.name, json.dumps(call.args, ensure_ascii=False)
        if response := part.function_response:
            texts += response.name, response.as_text()
    return sum(len(text.encode(errors="replace")) for text in texts) // CHARS_PER_TOKEN


def serialised_size(contents: Iterable[Content | None]) -> int:
    return sum(len(content.model_dump_json(exclude_none=True)) for content in contents if content)
