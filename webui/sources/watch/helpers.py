"""Recognises the model calls that a tool made: a sub-agent, or a single call on the side."""

import json
from collections.abc import Iterable

from webui.log import Entry, Event
from webui.log.content import FunctionCall

from .conversation import Conversation
from .results import OpenCall

_TELLING_CHARS = 20
"""Words this long do not turn up in two conversations by chance."""


def absorb_helpers(
    parent: Conversation, waiting: OpenCall, result: str, known: Iterable[Conversation]
) -> list[tuple[Conversation, bool]]:
    """Moves what ran inside the call into the parent's turn.

    Returns each such conversation, and whether the result is that agent's word. One that only ran
    at the same time shares no text with the call, and keeps its own turn and its own verdict.
    """
    call, absorbed = waiting.call, []
    for other in known:
        if other.began < waiting.at or other.is_asking or other.open_calls:
            continue
        turns = [each for each in parent.scribe.queue if each.conversation == other.id]
        if not turns or any(each.writer for each in turns):
            continue
        is_other_agent = other.author != parent.author
        is_asked, used_tools = _is_asked_by(call, other), len(other.in_view) > 2
        answer = _answer(other)
        is_quoted = bool(answer) and _is_mostly(answer, result)
        is_telling = is_asked or is_other_agent or len(answer) >= _TELLING_CHARS
        is_sub_agent = (is_quoted and is_telling) or (
            is_asked and is_other_agent and (used_tools or other.has_failed)
        )
        if is_sub_agent or (is_asked and is_other_agent):
            other.end()
            for turn in turns:
                for line in parent.scribe.withdraw(turn):
                    if not callable(line) and (is_sub_agent or line.author != "user"):
                        _put_inside(line, call, is_sub_agent)
                        parent.add(line)
            absorbed.append((other, is_quoted))
    return absorbed


def _put_inside(entry: Entry, call: FunctionCall, is_sub_agent: bool) -> None:
    details = entry.turnscope if isinstance(entry, Event) else entry
    if isinstance(entry, Event):
        entry.turnscope.hidden = True
    if is_sub_agent and details.parent_call_id is None:
        details.parent_call_id = call.id
        entry.author = "user" if entry.author == "user" else call.name


def _is_asked_by(call: FunctionCall, other: Conversation) -> bool:
    prompt = next((each.text for each in other.history.messages if each.role == "user"), "")
    return any(isinstance(each, str) and each and each in prompt for each in call.args.values())


def _answer(conversation: Conversation) -> str:
    event = conversation.in_view[-1][1] if conversation.reply and conversation.in_view else None
    return event.text.strip() if event and event.author != "user" else ""


def _is_mostly(answer: str, result: str) -> bool:
    forms = (answer, json.dumps(answer)[1:-1], json.dumps(answer, ensure_ascii=False)[1:-1])
    return any(each in result and len(result) - len(each) <= max(len(each), 40) for each in forms)
