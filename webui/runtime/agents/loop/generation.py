"""One call to a model, for an agent or for a summary."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from webui.base.errors import ModelError, NoAnswerError
from webui.log import ModelCall

from ...models import BaseLlm, LlmRequest, LlmResponse
from ...models.call_context import CallContext, use_call
from ...models.rebuilt import rebuilt_body
from ...types import FinishReason


async def generate(
    llm: BaseLlm, request: LlmRequest, context: CallContext, *, stream: bool
) -> AsyncGenerator[LlmResponse, None]:
    """Yields the partial responses, then the whole reply. Holds any model to our own rules."""
    call = context.record
    call.model = llm.model or call.model
    # A custom model may edit its newest message. Copying all would cost more at every turn.
    request.contents[-1:] = [content.model_copy(deep=True) for content in request.contents[-1:]]
    reply = None
    context.start()
    try:
        async with aclosing(llm.generate_content_async(request, stream=stream)) as responses:
            while (response := await _next_response(responses, context)) is not None:
                if not response.partial:
                    reply = response
                    continue
                context.note_token()
                yield response
    finally:
        context.note_end(lambda: rebuilt_body(request))
    yield require_answer(reply, call)


async def _next_response(
    responses: AsyncGenerator[LlmResponse, None], context: CallContext
) -> LlmResponse | None:
    """The context is current only while the model runs, so that it never leaks past a `yield`."""
    with use_call(context):
        return await anext(responses, None)


def require_answer(reply: LlmResponse | None, call: ModelCall) -> LlmResponse:
    name = call.model or "The model"
    if reply is None:
        raise NoAnswerError(f"{name} ended without a whole reply.", remedy="Try again.")
    if reply.error_code:
        call.add_failed_usage(reply.usage_metadata)
        raise ModelError(f"{name} reported {reply.error_code}: {reply.error_message}")
    parts = reply.content.parts if reply.content else []
    if not any(part.text is None or (part.text.strip() and not part.thought) for part in parts):
        call.add_failed_usage(reply.usage_metadata)
        call.failed_reasoning = (reply.content and reply.content.reasoning) or None
        raise NoAnswerError(f"{name} gave a blank reply.", remedy="Try again.")
    if reply.finish_reason == FinishReason.MAX_TOKENS:
        reply.turnscope.cut = "length"
    return reply
