"""Reads and changes a request of Ollama's own chat API, and writes a reply."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime

from ..chat.dialect import ChatDialect
from ..json_values import Json, as_object, as_text, objects, parse_arguments, without
from ..media import picture_from_base64
from ..outgoing import BLANK_OBSERVATION, OutgoingReply
from ..request import ToolCall, text_block
from .draft import OllamaDraft

_OWN_FIELDS = {"options", "think", "keep_alive", "format"}
_OWN_MESSAGE_FIELDS = {"images", "thinking", "tool_name"}


class OllamaDialect(ChatDialect):
    """Its messages are nearly those of chat completions, and are changed in the same way."""

    name = "ollama"
    route = "/api/chat"
    new_draft = OllamaDraft
    stream_type = "application/x-ndjson"

    def is_model_call(self, body: Json) -> bool:
        """A request with no messages only loads or unloads the model."""
        return "model" in body and bool(body.get("messages"))

    def recognises(self, body: Json) -> bool:
        """A body with none of Ollama's own fields reads the same as a chat completion."""
        messages = objects(body.get("messages"))
        has_own_fields = not _OWN_FIELDS.isdisjoint(body) and "messages" in body
        return has_own_fields or any(not _OWN_MESSAGE_FIELDS.isdisjoint(each) for each in messages)

    def to_chat(self, body: Json) -> Json:
        return body | {"messages": list(map(_chat_message, objects(body.get("messages"))))}

    def _streams(self, body: Json, url: str) -> bool:
        return body.get("stream") is not False

    def _with_temperature(self, body: Json, temperature: float) -> Json:
        return body | {"options": as_object(body.get("options")) | {"temperature": temperature}}

    def _followed_by(self, body: Json, reply: OutgoingReply, reply_id: str | None) -> Json:
        results = [{"role": "tool", "tool_name": call.name, "content": ""} for call in reply.calls]
        messages = [*body["messages"], _message(reply), *(results or [BLANK_OBSERVATION])]
        return body | {"messages": messages}

    def whole_reply(self, reply: OutgoingReply) -> Json:
        whole = {
            "model": reply.model,
            "created_at": datetime.now(UTC).isoformat(),
            "message": _message(reply),
            "done": True,
            "done_reason": "length" if reply.is_cut else "stop",
        }
        if usage := reply.usage:
            whole["prompt_eval_count"] = usage.prompt_token_count
            whole["eval_count"] = usage.candidates_token_count
        return whole

    def stream_events(self, reply: OutgoingReply) -> Iterator[str]:
        whole = self.whole_reply(reply)
        first = {name: whole[name] for name in ("model", "created_at", "message")}
        for chunk in (first | {"done": False}, whole | {"message": _message(None)}):
            yield json.dumps(chunk) + "\n"

    def _error(self, status: int, message: str) -> Json:
        return {"error": message}


def _chat_message(message: Json) -> Json:
    chat = without(message, *_OWN_MESSAGE_FIELDS)
    if isinstance(images := message.get("images"), list) and images:
        pictures = [picture_from_base64(as_text(each)).block() for each in images]
        chat["content"] = [text_block(message.get("content")), *pictures]
    if thinking := message.get("thinking"):
        chat["reasoning_content"] = thinking
    if name := message.get("tool_name"):
        chat["name"] = name
    if calls := objects(message.get("tool_calls")):
        chat["tool_calls"] = list(map(_chat_call, calls))
    return chat


def _chat_call(call: Json) -> Json:
    function = as_object(call.get("function"))
    name, arguments = as_text(function.get("name")), as_text(function.get("arguments"))
    return ToolCall(as_text(call.get("id")), name, arguments).to_chat()


def _message(reply: OutgoingReply | None) -> Json:
    """The last chunk of a stream has an empty message, which None gives."""
    message: Json = {"role": "assistant", "content": reply.text if reply else ""}
    if reply and reply.reasoning:
        message["thinking"] = reply.reasoning
    if reply and reply.calls:
        message["tool_calls"] = [
            {"function": {"name": call.name, "arguments": parse_arguments(call.arguments) or {}}}
            for call in reply.calls
        ]
    return message


OLLAMA = OllamaDialect()
