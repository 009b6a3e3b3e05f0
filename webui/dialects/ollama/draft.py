"""Reads a reply of Ollama's own chat API."""

import json

from webui.base.plain import plain_text
from webui.log.content import GenerateContentResponseUsageMetadata, Part

from ..draft import ReplyDraft
from ..failures import read_failure
from ..json_values import Json, as_text
from ..media import picture_from_base64
from ..request import ToolCall


class OllamaDraft(ReplyDraft):
    reads_json_lines = True

    def add(self, chunk: Json) -> list[Part]:
        if chunk.get("error"):
            raise read_failure(json.dumps(chunk, ensure_ascii=False))
        self._model = chunk.get("model") or self._model
        message = chunk.get("message") or {}
        for call in message.get("tool_calls") or ():
            function = call["function"]
            arguments = as_text(function.get("arguments") or {})
            self._calls.append(
                ToolCall(as_text(call.get("id")), as_text(function["name"]), arguments)
            )
        for image in message.get("images") or ():
            self._add_file(picture_from_base64(image))
        if chunk.get("done"):
            self.finish_reason = plain_text((chunk.get("done_reason") or "stop").lower())
            self.usage = _usage(chunk)
        parts = self._add_reasoning(message.get("thinking") or "")
        return parts + self._add_text(message.get("content") or "")


def _usage(chunk: Json) -> GenerateContentResponseUsageMetadata:
    prompt, output = chunk.get("prompt_eval_count"), chunk.get("eval_count")
    return GenerateContentResponseUsageMetadata(
        prompt_token_count=prompt,
        candidates_token_count=output,
        total_token_count=None if prompt is None or output is None else prompt + output,
        cached_content_token_count=chunk.get("prompt_eval_cached_count"),
    )
