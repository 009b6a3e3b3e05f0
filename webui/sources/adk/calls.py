"""What is seen of one model call and of one tool call, until ADK stores its event."""

import json
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from google.adk.models import BaseLlm
from google.adk.models.llm_request import LlmRequest
from google.genai import types as adk_types

from webui.base.keys import remember_key
from webui.log import ModelCall, Observation, Retry
from webui.log.history import Speaker
from webui.runtime import models, types
from webui.runtime.context.invocation import redacted_failure
from webui.runtime.models.wire import request_body
from webui.runtime.tools.results import storable

from .translation import from_adk, json_of

_CHAT_PATH = "/chat/completions"
_KEY_HEADERS = ("authorization", "api-key", "x-api-key", "x-goog-api-key")
_PARAMETERS = ("temperature", "top_p", "max_output_tokens", "stop_sequences", "seed")


class ModelCallWatch:
    """A listener of the wire."""

    def __init__(
        self, request: LlmRequest | None, on_retry: Callable[[Retry], Awaitable[None]]
    ) -> None:
        self.record = ModelCall(model=(request.model if request else None) or "")
        self.error: Exception | None = None
        self._request = request
        self._on_retry = on_retry
        self._started = time.monotonic()
        self._last_reply: tuple[int, float] | None = None

    @property
    def is_over(self) -> bool:
        return self.record.duration is not None

    @property
    def was_made(self) -> bool:
        """False so far, and for ever if a callback has answered in the model's place."""
        return any((self.is_over, self.record.base_url, self.record.time_to_first_token))

    def streamed(self) -> None:
        if self.record.time_to_first_token is None:
            self.record.time_to_first_token = time.monotonic() - self._started

    def finish(self) -> None:
        if self.is_over:
            return
        self.record.duration = time.monotonic() - self._started
        if self.record.request is None and self._request:
            self.record.request = storable(_rebuilt(self._request))

    async def sending(self, request: Any) -> None:
        for header in _KEY_HEADERS:
            remember_key(request.headers.get(header, "").removeprefix("Bearer "))
        if self.is_over or not request.url.path.endswith(_CHAT_PATH):
            return
        if self.record.base_url:
            await self._on_retry(self._retry())
            self.record.attempts += 1
        self._last_reply = None
        address = request.url.copy_with(userinfo=b"", query=None)
        self.record.base_url = models.redact(str(address).removesuffix(_CHAT_PATH))
        self.record.request = storable(json.loads(await request.aread()))
        self.record.model = self.record.request.get("model") or self.record.model

    def received(self, response: Any) -> None:
        self._last_reply = response.status_code, time.time()

    def _retry(self) -> Retry:
        """The model class retries by itself, so its wait is known only once it is over."""
        status, failed_at = self._last_reply or (None, time.time())
        cause: Literal["connection", "rate_limit", "server_error"] = (
            "connection" if status is None else "rate_limit" if status == 429 else "server_error"
        )
        return Retry(
            cause=cause,
            message=f"HTTP {status}" if status else "No response.",
            status=status,
            attempt=self.record.attempts,
            max_attempts=self.record.attempts + 1,
            timestamp=failed_at,
            wait=time.time() - failed_at,
        )


def _rebuilt(request: LlmRequest) -> dict[str, Any]:
    """The request in the chat-completions form, which every view reads."""
    config = request.config
    tools = [tool for tool in config.tools or () if isinstance(tool, adk_types.Tool)]
    functions = [
        types.FunctionDeclaration(
            name=each.name or "",
            description=each.description or "",
            parameters_json_schema=_parameters(each),
        )
        for tool in tools
        for each in tool.function_declarations or ()
    ]
    ours = models.LlmRequest(
        model=request.model,
        contents=[from_adk(types.Content, content) for content in request.contents],
        config=types.GenerateContentConfig(
            system_instruction=text_of(config.system_instruction),
            tools=[types.Tool(function_declarations=functions)],
            **{name: getattr(config, name) for name in _PARAMETERS},
        ),
    )
    return request_body(ours)


def _parameters(function: adk_types.FunctionDeclaration) -> Any:
    schema = function.parameters
    return function.parameters_json_schema or (json_of(schema.json_schema) if schema else None)


def text_of(content: object) -> str:
    """The text of any of the forms that ADK takes for an instruction."""
    if isinstance(content, adk_types.Content):
        content = content.parts
    if isinstance(content, list):
        return "\n".join(map(text_of, content))
    text = content.text if isinstance(content, adk_types.Part) else content
    return text if isinstance(text, str) else ""


def result_text(llm: BaseLlm | None, response: dict[str, Any]) -> str:
    """A result as the model class writes it. ADK's OpenAI classes escape all that is not ASCII."""
    escapes = any(
        cls.__module__.startswith("google.adk.integrations.openai") for cls in type(llm).__mro__
    )
    return json.dumps(response, ensure_ascii=escapes)


@dataclass(kw_only=True)
class ToolCallWatch:
    name: str
    args: dict[str, Any]
    speaker: Speaker
    is_agent: bool
    returns_nothing: bool
    started: float = field(default_factory=time.monotonic)
    duration: float | None = None
    error: Exception | None = None

    def finish(self) -> None:
        if self.duration is None:
            self.duration = time.monotonic() - self.started

    def describe(self, observation: Observation) -> None:
        observation.args = storable(self.args)
        observation.duration = self.duration
        observation.from_agent = self.is_agent or None
        if self.returns_nothing and observation.outcome == "empty":
            observation.outcome, observation.reason = "ok", None
        if self.error:
            observation.outcome, observation.reason = "error", "raised"
            observation.traceback = redacted_failure(self.error).traceback
