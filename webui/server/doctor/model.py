"""Tries a model out, in a conversation of two calls."""

from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass, field

from webui.base import errors
from webui.log import Note, Notice, ParameterAdapted
from webui.log.content import Content, FunctionResponse, Part
from webui.runtime.models import LlmRequest, LlmResponse, ModelSettings, OpenAILlm, use_settings
from webui.runtime.models.listing import list_models, nearest_names
from webui.runtime.models.settings import Endpoint
from webui.runtime.models.transport import announced_limits
from webui.runtime.types import FunctionDeclaration, GenerateContentConfig, Tool

from .finding import Finding, fault, note, ok

_INSTRUCTION = "This line only lengthens the prompt, so that it can be cached.\n" * 90 + (
    "You are a helpful assistant. Answer in one short sentence."
)
"""Over 1,024 tokens, which is the least that most providers cache."""

_QUESTION = Content.from_text("Get the current weather for Berlin.")
_WEATHER = FunctionDeclaration(
    name="get_weather",
    description="Get the current weather for a city.",
    parameters_json_schema={
        "type": "object",
        "properties": {"city": {"type": "string"}},
        "required": ["city"],
    },
)

_CHECK_THAT_FAILS: dict[type[Exception], str] = {
    errors.EndpointError: "address",
    errors.AuthenticationError: "key",
    errors.QuotaError: "key",
    errors.ModelNotFoundError: "model",
    errors.RateLimitError: "rate",
}


async def check_model(endpoint: Endpoint, settings: ModelSettings) -> AsyncIterator[Finding]:
    trial = _Trial(endpoint, settings)
    try:
        first = await trial.begin()
    except errors.TurnscopeError as error:
        async for finding in _diagnose(error, endpoint):
            yield finding
        return
    yield ok("address", "address", url=endpoint.base_url)
    yield ok("key", "key" if endpoint.api_key else "no_key")
    yield ok("model", "model", model=endpoint.model)
    for finding in trial.parameter_findings():
        yield finding
    if trial.tools_refusal:
        yield note("tools", "tools_refused", text=trial.tools_refusal)
    else:
        yield ok("tools", "tools") if _results_for(first) else note("tools", "tools_unused")
    try:
        second = await trial.follow_up(first)
    except errors.RateLimitError as error:
        yield note("rate", "rate_limited", text=error.message)
    except errors.ModelError as error:
        yield fault("reply", error)
    else:
        yield ok("streaming", "streaming") if trial.streamed else note("streaming", "one_piece")
        yield _cache_finding(second)
        yield _rate_finding(endpoint, settings)


async def _diagnose(error: errors.TurnscopeError, endpoint: Endpoint) -> AsyncIterator[Finding]:
    check = _CHECK_THAT_FAILS.get(type(error), "reply")
    if check in ("key", "model", "rate"):
        yield ok("address", "address", url=endpoint.base_url)
    yield fault(check, error)
    if check != "model":
        return
    try:
        names = await list_models(endpoint)
    except errors.ModelError as listing_error:
        yield note("model", "no_listing", text=listing_error.message)
    else:
        nearest = nearest_names(endpoint.model, names)
        yield note("model", "listing", count=len(names), names=", ".join(nearest) or "—")


@dataclass
class _Trial:
    """A short conversation, through the same client as an agent's."""

    endpoint: Endpoint
    settings: ModelSettings
    notes: list[Note] = field(default_factory=list)
    tools_refusal: str | None = None
    streamed: bool = False

    async def begin(self) -> LlmResponse:
        try:
            return await self._ask([_QUESTION])
        except errors.ModelError as error:
            if error.status is None or "tool" not in error.message.lower():
                raise
            self.tools_refusal = error.message
            return await self._ask([_QUESTION])

    async def follow_up(self, first: LlmResponse) -> LlmResponse:
        assert first.content
        parts = _results_for(first) or [Part(text="Count from one to five.")]
        return await self._ask([_QUESTION, first.content, Content(role="user", parts=parts)])

    def parameter_findings(self) -> Iterator[Finding]:
        refused = {n.parameter: n.message for n in self.notes if isinstance(n, ParameterAdapted)}
        if "temperature" in refused:
            yield note("temperature", "temperature_refused", text=refused.pop("temperature"))
        else:
            yield ok("temperature", "temperature", value=self.settings.temperature or 0)
        for parameter, words in refused.items():
            yield note("reply", "parameter_refused", parameter=parameter, text=words)
        for each in self.notes:
            if isinstance(each, Notice):
                yield note("reply", "quoted", text=each.message)

    async def _ask(self, contents: list[Content]) -> LlmResponse:
        config = GenerateContentConfig(
            system_instruction=_INSTRUCTION,
            temperature=self.settings.temperature or 0,
            tools=None if self.tools_refusal else [Tool(function_declarations=[_WEATHER])],
        )
        # With a cache key, a refusal that the client already knows of is noted again.
        request = LlmRequest(
            contents=contents, config=config, cache_key="doctor", report=self._keep
        )
        url, key, model = self.endpoint.base_url, self.endpoint.api_key, self.endpoint.model
        # No retries and no pacing: a fault should show at once, and three calls fit any plan.
        with use_settings(ModelSettings(timeout=self.settings.timeout, max_retries=0)):
            llm = OpenAILlm(model=model, base_url=url, api_key=key)
            responses = [each async for each in llm.generate_content_async(request, stream=True)]
        self.streamed = self.streamed or len(responses) > 2
        return responses[-1]

    async def _keep(self, note: Note) -> None:
        self.notes.append(note)


def _results_for(reply: LlmResponse) -> list[Part]:
    calls = (part.function_call for part in (reply.content.parts if reply.content else ()))
    weather = {"result": "Sunny, 21 degrees."}
    return [
        Part(function_response=FunctionResponse(id=call.id, name=call.name, response=weather))
        for call in calls
        if call
    ]


def _cache_finding(reply: LlmResponse) -> Finding:
    usage = reply.usage_metadata
    if usage is None or usage.prompt_token_count is None:
        return note("cache", "no_usage")
    cached = usage.cached_content_token_count
    if cached is None:
        return note("cache", "no_cache_count")
    counts = {"cached": cached, "prompt": usage.prompt_token_count}
    return ok("cache", "cache_hit", **counts) if cached else note("cache", "cache_miss", **counts)


def _rate_finding(endpoint: Endpoint, settings: ModelSettings) -> Finding:
    if settings.rpm:
        return ok("rate", "rate_paced", rpm=f"{settings.rpm:g}")
    if limit := announced_limits.get(endpoint):
        return ok("rate", "rate_announced", limit=limit)
    return ok("rate", "rate_unknown")
