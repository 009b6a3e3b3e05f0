"""A model made from a function, for plugins that come between an agent and its model."""

from collections.abc import AsyncGenerator, Callable

from webui.runtime.models import BaseLlm, LlmRequest, LlmResponse

Replies = AsyncGenerator[LlmResponse, None]


class StandIn(BaseLlm):
    generate: Callable[[LlmRequest, bool], Replies]

    def generate_content_async(self, llm_request: LlmRequest, stream: bool = False) -> Replies:
        return self.generate(llm_request, stream)
