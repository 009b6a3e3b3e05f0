"""Anthropic's Messages API."""

import json
from typing import Any

from webui.base.plain import plain_text
from webui.log.content import GenerateContentResponseUsageMetadata, Part

from .dialect import Dialect
from .draft import ReplyDraft
from .failures import read_failure
from .json_values import Json, objects, without

_THINKING = ("thinking", "redacted_thinking")
_OWN_BLOCKS = ("tool_use", "tool_result", "image", "document", "redacted_thinking")


def _recognises(body: Json) -> bool:
    """A body of plain text alone reads the same as a chat completion, and is left to that."""
    if "messages" not in body:
        return False
    if "system" in body or any("input_schema" in tool for tool in objects(body.get("tools"))):
        return True
    blocks = (b for each in objects(body["messages"]) for b in objects(each.get("content")))
    return any(block.get("type") in _OWN_BLOCKS for block in blocks)


def _to_chat(body: Json) -> Json:
    chat = without(body, "system", "messages", "tools")
    system = body.get("system")
    chat["messages"] = [{"role": "system", "content": _chat_content(system)}] if system else []
    for message in objects(body.get("messages")):
        chat["messages"] += _chat_messages(message)
    if tools := objects(body.get("tools")):
        chat["tools"] = list(map(_chat_tool, tools))
    return chat


def _chat_messages(message: Json) -> list[Json]:
    """Results are blocks of a user message here, and messages of their own there."""
    content = message.get("content")
    if not isinstance(content, list):
        return [{"role": message.get("role"), "content": content}]
    results, calls, rest = [], [], []
    for block in objects(content):
        if block.get("type") == "tool_result":
            results.append(_chat_result(block))
        elif block.get("type") == "tool_use":
            calls.append(_chat_call(block, json.dumps(block.get("input"), ensure_ascii=False)))
        elif block.get("type") not in _THINKING:
            rest.append(block)
    own: Json = {"role": message.get("role"), "content": _chat_content(rest) if rest else None}
    if calls:
        own["tool_calls"] = calls
    return results + ([own] if rest or calls or not results else [])


def _chat_result(block: Json) -> Json:
    content = _chat_content(block.get("content"))
    result = {"role": "tool", "tool_call_id": block.get("tool_use_id"), "content": content}
    return result | ({"is_error": True} if block.get("is_error") else {})


def _chat_call(block: Json, arguments: str) -> Json:
    function = {"name": block.get("name"), "arguments": arguments}
    return {"id": block.get("id"), "type": "function", "function": function}


def _chat_content(content: Any) -> Any:
    if not isinstance(content, list):
        return content
    blocks = [without(block, "cache_control") for block in objects(content)]
    return blocks[0].get("text") if [each.get("type") for each in blocks] == ["text"] else blocks


def _chat_tool(tool: Json) -> Json:
    if "input_schema" not in tool:
        return tool
    function = without(tool, "type", "input_schema", "cache_control")
    return {"type": "function", "function": function | {"parameters": tool["input_schema"]}}


class MessagesDraft(ReplyDraft):
    def __init__(self) -> None:
        super().__init__()
        self._counts: Json = {}
        self._call_indexes: set[int] = set()
        self._stop_reason: str | None = None

    def add(self, chunk: Json) -> list[Part]:
        match chunk.get("type"):
            case "message_start":
                self._read_head(chunk["message"])
            case "content_block_start":
                return self._add_block(chunk["index"], chunk["content_block"])
            case "content_block_delta":
                return self._add_delta(chunk["index"], chunk["delta"])
            case "message_delta":
                self._count(chunk.get("usage"))
                self._stop_reason = chunk["delta"].get("stop_reason") or self._stop_reason
            case "message_stop":
                self._finish(self._stop_reason)
            case "error" | None if "error" in chunk:
                raise read_failure(json.dumps(chunk, ensure_ascii=False))
            case "message" | None if "content" in chunk:
                self._read_head(chunk)
                self._finish(chunk.get("stop_reason"))
                blocks = enumerate(chunk["content"] or ())
                return [part for each in blocks for part in self._add_block(*each)]
        return []

    def close(self) -> None:
        """Some compatible servers leave `message_stop` out."""
        self._finish(self._stop_reason)

    def _finish(self, reason: str | None) -> None:
        if reason:
            self.finish_reason = plain_text(reason.lower())

    def _read_head(self, message: Json) -> None:
        self.id, self._model = message.get("id"), message.get("model")
        self._count(message.get("usage"))

    def _add_block(self, index: int, block: Json) -> list[Part]:
        match block["type"]:
            case "text":
                return self._add_text(block.get("text") or "")
            case "thinking":
                return self._add_reasoning(block.get("thinking") or "")
            case "tool_use":
                self._call_indexes.add(index)
                # In a stream the input is `{}` here, and follows in deltas.
                arguments = json.dumps(block["input"]) if block.get("input") else ""
                self._calls.add(_chat_call(block, arguments) | {"index": index})
            case kind if kind not in _THINKING:
                self._leave_out(kind)
        return []

    def _add_delta(self, index: int, delta: Json) -> list[Part]:
        match delta["type"]:
            case "text_delta":
                return self._add_text(delta["text"])
            case "thinking_delta":
                return self._add_reasoning(delta["thinking"])
            case "input_json_delta" if index in self._call_indexes:
                self._calls.add({"index": index, "function": {"arguments": delta["partial_json"]}})
        return []

    def _count(self, usage: Json | None) -> None:
        """`input_tokens` leaves out what was read from the cache, and what was written to it."""
        counts = self._counts
        counts |= {name: n for name, n in (usage or {}).items() if isinstance(n, int)}
        if not counts:
            return
        prompt, cached = counts.get("input_tokens"), counts.get("cache_read_input_tokens")
        output = counts.get("output_tokens")
        if prompt is not None:
            prompt += (cached or 0) + counts.get("cache_creation_input_tokens", 0)
        self.usage = GenerateContentResponseUsageMetadata(
            prompt_token_count=prompt,
            candidates_token_count=output,
            total_token_count=None if prompt is None or output is None else prompt + output,
            cached_content_token_count=cached,
        )

    def _mark_for_return(self, parts: list[Part]) -> None:
        """Only watched programs speak this dialect, and they keep their own history."""


MESSAGES = Dialect(
    name="messages",
    route="/messages",
    recognises=_recognises,
    to_chat=_to_chat,
    new_draft=MessagesDraft,
)
