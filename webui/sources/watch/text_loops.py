"""Reads the loops that carry their calls and results as `Action:` and `Observation:` lines."""

import difflib
import re
from dataclasses import dataclass

from webui.base.errors import UnreadableReplyError
from webui.base.text import shared_length
from webui.dialects import ModelRequest
from webui.runtime.agents.reasoning.parse_action import (
    Finish,
    ToolAction,
    is_in_protocol,
    parse_action,
)

_OBSERVATION = re.compile(
    r"(?:^[ \t*#>-]{0,6}|(?<=\]) )(?:observation|观察(?:结果)?) ?\d{0,3}\**[:：]\** ?",
    re.IGNORECASE | re.MULTILINE,
)
_NEXT_THOUGHT = re.compile(r"\n\W{0,4}(?:thought|思考) ?\d{0,3}[:：]\s*\Z", re.IGNORECASE)
_ACTION = re.compile(r"action|行动|动作", re.IGNORECASE)
_LABELLED = re.compile(r"action|thought|final.answer|finish|行动|动作|思考|最终", re.IGNORECASE)
_PROTOCOL = re.compile(r"(?:thought|observation|思考|观察) ?[:：]|finish\[", re.IGNORECASE)

_MOST_REWRITTEN = 200
"""Characters that a rebuilt prompt may lose, such as a step counter or "History: none"."""


@dataclass(frozen=True, slots=True)
class Observed:
    label: str
    text: str
    rewritten: int = 0
    """How many characters of the earlier prompt are gone. The fewer, the surer the match."""


def read_action(history: ModelRequest, reply: str, *, cut: bool) -> ToolAction | Finish | None:
    """None unless the prompt asks for actions, and the reply holds one.

    Raises `UnreadableReplyError` for a reply that begins as one, and is none.
    """
    if history.tools or not _LABELLED.search(reply):
        return None
    prompt = history.text
    if not (_ACTION.search(prompt) and _PROTOCOL.search(prompt)):
        return None
    try:
        return parse_action(reply, cut=cut)
    except UnreadableReplyError:
        if is_in_protocol(reply) and len(reply.strip().splitlines()) == 1:
            raise
        return None


def observed_in_message(text: str) -> Observed:
    label = _OBSERVATION.match(text)
    return Observed(label[0], text[label.end() :]) if label else Observed("", text)


def observed_in_prompt(before: str, after: str, reply: str) -> Observed | None:
    """The result that a rebuilt prompt has gained. None if it is not that prompt, rebuilt."""
    old, new = before.split("\n"), after.split("\n")
    start = shared_length(old, new)
    end = shared_length(old[start:][::-1], new[start:][::-1])
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    if sum(len(line) for line in set(old) - set(new)) > _MOST_REWRITTEN:
        return None
    changes = difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    changed = [each for each in changes if each[0] != "equal"]
    rewritten = sum(len(line) for _, a, b, _, _ in changed for line in old[a:b])
    for *_, first, last in reversed(changed):
        added = "\n".join(new[first:last])
        labels = list(_OBSERVATION.finditer(added))
        # A model may go on to invent an Observation, and the program repeat its whole reply.
        invented = len(_OBSERVATION.findall(reply)) if reply.strip() in after else 0
        if labels:
            label = labels[min(invented, len(labels) - 1)]
            return Observed(label[0], _NEXT_THOUGHT.sub("", added[label.end() :]), rewritten)
    return None
