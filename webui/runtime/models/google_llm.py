"""ADK's class for Gemini."""

from typing import Any

from ..types import HttpRetryOptions
from .openai_llm import OpenAILlm


class Gemini(OpenAILlm):
    """The same as giving the model's name, but for `retry_options.attempts`."""

    retry_options: HttpRetryOptions | None = None

    def model_post_init(self, context: Any, /) -> None:
        super().model_post_init(context)
        if self.retry_options and self.retry_options.attempts is not None:
            self.max_retries = max(self.retry_options.attempts - 1, 0)
