"""A tool's result, classified once, where it arrives."""

from typing import Any, Literal

from pydantic import Field

from webui.base.records import Record

TOOL_ERROR = "[TOOL_ERROR]"
TOOL_EMPTY = "[TOOL_EMPTY]"

Outcome = Literal["ok", "empty", "error"]

Reason = Literal[
    "raised",
    "error_field",
    "failed_status",
    "error_code",
    "error_label",
    "says_failed",
    "traceback",
    "error_page",
    "blank",
    "bare_envelope",
    "says_nothing",
    "own_rule",
]
"""Why a result is flagged."""

EMPTY_REASONS: tuple[Reason, ...] = ("blank", "bare_envelope", "says_nothing")

Origin = Literal["injected", "replayed", "edited"]
"""Where a result or reply came from, when it was not produced live."""


Injection = Literal["error", "empty", "timeout", "text", "held_back"]
"""The kind of fault that gave a result; or that the call was not allowed to run."""


class Corrected(Record):
    """That the user overruled a result's flag."""

    was: Outcome
    is_kept: bool
    """True when it holds for all such results of the tool."""


class Observation(Record):
    """What a tool gave, and what the model read."""

    call_id: str
    tool: str
    args: dict[str, Any] = Field(default_factory=dict)
    """The arguments that the tool ran with."""
    edited_from: dict[str, Any] | None = None
    """The arguments that it was called with, when the user changed them."""
    outcome: Outcome | None = None
    """None for control tools, confirmation placeholders and pending calls, which get no flag."""
    reason: Reason | None = None
    """None for a result with no flag, and in the logs of the first release."""
    text: str
    """Exactly the string that the model read."""
    value: Any = None
    """What the tool returned, as plain JSON data."""
    duration: float | None = None
    """In seconds."""
    traceback: str | None = None
    printed: str | None = None
    """What the tool printed or logged while it ran."""
    shortened_from: int | None = None
    """The result's length in characters, when it was past the limit."""
    repeats: int | None = None
    """From the third on: how many times in a row this call has given this result."""
    origin: Origin | None = None
    injection: Injection | None = None
    """Set when the origin is `injected`."""
    from_agent: bool | None = None
    """True when the result is another agent's reply."""
    state_delta: dict[str, Any] | None = None
    """This call's own share of the event's state changes, so that a replay can repeat them."""
    artifact_delta: dict[str, int] | None = None
    corrected: Corrected | None = Field(default=None, exclude=True)
    """Set on reading, and never stored."""
