"""Writes Anthropic's Messages."""

import json
from collections.abc import Iterator

from webui.dialects import Json
from webui.dialects.json_values import objects, without
from webui.log.content import GenerateContentResponseUsageMetadata
from webui.log.event import new_id

from .form import BLANK_OBSERVATION, Form, Said, named_event


class MessagesForm(Form):
    def whole(self, said: Said) -> Json:
        usage = said.usage or GenerateContentResponseUsageMetadata()
        cached = usage.cached_content_token_count
        ending = "tool_use" if said.calls else "end_turn"
        return {
            "id": f"msg_{new_id()}",
            "type": "message",
            "role": "assistant",
            "model": said.model,
            "content": _blocks(said),
            "stop_reason": "max_tokens" if said.is_cut else ending,
            "stop_sequence": None,
            "usage": {
                "input_tokens": (usage.prompt_token_count or 0) - (cached or 0),
                "cache_read_input_tokens": cached,
                "output_tokens": usage.candidates_token_count or 0,
            },
        }

    def events(self, said: Said) -> Iterator[str]:
        whole = self.whole(said)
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

    def results(self, body: Json) -> list[Json]:
        blocks = (b for each in objects(body.get("messages")) for b in objects(each.get("content")))
        return [block for block in blocks if block.get("type") == "tool_result"]

    def set_result(self, result: Json, text: str, *, failed: bool) -> None:
        result.update(content=text, is_error=failed)

    def with_instruction(self, body: Json, instruction: str) -> Json:
        return without(body, "system") | ({"system": instruction} if instruction else {})

    def followed_by(self, body: Json, said: Said, reply_id: str | None) -> Json:
        results = [
            {"type": "tool_result", "tool_use_id": call.id, "content": ""} for call in said.calls
        ]
        reply = {"role": "assistant", "content": _blocks(said)}
        answer = {"role": "user", "content": results} if results else BLANK_OBSERVATION
        messages = [*body["messages"], reply, answer]
        # With thinking on, a reply has to come back with its signed thoughts, which the log lacks.
        return without(body, "thinking") | {"messages": messages}


def _blocks(said: Said) -> list[Json]:
    return ([{"type": "text", "text": said.text}] if said.text else []) + [
        {"type": "tool_use", "id": call_id, "name": name, "input": _input(arguments)}
        for call_id, name, arguments in said.calls
    ]


def _input(arguments: str) -> object:
    try:
        return json.loads(arguments)
    except ValueError:  # The token limit cut them. The API gives an empty object then.
        return {}
