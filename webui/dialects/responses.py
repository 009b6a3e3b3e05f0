"""OpenAI's Responses API."""

import json
from collections import Counter
from typing import Any

from webui.base.plain import plain, plain_text
from webui.log.content import GenerateContentResponseUsageMetadata, Part

from .dialect import Dialect
from .draft import ReplyDraft, keep_on
from .failures import read_failure
from .json_values import Json, objects, without

ECHO = "responses_echo"
"""The field of an assistant message that holds what only this API wants back."""

_CALLS = ("function_call", "custom_tool_call")
RESULT_TYPES = ("function_call_output", "custom_tool_call_output")
_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")


def _to_chat(body: Json) -> Json:
    """With `previous_response_id`, the messages are only those that follow that reply."""
    chat = without(body, "instructions", "input", "tools")
    messages: list[Json] = []
    for role, given in (("system", body.get("instructions")), ("user", body.get("input"))):
        if given and isinstance(given, str):
            messages.append({"role": role, "content": given})
        for item in objects(given):
            _add_item(messages, item)
    chat["messages"] = messages
    if tools := objects(body.get("tools")):
        chat["tools"] = list(map(_chat_tool, tools))
    return chat


def _add_item(messages: list[Json], item: Json) -> None:
    """One reply is several items here, and one assistant message there."""
    kind = item.get("type") or ("message" if "role" in item else "item_reference")
    if kind == "reasoning":
        return  # It is sealed, or a summary that the model does not read.
    if kind in _CALLS:
        if not messages or messages[-1]["role"] != "assistant":
            messages.append({"role": "assistant", "content": None})
        messages[-1].setdefault("tool_calls", []).append(_chat_call(item))
    elif kind in RESULT_TYPES:
        content = _chat_content(item.get("output"))
        messages.append({"role": "tool", "tool_call_id": item.get("call_id"), "content": content})
    elif kind == "message":
        messages.append({"role": item.get("role"), "content": _chat_content(item.get("content"))})
    else:  # A hosted tool's call, or a reference to an item that the provider has stored.
        messages.append({"role": "assistant", "content": [item | {"type": kind}]})


def _chat_call(item: Json) -> Json:
    arguments = item.get("arguments")
    if item.get("type") == "custom_tool_call":
        arguments = json.dumps({"input": item.get("input")}, ensure_ascii=False)
    function = {"name": item.get("name"), "arguments": arguments}
    return {"id": item.get("call_id"), "type": "function", "function": function}


def _chat_content(content: Any) -> Any:
    if not isinstance(content, list):
        return content
    blocks = list(map(_chat_block, objects(content)))
    return blocks[0]["text"] if [each.get("type") for each in blocks] == ["text"] else blocks


def _chat_block(block: Json) -> Json:
    match block.get("type"):
        case "input_text" | "output_text" | "text":
            return {"type": "text", "text": block.get("text")}
        case "refusal":
            return {"type": "text", "text": block.get("refusal")}
        case "input_image":
            return {"type": "image_url", "image_url": {"url": block.get("image_url")}}
        case "input_file":
            return {"type": "file", "file": without(block, "type")}
    return block


def _chat_tool(tool: Json) -> Json:
    if tool.get("type") != "function":
        return tool
    function = without(tool, "type", *([] if tool.get("strict") else ["strict"]))
    return {"type": "function", "function": function}


