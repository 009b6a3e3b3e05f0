"""Writes the Responses API."""

import time
from collections.abc import Iterator
from itertools import count, dropwhile

from webui.dialects import Json
from webui.dialects.json_values import objects
from webui.dialects.responses import RESULT_TYPES
from webui.insights.requests import INSTRUCTION_ROLES
from webui.log.event import new_id

from .form import BLANK_OBSERVATION, Form, Said, named_event


class ResponsesForm(Form):
    def whole(self, said: Said) -> Json:
        usage = said.usage
        return {
            "id": f"resp_{new_id()}",
            "object": "response",
            "created_at": int(time.time()),
            "model": said.model,
            "status": "incomplete" if said.is_cut else "completed",
            "error": None,
            "incomplete_details": {"reason": "max_output_tokens"} if said.is_cut else None,
            "output": [{"id": new_id(), "status": "completed"} | each for each in _items(said)],
            "parallel_tool_calls": True,
            "tool_choice": "auto",
            "tools": [],
            "usage": usage
            and {
                "input_tokens": usage.prompt_token_count,
                "input_tokens_details": {"cached_tokens": usage.cached_content_token_count or 0},
                "output_tokens": usage.candidates_token_count,
                "output_tokens_details": {"reasoning_tokens": usage.thoughts_token_count or 0},
                "total_tokens": usage.total_token_count,
            },
        }

    def events(self, said: Said) -> Iterator[str]:
        whole, numbers = self.whole(said), count()

        def event(kind: str, **fields: object) -> str:
            return named_event(f"response.{kind}", sequence_number=next(numbers), **fields)

        begun: Json = whole | {"status": "in_progress", "output": [], "usage": None}
        yield event("created", response=begun)
        for index, item in enumerate(whole["output"]):
            at = {"output_index": index, "item_id": item["id"]}
            if item["type"] == "message":
                part, at["content_index"] = item["content"][0], 0
                yield event("output_item.added", output_index=index, item=item | {"content": []})
                yield event("content_part.added", part=part | {"text": ""}, **at)
                yield event("output_text.delta", delta=part["text"], logprobs=[], **at)
                yield event("output_text.done", text=part["text"], logprobs=[], **at)
                yield event("content_part.done", part=part, **at)
            else:
                yield event("output_item.added", output_index=index, item=item | {"arguments": ""})
                yield event("function_call_arguments.delta", delta=item["arguments"], **at)
                yield event("function_call_arguments.done", arguments=item["arguments"], **at)
            yield event("output_item.done", output_index=index, item=item)
        yield event(whole["status"], response=whole)

    def results(self, body: Json) -> list[Json]:
        return [each for each in objects(body.get("input")) if each.get("type") in RESULT_TYPES]

    def set_result(self, result: Json, text: str, *, failed: bool) -> None:
        result["output"] = text

    def with_instruction(self, body: Json, instruction: str) -> Json:
        rest = dropwhile(lambda each: each.get("role") in INSTRUCTION_ROLES, _input(body))
        return body | {"instructions": instruction, "input": list(rest)}

    def followed_by(self, body: Json, said: Said, reply_id: str | None) -> Json:
        results = [
            {"type": "function_call_output", "call_id": call.id, "output": ""}
            for call in said.calls
        ] or [BLANK_OBSERVATION]
        if body.get("previous_response_id") and reply_id:
            return body | {"previous_response_id": reply_id, "input": results}
        items = [*_input(body), *_items(said), *results]
        return body | {"input": items}


def _input(body: Json) -> list[Json]:
    given = body.get("input")
    return [{"role": "user", "content": given}] if isinstance(given, str) else objects(given)


def _items(said: Said) -> list[Json]:
    content = [{"type": "output_text", "text": said.text, "annotations": []}]
    items: list[Json] = [{"type": "message", "role": "assistant", "content": content}]
    return (items if said.text else []) + [
        {"type": "function_call", "call_id": call_id, "name": name, "arguments": arguments}
        for call_id, name, arguments in said.calls
    ]
