"""One call to a model, for an agent or for a summary."""

import time
from collections.abc import AsyncGenerator
from contextlib import aclosing

from webui.base.errors import ModelError, NoAnswerError
from webui.log import ModelCall

from ...models import BaseLlm, LlmRequest, LlmResponse
from ...models.rebuilt import rebuilt_body
from ...types import FinishReason


async def generate(
    llm: BaseLlm, request: LlmRequest, *, stream: bool
) -> AsyncGenerator[LlmResponse, None]:
    """Yields the partial responses, then the whole reply. Holds any model to our own rules."""
    call, started = request.call, time.perf_counter()
    call.model = llm.model or call.model
    # A custom model may edit its newest message. Copying all would cost more at every turn.
    request.contents[-1:] = [content.model_copy(deep=True) for content in request.contents[-1:]]
    reply = None
    try:
        async with aclosing(llm.generate_content_async(request, stream=stream)) as responses:
            async for response in responses:
                if not response.partial:
                    reply = response
                    continue
                if call.time_to_first_token is None:
                    call.time_to_first_token = time.perf_counter() - started
                yield response
    finally:
        finish_call(request, started)
    yield require_answer(reply, call)


def finish_call(request: LlmRequest, started: float) -> None:
    request.call.duration = time.perf_counter() - started
    if request.call.request is None:
        request.call.request = rebuilt_body(request)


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
