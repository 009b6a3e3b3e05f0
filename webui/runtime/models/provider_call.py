"""One model call, from its first attempt to its reply or its error."""

import asyncio
import random
import re
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing

from webui.base.errors import (
    BadRequestError,
    EndpointError,
    ModelError,
    ModelNotFoundError,
    RateLimitError,
)
from webui.dialects import CHAT, Json
from webui.dialects.draft import ReplyDraft
from webui.dialects.failures import CallFailure, explain
from webui.log import Notice, Retry
from webui.log.response import LlmResponse

from ..types import Content, Part
from . import transport
from .adaptations import DROP_CACHE_MARKERS, DROP_STOP, Adaptation, adaptation_for, learn, learnt
from .cache import ContextCache
from .listening import read_stream
from .llm_request import LlmRequest, ModelFault
from .pacing import pace
from .settings import Endpoint, ModelSettings
from .wire import attachment_problems, message_text, request_body

_FIRST_WAIT = 0.5
_LONGEST_BACK_OFF = 30.0
_LONGEST_WAIT = 300.0
"""A provider that asks for more is not waited for: the user should hear of it."""
_TRUSTED_HINTS = 2
"""Kimi keeps saying "after 1 seconds" for a whole minute, so later hints are only a minimum."""
_INJECTED_WAIT = 1.0
_INJECTED_RETRIES = 3
"""Enough to watch a countdown; a fault that is always injected then fails in seconds."""
_MOST_CHARACTERS_A_TOKEN = 7
"""English has about 4. A prompt that seems to have more was cut short."""

_STREAMING: Json = {"stream": True, "stream_options": {"include_usage": True}}
_LOST_CACHE = re.compile(r"cached?[_ ]?content", re.IGNORECASE)


