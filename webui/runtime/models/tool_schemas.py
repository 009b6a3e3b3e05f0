"""Makes tools' JSON Schemas acceptable to providers. A tool still checks its own arguments."""

from collections.abc import Callable
from typing import Any

from webui.dialects import Json
from webui.dialects.json_values import objects

_UNIONS = ("anyOf", "oneOf", "allOf")
_PLAIN_KEYWORDS = ("description", "minimum", "maximum", "minItems", "maxItems")
_DEEPEST = 6
"""How far a schema that refers to itself is unrolled."""


def _each_schema(body: Json, change: Callable[[Json], Json]) -> Json:
    def changed(tool: Json) -> Json:
        if "function" not in tool:
            return tool
        function = tool["function"]
        return tool | {"function": function | {"parameters": change(function["parameters"])}}

    return body | {"tools": list(map(changed, body["tools"]))} if "tools" in body else body


def complete_schemas(body: Json) -> Json:
    """Adds what JSON Schema leaves optional and OpenAI does not. The meaning stays."""

    def complete(schema: Json) -> Json:
        root = {"type": "object", "properties": {}}
        return _with_items(schema | {k: v for k, v in root.items() if not schema.get(k)})

    return _each_schema(body, complete)


def _with_items(schema: Json) -> Json:
    whole = dict(schema)
    if schema.get("type") == "array":
        whole.setdefault("items", {})
    for key, value in schema.items():
        if key in ("properties", "$defs", "definitions") and isinstance(value, dict):
            whole[key] = {n: _with_items(s) if isinstance(s, dict) else s for n, s in value.items()}
        elif key in _UNIONS and isinstance(value, list):
            whole[key] = [_with_items(s) if isinstance(s, dict) else s for s in value]
        elif key in ("items", "additionalProperties") and isinstance(value, dict):
            whole[key] = _with_items(value)
    return whole


def simplify_schemas(body: Json) -> Json:
    """Keeps only what every provider takes: no references, no unions, and a type for each value."""
    root = {"type": "object", "properties": {}}
    return _each_schema(body, lambda schema: root | _simple(schema, schema, 0))


def _simple(given: Any, root: Json, depth: int) -> Json:
    schema = _flattened(given, root, _DEEPEST)
    kinds = schema.get("type") if isinstance(schema.get("type"), list) else [schema.get("type")]
    implied = "object" if "properties" in schema or not depth else "string"
    kind = next((each for each in kinds or () if each not in (None, "null")), implied)
    simple = {"type": kind} | {key: schema[key] for key in _PLAIN_KEYWORDS if key in schema}
    values = [schema["const"]] if "const" in schema else schema.get("enum") or []
    if kind == "string" and (words := [each for each in values if isinstance(each, str)]):
        simple["enum"] = words
    if kind == "array":
        inner = schema.get("items") or next(iter(schema.get("prefixItems") or ()), None)
        simple["items"] = _simple(inner if depth < _DEEPEST else None, root, depth + 1)
    if kind == "object" and depth < _DEEPEST and (properties := schema.get("properties")):
        simple["properties"] = {n: _simple(s, root, depth + 1) for n, s in properties.items()}
        simple["required"] = [name for name in schema.get("required") or () if name in properties]
    return simple


def _flattened(schema: Any, root: Json, hops: int) -> Json:
    """With its reference followed, and a union as its first choice plus the others' properties."""
    if not (isinstance(schema, dict) and hops):
        return {}
    choices = [each for key in _UNIONS for each in objects(schema.get(key))]
    if isinstance(reference := schema.get("$ref"), str):
        target: Any = root
        for step in reference.split("/")[1:]:
            target = target.get(step) if isinstance(target, dict) else None
        choices.append(target)
    flat = [_flattened(each, root, hops - 1) for each in choices]
    flat = [each for each in flat if each.get("type") != "null"]
    whole = (flat[0] if flat else {}) | schema
    if properties := {
        n: s for e in (*flat, schema) for n, s in (e.get("properties") or {}).items()
    }:
        whole["properties"] = properties
    if len(flat) > 1:
        whole["required"] = schema.get("required")
    return whole
