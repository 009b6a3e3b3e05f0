"""A reply in the form of the chat-completions API, whole or as a stream."""

import json
import re
import time
import uuid
from collections.abc import Iterator
from typing import Any

from .player import ScriptedReply
from .request import ChatRequest
from .tokens import BYTES_PER_TOKEN, count_tokens, encode

Json = dict[str, Any]

_PIECE = re.compile(r"\s*[!-~]+|\s*\S{1,2}|\s+")
"""A word, or two Chinese characters."""


class Completion:
    """It obeys `stop` and the token limit, which reasoning uses up first, as with real models."""

    def __init__(
        self, request: ChatRequest, reply: ScriptedReply, prompt: int, cached: int
    ) -> None:
        text = reply.text
        for stop in filter(None, request.stop):
            text = text.partition(stop)[0]
        self._reasoning, self._text = reply.reasoning, text
        self._calls = [_tool_call(name, args) for name, args in reply.calls]
        self._finish = "tool_calls" if self._calls else "stop"
        if limit := request.max_completion_tokens or request.max_tokens:
            self._cut_at(limit * BYTES_PER_TOKEN)
        self._usage = self._count(prompt, cached)
        self._head = {
            "id": f"chatcmpl-{uuid.uuid4().hex}",
            "created": int(time.time()),
            "model": request.model,
        }

    def whole(self) -> Json:
        message: Json = {"role": "assistant", "content": self._text}
        if self._reasoning:
            message["reasoning_content"] = self._reasoning
        if self._calls:
            message["tool_calls"] = self._calls
        choices = [{"index": 0, "message": message, "finish_reason": self._finish}]
        return {**self._head, "object": "chat.completion", "choices": choices, "usage": self._usage}

    def chunks(self) -> Iterator[Json]:
        yield self._chunk({"role": "assistant"})
        for key, text in (("reasoning_content", self._reasoning), ("content", self._text)):
            for piece in _PIECE.findall(text):
                yield self._chunk({key: piece})
        for index, call in enumerate(self._calls):
            yield self._chunk({"tool_calls": [{"index": index, **call}]})
        yield {**self._chunk({}, self._finish), "usage": self._usage}

    def _chunk(self, delta: Json, finish: str | None = None) -> Json:
        choices = [{"index": 0, "delta": delta, "finish_reason": finish}]
        return {**self._head, "object": "chat.completion.chunk", "choices": choices}

    def _cut_at(self, room: int) -> None:
        reasoning, text = encode(self._reasoning), encode(self._text)
        if len(reasoning) + len(text) > room:
            self._reasoning = reasoning[:room].decode(errors="ignore")
            self._text = text[: max(0, room - len(reasoning))].decode(errors="ignore")
            self._calls, self._finish = [], "length"

    def _count(self, prompt: int, cached: int) -> Json:
        arguments = "".join(call["function"]["arguments"] for call in self._calls)
        written = count_tokens(encode(self._reasoning + self._text + arguments))
        return {
            "prompt_tokens": prompt,
            "completion_tokens": written,
            "total_tokens": prompt + written,
            "prompt_tokens_details": {"cached_tokens": cached},
            "completion_tokens_details": {
                "reasoning_tokens": count_tokens(encode(self._reasoning))
            },
        }


def _tool_call(name: str, args: Json) -> Json:
    # YAML reads 2026-05-01 as a date, which a model would write as text.
    function = {"name": name, "arguments": json.dumps(args, ensure_ascii=False, default=str)}
    return {"id": f"call_{uuid.uuid4().hex[:12]}", "type": "function", "function": function}
