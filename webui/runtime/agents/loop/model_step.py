"""An agent's model call, with its callbacks and the record of how it went."""

from __future__ import annotations

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import TYPE_CHECKING, Any

from webui.log import Event, Failure, ModelCall, Note, Notice, Retry
from webui.log.drafts import StreamedText
from webui.log.event import new_id

from ...context import Context, StreamingMode
from ...models import LlmRequest, LlmResponse
from ...models.call_context import CallContext
from ...plugins.chain import first_result
from ...types import Content
from .generation import generate, require_answer

if TYPE_CHECKING:
    from ..llm_agent import LlmAgent


class ModelStep:
    """Iterate `stream`, then read `reply`. If that raises, ask `recover`, then `error_event`."""

    reply: Event

    def __init__(
        self, agent: LlmAgent, context: Context, request: LlmRequest, record: ModelCall
    ) -> None:
        self._agent = agent
        self._context = context
        self._ctx = context.get_invocation_context()
        self._request = request
        self._event_id = new_id()
        self._streamed = StreamedText()
        self.model_failed = False
        """True if the error came from the model, and not from a callback."""
        self._call = CallContext(record, self._report)

    async def stream(self) -> AsyncGenerator[Event, None]:
        ctx, request = self._ctx, self._request
        if self._is_hooked("before_model"):
            request.contents = [content.model_copy(deep=True) for content in request.contents]
            request.config = request.config.model_copy(deep=True)
        if stand_in := await self._hook("before_model", llm_request=request):
            self.reply = self._to_event(require_answer(stand_in, self._call.record))
            self.reply.actions = self._context.collect_actions()
            return
        ctx.turn.count_model_call()
        llm = ctx.turn.plugins.wrap_model(self._context, self._agent.canonical_model)
        wants_partials = ctx.run_config.streaming_mode is StreamingMode.SSE
        ctx.turn.in_progress[self] = ctx.branch
        try:
            responses = generate(llm, request, self._call, stream=wants_partials)
            async with aclosing(responses):
                async for response in responses:
                    if response.partial:
                        self._streamed.add(response.content)
                        yield await self._partial_event(response)
        except Exception:
            self.model_failed = True
            del ctx.turn.in_progress[self]
            raise
        await self._finish(response)
        del ctx.turn.in_progress[self]

    async def recover(self, error: Exception) -> bool:
        """Whether a callback gave a reply in place of the error."""
        stand_in = await self._hook("on_model_error", llm_request=self._request, error=error)
        if stand_in is None:
            return False
        failure = Failure.from_exception(error)
        message = f"A callback replied in place of {failure.error_type}: {failure.message}"
        await self._ctx.note(Notice(code="model_error_recovered", message=message))
        call = self._call.record
        call.origin = "edited"
        await self._finish(stand_in)
        self.reply.usage_metadata = self.reply.usage_metadata or call.take_failed_usage()
        return True

    def error_event(self, error: Exception) -> Event | None:
        self._ctx.turn.in_progress.pop(self, None)
        event = self._ctx.error_event(error)
        if event and (failure := event.turnscope.failure):
            event.id = self._event_id
            failure.partial_text = (self._streamed.content() or Content()).text or None
            call = self._call.record
            if call.request is not None:
                event.turnscope.model_call = call
            event.usage_metadata = call.take_failed_usage()
        return event

    async def _finish(self, response: LlmResponse) -> None:
        call, said = self._call.record, response
        if self._is_hooked("after_model"):
            response = said.model_copy(deep=True)
            try:
                response = await self._hook("after_model", llm_response=response) or response
            except Exception:
                call.add_failed_usage(said.usage_metadata)
                raise
            if response.content != said.content:
                call.reply = said.content
        self.reply = self._to_event(response)
        self.reply.usage_metadata = response.usage_metadata or said.usage_metadata
        self.reply.actions = self._context.collect_actions()
        self.reply.turnscope.model_call = call
        self.reply.turnscope.cut = said.turnscope.cut
        self.reply.turnscope.cache_writes = said.turnscope.cache_writes

    async def _partial_event(self, response: LlmResponse) -> Event:
        if self._is_hooked("after_model"):
            response = await self._hook("after_model", llm_response=response) or response
        return self._ctx.new_event(id=self._event_id, partial=True, content=response.content)

    def _to_event(self, response: LlmResponse) -> Event:
        fields = {name: value for name, value in response if name != "turnscope"}
        if response.content:
            # A copy, since a scripted model may give the same object twice.
            fields["content"] = response.content.model_copy(deep=True, update={"role": "model"})
        return self._ctx.new_event(**fields, id=self._event_id)

    async def store_cut_short(self) -> None:
        if self._call.is_held:
            return
        content = self._streamed.content()
        event = self._ctx.new_event(id=self._event_id, interrupted=True, content=content)
        if content is None:
            event.turnscope.hidden = True
        event.turnscope.cut = "stopped"
        event.turnscope.model_call = self._call.record
        await self._ctx.record(event)

    async def _report(self, note: Note) -> None:
        if isinstance(note, Retry):
            # A new id, so that a client does not join the next attempt's text to this one's.
            self._event_id, self._streamed = new_id(), StreamedText()
        await self._ctx.note(note)

    def _is_hooked(self, hook: str) -> bool:
        own = getattr(self._agent, f"{hook}_callback")
        return bool(own) or self._ctx.turn.plugins.listens_to(hook)

    async def _hook(self, hook: str, **more: Any) -> LlmResponse | None:
        arguments = {"callback_context": self._context, **more}
        result: LlmResponse | None = await self._ctx.turn.plugins.first(hook, **arguments)
        own = getattr(self._agent, f"{hook}_callback")
        return result or await first_result(hook, own, **arguments)
