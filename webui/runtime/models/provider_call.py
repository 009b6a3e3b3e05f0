"""One model call, from its first attempt to its reply or its error."""

import asyncio
import random
import re
import time
from collections.abc import AsyncGenerator, Iterable
from contextlib import aclosing

from webui.base.errors import EndpointError, ModelError, ModelNotFoundError, NoAnswerError
from webui.dialects import Json
from webui.dialects.draft import ReplyDraft
from webui.dialects.failures import CallFailure
from webui.dialects.json_values import merged
from webui.dialects.request import message_text
from webui.log import Note, Notice, Retry
from webui.log.response import LlmResponse

from ..types import Content, Part
from . import transport
from .adaptations.adapter import Adapter
from .adaptations.table import DROP_CACHE_MARKERS, DROP_STOP, END_WITH_USER
from .cache import ContextCache
from .call_context import CallContext, ModelFault
from .injected import injected_failure
from .listening import read_stream
from .listing import list_models, nearest_names
from .llm_request import LlmRequest
from .pacing import pace
from .providers import GEMINI_PATH
from .reasoning import reasoning_fields
from .settings import Endpoint, ModelSettings
from .tool_names import ToolNames
from .tool_schemas import complete_schemas
from .wire import attachment_problems, request_body

_FIRST_WAIT = 0.5
_LONGEST_BACK_OFF = 30.0
_LONGEST_WAIT = 300.0
"""A provider that asks for more is not waited for: the user should hear of it."""
_TRUSTED_HINTS = 2
"""Kimi keeps saying "after 1 seconds" for a whole minute, so later hints are only a minimum."""
_INJECTED_WAIT = 1.0
_MOST_CHARACTERS_A_TOKEN = 7
"""English has about 4. A prompt that seems to have more was cut short."""

_STREAMING: Json = {"stream": True, "stream_options": {"include_usage": True}}
_LOST_CACHE = re.compile(r"cached?[_ ]?content", re.IGNORECASE)


