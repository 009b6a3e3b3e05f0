"""Builds a reply from the chunks of a chat completion, and refuses what is not an answer."""

import json
from typing import Any

from webui.base.errors import NoAnswerError
from webui.base.plain import plain_text
from webui.log import EventDetails
from webui.log.response import LlmResponse

from ..types import Content, FinishReason, GenerateContentResponseUsageMetadata, Part
from .failures import CallFailure, read_failure
from .think_tags import ThinkTags, split_unopened
from .tool_calls import ToolCalls
from .wire import Json

_FINISHED = ("stop", "tool_calls", "function_call", "end_turn", "tool_use", "stop_sequence", "eos")
_CUT = ("length", "max_tokens", "model_length")
_FILTERED = ("content_filter", "safety", "sensitive", "recitation", "prohibited_content", "refusal")
_BROKEN = ("error", "abort", "network_error", "insufficient_system_resource")


class Reply:
    """One attempt's reply, so far."""

    def __init__(self) -> None:
        self.finish_reason: str | None = None
        self.usage: GenerateContentResponseUsageMetadata | None = None
        self.server: Any = None
        """The `system_fingerprint`."""
        self._model: Any = None
        self._text: list[str] = []
        self._reasoning: list[str] = []
        self._refusal: list[str] = []
        self._calls = ToolCalls()
        self._tags = ThinkTags()
        self._half_character = ""
        self._has_reasoning_content = False
        self._reasoning_details: list[Json] = []

    @property
    def has_begun(self) -> bool:
        return bool(self._text or self._reasoning or self._calls)

    @property
    def stopped_in_reasoning(self) -> bool:
        answered = self._text or self._calls
        return self.finish_reason == "stop" and bool(self._reasoning) and not answered

    def add(self, chunk: Json) -> list[Part]:
        """Takes in a chunk, or a whole completion. Returns the text and reasoning that are new."""
        groq = chunk.get("x_groq") or {}
        choice = (chunk.get("choices") or [{}])[0]
        for holder in (chunk, choice, groq):
            if problem := holder.get("error") or holder.get("errors"):
                raise read_failure(json.dumps({"error": problem}, ensure_ascii=False))
            if usage := holder.get("usage"):
                self.usage = _usage(usage, chunk.get("timings") or {})
        if "choices" not in chunk and chunk.keys() & {"message", "msg", "detail"}:
            raise read_failure(json.dumps(chunk, ensure_ascii=False))
        self._model = chunk.get("model") or self._model
        self.server = chunk.get("system_fingerprint") or self.server
        if reason := choice.get("finish_reason"):
            self.finish_reason = plain_text(reason.lower())
        return self._add_delta(choice.get("delta") or choice.get("message") or {})

    def _add_delta(self, delta: Json) -> list[Part]:
        for call in delta.get("tool_calls") or ():
            self._calls.add(call)
        for detail in delta.get("reasoning_details") or ():
            _merge_detail(self._reasoning_details, detail)
        if refusal := delta.get("refusal"):
            self._refusal.append(str(refusal))
        self._has_reasoning_content |= delta.get("reasoning_content") is not None
        reasoning = delta.get("reasoning_content") or delta.get("reasoning") or ""
        content = delta.get("content") or ""
        if isinstance(content, list):
            content = "".join(block.get("text", "") for block in content)
        tagged, text = self._tags.feed(self._whole_characters(content))
        return self._keep(plain_text(reasoning) + tagged, text)

    def _whole_characters(self, text: str) -> str:
        """JSON writes an emoji as two escapes, and a server may end a chunk between them."""
        text, self._half_character = self._half_character + text, ""
        if text.isascii():
            return text
        if "\ud800" <= text[-1] <= "\udbff":
            text, self._half_character = text[:-1], text[-1]
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")

    def _keep(self, reasoning: str, text: str) -> list[Part]:
        parts = []
        if reasoning:
            self._reasoning.append(reasoning)
            parts.append(Part(text=reasoning, thought=True))
        if text:
            self._text.append(text)
            parts.append(Part(text=text))
        return parts

    def response(self, taken_ids: set[str]) -> LlmResponse:
        """The whole reply. Raises `CallFailure` or `NoAnswerError` if there is none."""
        self._keep(*self._tags.flush())
        reasoning, text = "".join(self._reasoning), "".join(self._text)
        if not reasoning:
            reasoning, text = split_unopened(text)
        self._check(reasoning, text)
        parts = [Part(text=text)] if text.strip() else []
        parts += self._calls.parts(taken_ids)
        sent_back: Json = {}
        if self._reasoning_details:
            sent_back["reasoning_details"] = self._reasoning_details
        if reasoning.strip():
            parts.insert(0, Part(text=reasoning, thought=True))
            if self._has_reasoning_content:
                _note(parts[0], reasoningField="reasoning_content")
        elif self._has_reasoning_content and self._calls:
            sent_back["reasoning_content"] = reasoning
        if sent_back:
            _note(parts[-1], messageFields=sent_back)
        cut = self.finish_reason in _CUT
        ended = FinishReason.STOP if self.finish_reason in _FINISHED else FinishReason.OTHER
        return LlmResponse(
            content=Content(role="model", parts=parts),
            finish_reason=FinishReason.MAX_TOKENS if cut else ended,
            usage_metadata=self.usage,
            model_version=plain_text(self._model) if isinstance(self._model, str) else None,
            turnscope=EventDetails(cut="length" if cut else None),
        )

    def _check(self, reasoning: str, text: str) -> None:
        reason = self.finish_reason
        if reason is None:
            raise CallFailure("the stream ended with no finish reason", cause="broken_stream")
        if reason in _BROKEN:
            raise CallFailure(f"the stream ended with the reason {reason!r}", cause="server_error")
        if reason.startswith(_FILTERED) or self._refusal:
            words = plain_text("".join(self._refusal)) or f"finish reason {reason!r}"
            raise NoAnswerError(
                f"The provider filtered or refused the reply ({words}).",
                remedy="Reword the message, or choose another model.",
            )
        if text.strip() or self._calls:
            return
        usage = self.usage or GenerateContentResponseUsageMetadata()
        reasoned = bool(reasoning.strip() or usage.thoughts_token_count)
        if reason in _CUT:
            spent = usage.candidates_token_count or usage.thoughts_token_count
            limit = f"the token limit ({spent:,} tokens)" if spent else "the token limit"
            what = f"Reasoning used up {limit}" if reasoned else f"The model reached {limit}"
            raise NoAnswerError(
                f"{what} before the answer began.",
                remedy="Raise max_output_tokens in generate_content_config, or remove it.",
            )
        raise NoAnswerError(
            f"The model {'reasoned, but gave no answer' if reasoned else 'gave a blank reply'} "
            f"(finish reason {reason!r}).",
            remedy="Try again, or choose another model.",
        )


def _note(part: Part, **fields: Any) -> None:
    part.part_metadata = {"turnscope": (part.part_metadata or {}).get("turnscope", {}) | fields}


def _merge_detail(details: list[Json], detail: Json) -> None:
    """OpenRouter streams a block of reasoning in pieces, and wants it back whole."""
    key = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(detail.get("type", ""))
    last = details[-1] if details else {}
    if key and all(last.get(name) == detail.get(name) for name in ("type", "index")):
        joined = (last.get(key) or "") + (detail.get(key) or "")
        last.update({name: value for name, value in detail.items() if value}, **{key: joined})
    else:
        details.append(dict(detail))


def _usage(usage: Json, timings: Json) -> GenerateContentResponseUsageMetadata:
    cached = (
        (usage.get("prompt_tokens_details") or {}).get("cached_tokens"),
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
