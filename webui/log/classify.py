"""The rule that tells a tool's failure, and its finding nothing, from a result.

It reads a result as a person would: it opens JSON in a string, looks at what an envelope says of
the call, and then at what is left inside. `wording.py` reads prose. The work is bounded, whatever
the result's size.
"""

import ast
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any

from .envelope import Envelope
from .observation import EMPTY_REASONS, TOOL_EMPTY, TOOL_ERROR, Outcome, Reason
from .wording import OPENING, read_prose

_LONGEST_JSON = 50_000
_DEEPEST = 5
_WIDEST = 40
"""Past these, a result is too big to be only an envelope."""

_FAILED_JSON = re.compile(
    r'\s*\{\s*"(?:error"\s*:\s*(?:"[^"]|\{\s*")|(?:success|ok)"\s*:\s*false|status"\s*:\s*"error")'
)


def classify(value: Any, args: Mapping[str, Any]) -> Outcome:
    """The outcome of a tool that was called with `args` and returned the plain data `value`."""
    return _outcome(_read(value, args, _DEEPEST))


def reason_for(outcome: Outcome | None, value: Any, args: Mapping[str, Any]) -> Reason | None:
    """Why a result has this flag: what the rule saw, or else that the tool overrode the rule."""
    if outcome in ("ok", None):
        return None
    reason = _read(value, args, _DEEPEST)
    return reason if _outcome(reason) == outcome else "own_rule"


def has_own_words(value: Any, args: Mapping[str, Any]) -> bool:
    """Whether an empty result says anything, such as a hint, beyond a status and its arguments."""
    return any(text.strip() and text not in args.values() for text in _texts(value, _DEEPEST))


def _outcome(reason: Reason | None) -> Outcome:
    return "ok" if reason is None else "empty" if reason in EMPTY_REASONS else "error"


def _read(value: Any, args: Mapping[str, Any], depth: int) -> Reason | None:
    value = _opened(value)
    if value is None or value in ([], {}):
        return "blank"
    if isinstance(value, str):
        return _read_text(value)
    if depth and isinstance(value, dict):
        return _read_fields(value, args, depth - 1)
    if depth and isinstance(value, list) and len(value) <= _WIDEST:
        return _read_list(value, args, depth - 1)
    return None


def _opened(value: Any) -> Any:
    """The data in a string that holds JSON or a Python literal. Anything else stays as it is."""
    if not isinstance(value, str) or len(value) > _LONGEST_JSON:
        return value
    text = value.strip()
    if text in ("null", "None") or text.startswith(("{", "[", '"')):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return parse(text)
    return value


def _read_text(text: str) -> Reason | None:
    opening = text[:OPENING].lstrip()
    if not opening:
        return "blank" if len(text) <= OPENING or text[-OPENING:].isspace() else None
    if opening.startswith(TOOL_ERROR):
        return "error_label"
    if opening.startswith(TOOL_EMPTY):
        return "says_nothing"
    if opening.startswith(("{", '["', "[{")):  # Too long to open, or cut short.
        return "error_field" if _FAILED_JSON.match(opening) else None
    return read_prose(text)


def _read_list(items: list[Any], args: Mapping[str, Any], depth: int) -> Reason | None:
    """Rows are data whatever they say. MCP's text blocks, and a lone remark, are not rows."""
    if all(_is_text_block(each) for each in items):
        reasons = [_read(each["text"], args, depth) for each in items]
        return reasons[0] if all(reasons) else None
    first = items[0]
    if len(items) == 1 and not (isinstance(first, dict) and _envelope(first, args).is_record):
        return _read(first, args, depth)
    return "blank" if all(each in (None, "", [], {}) for each in items) else None


def _read_fields(fields: dict[Any, Any], args: Mapping[str, Any], depth: int) -> Reason | None:
    if isinstance(fields.get("content"), list) and fields.get("structuredContent") is not None:
        fields = {**fields, "content": None}  # MCP sends the same data twice.
    envelope = _envelope(fields, args)
    if failure := envelope.failure():
        return failure
    if len(fields) > _WIDEST:
        return None
    if _outcome(result := _read(fields.get("result"), args, depth)) == "error":
        return result
    inside = []
    for name, value in envelope.contents.items():
        reason = _read(value, args, depth)
        if name not in envelope.wrapped and reason not in ("blank", "bare_envelope"):
            # Under a name of its own, such as `subject`, "Upload failed" is data.
            return "bare_envelope" if envelope.lists_nothing else None
        inside.append(reason)
    if None in inside:
        return None
    said = [_read(each, args, depth) for each in envelope.messages]
    if stated := [each for each in (*said, *inside) if each not in (None, "blank")]:
        return next((each for each in stated if _outcome(each) == "error"), stated[0])
    if envelope.says_nothing_found:
        return "says_nothing"
    is_empty = not envelope.confirms_action if inside else fields.keys() == {"error"}
    return "bare_envelope" if is_empty else None


def _envelope(fields: dict[Any, Any], args: Mapping[str, Any]) -> Envelope:
    return Envelope(dict(islice(fields.items(), _WIDEST)), args)


def _is_text_block(value: Any) -> bool:
    return (
        isinstance(value, dict)
        and isinstance(value.get("text"), str)
        and value.get("type", "text") == "text"
        and value.keys() <= {"type", "text", "annotations", "_meta", "meta", "id"}
        and ("type" in value or len(value) == 1)
    )


def _texts(value: Any, depth: int) -> Iterator[str]:
    value = _opened(value)
    if isinstance(value, dict):
        value = [each for name, each in value.items() if name not in ("status", "type")]
    if isinstance(value, str):
        yield value
    elif depth and isinstance(value, list):
        for each in value:
            yield from _texts(each, depth - 1)