class ProviderCall:
    def __init__(
        self,
        request: LlmRequest,
        context: CallContext,
        endpoint: Endpoint,
        settings: ModelSettings,
        *,
        extra_body: Json,
        adapt: bool,
    ) -> None:
        self._request = request
        self._context = context
        self._endpoint = endpoint
        self._settings = settings
        body = request_body(request) | {"model": endpoint.model} | _STREAMING
        if settings.temperature is not None:
            body.setdefault("temperature", settings.temperature)
        body |= reasoning_fields(
            endpoint, request.config.thinking_config, settings.reasoning_effort
        )
        self._names = ToolNames(body)
        body = complete_schemas(body if endpoint.scripted else self._names.rename(body))
        self._tools: list[Json] = [] if "response_format" in body else body.get("tools", [])
        """Those that the reply may call in its text. Under an output schema, JSON is the answer."""
        self._uncached = merged(body, extra_body)
        self._cache = ContextCache(request, endpoint, self._uncached)
        self._adapter = Adapter(endpoint, self._uncached, dialect=settings.dialect, adapt=adapt)
        self._retries = 0

    async def run(self, *, stream: bool) -> AsyncGenerator[LlmResponse, None]:
        call = self._context.record
        call.request, call.attempts = self._uncached, 0
        await self._prepare()
        while True:
            draft, body = self._adapter.dialect.new_draft(), self._adapter.body()
            fault = await self._next_fault(body)
            call.request, call.cache = body, self._cache.decision
            call.attempts += 1
            try:
                async with aclosing(self._attempt(body, draft, fault)) as parts:
                    async for part in parts:
                        if stream:
                            content = Content(role="model", parts=[part])
                            yield LlmResponse(content=content, partial=True)
                response = draft.response(self._call_ids(), self._tools)
                break
            except CallFailure as failure:
                call.add_failed_usage(draft.usage)
                await self._recover(failure)
            except NoAnswerError:
                call.add_failed_usage(draft.usage)
                if not await self._adapt_to_blank(draft):
                    call.failed_reasoning = draft.reasoning or None
                    raise
        await self._report(*self._adapter.succeed(), *draft.notices, *self._truncation(draft))
        if response.content:
            self._names.restore(response.content)
        response.cache_metadata = self._cache.metadata
        yield response

    async def _report(self, *notes: Note) -> None:
        for note in notes:
            await self._context.report(note)

    async def _prepare(self) -> None:
        request = self._request
        for problem in attachment_problems(request.contents):
            await self._report(Notice(code="attachment_not_sent", message=problem))
        self._adapter.original = await self._cache.prepare()
        self._check_cache_markers()
        last = request.previous_reply and request.previous_reply.turnscope.model_call
        is_new = not last or last.model != self._endpoint.model
        opens_session = request.cache_key is not None and is_new
        await self._report(*self._adapter.reminders(opens_session=opens_session))

    def _check_cache_markers(self) -> None:
        if self._cache.decision.cache_name and (
            words := self._adapter.words_for(DROP_CACHE_MARKERS)
        ):
            self._cache.give_up(words)

    async def _next_fault(self, body: Json) -> ModelFault | None:
        fault = next(self._context.faults, None)
        if fault == "temperature" and "temperature" not in body:
            if self._context.record.attempts == 0:
                message = "The injected fault had nothing to refuse: no temperature was sent."
                await self._report(Notice(code="fault_not_applied", message=message))
            return None
        return fault

    async def _attempt(
        self, body: Json, draft: ReplyDraft, fault: ModelFault | None
    ) -> AsyncGenerator[Part, None]:
        if fault in ("rate_limit", "temperature"):
            raise injected_failure(fault)
        if self._settings.rpm:
            await pace(self._endpoint, self._settings.rpm, self._context.report)
        call, timeout = self._context.record, self._settings.timeout
        call.time_to_first_token, started = None, time.monotonic()
        route = self._adapter.dialect.route
        source = transport.stream_reply(self._endpoint, route, body, timeout, self._retries)
        async with aclosing(source), aclosing(read_stream(source, draft, timeout)) as chunks:
            async for parts in chunks:
                if call.time_to_first_token is None and draft.has_begun:
                    call.time_to_first_token = time.monotonic() - started
                for part in parts:
                    yield part
                if fault and draft.has_begun:
                    raise injected_failure(fault)

    async def _adapt_to_blank(self, draft: ReplyDraft) -> bool:
        """Whether the request, and not the model, may have been to blame, and is now changed."""
        notes = None
        if draft.stopped_in_reasoning:
            failure = CallFailure("A stop sequence ended the reply inside its reasoning.")
            notes = self._adapter.make(DROP_STOP, failure)
        if notes is None and draft.finish_reason == "stop" and not draft.has_begun:
            failure = CallFailure("nothing, after a message of its own.")
            notes = self._adapter.make(END_WITH_USER, failure)
        await self._report(*notes or ())
        return notes is not None

    async def _recover(self, failure: CallFailure) -> None:
        """Returns when another attempt is worth making. Otherwise raises the typed error."""
        if self._cache.decision.cache_name and _LOST_CACHE.search(failure.words):
            self._cache.give_up(failure.words)
            self._adapter.original = self._uncached
            return
        if (notes := self._adapter.adapt_to(failure)) is not None:
            self._check_cache_markers()
            await self._report(*notes)
            return
        if self._retries and failure.error_type is EndpointError and failure.status is None:
            failure.cause = "connection"  # The address was right a moment ago.
        limit = min(self._settings.max_retries, failure.most_retries or self._settings.max_retries)
        wait, call = self._wait_after(failure), self._context.record
        if failure.cause is None or self._retries >= limit or wait > _LONGEST_WAIT:
            call.origin = "injected" if failure.injected else call.origin
            raise await self._explain(failure) from None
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
        await self._report(note)
        await asyncio.sleep(wait)

    def _wait_after(self, failure: CallFailure) -> float:
        if failure.injected:
            return _INJECTED_WAIT
        if failure.wait is not None and self._retries < _TRUSTED_HINTS:
            return failure.wait
        back_off: float = min(_FIRST_WAIT * 2 ** min(self._retries, 16), _LONGEST_BACK_OFF)
        # The spread keeps sessions that failed together from returning together.
        return max(failure.wait or 0, back_off * random.uniform(1, 1.1))

    async def _explain(self, failure: CallFailure) -> ModelError:
        endpoint, configured = self._endpoint, self._settings.model
        error = endpoint.explain(failure, self._context.record.attempts)
        if not isinstance(error, ModelNotFoundError):
            return error
        try:
            names = nearest_names(endpoint.model, await list_models(endpoint))
        except ModelError:
            names = []  # The usual remedy then points to `doctor`, which says why.
        if names:
            error.message += f" Models on offer there: {', '.join(names)}."
            error.remedy = "Name one of them, in LLM_MODEL_ID or in the agent."
        if configured not in (None, endpoint.model):
            error.configured_model, error.case = configured, "own_model"
            error.remedy = (
                f"Use the configured model with --model {configured}, or change the agent's."
            )
            if endpoint.model.startswith("gemini-") and not endpoint.base_url.endswith(GEMINI_PATH):
                error.remedy += " To reach Google, set GEMINI_API_KEY."
        return error

    def _call_ids(self) -> set[str]:
        return {m["tool_call_id"] for m in self._uncached["messages"] if m["role"] == "tool"}

    def _truncation(self, draft: ReplyDraft) -> Iterable[Notice]:
        """Ollama drops the start of a prompt that is too long, and says nothing."""
        read = draft.usage.prompt_token_count if draft.usage else None
        if draft.server != "fp_ollama" or not read:
            return
        sent = sum(len(message_text(message)) for message in self._uncached["messages"])
        if sent > read * _MOST_CHARACTERS_A_TOKEN:
            message = (
                f"Ollama read {read:,} tokens of a prompt of about {sent // 4:,}, so it has "
                "probably dropped the rest. Raise OLLAMA_CONTEXT_LENGTH, or compact earlier."
            )
            yield Notice(code="prompt_truncated", message=message)
