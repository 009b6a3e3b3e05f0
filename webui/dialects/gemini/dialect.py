"""Reads and changes a request of Gemini's `generateContent`, and writes a reply."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any
from urllib.parse import quote, unquote

from webui.log.event import new_id

from ..dialect import Dialect
from ..json_values import Json, as_object, as_text, parse_arguments, without
from ..outgoing import BLANK_OBSERVATION, OutgoingReply, data_event
from ..request import chat_content, text_block
from .draft import GeminiDraft
from .parts import field, key_in, kind_of, media_of, one_or_many, tool_call

_ROUTE = re.compile(r"/\w+/(?P<model>[^/:]+)(?::|%3A)(?P<verb>streamG|g)enerateContent")
_STATUS_NAMES = {400: "INVALID_ARGUMENT", 429: "RESOURCE_EXHAUSTED", 503: "UNAVAILABLE"}


class GeminiDialect(Dialect):
    """The address names the model, and says whether the reply is streamed."""

    name = "gemini"
    route = ":generateContent"
    new_draft = GeminiDraft
    key_variable = "GEMINI_API_KEY"

    def serves(self, path: str) -> bool:
        return path.endswith("enerateContent") and bool(_ROUTE.search(path))

    def _without_route(self, path: str) -> str:
        return _ROUTE.sub("", path)

    def url(self, base_url: str, model: str, stream: bool = False) -> str:
        route = ":streamGenerateContent?alt=sse" if stream else self.route
        return f"{base_url.rstrip('/')}/models/{_path_name(model)}{route}"

    def url_with_model(self, url: str, model: str) -> str:
        if found := _ROUTE.search(url):
            return url[: found.start("model")] + _path_name(model) + url[found.end("model") :]
        return url

    def key_headers(self, key: str) -> dict[str, str]:
        return {"x-goog-api-key": key}

    def is_model_call(self, body: Json) -> bool:
        return "contents" in body

    def recognises(self, body: Json) -> bool:
        return "contents" in body and "messages" not in body

    def to_chat(self, body: Json) -> Json:
        instruction_key = key_in(body, "systemInstruction")
        chat = without(body, instruction_key, "contents", "tools")
        instruction = body.get(instruction_key)
        if isinstance(instruction, dict):
            instruction = chat_content(list(map(_chat_block, _parts([instruction]))))
        chat["messages"] = [{"role": "system", "content": instruction}] if instruction else []
        for is_model, group in groupby(one_or_many(body.get("contents")), _is_models):
            # Google's client keeps each chunk of a streamed reply as a message of its own.
            for contents in [list(group)] if is_model else ([each] for each in group):
                chat["messages"] += _chat_messages("assistant" if is_model else "user", contents)
        if tools := one_or_many(body.get("tools")):
            chat["tools"] = [each for tool in tools for each in _chat_tools(tool)]
        calling = field(as_object(field(body, "toolConfig")), "functionCallingConfig")
        if as_text(as_object(calling).get("mode")).upper() in ("ANY", "2"):  # 2 is its number.
            chat["tool_choice"] = "required"
        return chat

    def _model(self, body: Json, url: str) -> str:
        found = _ROUTE.search(url)
        return unquote(found["model"]) if found else super()._model(body, url)

    def _streams(self, body: Json, url: str) -> bool:
        return "streamGenerateContent" in url

    def _results(self, body: Json) -> list[Json]:
        return _responses(_parts(one_or_many(body.get("contents"))))

    def _set_result(self, result: Json, text: str, failed: bool) -> None:
        result.pop("parts", None)
        result["response"] = {"error" if failed else "result": text}

    def with_instruction(self, body: Json, instruction: str) -> Json:
        own = {"systemInstruction": {"parts": [{"text": instruction}]}} if instruction else {}
        return without(body, key_in(body, "systemInstruction")) | own

    def _with_model(self, body: Json, model: str) -> Json:
        return without(body, "model")

    def _with_temperature(self, body: Json, temperature: float) -> Json:
        key = key_in(body, "generationConfig")
        return body | {key: as_object(body.get(key)) | {"temperature": temperature}}

    def _declarations(self, body: Json) -> list[Json]:
        return [each for tool in one_or_many(body.get("tools")) for each in _functions(tool)]

    def _followed_by(self, body: Json, reply: OutgoingReply, reply_id: str | None) -> Json:
        results: list[Json] = [
            {"functionResponse": {"id": call.id, "name": call.name, "response": {"result": ""}}}
            for call in reply.calls
        ]
        answer = {"role": "user", "parts": results or [{"text": BLANK_OBSERVATION["content"]}]}
        return body | {"contents": [*one_or_many(body["contents"]), _content(reply), answer]}

    def whole_reply(self, reply: OutgoingReply) -> Json:
        reason = "MAX_TOKENS" if reply.is_cut else "STOP"
        candidate = {"content": _content(reply), "finishReason": reason, "index": 0}
        whole: Json = {"candidates": [candidate], "modelVersion": reply.model}
        if usage := reply.usage:
            thoughts = usage.thoughts_token_count
            counts = {
                "promptTokenCount": usage.prompt_token_count,
                "candidatesTokenCount": (usage.candidates_token_count or 0) - (thoughts or 0),
                "thoughtsTokenCount": thoughts,
                "cachedContentTokenCount": usage.cached_content_token_count,
                "totalTokenCount": usage.total_token_count,
            }
            whole["usageMetadata"] = {name: n for name, n in counts.items() if n is not None}
        return whole | {"responseId": new_id()}

    def stream_events(self, reply: OutgoingReply) -> Iterator[str]:
        yield data_event(self.whole_reply(reply))

    def _error(self, status: int, message: str) -> Json:
        name = _STATUS_NAMES.get(status, "UNKNOWN")
        return {"error": {"code": status, "message": message, "status": name}}


def _path_name(model: str) -> str:
    return quote(model.removeprefix("models/"), safe="@")


def _is_models(content: Json) -> bool:
    return content.get("role") == "model"


def _parts(contents: list[Json]) -> list[Json]:
    return [part for content in contents for part in one_or_many(content.get("parts"))]


def _responses(parts: list[Json]) -> list[Json]:
    return one_or_many([field(part, "functionResponse") for part in parts])


def _chat_messages(role: str, contents: list[Json]) -> list[Json]:
    """Results are parts of a message here, and messages of their own in the chat form."""
    parts = _parts(contents)
    results = list(map(_chat_result, _responses(parts)))
    calls, blocks = [], []
    for part in parts:
        if call := as_object(field(part, "functionCall")):
            calls.append(tool_call(call).to_chat())
        elif kind_of(part) and not (part.get("thought") or field(part, "functionResponse")):
            blocks.append(_chat_block(part))
    own: Json = {"role": role, "content": chat_content(blocks) if blocks else None}
    if calls:
        own["tool_calls"] = calls
    return results + ([own] if blocks or calls or not results else [])


def _chat_block(part: Json) -> Json:
    if media := media_of(part):
        return media.block()
    return text_block(part["text"]) if kind_of(part) == "text" else {"type": kind_of(part)}


def _chat_result(result: Json) -> Json:
    """The API reserves the key `error` for a failure. Clients wrap a plain value under one key."""
    response = as_object(result.get("response"))
    value: Any = result.get("response")
    if len(response) == 1 and response.keys() <= {"result", "output", "return_value", "error"}:
        (value,) = response.values()
    files = list(map(_chat_block, _parts([result])))
    message = {
        "role": "tool",
        "tool_call_id": result.get("id"),
        "name": result.get("name"),
        "content": chat_content([text_block(as_text(value)), *files]),
    }
    return message | ({"is_error": True} if response.get("error") else {})


def _functions(tool: Json) -> list[Json]:
    return one_or_many(field(tool, "functionDeclarations"))


def _chat_tools(tool: Json) -> list[Json]:
    tools: list[Json] = []
    for function in _functions(tool):
        key = key_in(function, "parametersJsonSchema")
        schema = {"parameters": function[key]} if key in function else {}
        tools.append({"type": "function", "function": without(function, key) | schema})
    built_in = without(tool, key_in(tool, "functionDeclarations"))
    return tools + [{"type": name} | as_object(options) for name, options in built_in.items()]


def _content(reply: OutgoingReply) -> Json:
    calls: list[Json] = [
        {"functionCall": {"id": call_id, "name": name, "args": parse_arguments(arguments) or {}}}
        for call_id, name, arguments in reply.calls
    ]
    google = reply.kept.get("callFields", {}).get("extra_content", {}).get("google", {})
    if calls and (signature := google.get("thought_signature")):
        calls[0]["thoughtSignature"] = signature
    return {"role": "model", "parts": ([{"text": reply.text}] if reply.text else []) + calls}


GEMINI = GeminiDialect()
