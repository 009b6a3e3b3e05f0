"""Turns what a tool returned or raised into an Observation and a function response."""

import json
from dataclasses import dataclass, field
from typing import Any

from webui.base.errors import ToolError, TurnscopeError
from webui.base.limits import MAX_TOOL_RESULT_CHARS
from webui.base.plain import plain, plain_text
from webui.log import TOOL_EMPTY, TOOL_ERROR, EventActions, Observation, Outcome
from webui.log.classify import has_own_words, reason_for
from webui.log.details import own_traceback

from ..models import redact
from ..types import FunctionCall, FunctionResponse

_LONGEST_ECHO = 300
"""Characters of the arguments that an empty result repeats to the model."""


@dataclass(slots=True)
class FixedResult:
    """A result with its Observation. From a plugin's `around_tool`, it is used as it stands."""

    observation: Observation
    response: dict[str, Any]
    actions: EventActions = field(default_factory=EventActions)


def storable(value: Any) -> Any:
    """The value as plain data with no known key in it. Raises `ToolError` if that fails."""
    try:
        value = plain(value)
    except Exception as error:  # An object's own `__str__` or iterator may raise anything.
        raise ToolError(f"The tool's result cannot be used: {error}.") from error
    # One search of the whole is far quicker than one of each string, and seldom finds anything.
    whole = json.dumps(value, ensure_ascii=False)
    return value if redact(whole, by_form=False) == whole else _redact_all(value)


def observe(call: FunctionCall, value: Any, outcome: Outcome | None) -> FixedResult:
    """`value` is what `storable` gave."""
    response = value if isinstance(value, dict) else {"result": value}
    text = FunctionResponse(response=response).as_text()
    if outcome == "error":
        only_error = isinstance(value, dict) and value.keys() == {"error"}
        text = _marked(TOOL_ERROR, str(value["error"]) if only_error else text)
    elif outcome == "empty":
        asked = f" for {_describe(call.args)}" if call.args else ""
        speaks = has_own_words(value, call.args)
        text = _marked(TOOL_EMPTY, text if speaks else f"{call.name} found nothing{asked}.")
    observation = Observation(
        call_id=call.id or "",
        tool=call.name,
        args=plain(call.args),
        outcome=outcome,
        reason=reason_for(outcome, value, call.args),
        text=text,
        value=value,
    )
    if len(text) > MAX_TOOL_RESULT_CHARS:
        observation.shortened_from = len(text)
        observation.value = text[:MAX_TOOL_RESULT_CHARS]
        observation.text = (
            f"{observation.value}\n\n[Shortened: these are the first {MAX_TOOL_RESULT_CHARS:,} "
            f"of the result's {len(text):,} characters.]"
        )
        response = {"error" if outcome == "error" else "result": observation.text}
    return FixedResult(observation, response)


def observe_error(call: FunctionCall, error: Exception) -> FixedResult:
    if isinstance(error, ToolError):
        cause = str(error)
    elif isinstance(error, TurnscopeError):
        cause = f"{call.name} failed: {error}"
    else:
        detail = str(error).removeprefix(TOOL_ERROR).strip()
        cause = f"{call.name} raised {type(error).__name__}" + (f": {detail}" if detail else ".")
    result = observe(call, {"error": _marked(TOOL_ERROR, redact(plain_text(cause)))}, "error")
    result.observation.value = None
    result.observation.reason = "raised"
    result.observation.traceback = format_traceback(error)
    return result


def format_traceback(error: Exception) -> str | None:
    """None for our own errors, whose message is the whole story."""
    if isinstance(error, ToolError):
        return None
    text = own_traceback(error)
    return redact(plain_text(text))[:MAX_TOOL_RESULT_CHARS]


def _marked(marker: str, text: str) -> str:
    return text.lstrip() if text.lstrip().startswith(marker) else f"{marker} {text}"


def _describe(args: dict[str, Any]) -> str:
    pairs = (f"{name}={json.dumps(plain(each), ensure_ascii=False)}" for name, each in args.items())
    text = ", ".join(pairs)
    return text if len(text) <= _LONGEST_ECHO else text[:_LONGEST_ECHO] + "…"


def _redact_all(value: Any) -> Any:
    if isinstance(value, str):
        return redact(value, by_form=False)
    if isinstance(value, dict):
        return {_redact_all(key): _redact_all(each) for key, each in value.items()}
    return [_redact_all(each) for each in value] if isinstance(value, list) else value
