"""Reads a reply of the Messages API."""

import json
from collections import Counter

from webui.base.plain import plain_text
from webui.log.content import GenerateContentResponseUsageMetadata, Part

from ..draft import ReplyDraft
from ..failures import read_failure
from ..json_values import Json, as_object, as_text, objects, parse_arguments
from ..provider_calls import source_text
from .blocks import block_text, has_failed, is_sealed, tool_call


class MessagesDraft(ReplyDraft):
    def __init__(self) -> None:
        super().__init__()
        self._counts: dict[str, int] = {}
        self._compaction_counts: Counter[str] = Counter()
        self._call_indexes: set[int] = set()
        self._provider_inputs: dict[int, tuple[Json, list[str]]] = {}
        """Each provider call's block and the pieces of its input so far, by the block's index."""
        self._stop_reason: str | None = None
        self._follows_provider_call = False

    def add(self, chunk: Json) -> list[Part]:
        match chunk.get("type"):
            case "message_start":
                return self._add_message(chunk["message"])
            case "content_block_start":
                return self._add_block(chunk["index"], chunk["content_block"])
            case "content_block_delta":
                return self._add_delta(chunk["index"], chunk["delta"])
            case "content_block_stop":
                self._end_provider_input(chunk.get("index", -1))
            case "message_delta":
                self._count(chunk.get("usage"))
                self._stop_reason = chunk["delta"].get("stop_reason") or self._stop_reason
            case "message_stop":
                self._finish(self._stop_reason)
            case "error" | None if "error" in chunk:
                raise read_failure(json.dumps(chunk, ensure_ascii=False))
            case "message" | None if "content" in chunk:
                parts = self._add_message(chunk)
                self._finish(self._stop_reason or "end_turn")
                return parts
        return []

    def close(self) -> None:
        """Some compatible servers leave `message_stop` out."""
        self._finish(self._stop_reason)

    def _finish(self, reason: str | None) -> None:
        if reason:
            self.finish_reason = plain_text(reason.lower())

    def _add_message(self, message: Json) -> list[Part]:
        """The message that opens a stream is usually empty, but it may be the whole reply."""
        self.id, self._model = message.get("id"), message.get("model")
        self._stop_reason = message.get("stop_reason")
        self._count(message.get("usage"))
        blocks = message.get("content") or ()
        # Negative indexes keep these blocks apart from any that the stream goes on to number.
        return [part for at, each in enumerate(blocks) for part in self._add_block(-2 - at, each)]

    def _add_block(self, index: int, block: Json) -> list[Part]:
        match block["type"]:
            case "text":
                for citation in objects(block.get("citations")):
                    self._cite(citation)
                return self._add_paragraph(block.get("text") or "")
            case "thinking":
                return self._add_reasoning(block.get("thinking") or "")
            case "compaction":  # The model's summary of its history is no part of its answer.
                return self._add_reasoning(block.get("content") or "")
            case "fallback":  # The model declined, and another one answers in its place.
                self._model = block["to"]["model"]
            case "redacted_thinking":
                pass
            case "tool_use":
                self._call_indexes.add(index)
                # In a stream the input is `{}` here, and follows in deltas.
                call = tool_call(block | {"input": block.get("input") or None})
                self._calls.add(call.to_chat() | {"index": index})
            case "server_tool_use" | "mcp_tool_use":
                self._provider_inputs[index] = (block, [])
                self.provider_calls.begin(block["id"], block["name"], as_object(block.get("input")))
            case kind if kind.endswith("tool_result") and "tool_use_id" in block:
                self._add_provider_result(block)
            case kind:
                self.leave_out(kind)
        return []

    def _add_delta(self, index: int, delta: Json) -> list[Part]:
        match delta["type"]:
            case "text_delta":
                return self._add_paragraph(delta["text"])
            case "thinking_delta":
                return self._add_reasoning(delta["thinking"])
            case "compaction_delta":
                return self._add_reasoning(delta.get("content") or "")
            case "citations_delta":
                self._cite(delta["citation"])
            case "input_json_delta" if index in self._call_indexes:
                self._calls.add({"index": index, "function": {"arguments": delta["partial_json"]}})
            case "input_json_delta" if index in self._provider_inputs:
                self._size += len(delta["partial_json"])
                self._provider_inputs[index][1].append(delta["partial_json"])
            case kind if kind not in ("signature_delta", "input_json_delta"):
                self.leave_out(kind)
        return []

    def _add_paragraph(self, text: str) -> list[Part]:
        """Citations cut one sentence into several blocks, so only a tool starts a paragraph."""
        if text and self._follows_provider_call:
            self._follows_provider_call = False
            text = f"\n\n{text}" if self._text else text
        return self._add_text(text)

    def _end_provider_input(self, index: int) -> None:
        block, pieces = self._provider_inputs.pop(index, ({}, []))
        if text := "".join(pieces):
            args = parse_arguments(text)
            self.provider_calls.begin(
                block["id"], block["name"], {"input": text} if args is None else args
            )

    def _add_provider_result(self, block: Json) -> None:
        content = block.get("content")
        call = self.provider_calls.finish(
            block["tool_use_id"],
            block_text(content) if content != [] else "[]",
            is_error=has_failed(block),
            is_partial=is_sealed(content),
        )
        call.from_agent = block["type"] == "advisor_tool_result"
        self._follows_provider_call = True

    def _cite(self, citation: Json) -> None:
        """Other citations quote documents that the request or a result already holds."""
        if citation.get("type") == "web_search_result_location":
            self.provider_calls.cite(source_text(citation))

    def _count(self, usage: Json | None) -> None:
        """`input_tokens` leaves out the cache, and all the counts leave out a compaction."""
        usage = usage or {}
        self._counts |= _numbers(usage)
        if iterations := objects(usage.get("iterations")):
            self._compaction_counts = Counter()
            for each in iterations:
                if as_text(each.get("type")) == "compaction":
                    self._compaction_counts.update(_numbers(each))
        if not self._counts:
            return
        counts = Counter(self._counts)
        counts.update(self._compaction_counts)
        prompt, cached = counts.get("input_tokens"), counts.get("cache_read_input_tokens")
        output = counts.get("output_tokens")
        if prompt is not None:
            prompt += (cached or 0) + counts["cache_creation_input_tokens"]
        self._count_cache_writes(
            counts.get("cache_creation_input_tokens"), counts["ephemeral_1h_input_tokens"]
        )
        self.usage = GenerateContentResponseUsageMetadata(
            prompt_token_count=prompt,
            candidates_token_count=output,
            total_token_count=None if prompt is None or output is None else prompt + output,
            cached_content_token_count=cached,
            thoughts_token_count=counts.get("thinking_tokens"),
        )


def _numbers(usage: Json) -> dict[str, int]:
    details = as_object(usage.get("output_tokens_details")) | as_object(usage.get("cache_creation"))
    return {name: count for name, count in (usage | details).items() if isinstance(count, int)}
