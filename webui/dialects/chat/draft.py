"""Reads a chat completion, with each provider's own additions."""

import json
from typing import Any

from webui.base.plain import plain_text
from webui.log.content import GenerateContentResponseUsageMetadata, Part

from ..draft import ReplyDraft, keep_on
from ..failures import NO_CHOICES, CallFailure, read_failure
from ..json_values import Json, as_object, as_text, objects, parse_arguments, without
from ..media import media_in
from ..provider_calls import source_text

_SOURCE_FIELDS = ("search_results", "web_search", "citations")
"""Where Perplexity, GLM and xAI list what their own search found. The fullest comes first."""


class ChatDraft(ReplyDraft):
    ends_at_finish_reason = False

    def __init__(self) -> None:
        super().__init__()
        self._has_reasoning_content = False
        self._has_reasoning_field = False
        self._reasoning_details: list[Json] = []
        self._had_null_choices = False
        self._has_final_usage = False

    def add(self, chunk: Json) -> list[Part]:
        choice: Json = next((c for c in chunk.get("choices") or () if not c.get("index")), {})
        holders = (chunk, choice, chunk.get("x_groq") or {})
        for holder in holders:
            if usage := holder.get("usage"):
                self.usage = _usage(usage, chunk.get("timings") or {})
                self._count_cache_writes(_cache_writes(usage))
        for holder in holders:
            if problem := holder.get("error") or holder.get("errors"):
                raise read_failure(json.dumps({"error": problem}, ensure_ascii=False))
        if "choices" not in chunk and chunk.keys() & {"message", "msg", "detail"}:
            raise read_failure(json.dumps(chunk, ensure_ascii=False))
        self._had_null_choices |= chunk.get("choices", ()) is None
        self._has_final_usage = bool(chunk.get("usage")) and not choice
        self._model = chunk.get("model") or self._model
        self.id = self.id or chunk.get("id")
        self.server = chunk.get("system_fingerprint") or self.server
        if reason := choice.get("finish_reason"):
            self.finish_reason = plain_text(reason.lower())
        if any(each.get("index") for each in chunk.get("choices") or ()):
            self.leave_out("further choices")
        sources = next((chunk[name] for name in _SOURCE_FIELDS if chunk.get(name)), None)
        for source in sources if isinstance(sources, list) else ():
            self.provider_calls.cite(source_text(source))
        delta, whole = choice.get("delta") or {}, choice.get("message") or {}
        # Perplexity gives both: a whole reply has a blank delta, and a chunk has the text so far.
        is_streaming = self._text or self._reasoning or self._calls
        if not whole or (delta and is_streaming) or any(without(delta, "role").values()):
            return self._add_delta(delta)
        if "delta" not in choice and chunk.get("object") != "chat.completion.chunk":
            # A reply that came in one piece is whole, even if its server gives no reason.
            self.finish_reason = self.finish_reason or "stop"
        # These calls are whole, so two are two even if they have one id.
        calls = [each | {"index": at} for at, each in enumerate(whole.get("tool_calls") or ())]
        return self._add_delta(whole | {"tool_calls": calls})

    def _add_delta(self, delta: Json) -> list[Part]:
        for call in delta.get("tool_calls") or ():
            self._calls.add(call)
        for detail in delta.get("reasoning_details") or ():
            self._size += len(detail.get("data") or "")
            _merge_detail(self._reasoning_details, detail)
        if refusal := delta.get("refusal"):
            self._add_refusal(str(refusal))
        legacy_call = delta.get("function_call") or {}
        if any(legacy_call.values()) and not delta.get("tool_calls"):
            self._calls.add({"index": 0, "function": legacy_call})
        for image in delta.get("images") or ():
            self._add_block({"type": "image_url"} | image)
        self._add_provider_calls(delta)
        audio = delta.get("audio") or {}
        if audio.get("data"):
            self.leave_out("audio")
        self._has_reasoning_field |= bool(delta.get("reasoning"))
        self._has_reasoning_content |= delta.get("reasoning_content") is not None
        parts = self._add_reasoning(_reasoning_in(delta))
        content = delta.get("content") or audio.get("transcript") or ""
        if isinstance(content, list):
            return parts + [part for block in content for part in self._add_block(block)]
        return parts + self._add_text(content)

    def _add_provider_calls(self, delta: Json) -> None:
        """Groq lists the tools that it ran. OpenAI and OpenRouter only cite what they found."""
        for tool in objects(delta.get("executed_tools")):
            call_id, arguments = f"executed_{tool.get('index')}", as_text(tool.get("arguments"))
            args = parse_arguments(arguments) or {"input": arguments}
            self.provider_calls.begin(call_id, tool.get("name") or tool.get("type"), args)
            if tool.get("output") is not None:
                self.provider_calls.finish(call_id, as_text(tool["output"]))
        for annotation in objects(delta.get("annotations")):
            if annotation.get("type") == "url_citation":
                self.provider_calls.cite(source_text(annotation.get("url_citation") or annotation))

    def _add_block(self, block: Json) -> list[Part]:
        """Mistral sends a list of blocks, with its reasoning in those of the type `thinking`."""
        match block.get("type", "text"):
            case "text" | "output_text":
                return self._add_text(block.get("text") or "")
            case "thinking":
                return self._add_reasoning(_text_in(block.get("thinking")))
            case "refusal":
                self._add_refusal(block.get("refusal") or "")
            case _ if media := media_in(block):
                self._add_file(media)
            case kind:
                self.leave_out(kind)
        return []

    def mark_done(self) -> None:
        """Snowflake gives no finish reason, and ends a whole reply with a chunk of usage.

        `[DONE]` alone proves nothing, because gateways also send it after a reply that broke off.
        """
        if self._has_final_usage and self.has_begun:
            self.finish_reason = self.finish_reason or "stop"

    def close(self) -> None:
        if self._had_null_choices and not (self.finish_reason or self.has_begun):
            raise CallFailure(NO_CHOICES, cause="server_error")

    def _mark_for_return(self, parts: list[Part]) -> None:
        fields: Json = {}
        if self._reasoning_details:
            fields["reasoning_details"] = self._reasoning_details
        if self._has_reasoning_content and parts[0].thought:
            keep_on(parts[0], reasoningField="reasoning_content")
        elif self._has_reasoning_content and self._calls:
            fields["reasoning_content"] = "".join(self._reasoning)
        elif self._has_reasoning_field and self._calls and parts[0].thought and not fields:
            keep_on(parts[0], reasoningField="reasoning")  # vLLM's name for it.
        if fields:
            keep_on(parts[-1], messageFields=fields)


