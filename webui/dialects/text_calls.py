"""Finds the tool calls that a model wrote out as text, because its server did not parse them."""

import json
import re
from collections.abc import Collection
from typing import Any

from webui.base.errors import NoAnswerError
from webui.base.plain import plain_text

from .json_values import Json

_OPENING = re.compile(
    r"<tool_call>|<function=[\w.-]+>|\[TOOL_CALLS\]|<\|python_tag\|>|<minimax:tool_call>"
    r"|<\|tool_calls?(_section)?_begin\|>|<\W{1,2}tool▁calls?▁begin|<\W{1,2}DSML\W|<function_calls>"
)
_WRAPPERS = re.compile(r"</?tool_call>|\[TOOL_CALLS\]|<\|python_tag\|>")
_FENCED = re.compile(r"```(?:json)?\n(.*)\n```", re.DOTALL)
_NAME = re.compile(r"(?:<function=)?([\w.-]+)(?:>|\[ARGS\])?\s*")
_ARGUMENT = re.compile(r"<parameter=|<arg_key>")
_KEY_AND_VALUE = re.compile(
    r"([\w.-]+)(?:>|</arg_key>\s*<arg_value>)\n?(.*?)\n?</(?:parameter|arg_value)>", re.DOTALL
)


def split_calls(text: str, tools: Collection[Json]) -> tuple[str, list[Json]]:
    """The words before the calls, and each call's name and arguments.

    Calls end a reply. Markup that is quoted as code, or stands within prose, is only text. Raises
    `NoAnswerError` for markup that cannot be read, since it is no answer either.
    """
    schemas = {each["function"]["name"]: each["function"].get("parameters") for each in tools}
    whole = text.strip()
    opening = _OPENING.search(text)
    if opening is None:
        fenced = _FENCED.fullmatch(whole)
        calls = _json_calls(fenced[1] if fenced else whole)
        return ("", calls) if calls and all(c["name"] in schemas for c in calls) else (text, [])
    before, markup = text[: opening.start()], text[opening.start() :].strip()
    if before.count("`") % 2 or (before.strip() and not markup.endswith((">", "}", "]"))):
        return text, []
    calls = []
    for piece in _WRAPPERS.split(markup.replace("</function>", "</tool_call>")):
        if piece := piece.strip():
            found = _json_calls(piece) or _named_call(piece, schemas)
            if not found:
                raise NoAnswerError(
                    f"The model wrote a tool call as text that cannot be read: "
                    f"{plain_text(markup[:300])}",
                    remedy="Turn on the server's tool-call parser (vLLM: --tool-call-parser; "
                    "llama.cpp: --jinja), choose another model, or use ReActAgent.",
                )
            calls += found
    return (before.rstrip(), calls) if calls else (text, [])


def _json_calls(text: str) -> list[Json]:
    """Hermes, Qwen, Llama and Mistral write an object with a name, or a list of them."""
    value = _parsed(text) if text.startswith(("{", "[")) else None
    calls = []
    for each in value if isinstance(value, list) else [value]:
        match each:
            case {"description": _}:  # It is a tool's declaration, not a call.
                return []
            case {"name": str(name), "arguments": args} | {"name": str(name), "parameters": args}:
                calls.append({"name": name, "arguments": args})
            case _:
                return []
    return calls


def _named_call(text: str, schemas: Json) -> list[Json]:
    """A name, then JSON (Llama, Mistral) or a tag for each argument (Qwen Coder, GLM)."""
    head = _NAME.match(text)
    if head is None:
        return []
    name, rest = head[1], text[head.end() :]
    if isinstance(whole := _parsed(rest), dict):
        return [{"name": name, "arguments": whole}]
    stray, *pieces = _ARGUMENT.split(rest)
    pairs = [found for piece in pieces if (found := _KEY_AND_VALUE.match(piece))]
    if stray or len(pairs) < len(pieces):
        return []
    properties = (schemas.get(name) or {}).get("properties", {})
    arguments = {each[1]: _typed(each[2], properties.get(each[1])) for each in pairs}
    return [{"name": name, "arguments": arguments}]


def _typed(text: str, schema: Any) -> Any:
    """A tag holds bare text, so only the schema tells the number 7 from the string "7"."""
    options = schema.get("anyOf", [schema]) if isinstance(schema, dict) else []
    if any(isinstance(each, dict) and each.get("type") == "string" for each in options):
        return text
    value = _parsed(text)
    return text if value is None and text != "null" else value


def _parsed(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None
