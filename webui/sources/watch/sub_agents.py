"""Recognises the model calls that a tool made: a sub-agent, or a single call on the side."""

import json
from collections.abc import Iterable

from webui.log import Entry, Event
from webui.log.content import FunctionCall
from webui.log.notes import StepStarted

from .conversation import Conversation
from .results import OpenCall
from .text_loops import texts_of
from .turns import Turn

_TELLING_CHARS = 20
"""Words this long do not turn up in two conversations by chance."""


def absorb_sub_agents(
    parent: Conversation, waiting: OpenCall, result: str, later: Iterable[Turn]
) -> tuple[list[Conversation], bool]:
    """Moves those of the `later` turns that ran inside the call into the parent's turn.

    Returns their conversations, and whether the result is an agent's word. A turn that only ran
    at the same time shares no text with the call, and keeps its own verdict.
    """
    call, absorbed, is_from_agent = waiting.call, [], False
    for turn in later:
        if not (turn.steps and parent.queue.is_waiting(turn)) or turn is parent.turn:
            continue
        first, last = turn.steps[0], turn.steps[-1]
        other = first.conversation
        is_other_agent = other.author != parent.author
        is_asked = any(text in first.prompt for text in texts_of(call))
        is_quoted = bool(last.answer) and _is_mostly(last.answer, result)
        is_telling = is_asked or is_other_agent or len(last.answer) >= _TELLING_CHARS
        is_sub_agent = (is_quoted and is_telling) or (
            is_asked and is_other_agent and (len(other.in_view) > 2 or other.has_failed)
        )
        if not (is_sub_agent or (is_asked and is_other_agent)) or _awaits_more(turn):
            continue
        absorbed += turn.conversations
        is_from_agent |= is_quoted
        for conversation in turn.conversations:
            conversation.end()
        turn.steps = []
        for entry in parent.queue.withdraw(turn):
            if callable(entry):
                continue
            if is_sub_agent or not (entry.author == "user" or isinstance(entry, StepStarted)):
                _put_inside(entry, call, is_sub_agent)
                parent.turn.add(entry)
    return absorbed, is_from_agent


def _awaits_more(turn: Turn) -> bool:
    return any(each.is_busy and not each.takes_call_as_answer for each in turn.conversations)


def _put_inside(entry: Entry, call: FunctionCall, is_sub_agent: bool) -> None:
    details = entry.turnscope if isinstance(entry, Event) else entry
    if isinstance(entry, Event):
        entry.turnscope.hidden = True
    if is_sub_agent and details.parent_call_id is None:
        details.parent_call_id = call.id
        entry.author = "user" if entry.author == "user" else call.name


def _is_mostly(answer: str, result: str) -> bool:
    if not len(answer) <= len(result) <= 12 * len(answer) + 40:  # An escape has six characters.
        return False
    forms = (answer, json.dumps(answer)[1:-1], json.dumps(answer, ensure_ascii=False)[1:-1])
    return any(each in result and len(result) - len(each) <= max(len(each), 40) for each in forms)
