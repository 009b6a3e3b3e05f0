"""Tries a model out, in a conversation of two calls."""

import re
from collections.abc import AsyncIterator, Collection, Iterator
from dataclasses import dataclass, field, replace

from webui.base import errors
from webui.log import Note, Notice, ParameterAdapted
from webui.log.content import Content, FunctionResponse, Part
from webui.runtime.models import LlmRequest, LlmResponse, ModelSettings, OpenAILlm, use_settings
from webui.runtime.models.call_context import CallContext, use_call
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
_ORDER = Content.from_text('Call the tool get_weather now, with the city "Berlin". Write no text.')
_ABOUT_TOOLS = re.compile(r"(?<![\w/.-])tool|function.call|call a function", re.IGNORECASE)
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


async def check_model(
    endpoint: Endpoint,
    settings: ModelSettings,
    llm: OpenAILlm | None = None,
    tool_users: Collection[str] = (),
) -> AsyncIterator[Finding]:
    """`llm` is what leads to the endpoint. `tool_users` are the apps that need its tool calls."""
    if llm is None:
        llm = OpenAILlm(model=endpoint.model, base_url=endpoint.base_url, api_key=endpoint.api_key)
    trial = _Trial(llm, settings)
    try:
        first = await trial.begin(insist=bool(tool_users))
    except errors.TurnscopeError as error:
        async for finding in _diagnose(error, endpoint):
            yield finding
        return
    yield ok("address", "address", url=endpoint.base_url)
    yield ok("key", "key" if endpoint.api_key else "no_key")
    yield ok("model", "model", model=endpoint.model)
    for finding in trial.parameter_findings():
        yield finding
    yield _tools_finding(first, trial.tools_refusal, tool_users)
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

    llm: OpenAILlm
    settings: ModelSettings
    question: Content = field(default_factory=lambda: _QUESTION)
    notes: list[Note] = field(default_factory=list)
    tools_refusal: str | None = None
    streamed: bool = False

    async def begin(self, *, insist: bool) -> LlmResponse:
        """With `insist`, a model that answers in text gets a second, plainer request."""
        try:
            reply = await self._ask([self.question])
            if insist and not _results_for(reply):
                self.question = _ORDER
                reply = await self._ask([self.question])
        except errors.ModelError as error:
            is_refusal = error.status or isinstance(error, errors.NoAnswerError)
            if not (is_refusal and _ABOUT_TOOLS.search(error.message)):
                raise
            self.tools_refusal = error.message
            reply = await self._ask([self.question])
        return reply

    async def follow_up(self, first: LlmResponse) -> LlmResponse:
        assert first.content
        parts = _results_for(first) or [Part(text="Count from one to five.")]
        return await self._ask([self.question, first.content, Content(role="user", parts=parts)])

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
        request = LlmRequest(contents=contents, config=config, cache_key="doctor")
        # No retries and no pacing: a fault should show at once, and three calls fit any plan.
        with (
            use_settings(replace(self.settings, rpm=None)),
            use_call(CallContext(report=self._keep)),
        ):
            llm = self.llm.model_copy(update={"max_retries": 0})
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


def _tools_finding(reply: LlmResponse, refusal: str | None, users: Collection[str]) -> Finding:
    if not refusal and _results_for(reply):
        return ok("tools", "tools")
    if users:
        values: dict[str, object] = {"apps": ", ".join(users), "text": refusal}
        return Finding("fault", "tools", "tools_lacking" if refusal else "tools_ignored", values)
    return (
        note("tools", "tools_refused", text=refusal) if refusal else note("tools", "tools_unused")
    )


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
