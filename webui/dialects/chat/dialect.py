"""Reads and changes a chat-completions request, and writes a reply."""

import re
import time
from collections.abc import Iterator
from itertools import dropwhile
from typing import ClassVar
from urllib.parse import quote, unquote

from webui.log.event import new_id

from ..dialect import Dialect
from ..draft import ReplyDraft
from ..json_values import Json, objects
from ..outgoing import BLANK_OBSERVATION, OutgoingReply, data_event
from ..request import INSTRUCTION_ROLES, RESULT_ROLES
from .draft import ChatDraft

_DEPLOYMENT = re.compile(r"(?<=/openai/deployments/)[^/?]+")
"""Azure chooses the model by this part of the address, whatever the body says."""

_PIECE = re.compile(r"\s*[!-~]+|\s*\S{1,2}|\s+")
"""A stream is written a word, or two Chinese characters, at a time."""


class ChatDialect(Dialect):
    name = "chat"
    route = "/chat/completions"
    new_draft: ClassVar[type[ReplyDraft]] = ChatDraft

    def url_with_model(self, url: str, model: str) -> str:
        return _DEPLOYMENT.sub(quote(model, safe=""), url, count=1)

    def is_model_call(self, body: Json) -> bool:
        return True

    def recognises(self, body: Json) -> bool:
        return True

    def to_chat(self, body: Json) -> Json:
        return body

    def _model(self, body: Json, url: str) -> str:
        deployment = _DEPLOYMENT.search(url)
        return unquote(deployment[0]) if deployment else super()._model(body, url)

    def _results(self, body: Json) -> list[Json]:
        return [each for each in objects(body.get("messages")) if each.get("role") in RESULT_ROLES]

    def _set_result(self, result: Json, text: str, failed: bool) -> None:
        result["content"] = text

    def with_instruction(self, body: Json, instruction: str) -> Json:
        messages = objects(body.get("messages"))
        rest = dropwhile(lambda each: each.get("role") in INSTRUCTION_ROLES, messages)
        first = [{"role": "system", "content": instruction}] if instruction else []
        return body | {"messages": [*first, *rest]}

    def _followed_by(self, body: Json, reply: OutgoingReply, reply_id: str | None) -> Json:
        message = _message(reply) | reply.kept.get("messageFields", {})
        results = [{"role": "tool", "tool_call_id": call.id, "content": ""} for call in reply.calls]
        if reply.calls and "functions" in body:
            message["function_call"] = message.pop("tool_calls")[0]["function"]
            results = [{"role": "function", "name": reply.calls[0].name, "content": ""}]
        elif reply.calls:
            message["tool_calls"][0] |= reply.kept.get("callFields", {})
        return body | {"messages": [*body["messages"], message, *(results or [BLANK_OBSERVATION])]}

    def whole_reply(self, reply: OutgoingReply) -> Json:
        choice = {"index": 0, "message": _message(reply), "finish_reason": _finish_reason(reply)}
        return _envelope(reply, "chat.completion") | {"choices": [choice]} | _usage(reply)

    def stream_events(self, reply: OutgoingReply) -> Iterator[str]:
        envelope = _envelope(reply, "chat.completion.chunk")

        def chunk(delta: Json, reason: str | None = None) -> Json:
            return envelope | {"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}

        yield data_event(chunk({"role": "assistant"}))
        if field := reply.kept.get("reasoningField"):
            yield from (
                data_event(chunk({field: each})) for each in _PIECE.findall(reply.reasoning)
            )
        yield from (data_event(chunk({"content": each})) for each in _PIECE.findall(reply.text))
        for index, call in enumerate(reply.calls):
            yield data_event(chunk({"tool_calls": [{"index": index} | call.to_chat()]}))
        yield data_event(chunk({}, _finish_reason(reply)) | _usage(reply))
        yield "data: [DONE]\n\n"


def _envelope(reply: OutgoingReply, kind: str) -> Json:
    name = f"chatcmpl-{new_id()}"
    return {"id": name, "object": kind, "created": int(time.time()), "model": reply.model}


def _message(reply: OutgoingReply) -> Json:
    message: Json = {"role": "assistant", "content": reply.text or (None if reply.calls else "")}
    if reply.reasoning and (field := reply.kept.get("reasoningField")):
        message[field] = reply.reasoning
    if reply.calls:
        message["tool_calls"] = [call.to_chat() for call in reply.calls]
    return message


def _finish_reason(reply: OutgoingReply) -> str:
    return "length" if reply.is_cut else "tool_calls" if reply.calls else "stop"


def _usage(reply: OutgoingReply) -> Json:
    if (usage := reply.usage) is None:
        return {}
    counts = {
        "prompt_tokens": usage.prompt_token_count,
        "completion_tokens": usage.candidates_token_count,
        "total_tokens": usage.total_token_count,
        "prompt_tokens_details": {"cached_tokens": usage.cached_content_token_count},
        "completion_tokens_details": {"reasoning_tokens": usage.thoughts_token_count},
    }
    return {"usage": counts}


CHAT = ChatDialect()
