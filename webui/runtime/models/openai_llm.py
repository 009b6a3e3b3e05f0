"""The model class: any OpenAI-compatible endpoint."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace

from pydantic import ConfigDict, Field, field_validator

from webui.base.keys import remember_key
from webui.log.response import LlmResponse

from .base_llm import BaseLlm
from .llm_request import LlmRequest
from .settings import Endpoint, ModelSettings, current_settings
from .values import read_key, read_url


class OpenAILlm(BaseLlm):
    """A model behind a chat-completions API. What is left unset comes from the settings."""

    model_config = ConfigDict(hide_input_in_errors=True)

    model: str = ""
    """Empty for the configured model."""
    base_url: str | None = None
    api_key: str | None = Field(default=None, repr=False, exclude=True)
    max_retries: int | None = Field(default=None, ge=0)
    adapt_parameters: bool = True
    """Whether a parameter that the provider refuses is dropped or renamed."""

    @field_validator("base_url")
    @classmethod
    def _read_url(cls, value: str | None) -> str | None:
        return read_url("base_url", value)

    @field_validator("api_key")
    @classmethod
    def _read_key(cls, value: str | None) -> str | None:
        key = read_key("api_key", value)
        remember_key(key)
        return key

    def endpoint(self, settings: ModelSettings, model: str) -> Endpoint:
        """Where a call for this name goes. Raises `ModelNotConfiguredError`."""
        return settings.endpoint_for(model, base_url=self.base_url, api_key=self.api_key)

    async def generate_content_async(
        self, llm_request: LlmRequest, stream: bool = False
    ) -> AsyncGenerator[LlmResponse, None]:
        settings = current_settings()
        endpoint = self.endpoint(settings, llm_request.model or self.model)
        call = llm_request.call
        call.model, call.base_url = endpoint.model, endpoint.base_url
        call.scripted = settings.scripted or None
        if self.max_retries is not None:
            settings = replace(settings, max_retries=self.max_retries)
        if (options := llm_request.config.http_options) and options.timeout:
            settings = replace(settings, timeout=options.timeout / 1000)

        from .provider_call import ProviderCall  # Loads the SDK, which takes a second.

        attempts = ProviderCall(llm_request, endpoint, settings, adapt=self.adapt_parameters)
        async with aclosing(attempts.run(stream=stream)) as responses:
            async for response in responses:
                yield response
