"""Reads the messages in spans and log records.

The conventions define one form, but many libraries pass on their provider's own. So a message is
read by the fields that it has, and never by the library that wrote it.
"""

from collections.abc import Iterator
from typing import Any

from webui.dialects import Message
from webui.dialects.json_values import Json, as_object, as_text, objects
from webui.dialects.media import Media, media_in
from webui.dialects.request import ToolCall

from .values import first_of, parsed

_ROLES = {
    "human": "user",
    "ai": "assistant",
    "model": "assistant",
    "developer": "system",
    "function": "tool",
    "tool-call": "assistant",
    "tool-response": "tool",
}
_CALLS = ("tool_call", "tool-call", "tool_use", "function_call")
_RESULTS = ("tool_call_response", "tool-result", "tool_result", "function_call_output")
_RESULT_FIELDS = ("response", "result", "output", "content")
_UNSPOKEN = ("reasoning", "thinking", "redacted_thinking")
_FILES = ("blob", "uri", "file", "image", "image_url", "input_image", "document", "inline_data")
_IDS = ("toolUseId", "tool_use_id", "toolCallId", "tool_call_id", "call_id", "id")
_ELIDED = ("<elided>", "__REDACTED__")
"""ADK and OpenInference write these in place of content that is switched off."""


def messages_in(value: Any, role: str) -> list[Message]:
    """Reads a list of messages. `role` is for those that name none."""
    listed = parsed(value)
    if isinstance(listed, dict):
        listed = listed.get("messages", [listed])
    if not isinstance(listed, list):
        listed = [{"content": value}] if value else []
    return [message for each in objects(listed) for message in read_message(each, role)]


def read_message(fields: Json, role: str) -> Iterator[Message]:
    """Yields each tool result in the message as a message of its own, and then the rest."""
    for wrapper in ("message", "content"):
        inner = fields.get(wrapper)
        if isinstance(inner, dict) and inner.keys() & {"role", "parts", "content", "tool_calls"}:
            fields = inner
    role = as_text(fields.get("role")).lower() or role
    role = _ROLES.get(role, role)
    texts: list[str] = []
    calls = [_call(each) for each in objects(parsed(fields.get("tool_calls")))]
    media: list[Media] = []
    for kind, block in _blocks(first_of(fields, "parts", "contents", "content", "message")):
        if kind in _CALLS:
            calls.append(_call(block))
        elif kind in _RESULTS:
            if block.keys() & _RESULT_FIELDS:  # With content off, only the id is there.
                yield _result(block)
        elif kind in _FILES:
            media.append(media_in(block) or _file(block))
        elif kind not in _UNSPOKEN and not block.get("thought"):
            texts.append(as_text(first_of(block, "text", "content", "json")))
    text = "\n".join(each for each in texts if each and each not in _ELIDED)
    if role == "tool" and texts and not set(texts) & set(_ELIDED):
        call_id, name = as_text(first_of(fields, *_IDS)), as_text(fields.get("name"))
        yield Message(role, text, call_id=call_id, name=name)
    elif text or calls or media:
        named = tuple({each.id or at: each for at, each in enumerate(calls) if each.name}.values())
        yield Message(role, text, named, media=tuple(media))


def as_chat(message: Message) -> Json:
    """The message as the chat-completions API has it, which is how a request is shown."""
    chat: Json = {"role": message.role, "content": message.text}
    if message.calls:
        chat["tool_calls"] = [each.to_chat() for each in message.calls]
    if message.call_id:
        chat["tool_call_id"] = message.call_id
    return chat


def _blocks(content: Any) -> list[tuple[str, Json]]:
    """The kind and the fields of each block. A string may hold the blocks as JSON."""
    listed = parsed(content) if isinstance(content, str) and content[:1] == "[" else content
    if isinstance(listed, list):
        blocks = [_block(each) for each in listed]
        if blocks and all(blocks):
            return [each for each in blocks if each]
        if not isinstance(content, str) and any(blocks):
            return [each for each in blocks if each]
    return [] if content is None else [("text", {"text": content})]


def _block(block: Any) -> tuple[str, Json] | None:
    """Returns None for anything else, such as a row of data in a tool's result."""
    block = as_object(block)
    block = as_object(block.get("message_content")) or block
    kind = block.get("type")
    if kind in (*_CALLS, *_RESULTS, *_UNSPOKEN, "text", "input_text", "output_text"):
        return kind, block
    if kind in _FILES and block.keys() & {"mime_type", "modality", "source", "data", *_FILES}:
        return kind, block
    # Gemini and Bedrock name a block by its only field.
    filled = {name: each for name, each in block.items() if each is not None}
    for name, kind in (
        *(("toolUse", "tool_call"), ("function_call", "tool_call")),
        *(("toolResult", "tool_result"), ("function_response", "tool_result")),
        *(("reasoningContent", "reasoning"), ("inline_data", "blob"), ("image", "image")),
    ):
        if isinstance(filled.get(name), dict):
            return kind, filled[name]
    is_text = filled and filled.keys() <= {"text", "json", "thought", "thought_signature"}
    return ("text", filled) if is_text else None


def _call(fields: Json) -> ToolCall:
    fields = as_object(fields.get("tool_call")) or fields
    fields = fields | as_object(fields.get("function"))
    name = as_text(first_of(fields, "name", "toolName"))
    arguments = as_text(first_of(fields, "arguments", "input", "args"))
    return ToolCall(as_text(first_of(fields, *_IDS)), name, arguments)


def _result(block: Json) -> Message:
    value = first_of(block, *_RESULT_FIELDS)
    is_error = block.get("status") == "error" or True in (
        block.get("is_error"),
        block.get("isError"),
    )
    if isinstance(value, dict) and value.keys() == {"type", "value"}:
        value, is_error = value["value"], is_error or as_text(value["type"]).startswith("error")
    blocks = _blocks(value) if isinstance(value, list) else []
    if blocks and all(kind == "text" for kind, _ in blocks):
        value = "\n".join(as_text(first_of(each, "text", "content", "json")) for _, each in blocks)
    call_id, name = as_text(first_of(block, *_IDS)), as_text(first_of(block, "name", "toolName"))
    return Message("tool", as_text(value), call_id=call_id, name=name, is_error=is_error)


def _file(block: Json) -> Media:
    """Only the fact that the model saw a file is read, since spans seldom hold its bytes."""
    address = as_text(first_of(block, "uri", "file_id")) or "(in the trace)"
    return Media(as_text(block.get("mime_type")) or "image/*", address)
