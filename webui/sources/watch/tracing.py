"""What a program's own OpenTelemetry spans say of a call: its trace, and its agent's name."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from webui.base.plain import plain_text

_TRACEPARENT = re.compile(r"[0-9a-f]{2}-(?!0{32})([0-9a-f]{32})-.*")
_NAMED_KINDS = (
    "agent",
    "invoke_agent",
    "invoke_workflow",
    "chain",
    "workflow",
    "task",
    "execute_task",
)
_PLAIN_NAME = re.compile(r"\w[\w -]{0,59}")
_LIBRARY_NAME = re.compile(
    r"agent|user|model|tools|turn|call_model|(?i:step) \d+|LangGraph|Agent workflow|Runnable.*"
)
"""Libraries give these names to every agent, or to the rounds of its loop."""


@dataclass(frozen=True, slots=True)
class Tracing:
    trace: str | None = None
    agent: str | None = None


def tracing_of(enclosing: Mapping[str, Any] | None, headers: Mapping[str, str]) -> Tracing:
    """`enclosing` is what the hook saw. A program without the hook may send a `traceparent`."""
    if not enclosing:
        found = _TRACEPARENT.fullmatch(headers.get("traceparent", ""))
        return Tracing(found[1] if found else None)
    # An agent beyond a tool's span has called the tool, and is not the one that asks now.
    own = takewhile(lambda span: not span["kind"].lower().endswith("tool"), enclosing["spans"])
    names = (_name_in(span, is_innermost=not at) for at, span in enumerate(own))
    return Tracing(enclosing["trace"], next(filter(None, names), None))


def _name_in(span: Mapping[str, str], *, is_innermost: bool) -> str | None:
    """A span of no kind may be named by the user, but the innermost is likely the model's own."""
    kind = span["kind"].lower()
    if kind in _NAMED_KINDS or not (kind or is_innermost):
        name = span["agent"] or span["name"].removeprefix(f"{kind} ").removesuffix(".run")
        if _PLAIN_NAME.fullmatch(name) and not _LIBRARY_NAME.fullmatch(name):
            return plain_text(name)
    return None
