"""Some models, Kimi among them, send a list or an object as a string that holds its JSON."""

import json
from collections.abc import Iterator
from typing import Any

Schema = dict[str, Any]

_KINDS: dict[type, str] = {str: "string", list: "array", dict: "object"}
_MAX_REFERENCES = 16
"""A schema may refer to itself."""


def decode_arguments(args: dict[str, Any], schema: Schema) -> dict[str, Any]:
    """Decodes such strings at any depth, but only where the schema does not allow a string."""
    decoded: dict[str, Any] = _decode(args, [schema], schema)
    return decoded


def _decode(value: Any, schemas: list[Any], root: Schema) -> Any:
    choices = [choice for schema in schemas for choice in _choices(schema, root)]
    if not choices:
        return value
    if isinstance(value, str) and not _fitting(choices, value):
        try:
            inner = json.loads(value, strict=False)
        except (ValueError, RecursionError):
            return value  # The tool's own check tells the model what is wrong.
        value = inner if isinstance(inner, list | dict) and _fitting(choices, inner) else value
    choices = _fitting(choices, value)
    if isinstance(value, list):
        return [_decode(item, [each.get("items") for each in choices], root) for item in value]
    if isinstance(value, dict):
        return {
            name: _decode(item, [_field(each, name) for each in choices], root)
            for name, item in value.items()
        }
    return value


def _field(schema: Schema, name: str) -> Any:
    return schema.get("properties", {}).get(name, schema.get("additionalProperties"))


def _fitting(choices: list[Schema], value: Any) -> list[Schema]:
    kind = _KINDS.get(type(value))
    allowed = ((choice, choice.get("type", kind)) for choice in choices)
    return [c for c, types in allowed if kind in (types if isinstance(types, list) else [types])]


def _choices(schema: Any, root: Schema, depth: int = 0) -> Iterator[Schema]:
    """The schema's alternatives, with references followed."""
    if not isinstance(schema, dict) or depth > _MAX_REFERENCES:
        return
    if "$ref" in schema:
        target: Any = root
        for name in str(schema["$ref"]).split("/")[1:]:
            target = target.get(name) if isinstance(target, dict) else None
        yield from _choices(target, root, depth + 1)
    elif "type" not in schema and (union := schema.get("anyOf") or schema.get("oneOf")):
        for each in union:
            yield from _choices(each, root, depth + 1)
    else:
        yield schema
