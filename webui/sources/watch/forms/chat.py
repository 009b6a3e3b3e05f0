"""Writes chat completions."""

import json
import time
from collections.abc import Iterator
from itertools import dropwhile

from webui.dialects import Json
from webui.dialects.json_values import objects
from webui.insights.requests import INSTRUCTION_ROLES
from webui.log.event import new_id

from .form import BLANK_OBSERVATION, Form, Said


class ChatForm(Form):
    def whole(self, said: Said) -> Json:
        choice = {"index": 0, "message": _message(said), "finish_reason": _finish(said)}
        return _envelope(said, "chat.completion") | {"choices": [choice]} | _usage(said)

    def events(self, said: Said) -> Iterator[str]:
        envelope, delta = _envelope(said, "chat.completion.chunk"), _message(said)
        for index, call in enumerate(delta.get("tool_calls", ())):
            call["index"] = index
        first = {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
        last = {"choices": [{"index": 0, "delta": {}, "finish_reason": _finish(said)}]}
        yield f"data: {json.dumps(envelope | first)}"
        yield f"data: {json.dumps(envelope | last | _usage(said))}"
        yield "data: [DONE]"

    def results(self, body: Json) -> list[Json]:
        messages = objects(body.get("messages"))
        return [each for each in messages if each.get("role") in ("tool", "function")]

    def set_result(self, result: Json, text: str, *, failed: bool) -> None:
        result["content"] = text

    def with_instruction(self, body: Json, instruction: str) -> Json:
        rest = dropwhile(lambda each: each.get("role") in INSTRUCTION_ROLES, body["messages"])
        first = [{"role": "system", "content": instruction}] if instruction else []
        return body | {"messages": [*first, *rest]}

    def followed_by(self, body: Json, said: Said, reply_id: str | None) -> Json:
        message = _message(said) | said.kept.get("messageFields", {})
        if said.calls:
            message["tool_calls"][0] |= said.kept.get("callFields", {})
        results = [{"role": "tool", "tool_call_id": call.id, "content": ""} for call in said.calls]
        return body | {"messages": [*body["messages"], message, *(results or [BLANK_OBSERVATION])]}


def _envelope(said: Said, kind: str) -> Json:
    name = f"chatcmpl-{new_id()}"
    return {"id": name, "object": kind, "created": int(time.time()), "model": said.model}


def _message(said: Said) -> Json:
    message: Json = {"role": "assistant", "content": said.text or None}
    if said.reasoning and (field := said.kept.get("reasoningField")):
        message[field] = said.reasoning
    if said.calls:
        message["tool_calls"] = [
            {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}
            for call_id, name, arguments in said.calls
        ]
    return message


def _finish(said: Said) -> str:
    return "length" if said.is_cut else "tool_calls" if said.calls else "stop"


def _usage(said: Said) -> Json:
    if said.usage is None:
        return {}
    counts = {
        "prompt_tokens": said.usage.prompt_token_count,
        "completion_tokens": said.usage.candidates_token_count,
        "total_tokens": said.usage.total_token_count,
        "prompt_tokens_details": {"cached_tokens": said.usage.cached_content_token_count},
    }
    return {"usage": counts}
