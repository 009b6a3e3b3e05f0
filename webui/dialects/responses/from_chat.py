"""Turns the body of a chat completion into one for the Responses API."""

from ..json_values import Json, merged, without
from ..request import message_text
from .draft import ECHO

RESPONSES_DEFAULTS: Json = {
    "store": False,
    "include": ["reasoning.encrypted_content"],
    "reasoning": {"summary": "auto"},
}
"""The log holds the history, so the provider keeps none, and its reasoning travels sealed."""

_MOVED = ("messages", "tools", "reasoning_effort", "response_format", "stream_options")


def responses_body(chat: Json) -> Json:
    """A parameter that this API lacks, such as `stop`, stays, so that its loss is noted."""
    body = without(chat, *_MOVED, "max_tokens", "max_completion_tokens")
    # The instruction is an item too: some models read `instructions` after the cached prefix.
    body["input"] = [item for message in chat["messages"] for item in _items(message)]
    if "tools" in chat:
        body["tools"] = list(map(_tool, chat["tools"]))
    if limit := chat.get("max_completion_tokens", chat.get("max_tokens")):
        body["max_output_tokens"] = limit
    if effort := chat.get("reasoning_effort"):
        body = merged(body, {"reasoning": {"effort": effort}})
    if wanted := chat.get("response_format"):
        schema = {"strict": False} | wanted["json_schema"] if "json_schema" in wanted else {}
        body = merged(body, {"text": {"format": {"type": wanted["type"]} | schema}})
    return body


def _tool(tool: Json) -> Json:
    """Left to itself this API is strict, which would make every optional argument required."""
    return {"type": "function", **tool["function"], "strict": False} if "function" in tool else tool


def _items(message: Json) -> list[Json]:
    role, content = message["role"], message["content"]
    if role == "tool":
        result = {"call_id": message["tool_call_id"], "output": message_text(message)}
        return [{"type": "function_call_output"} | result]
    if role != "assistant":
        blocks = content if isinstance(content, str) else list(map(_block, content))
        return [{"role": role, "content": blocks}]
    echo = message.get(ECHO, {})
    items = list(echo.get("reasoning", ()))
    if content:
        said = {"type": "message", "role": role, "content": message_text(message)}
        items.append(said | without(echo, "reasoning"))
    calls = message.get("tool_calls", ())
    return items + [{"type": "function_call", "call_id": c["id"], **c["function"]} for c in calls]


def _block(block: Json) -> Json:
    if block["type"] == "image_url":
        return {"type": "input_image", "image_url": block["image_url"]["url"], "detail": "auto"}
    if block["type"] == "file":
        return {"type": "input_file", **block["file"]}
    return block | {"type": "input_text"}