class ResponsesDraft(ReplyDraft):
    """An item comes in deltas, then whole, then again in the last event. A server may skip any."""

    def __init__(self) -> None:
        super().__init__()
        self._done: Counter[Any] = Counter()
        """How many items of each type have come whole."""
        self._streamed: dict[bool, list[str]] = {True: [], False: []}
        """The deltas of reasoning, and of text, that no whole item has repeated yet."""
        self._section: object = None
        self._echo: Json = {}

    def add(self, chunk: Json) -> list[Part]:
        match chunk.get("type"):
            case "response.output_text.delta":
                return self._add_delta(chunk, thought=False)
            case "response.reasoning_summary_text.delta" | "response.reasoning_text.delta":
                return self._add_delta(chunk, thought=True)
            case "response.function_call_arguments.delta" | "response.custom_tool_call_input.delta":
                self._size += len(chunk.get("delta") or "")
            case "response.output_item.added":
                self._size += 1
            case "response.output_item.done":
                return self._add_item(chunk["item"])
            case "response.created":
                self.id = chunk["response"].get("id")
            case "error":
                raise read_failure(json.dumps(chunk, ensure_ascii=False))
            case kind if kind in _LAST_EVENTS:
                return self._finish(chunk["response"], kind.removeprefix("response."))
            case None if "output" in chunk or "error" in chunk:
                return self._finish(chunk, "completed")
        return []

    def _add_delta(self, chunk: Json, *, thought: bool) -> list[Part]:
        self._streamed[thought].append(chunk["delta"])
        section = (chunk.get("output_index"), chunk.get("summary_index"))
        return self._add_section(section, chunk["delta"], thought=thought)

    def _add_section(self, section: object, text: str, *, thought: bool) -> list[Part]:
        """Each message, and each part of a summary, begins a paragraph."""
        if not text:
            return []
        if section != self._section and (self._reasoning if thought else self._text):
            text = f"\n\n{text}"
        self._section = section
        return self._add_reasoning(text) if thought else self._add_text(text)

    def _add_item(self, item: Json) -> list[Part]:
        kind = item.get("type")
        self._done[kind] += 1
        if kind in _CALLS:
            self._calls.add(_chat_call(item) | {"index": self._done.total()})
        elif kind == "reasoning":
            self._keep_reasoning(item)
            blocks = item.get("summary") or item.get("content") or []
            return self._add_unstreamed([block["text"] for block in blocks], thought=True)
        elif kind == "message":
            return self._add_message(item)
        else:
            self._leave_out(kind)
        return []

    def _add_message(self, item: Json) -> list[Part]:
        if phase := item.get("phase"):
            self._echo["phase"] = plain_text(phase)
        text = ""
        for block in item.get("content") or ():
            if block["type"] == "output_text":
                text += block["text"]
            elif block["type"] == "refusal":
                self._add_refusal(block["refusal"])
            else:
                self._leave_out(block["type"])
        return self._add_unstreamed([text], thought=False)

    def _add_unstreamed(self, texts: list[str], *, thought: bool) -> list[Part]:
        """Adds what a whole item holds beyond the deltas that came before it."""
        whole, streamed = "".join(texts), "".join(self._streamed[thought])
        self._streamed[thought] = [streamed[len(whole) :]] if streamed.startswith(whole) else []
        if not streamed:
            return [p for text in texts for p in self._add_section(object(), text, thought=thought)]
        rest = whole[len(streamed) :] if whole.startswith(streamed) else ""
        return self._add_section(self._section, rest, thought=thought)

    def _keep_reasoning(self, item: Json) -> None:
        """A sealed item goes back without its id, which names nothing that the provider keeps."""
        if sealed := item.get("encrypted_content"):
            kept = {"summary": item.get("summary") or [], "encrypted_content": sealed}
        elif content := item.get("content"):
            kept = {"id": item.get("id"), "summary": [], "content": content}
        else:
            return
        self._echo.setdefault("reasoning", []).append(plain({"type": "reasoning"} | kept))

    def _finish(self, response: Json, status: str) -> list[Part]:
        self.id = response.get("id") or self.id
        self._model = response.get("model")
        if usage := response.get("usage"):
            self.usage = _usage(usage)
        if problem := response.get("error"):
            raise read_failure(json.dumps({"error": problem}, ensure_ascii=False))
        parts, seen = [], self._done.copy()
        for item in response.get("output") or ():
            seen[item.get("type")] -= 1
            if seen[item.get("type")] < 0:
                parts += self._add_item(item)
        reason = (response.get("incomplete_details") or {}).get("reason")
        self.finish_reason = plain_text((reason or response.get("status") or status).lower())
        return parts

    def _mark_for_return(self, parts: list[Part]) -> None:
        if self._echo:
            first = next(part for part in parts if not part.thought)
            keep_on(first, messageFields={ECHO: self._echo})


def _usage(usage: Json) -> GenerateContentResponseUsageMetadata:
    return GenerateContentResponseUsageMetadata(
        prompt_token_count=usage.get("input_tokens"),
        candidates_token_count=usage.get("output_tokens"),
        total_token_count=usage.get("total_tokens"),
        cached_content_token_count=(usage.get("input_tokens_details") or {}).get("cached_tokens"),
        thoughts_token_count=(usage.get("output_tokens_details") or {}).get("reasoning_tokens"),
    )


RESPONSES = Dialect(
    name="responses",
    route="/responses",
    recognises=lambda body: "messages" not in body and ("input" in body or "instructions" in body),
    to_chat=_to_chat,
    new_draft=ResponsesDraft,
)
