"""The interface of a model."""

from abc import abstractmethod
from collections.abc import AsyncGenerator

from webui.base.records import Options
from webui.log.response import LlmResponse

from .llm_request import LlmRequest


class BaseLlm(Options):
    """Subclass it to put any model behind an agent."""

    model: str

    @abstractmethod
    def generate_content_async(
        self, llm_request: LlmRequest, stream: bool = False
    ) -> AsyncGenerator[LlmResponse, None]:
        """Yields partial responses if `stream` is true, then the whole reply. Raises on failure."""
