"""Why a call missed the provider's cache."""

import re
from dataclasses import dataclass
from typing import Literal

from webui.base.text import shared_length

from .calls import Call, Calls
from .requests import (
    INSTRUCTION_ROLES,
    Message,
    Request,
    as_json,
    is_whole,
    read_messages,
    read_tools,
)

Cause = Literal[
    "first",
    "shared",
    "summariser",
    "model",
    "instruction",
    "tools",
    "summary",
    "history",
    "prefix",
    "expired",
    "short",
    "unknown",
]

USUAL_LIFETIME = 300
"""Seconds. OpenAI, Anthropic and DashScope keep an unused prefix for at least five minutes."""

USUAL_MINIMUM = 1024
"""Tokens. OpenAI and DashScope cache nothing shorter."""

_CONTEXT_CHARS = 80
_CHANGED_CHARS = 160
_TOKEN_START = re.compile(r"[0-9A-Za-z:.-]*\Z")


@dataclass(frozen=True, slots=True)
class Excerpt:
    """Part of a line, split around the text that differs."""

    head: str
    changed: str
    tail: str


@dataclass(frozen=True, slots=True)
class PrefixBreak:
    """The first place at which a prompt stops repeating the previous one."""

    part: Literal["instruction", "tools", "message"]
    number: int
    """From 1: the line of the instruction or of the tools' JSON, or else the message."""
    before: Excerpt
    after: Excerpt


@dataclass(frozen=True, slots=True)
class Miss:
    cause: Cause
    difference: PrefixBreak | None = None
    idle: float | None = None
    """With `expired`: the seconds since the previous call."""
    minimum: int | None = None
    """With `short`: the tokens that a prompt needs."""


def explain_miss(
    calls: Calls, call: Call, request: Request | None, previous_request: Request | None
) -> Miss | None:
    """None for a hit, and for an unreported result with nothing to show that it missed."""
    previous = call.previous
    if call.result == "hit" or call.is_replayed:
        return None
    if not call.agent:
        return None if call.result == "unreported" else Miss("summariser")
    if previous is None:
        return None if call.result == "unreported" else Miss("shared" if call.cached else "first")
    if previous.record.model != call.record.model:
        return Miss("model")
    if not (request and previous_request and is_whole(request) and is_whole(previous_request)):
        return _explain_from_log(call, previous)
    difference = first_difference(previous_request, request)
    if difference is None:
        return None if call.result == "unreported" else _explain_unchanged(calls, call, previous)
    if difference.part != "message":
        return Miss(difference.part, difference)
    return Miss("summary" if call.follows_summary else "history", difference)


def _explain_from_log(call: Call, previous: Call) -> Miss | None:
    decision = call.record.cache
    if previous.instruction != call.instruction:
        excerpts = _excerpts(previous.instruction, call.instruction)
        return Miss("instruction", PrefixBreak("instruction", *excerpts))
    if call.follows_summary:
        return Miss("summary")
    if decision and decision.action == "prefix_changed":
        return Miss("prefix")
    if decision and decision.renewed_because == "time":
        return Miss("expired", idle=_idle(call, previous))
    return None if call.result == "unreported" else Miss("unknown")


def _idle(call: Call, previous: Call) -> float:
    return max(call.ended - (call.record.duration or 0) - previous.ended, 0)


def _explain_unchanged(calls: Calls, call: Call, previous: Call) -> Miss:
    decision = call.record.cache
    minimum = min(
        (decision and decision.minimum_tokens) or USUAL_MINIMUM,
        calls.smallest_hit.get(call.record.model, 10**9),
    )
    if not call.cached and previous.prompt is not None and previous.prompt < minimum:
        return Miss("short", minimum=minimum)
    idle = _idle(call, previous)
    if idle > USUAL_LIFETIME or (decision and decision.renewed_because == "time"):
        return Miss("expired", idle=idle)
    return Miss("unknown")


def first_difference(before: Request, after: Request) -> PrefixBreak | None:
    """None when one prompt only adds messages to the other."""
    if _only_appends(before, after):
        return None
    old, new = read_messages(before), read_messages(after)
    if _instruction(old) != _instruction(new):
        return PrefixBreak("instruction", *_excerpts(_instruction(old), _instruction(new)))
    old_tools, new_tools = as_json(read_tools(before)), as_json(read_tools(after))
    if old_tools != new_tools:
        return PrefixBreak("tools", *_excerpts(old_tools, new_tools))
    for number, (was, now) in enumerate(zip(old, new, strict=False), 1):
        if was != now:
            _, *excerpts = _excerpts(f"{was.role}: {was.text}", f"{now.role}: {now.text}")
            return PrefixBreak("message", number, *excerpts)
    return None


def _only_appends(before: Request, after: Request) -> bool:
    """The usual case, which shows without reading each message of a long history."""
    changed = [name for name in before.keys() | after.keys() if before.get(name) != after.get(name)]
    if changed not in (["messages"], ["input"], ["contents"]):
        return False
    old, new = before.get(changed[0]), after.get(changed[0])
    return isinstance(old, list) and isinstance(new, list) and [] != old == new[: len(old)]


def _instruction(messages: list[Message]) -> str:
    return messages[0].text if messages and messages[0].role in INSTRUCTION_ROLES else ""


def _excerpts(old: str, new: str) -> tuple[int, Excerpt, Excerpt]:
    """The number of the first line that differs, and that line in each text."""
    same = _shared_start(old, new)
    if all(text[len(same) : len(same) + 1] in ("", "\n") for text in (old, new)):
        same += "\n"  # Lines were added or taken away, so show the first of those.
    line_start = same.rfind("\n") + 1
    # Highlight whole words and times: 17:05:03, not its last digit.
    start = len(same) - _token_length(same[line_start:])
    head = _ending(same[line_start:start])
    rests = [text[start:].partition("\n")[0] for text in (old, new)]
    tail = _shared_start(*(rest[len(same) - start :][::-1] for rest in rests))
    tail = tail[: len(tail) - _token_length(tail)][::-1]
    before, after = (
        Excerpt(head, _opening(rest.removesuffix(tail), _CHANGED_CHARS), _opening(tail))
        for rest in rests
    )
    return same.count("\n") + 1, before, after


def _shared_start(one: str, other: str) -> str:
    return one[: shared_length(one, other)]


def _token_length(text: str) -> int:
    match = _TOKEN_START.search(text[-_CONTEXT_CHARS:])
    return len(match[0]) if match else 0


def _opening(text: str, length: int = _CONTEXT_CHARS) -> str:
    return text if len(text) <= length else f"{text[:length]}…"


def _ending(text: str) -> str:
    return text if len(text) <= _CONTEXT_CHARS else f"…{text[-_CONTEXT_CHARS:]}"
