"""The model class: any OpenAI-compatible endpoint."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace

from pydantic import ConfigDict, Field, field_validator

from webui.base.errors import ModelNotConfiguredError
from webui.base.keys import remember_key
from webui.dialects import Json
from webui.dialects.json_values import merged
from webui.log.response import LlmResponse

from ..types import HttpOptions
from .base_llm import BaseLlm
from .call_context import current_call
from .llm_request import LlmRequest
from .settings import Endpoint, ModelSettings, current_settings
from .values import DialectName, ReasoningEffort, read_headers, read_key, read_url


class OpenAILlm(BaseLlm):
    """A model behind an OpenAI-compatible API. What is left unset comes from the settings."""

    model_config = ConfigDict(hide_input_in_errors=True)

    model: str = ""
    """Empty for the configured model."""
    base_url: str | None = None
    api_key: str | None = Field(default=None, repr=False, exclude=True)
    max_retries: int | None = Field(default=None, ge=0)
    adapt_parameters: bool = True
    """Whether a parameter that the provider refuses is dropped or renamed."""
    dialect: DialectName | None = None
    """Forces chat completions or the Responses API."""
    reasoning_effort: ReasoningEffort | None = None
    extra_headers: dict[str, str] = Field(default_factory=dict, repr=False, exclude=True)
    extra_body: Json = Field(default_factory=dict)
    """Fields to add to each request's body."""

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

    @field_validator("extra_headers")
    @classmethod
    def _read_headers(cls, value: dict[str, str]) -> dict[str, str]:
        return read_headers(value)

    def endpoint(self, settings: ModelSettings, model: str) -> Endpoint:
        """Where a call for this name goes. Raises `ModelNotConfiguredError`."""
        return settings.endpoint_for(model, base_url=self.base_url, api_key=self.api_key)

    async def generate_content_async(
        self, llm_request: LlmRequest, stream: bool = False
    ) -> AsyncGenerator[LlmResponse, None]:
        settings, name = current_settings(), llm_request.model or self.model
        endpoint = self.endpoint(settings, name)
        context = current_call()
        call = context.record
        call.model, call.base_url = endpoint.model, endpoint.base_url
        call.scripted = settings.scripted or None
        options = llm_request.config.http_options or HttpOptions()
        own: Json = {
            "max_retries": self.max_retries,
            "reasoning_effort": self.reasoning_effort,
            "timeout": options.timeout and options.timeout / 1000,
        }
        extra_body: Json = {}
        if self._is_own(endpoint, settings, name):
            own["dialect"] = self.dialect
            headers = self.extra_headers | read_headers(options.headers or {})
            endpoint = replace(endpoint, headers=headers)
            extra_body = merged(self.extra_body, options.extra_body or {})
        settings = replace(settings, **{k: v for k, v in own.items() if v is not None})

        from .provider_call import ProviderCall  # Loads the SDK, which takes a second.

        attempts = ProviderCall(
            llm_request,
            context,
            endpoint,
            settings,
            extra_body=extra_body,
            adapt=self.adapt_parameters,
        )
        async with aclosing(attempts.run(stream=stream)) as responses:
            async for response in responses:
                yield response

    def _is_own(self, endpoint: Endpoint, settings: ModelSettings, name: str) -> bool:
        """False where `--model` sends the call elsewhere. A header may hold a key."""
        if not settings.override or settings.scripted:
            return not settings.scripted
        try:
            own = self.endpoint(replace(settings, override=None), name or settings.override)
        except ModelNotConfiguredError:
            return False
        return own.base_url == endpoint.base_url
