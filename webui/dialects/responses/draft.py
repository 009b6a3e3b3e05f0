"""Reads a reply of the Responses API."""

import json
from collections import Counter
from typing import Any

from webui.base.plain import plain, plain_text
from webui.log.content import GenerateContentResponseUsageMetadata, Part

from ..draft import ReplyDraft, keep_on
from ..failures import read_failure
from ..json_values import Json, as_text, objects, parse_arguments
from ..media import Media, picture_from_base64
from ..provider_calls import source_text
from . import items

ECHO = "responses_echo"
"""The field of an assistant message that holds what only this API wants back."""

_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")
_UNFINISHED = ("in_progress", "searching", "interpreting", "calling")
_ANSWERED_APART = ("program", "shell_call", "tool_search_call")
"""The provider's calls whose result is an item of its own, which may be in a later reply."""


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
        self._last_provider_call = ""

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
        if items.is_program_call(item):
            self._calls.append(items.tool_call(item))
        elif kind == "reasoning":
            self._keep_reasoning(item)
            blocks = item.get("summary") or item.get("content") or []
            return self._add_unstreamed([block["text"] for block in blocks], thought=True)
        elif kind == "message":
            return self._add_message(item)
        elif items.is_result(item):
            # The result of a hosted tool search does not name its call.
            call_id = item.get("call_id") or self._last_provider_call
            result = as_text(items.result_content(item))
            self.provider_calls.finish(call_id, result, is_error=items.has_failed(item))
        elif items.is_provider_call(item) or (kind == "mcp_list_tools" and item.get("error")):
            self._add_provider_call(item)
        elif kind not in ("mcp_list_tools", "compaction"):  # They only set up the model's context.
            self.leave_out(kind)
        return []

    def _add_provider_call(self, item: Json) -> None:
        call_id, name, arguments = items.tool_call(item)
        args = parse_arguments(arguments)
        call = self.provider_calls.begin(
            call_id, name, {"input": arguments} if args is None else args
        )
        self._last_provider_call = call.id
        if item["type"] == "image_generation_call" and item.get("result"):
            self._add_file(picture_from_base64(item["result"]))
        for output in objects(item.get("outputs")):
            if output.get("type") == "image":
                self._add_file(Media("image/png", as_text(output.get("url"))))
        result, failed = items.provider_result(item), items.has_failed(item)
        if failed:
            self.provider_calls.finish(
                call.id, result or as_text(item.get("status")), is_error=True
            )
        elif item["type"] in _ANSWERED_APART:
            return
        elif result is not None or item.get("status") not in _UNFINISHED:
            # A web search shows at most the addresses of the pages that the model read.
            is_partial = result is None or item["type"] == "web_search_call"
            self.provider_calls.finish(call.id, result or "", is_partial=is_partial)

    def _add_message(self, item: Json) -> list[Part]:
        if phase := item.get("phase"):
            self._echo["phase"] = plain_text(phase)
        text = ""
        for block in item.get("content") or ():
            if block["type"] == "output_text":
                text += block["text"]
                for annotation in objects(block.get("annotations")):
                    if annotation.get("type") == "url_citation":
                        self.provider_calls.cite(source_text(annotation))
            elif block["type"] == "refusal":
                self._add_refusal(block["refusal"])
            else:
                self.leave_out(block["type"])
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
            self._count_cache_writes(
                (usage.get("input_tokens_details") or {}).get("cache_write_tokens")
            )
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