class ProviderCall:
    def __init__(
        self, request: LlmRequest, endpoint: Endpoint, settings: ModelSettings, *, adapt: bool
    ) -> None:
        self._request = request
        self._endpoint = endpoint
        self._settings = settings
        self._adapt = adapt
        self._uncached: Json = request_body(request) | {"model": endpoint.model} | _STREAMING
        if settings.temperature is not None:
            self._uncached.setdefault("temperature", settings.temperature)
        self._body = self._uncached
        self._cache = ContextCache(request, endpoint, self._uncached)
        self._adaptations: dict[Adaptation, str] = {}
        """Those made in this call. They are remembered once they have led to a reply."""
        self._retries = 0

    async def run(self, *, stream: bool) -> AsyncGenerator[LlmResponse, None]:
        call = self._request.call
        call.request, call.attempts = self._body, 0
        await self._prepare()
        while True:
            reply = CHAT.new_draft()
            fault = await self._next_fault()
            call.request, call.cache = self._body, self._cache.decision
            call.attempts += 1
            try:
                async with aclosing(self._attempt(reply, fault)) as parts:
                    async for part in parts:
                        if stream:
                            content = Content(role="model", parts=[part])
                            yield LlmResponse(content=content, partial=True)
                if reply.stopped_in_reasoning and "stop" in self._body and self._adapt:
                    failure = CallFailure("A stop sequence ended the reply inside its reasoning.")
                    await self._make(DROP_STOP, failure)
                    continue
                response = reply.response(self._call_ids())
                break
            except CallFailure as failure:
                call.add_failed_usage(reply.usage)
                await self._recover(failure)
            except ModelError:
                call.add_failed_usage(reply.usage)
                raise
        for notice in reply.notices:
            await self._request.report(notice)
        learn(self._endpoint, self._adaptations)
        await self._notice_truncation(reply)
        response.cache_metadata = self._cache.metadata
        yield response

    async def _prepare(self) -> None:
        request = self._request
        for content in request.contents[-1:]:
            for problem in attachment_problems(content):
                await request.report(Notice(code="attachment_not_sent", message=problem))
        self._body = await self._cache.prepare()
        opens_session = request.cache_key is not None and request.previous_reply is None
        for adaptation, words in self._known_adaptations().items():
            before = self._body
            self._apply(adaptation, words)
            if opens_session and self._body != before:
                await request.report(adaptation.note(self._endpoint.model, words))

    async def _next_fault(self) -> ModelFault | None:
        fault = self._request.fault() if self._request.fault else None
        if fault == "temperature" and "temperature" not in self._body:
            if self._request.call.attempts == 0:
                message = "The injected fault had nothing to refuse: no temperature was sent."
                await self._request.report(Notice(code="fault_not_applied", message=message))
            return None
        return fault

    async def _attempt(
        self, reply: ReplyDraft, fault: ModelFault | None
    ) -> AsyncGenerator[Part, None]:
        if fault in ("rate_limit", "temperature"):
            raise _injected(fault)
        if self._settings.rpm:
            await pace(self._endpoint, self._settings.rpm, self._request.report)
        call, timeout = self._request.call, self._settings.timeout
        call.time_to_first_token, started = None, time.monotonic()
        source = transport.stream_completion(self._endpoint, self._body, timeout, self._retries)
        async with aclosing(source), aclosing(read_stream(source, reply, timeout)) as chunks:
            async for parts in chunks:
                if call.time_to_first_token is None and reply.has_begun:
                    call.time_to_first_token = time.monotonic() - started
                for part in parts:
                    yield part
                if fault and reply.has_begun:
                    raise _injected(fault)

    async def _recover(self, failure: CallFailure) -> None:
        """Returns when another attempt is worth making. Otherwise raises the typed error."""
        if self._cache.decision.cache_name and _LOST_CACHE.search(failure.words):
            self._cache.give_up(failure.words)
            self._body = self._uncached
            for made in self._known_adaptations():
                self._body = made.apply(self._body)
            return
        adaptation = adaptation_for(failure, self._body) if self._adapt else None
        if adaptation and adaptation not in self._adaptations:
            await self._make(adaptation, failure)
            return
        if self._retries and failure.error_type is EndpointError and failure.status is None:
            failure.cause = "connection"  # The address was right a moment ago.
        limit = self._settings.max_retries
        limit = min(limit, _INJECTED_RETRIES) if failure.injected else limit
        wait, call = self._wait_after(failure), self._request.call
        if failure.cause is None or self._retries >= limit or wait > _LONGEST_WAIT:
            call.origin = "injected" if failure.injected else call.origin
            raise self._explain(failure) from None
        note = Retry(
            cause=failure.cause,
            message=failure.words,
            status=failure.status,
            attempt=call.attempts,
            max_attempts=call.attempts + limit - self._retries,
            wait=wait,
            injected=failure.injected,
        )
        self._retries += 1
        await self._request.report(note)
        await asyncio.sleep(wait)

    def _explain(self, failure: CallFailure) -> ModelError:
        endpoint, configured = self._endpoint, self._settings.model
        url = "the demo provider" if endpoint.scripted else endpoint.base_url
        error = explain(
            failure,
            url=url,
            model=endpoint.model,
            attempts=self._request.call.attempts,
            has_key=bool(endpoint.api_key),
        )
        if isinstance(error, ModelNotFoundError) and configured not in (None, endpoint.model):
            error.configured_model = configured
            error.remedy = (
                f"Use the configured model with --model {configured}, or change the agent's."
            )
            if endpoint.model.startswith("gemini-"):
                error.remedy += " To reach Google, set GEMINI_API_KEY."
        return error

    def _wait_after(self, failure: CallFailure) -> float:
        if failure.injected:
            return _INJECTED_WAIT
        if failure.wait is not None and self._retries < _TRUSTED_HINTS:
            return failure.wait
        back_off: float = min(_FIRST_WAIT * 2 ** min(self._retries, 16), _LONGEST_BACK_OFF)
        # The spread keeps sessions that failed together from returning together.
        return max(failure.wait or 0, back_off * random.uniform(1, 1.1))

    async def _make(self, adaptation: Adaptation, failure: CallFailure) -> None:
        self._apply(adaptation, failure.words)
        if not failure.injected:
            self._adaptations[adaptation] = failure.words
        note = adaptation.note(self._endpoint.model, failure.words, injected=failure.injected)
        await self._request.report(note)

    def _known_adaptations(self) -> dict[Adaptation, str]:
        return learnt(self._endpoint) | self._adaptations if self._adapt else {}

    def _apply(self, adaptation: Adaptation, words: str) -> None:
        self._body = adaptation.apply(self._body)
        if adaptation is DROP_CACHE_MARKERS and self._cache.decision.cache_name:
            self._cache.give_up(words)

    def _call_ids(self) -> set[str]:
        return {m["tool_call_id"] for m in self._uncached["messages"] if m["role"] == "tool"}

    async def _notice_truncation(self, reply: ReplyDraft) -> None:
        """Ollama drops the start of a prompt that is too long, and says nothing."""
        read = reply.usage.prompt_token_count if reply.usage else None
        if reply.server != "fp_ollama" or not read:
            return
        messages: list[Json] = self._body["messages"]
        sent = sum(len(message_text(message)) for message in messages)
        if sent > read * _MOST_CHARACTERS_A_TOKEN:
            message = (
                f"Ollama read {read:,} tokens of a prompt of about {sent // 4:,}, so it has "
                "probably dropped the rest. Raise OLLAMA_CONTEXT_LENGTH, or compact earlier."
            )
            await self._request.report(Notice(code="prompt_truncated", message=message))


def _injected(fault: ModelFault) -> CallFailure:
    if fault == "rate_limit":
        words = "Rate limit reached (an injected fault)."
        failure = CallFailure(words, status=429, cause="rate_limit", error_type=RateLimitError)
    elif fault == "temperature":
        words = "This model does not accept a temperature (an injected fault)."
        failure = CallFailure(words, status=400, error_type=BadRequestError)
    else:
        failure = CallFailure("The stream was cut (an injected fault).", cause="broken_stream")
    failure.injected = True
    return failure
