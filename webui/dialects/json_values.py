"""Small tools for the JSON of requests and replies."""

import json
from typing import Any

from pydantic_core import from_json

from webui.base.plain import plain

Json = dict[str, Any]


def parse_body(body: bytes) -> Json:
    """Parses a request's body. Raises `ValueError` if it is not a JSON object."""
    try:
        value = from_json(body, allow_inf_nan=False)
    except ValueError:  # Python's own parser also takes half of an emoji, and NaN.
        try:
            value = plain(json.loads(body))
        except RecursionError:
            raise ValueError("the request's body is nested too deeply") from None
    if not isinstance(value, dict):
        raise ValueError("the request's body is not a JSON object")
    return value


def parse_arguments(arguments: str) -> Json | None:
    """Parses a tool call's arguments. Returns None if they are not a JSON object."""
    try:
        value = json.loads(arguments.strip() or "{}", strict=False)
        return plain(value) if isinstance(value, dict) else None
    except (ValueError, RecursionError):
        return None


def as_text(value: Any) -> str:
    """A string stays as it is, None becomes blank, and any other value becomes its JSON."""
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def as_object(value: Any) -> Json:
    """The value if it is an object, and otherwise an empty one."""
    return value if isinstance(value, dict) else {}


def objects(value: Any) -> list[Json]:
    """The objects in a list. Another program's request, or an imported one, may hold anything."""
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def without(value: Json, *names: str) -> Json:
    return {name: each for name, each in value.items() if name not in names}


def merged(base: Json, extra: Json) -> Json:
    """`base | extra`, at every depth."""
    both = (name for name in extra if isinstance(base.get(name), dict))
    inner = {n: merged(base[n], extra[n]) for n in both if isinstance(extra[n], dict)}
    return base | extra | inner