def _reasoning_in(delta: Json) -> str:
    """OpenRouter repeats its reasoning in `reasoning_details`, and Snowflake has it only there."""
    details = objects(delta.get("reasoning_details"))
    in_details = "".join(each.get("text") or each.get("summary") or "" for each in details)
    return delta.get("reasoning_content") or delta.get("reasoning") or in_details


def _text_in(value: Any) -> str:
    return (
        "".join(each.get("text", "") for each in value) if isinstance(value, list) else value or ""
    )


def _merge_detail(details: list[Json], detail: Json) -> None:
    """OpenRouter streams a block of reasoning in pieces, and wants it back whole."""
    key = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(detail.get("type", ""))
    last = details[-1] if details else {}
    if key and all(last.get(name) == detail.get(name) for name in ("type", "index")):
        joined = (last.get(key) or "") + (detail.get(key) or "")
        last.update({name: value for name, value in detail.items() if value}, **{key: joined})
    else:
        details.append(dict(detail))


def _cache_writes(usage: Json) -> Any:
    details = as_object(usage.get("prompt_tokens_details"))
    return (
        details.get("cache_write_tokens")  # OpenRouter
        or details.get("cache_creation_input_tokens")  # DashScope
        or usage.get("cache_creation_input_tokens")  # Gateways to Claude
    )


def _usage(usage: Json, timings: Json) -> GenerateContentResponseUsageMetadata:
    cached = (
        as_object(usage.get("prompt_tokens_details")).get("cached_tokens"),
        as_object(usage.get("prompt_token_details")).get("cached_tokens"),  # Mistral
        usage.get("num_cached_tokens"),  # Mistral
        usage.get("cache_read_input_tokens"),  # Gateways to Claude
        usage.get("cached_tokens"),  # Kimi
        usage.get("prompt_cache_hit_tokens"),  # DeepSeek
        timings.get("cache_n"),  # llama.cpp
    )
    return GenerateContentResponseUsageMetadata(
        prompt_token_count=usage.get("prompt_tokens"),
        candidates_token_count=usage.get("completion_tokens"),
        total_token_count=usage.get("total_tokens"),
        cached_content_token_count=max((n for n in cached if n is not None), default=None),
        thoughts_token_count=(usage.get("completion_tokens_details") or {}).get("reasoning_tokens"),
    )
