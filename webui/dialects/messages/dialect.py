"""Reads and changes a request of the Messages API, and writes a reply."""

import json
from collections.abc import Iterator

from webui.log.content import GenerateContentResponseUsageMetadata
from webui.log.event import new_id

from ..dialect import Dialect
from ..json_values import Json, objects, parse_arguments, without
from ..outgoing import BLANK_OBSERVATION, OutgoingReply, named_event
from ..request import text_block
from .blocks import THINKING_BLOCKS, to_chat_content, tool_call
from .draft import MessagesDraft

_OWN_BLOCKS = (
    "tool_use",
    "tool_result",
    "server_tool_use",
    "mcp_tool_use",
    "image",
    "document",
    "search_result",
    "redacted_thinking",
)


class MessagesDialect(Dialect):
    name = "messages"
    route = "/messages"
    new_draft = MessagesDraft
    key_variable = "ANTHROPIC_API_KEY"

    def key_headers(self, key: str) -> dict[str, str]:
        return {"x-api-key": key, "anthropic-version": "2023-06-01"}

    def recognises(self, body: Json) -> bool:
        """A body of plain text alone reads the same as a chat completion, and is left to that."""
        if "messages" not in body:
            return False
        if "system" in body or any("input_schema" in tool for tool in objects(body.get("tools"))):
            return True
        return any(
            block.get("type") in _OWN_BLOCKS or "signature" in block for block in _all_blocks(body)
        )

    def to_chat(self, body: Json) -> Json:
        chat = without(body, "system", "messages", "tools")
        system = to_chat_content(body.get("system"))
        chat["messages"] = [{"role": "system", "content": system}] if system else []
        for message in objects(body.get("messages")):
            chat["messages"] += _chat_messages(message)
        if tools := objects(body.get("tools")):
            chat["tools"] = list(map(_chat_tool, tools))
        return chat

    def _results(self, body: Json) -> list[Json]:
        return [block for block in _all_blocks(body) if block.get("type") == "tool_result"]

    def _set_result(self, result: Json, text: str, failed: bool) -> None:
        result.update(content=text, is_error=failed)

    def with_instruction(self, body: Json, instruction: str) -> Json:
        return without(body, "system") | ({"system": instruction} if instruction else {})

    def _followed_by(self, body: Json, reply: OutgoingReply, reply_id: str | None) -> Json:
        results = [
            {"type": "tool_result", "tool_use_id": call.id, "content": ""} for call in reply.calls
        ]
        answer = {"role": "user", "content": results} if results else BLANK_OBSERVATION
        messages = [*body["messages"], {"role": "assistant", "content": _blocks(reply)}, answer]
        # With thinking on, a reply has to come back with its signed thoughts, which the log lacks.
        return without(body, "thinking") | {"messages": messages}

    def whole_reply(self, reply: OutgoingReply) -> Json:
        usage = reply.usage or GenerateContentResponseUsageMetadata()
        cached = usage.cached_content_token_count
        ending = "tool_use" if reply.calls else "end_turn"
        return {
            "id": f"msg_{new_id()}",
            "type": "message",
            "role": "assistant",
            "model": reply.model,
            "content": _blocks(reply),
            "stop_reason": "max_tokens" if reply.is_cut else ending,
            "stop_sequence": None,
            "usage": {
                "input_tokens": (usage.prompt_token_count or 0) - (cached or 0),
                "cache_read_input_tokens": cached,
                "output_tokens": usage.candidates_token_count or 0,
            },
        }

    def stream_events(self, reply: OutgoingReply) -> Iterator[str]:
        whole = self.whole_reply(reply)
        yield named_event("message_start", message=whole | {"content": [], "stop_reason": None})
        for index, block in enumerate(whole["content"]):
            if block["type"] == "text":
                begun, delta = block | {"text": ""}, {"type": "text_delta", "text": block["text"]}
            else:
                begun = block | {"input": {}}
                delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
            yield named_event("content_block_start", index=index, content_block=begun)
            yield named_event("content_block_delta", index=index, delta=delta)
            yield named_event("content_block_stop", index=index)
        ending = {"stop_reason": whole["stop_reason"], "stop_sequence": None}
        yield named_event("message_delta", delta=ending, usage=whole["usage"])
        yield named_event("message_stop")


def _all_blocks(body: Json) -> Iterator[Json]:
    for message in objects(body.get("messages")):
        yield from objects(message.get("content"))


def _chat_messages(message: Json) -> list[Json]:
    """Results are blocks of a user message here, and messages of their own in the chat form."""
    content = message.get("content")
    if not isinstance(content, list):
        return [{"role": message.get("role"), "content": content}]
    results, calls, rest = [], [], []
    for block in objects(content):
        if block.get("type") == "tool_result":
            results.append(_chat_result(block))
        elif block.get("type") == "tool_use":
            calls.append(tool_call(block).to_chat())
        elif block.get("type") not in THINKING_BLOCKS:
            rest.append(block)
    own: Json = {"role": message.get("role"), "content": to_chat_content(rest) if rest else None}
    if calls:
        own["tool_calls"] = calls
    return results + ([own] if rest or calls or not results else [])


def _chat_result(block: Json) -> Json:
    content = to_chat_content(block.get("content"))
    result = {"role": "tool", "tool_call_id": block.get("tool_use_id"), "content": content}
    return result | ({"is_error": True} if block.get("is_error") else {})


def _chat_tool(tool: Json) -> Json:
    if "input_schema" not in tool:
        return tool
    function = without(tool, "type", "input_schema", "cache_control")
    return {"type": "function", "function": function | {"parameters": tool["input_schema"]}}


def _blocks(reply: OutgoingReply) -> list[Json]:
    """Arguments that the token limit cut become an empty object, as the API gives them."""
    return ([text_block(reply.text)] if reply.text else []) + [
        {"type": "tool_use", "id": call_id, "name": name, "input": parse_arguments(arguments) or {}}
        for call_id, name, arguments in reply.calls
    ]


MESSAGES = MessagesDialect()
