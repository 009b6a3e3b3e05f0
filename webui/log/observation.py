"""A tool's result, with the facts about it."""

from typing import Any, Literal

from pydantic import Field

from webui.base.records import Record

TOOL_ERROR = "[TOOL_ERROR]"
TOOL_EMPTY = "[TOOL_EMPTY]"

Outcome = Literal["ok", "empty", "error"]

Reason = Literal[
    "raised",
    "protocol",
    "error_field",
    "failed_status",
    "failed_rows",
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
"""Why a result is flagged. `protocol` means that an API or a span marked the call as failed."""

EMPTY_REASONS: tuple[Reason, ...] = ("blank", "bare_envelope", "says_nothing")

Origin = Literal["injected", "replayed", "edited"]
"""Where a result or reply came from, when it was not produced live."""


Injection = Literal["error", "empty", "timeout", "text", "held_back"]
"""The kind of fault that gave a result; or that the call was not allowed to run."""


class Corrected(Record):
    """Says that the user overruled a result's flag."""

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
    """The stored outcome is a fact; `webui.insights.flags` adds guesses on reading.

    It is None for control tools, confirmation placeholders and pending calls, which get no flag.
    """
    reason: Reason | None = None
    """Beside `ok`, `blank` marks an action with no result, and `own_rule` forbids guesses."""
    acts: bool | None = None
    """Whether the tool does something rather than looks something up, if an annotation says."""
    text: str
    """Exactly the string that the model read."""
    value: Any = None
    """What the tool returned, as plain JSON data."""
    duration: float | None = None
    """In seconds."""
    gap: float | None = None
    """Where the duration is unknown: the seconds from the call to the request with its result."""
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
    is_partial: bool | None = None
    """True when a provider ran the tool, and its model read more than `text` shows."""
    state_delta: dict[str, Any] | None = None
    """This call's own share of the event's state changes, so that a replay can repeat them."""
    artifact_delta: dict[str, int] | None = None
    is_guess: bool = Field(default=False, exclude=True)
    """Whether the outcome was guessed from wording. It is set on reading, and never stored."""
    corrected: Corrected | None = Field(default=None, exclude=True)
    """The user's correction is set on reading too."""
    stand_ins: tuple[str, ...] = Field(default=(), exclude=True)
    """The tools that the user lets make up for this failure. They are set on reading too."""
