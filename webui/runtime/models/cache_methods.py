"""The two ways of asking a provider for a cache: markers in the prompt, and Gemini's resource."""

import json
import logging
from typing import Protocol

from webui.dialects import Json
from webui.dialects.failures import CallFailure
from webui.dialects.json_values import merged, without
from webui.dialects.request import message_text

from .cache_config import ContextCacheConfig
from .providers import GEMINI_PATH, QWEN
from .settings import Endpoint

logger = logging.getLogger(__name__)

_HOUR = 3600
_MARKER_LIFETIME = 300
"""What Claude and Qwen give a marked prefix, unless Claude is asked for an hour."""
_CREATION_TIMEOUT = 30.0


class CacheMethod(Protocol):
    floor: int
    """The fewest tokens that the model will cache."""
    lifetime: int

    async def create(self, body: Json, end: int) -> str:
        """Caches the tools and `messages[:end]`, and names the cache. Raises `CallFailure`."""

    async def delete(self, name: str) -> None: ...

    def use(self, body: Json, end: int, name: str) -> Json:
        """A copy of the body that reads the cache."""


def cache_method(endpoint: Endpoint, config: ContextCacheConfig) -> CacheMethod | None:
    """None for a provider that caches by itself."""
    model = endpoint.model.lower()
    if endpoint.base_url.endswith(GEMINI_PATH):
        return GeminiCache(endpoint, config)
    if "claude" in model:
        return Markers(config, hour=config.ttl_seconds >= _HOUR)
    if "qwen" in model and QWEN.serves(endpoint.base_url):
        return Markers(config, hour=False)
    return None


class Markers:
    """`cache_control` on the instruction and on the prefix's last text."""

    floor = 0

    def __init__(self, config: ContextCacheConfig, *, hour: bool) -> None:
        self.lifetime = min(config.ttl_seconds, _HOUR if hour else _MARKER_LIFETIME)
        self._marker = {"type": "ephemeral"} | ({"ttl": "1h"} if hour else {})

    async def create(self, body: Json, end: int) -> str:
        if not _markable(body["messages"], end):
            raise CallFailure("There is no instruction or history to mark yet.")
        return "cache_control"

    async def delete(self, name: str) -> None:
        """A marked prefix can only expire."""

    def use(self, body: Json, end: int, name: str) -> Json:
        messages = list(body["messages"])
        for index in _markable(messages, end):
            text = messages[index]["content"]
            block = {"type": "text", "text": text, "cache_control": self._marker}
            messages[index] = messages[index] | {"content": [block]}
        return body | {"messages": messages}


def _markable(messages: list[Json], end: int) -> set[int]:
    texts = (i for i in reversed(range(end)) if isinstance(messages[i]["content"], str))
    last = next(texts, None)
    if last is None:
        return set()
    return {0, last} if messages[0]["role"] == "system" else {last}


class GeminiCache:
    """A `cachedContents` resource, made through Google's own API beside the compatible one."""

    def __init__(self, endpoint: Endpoint, config: ContextCacheConfig) -> None:
        self._endpoint = endpoint
        self._model = endpoint.model.removeprefix("models/")
        self._root = endpoint.base_url.removesuffix("/openai")
        options = config.create_http_options
        self._timeout = options.timeout / 1000 if options and options.timeout else _CREATION_TIMEOUT
        self.floor = 2048 if self._model.startswith("gemini-2.5") else 4096
        self.lifetime = config.ttl_seconds

    async def create(self, body: Json, end: int) -> str:
        resource = _native_prompt(body["messages"][:end], body.get("tools", []))
        resource |= {"model": f"models/{self._model}", "ttl": f"{self.lifetime}s"}
        created = await self._send("cachedContents", resource)
        name = created.get("name") if isinstance(created, dict) else None
        if not isinstance(name, str):
            raise CallFailure(f"The reply names no cache: {json.dumps(created)}")
        return name

    async def delete(self, name: str) -> None:
        if not name.startswith("cachedContents/"):
            return
        try:
            await self._send(name, None)
        except CallFailure as failure:
            logger.warning("%s was not deleted, and will expire by itself: %s", name, failure)

    def use(self, body: Json, end: int, name: str) -> Json:
        """Gemini refuses a request that repeats the instruction or the tools of its cache."""
        rest = without(body, "tools") | {"messages": body["messages"][end:]}
        return merged(rest, {"extra_body": {"google": {"cached_content": name}}})

    async def _send(self, path: str, body: Json | None) -> object:
        from .transport import request_json  # Loads the SDK.

        return await request_json(
            self._endpoint,
            "post" if body else "delete",
            f"{self._root}/{path}",
            body=body,
            timeout=self._timeout,
            key_header="x-goog-api-key",
        )


def _native_prompt(messages: list[Json], tools: list[Json]) -> Json:
    """The same prompt in the shapes of Google's own API."""
    prompt: Json = {}
    contents: list[Json] = []
    names: dict[str, str] = {}
    previous_role = None
    for message in messages:
        role = message["role"]
        parts = _native_parts(message, names)
        if role == "system":
            prompt["systemInstruction"] = {"parts": parts}
        elif role == previous_role == "tool":
            contents[-1]["parts"] += parts
        else:
            contents.append({"role": "model" if role == "assistant" else "user", "parts": parts})
        previous_role = role
    if contents:
        prompt["contents"] = contents
    if tools:
        declarations = [
            {
                "name": f["name"],
                "description": f["description"],
                "parametersJsonSchema": f["parameters"],
            }
            for f in (tool["function"] for tool in tools)
        ]
        prompt["tools"] = [{"functionDeclarations": declarations}]
    return prompt


def _native_parts(message: Json, names: dict[str, str]) -> list[Json]:
    content = message["content"] or []
    if message["role"] == "tool":
        name = names.get(message["tool_call_id"], "")
        return [{"functionResponse": {"name": name, "response": {"result": message_text(message)}}}]
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    parts = list(map(_native_block, blocks))
    for call in message.get("tool_calls", ()):
        name = names[call["id"]] = call["function"]["name"]
        args = json.loads(call["function"]["arguments"])
        parts.append({"functionCall": {"name": name, "args": args}})
        if signature := call.get("extra_content", {}).get("google", {}).get("thought_signature"):
            parts[-1]["thoughtSignature"] = signature
    return parts


def _native_block(block: Json) -> Json:
    if block["type"] == "text":
        return {"text": block["text"]}
    url = block["image_url"]["url"] if "image_url" in block else block["file"]["file_data"]
    mime_type, inline, data = url.removeprefix("data:").partition(";base64,")
    return (
        {"inlineData": {"mimeType": mime_type, "data": data}}
        if inline
        else {"fileData": {"fileUri": url}}
    )
