"""Reads and changes a request of the Responses API, and writes a reply."""

import re
import time
from collections.abc import Iterator
from itertools import count, dropwhile

from webui.log.event import new_id

from ..dialect import Dialect
from ..json_values import Json, objects, without
from ..outgoing import BLANK_OBSERVATION, OutgoingReply, named_event
from ..request import INSTRUCTION_ROLES, text_block
from . import items
from .draft import ResponsesDraft

_STORED_REPLY = re.compile(r"/responses/(resp[\w-]+)/?$")


def polled_reply_id(method: str, url: str) -> str | None:
    """The id of the stored reply that a request fetches, as programs do for a queued one."""
    found = _STORED_REPLY.search(url.partition("?")[0])
    return found[1] if found and method.upper() == "GET" else None


class ResponsesDialect(Dialect):
    name = "responses"
    route = "/responses"
    new_draft = ResponsesDraft

    def is_model_call(self, body: Json) -> bool:
        """A stored prompt or agent names its model at the provider."""
        stored = body.get("prompt") or body.get("agent_reference") or body.get("agent")
        return "model" in body or isinstance(stored, dict)

    def recognises(self, body: Json) -> bool:
        has_prompt = isinstance(body.get("prompt"), dict)
        return "messages" not in body and ("input" in body or "instructions" in body or has_prompt)

    def to_chat(self, body: Json) -> Json:
        """With `previous_response_id`, the messages are only those that follow that reply."""
        chat = without(body, "instructions", "input", "tools")
        messages: list[Json] = []
        for role, given in (("system", body.get("instructions")), ("user", body.get("input"))):
            if given and isinstance(given, str):
                messages.append({"role": role, "content": given})
            results = set(map(id, _program_results(objects(given))))
            for item in objects(given):
                if id(item) in results:
                    messages.append(_chat_result(item))
                else:
                    _add_item(messages, item)
        chat["messages"] = messages
        if tools := objects(body.get("tools")):
            chat["tools"] = list(map(_chat_tool, tools))
        return chat

    def _results(self, body: Json) -> list[Json]:
        given = (objects(body.get(name)) for name in ("instructions", "input"))
        return [result for each in given for result in _program_results(each)]

    def _set_result(self, result: Json, text: str, failed: bool) -> None:
        match result["type"]:
            case "shell_call_output":
                streams = {"stdout": "", "stderr": ""} | {"stderr" if failed else "stdout": text}
                outcome = {"type": "exit", "exit_code": int(failed)}
                result["output"] = [streams | {"outcome": outcome}]
            case "apply_patch_call_output":
                result.update(output=text, status="failed" if failed else "completed")
            case "mcp_approval_response":
                result.update(approve=False, reason=text)
            case "tool_search_output":
                result["tools"] = []
            case _:
                result["output"] = text

    def with_instruction(self, body: Json, instruction: str) -> Json:
        rest = dropwhile(_is_instruction, _input(body))
        return body | {"instructions": instruction, "input": list(rest)}

    def _followed_by(self, body: Json, reply: OutgoingReply, reply_id: str | None) -> Json:
        results = [
            {"type": "function_call_output", "call_id": call.id, "output": ""}
            for call in reply.calls
        ] or [BLANK_OBSERVATION]
        if body.get("previous_response_id") and reply_id:
            return body | {"previous_response_id": reply_id, "input": results}
        return body | {"input": [*_input(body), *_output(reply), *results]}

    def whole_reply(self, reply: OutgoingReply) -> Json:
        usage = reply.usage
        return {
            "id": f"resp_{new_id()}",
            "object": "response",
            "created_at": int(time.time()),
            "model": reply.model,
            "status": "incomplete" if reply.is_cut else "completed",
            "error": None,
            "incomplete_details": {"reason": "max_output_tokens"} if reply.is_cut else None,
            "output": [{"id": new_id(), "status": "completed"} | each for each in _output(reply)],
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

    def stream_events(self, reply: OutgoingReply) -> Iterator[str]:
        whole, numbers = self.whole_reply(reply), count()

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


def _program_results(given: list[Json]) -> Iterator[Json]:
    """The results that the program gives. Those of the provider's own calls come back too."""
    hosted: set[str] = set()
    for item in given:
        if items.is_result(item):
            is_hosted = item.get("execution") == "server" or item["type"] == "program_output"
            if not is_hosted and items.call_id_of(item) not in hosted:
                yield item
        elif items.is_provider_call(item):
            hosted.add(items.call_id_of(item))


def _chat_result(item: Json) -> Json:
    content = items.result_content(item)
    result = {"role": "tool", "tool_call_id": items.call_id_of(item), "content": content}
    return result | ({"is_error": True} if items.has_failed(item) else {})


def _add_item(messages: list[Json], item: Json) -> None:
    """One reply is several items here, and one assistant message in the chat form."""
    kind = items.type_of(item)
    if kind == "reasoning":
        return  # It is sealed, or a summary that the model does not read.
    is_message = kind == "message"
    content = items.to_chat_content(item.get("content")) if is_message else [item | {"type": kind}]
    if (role := item.get("role", "assistant")) != "assistant":
        messages.append({"role": role, "content": content})
        return
    if not messages or messages[-1]["role"] != "assistant":
        messages.append({"role": "assistant", "content": None})
    reply = messages[-1]
    if items.is_program_call(item):
        reply.setdefault("tool_calls", []).append(items.tool_call(item).to_chat())
    elif reply["content"] is None:
        reply["content"] = content
    else:
        reply["content"] = _as_blocks(reply["content"])
        reply["content"] += _as_blocks(content)


def _as_blocks(content: object) -> list[Json]:
    return content if isinstance(content, list) else [text_block(content)]


def _chat_tool(tool: Json) -> Json:
    if tool.get("type") == "custom":
        return {"type": "custom", "custom": without(tool, "type")}
    if tool.get("type") != "function":
        return tool
    function = without(tool, "type", *([] if tool.get("strict") else ["strict"]))
    return {"type": "function", "function": function}


def _is_instruction(item: Json) -> bool:
    return item.get("role") in INSTRUCTION_ROLES and items.type_of(item) == "message"


def _input(body: Json) -> list[Json]:
    given = body.get("input")
    return [{"role": "user", "content": given}] if isinstance(given, str) else objects(given)


def _output(reply: OutgoingReply) -> list[Json]:
    content = [{"type": "output_text", "text": reply.text, "annotations": []}]
    message: list[Json] = [{"type": "message", "role": "assistant", "content": content}]
    return (message if reply.text else []) + [
        {"type": "function_call", "call_id": call_id, "name": name, "arguments": arguments}
        for call_id, name, arguments in reply.calls
    ]


RESPONSES = ResponsesDialect()
