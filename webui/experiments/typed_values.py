"""Reads what the user types in place of a tool's arguments or result."""

import json
from typing import Any

from webui.base.errors import TurnscopeError


def typed_json(text: str, name: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise TurnscopeError(
            f"{name} must be JSON: {error}.", remedy='For example: {"city": "Oslo"} or [1, 2].'
        ) from error


def typed_arguments(text: str) -> dict[str, Any]:
    args = typed_json(text, "The arguments")
    if not isinstance(args, dict):
        raise TurnscopeError("The arguments must be one JSON object, in braces.")
    return args


def typed_result(text: str) -> dict[str, Any] | str:
    """A JSON object is a result with those keys. Anything else is the text itself."""
    try:
        return typed_arguments(text)
    except TurnscopeError:
        return text


def typed_argument(text: str, name: str, schema_type: object) -> Any:
    """A value of the wrong type is passed on as text, for the tool's own check to refuse."""
    if schema_type == "string":
        return text
    try:
        return typed_json(text, name)
    except TurnscopeError:
        if schema_type in ("array", "object"):
            raise
        return text
