"""Tool calls as text: how a tool is described, and how `tool[input]` maps to a call and back."""

import ast
import json
import re
from collections.abc import Mapping
from typing import Any

from webui.base.plain import plain
from webui.log.content import kept_on

from ...tools import BaseTool
from ...types import FunctionCall, Part
from .parse_action import ToolAction
from .reply_text import QUOTED, json_at, unquoted

_UNPARSED = "unparsedArguments"
_KEYWORD = re.compile(
    rf"\s*+(\w++)\s*+=\s*+({QUOTED}|\[[^\[\]]*+\]|[^,，=]++)\s*+(?:[,，]|\Z)", re.DOTALL
)
_LITERAL = re.compile(r"-?(?:0|[1-9]\d*)(?:\.\d+)?|true|false")


def describe(tool: BaseTool, description: str) -> str:
    schema = _schema(tool)
    main = _main_parameter(schema)
    properties = schema.get("properties", {})
    line = f"- {tool.name}: {description}".rstrip()
    if not properties:
        return f"{line} It takes no input, so write {tool.name}[]."
    as_json = f"a JSON object with this schema: {json.dumps(schema, ensure_ascii=False)}"
    if main is None:
        return f"{line} Its input is {as_json}"
    is_plain = properties == {main: {"type": "string"}}
    return f"{line} Its input is the {main}" + ("." if is_plain else f", or {as_json}")


def as_call(action: ToolAction, tools: Mapping[str, BaseTool]) -> Part:
    """A call to an unknown tool, or with unusable input, is made too: the model reads the error."""
    by_lower_name = {name.lower(): tool for name, tool in tools.items()}
    tool = tools.get(action.tool) or by_lower_name.get(action.tool.lower())
    args = _arguments(action.input, _schema(tool)) if tool else None
    call = FunctionCall(name=tool.name if tool else action.tool, args=args or {})
    unparsed = {"turnscope": {_UNPARSED: action.input}} if args is None else None
    return Part(function_call=call, part_metadata=unparsed)


def as_action(part: Part, tools: Mapping[str, BaseTool]) -> str:
    call = part.function_call
    assert call is not None
    main = _main_parameter(_schema(tools[call.name])) if call.name in tools else None
    value = call.args[main] if main and call.args.keys() == {main} else call.args or ""
    value = kept_on(part).get(_UNPARSED, value)
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return f"Action: {call.name}[{text}]"


def _schema(tool: BaseTool) -> dict[str, Any]:
    return tool.declaration.parameters_json_schema or {}


def _main_parameter(schema: dict[str, Any]) -> str | None:
    """The one that a plain input fills: the only required parameter, or the only one at all."""
    properties = schema.get("properties", {})
    names = schema.get("required") or list(properties)
    return str(names[0]) if len(names) == 1 and names[0] in properties else None


def _arguments(text: str, schema: dict[str, Any]) -> dict[str, Any] | None:
    properties = schema.get("properties", {})
    main = _main_parameter(schema)
    value = _collection(text)
    if isinstance(value, dict) and (
        main is None or value.keys() <= properties.keys() or main in value
    ):
        return value
    if not text or not properties:
        return {}
    named = _keyword_arguments(text)
    if named.keys() & properties.keys():
        return {name: _value(each, properties.get(name, {})) for name, each in named.items()}
    if main is None:
        return None
    # A quoted value under a wrong name is meant for the one parameter; `x=2` may be an equation.
    if len(named) == 1 and re.fullmatch(QUOTED, only := next(iter(named.values())), re.DOTALL):
        text = only
    return {main: _value(text, properties[main])}


def _keyword_arguments(text: str) -> dict[str, str]:
    """The values as written, if the whole text is such as `city="Bern", days=2`."""
    arguments, position = {}, 0
    while match := _KEYWORD.match(text, position):
        arguments[match[1]], position = match[2].strip(), match.end()
    return arguments if position == len(text) else {}


def _value(text: str, schema: dict[str, Any]) -> Any:
    """Not every tool converts text to the type that it declares, as function tools do."""
    kind = schema.get("type")
    if kind != "string" and (value := _collection(text)) is not None:
        return value
    if kind == "array" and (items := _collection(f"[{text}]")) is not None:
        return items  # The action's own brackets stand for the list's.
    if kind in ("integer", "number", "boolean") and _LITERAL.fullmatch(text):
        return json_at(text)
    return unquoted(text)


def _collection(text: str) -> Any:
    """The object or list that the text is, in JSON or in Python's spelling; or None."""
    if not (text.startswith(("{", "[")) and text.endswith(("}", "]"))):
        return None
    if (value := json_at(text)) is not None:
        return value
    try:
        return plain(ast.literal_eval(text))
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return None
