"""ADK's way of naming a model at another provider."""

from typing import Any

from webui.base.errors import ModelNotConfiguredError

from .openai_llm import OpenAILlm
from .providers import OPENAI, PROVIDERS
from .settings import Endpoint, ModelSettings

_BY_PREFIX = {prefix: provider for provider in PROVIDERS for prefix in provider.prefixes}
_ANY_SERVER = ("hosted_vllm", "custom_openai", "litellm_proxy")
"""Prefixes that only say "an OpenAI-compatible server"."""
_RESPONSES = "openai/responses/"


class LiteLlm(OpenAILlm):
    """`OpenAILlm` under LiteLLM's names: `model="provider/name"` and `api_base`."""

    def __init__(self, model: str, *, api_base: str | None = None, **options: Any) -> None:
        if model.startswith(_RESPONSES):
            model = model.replace("responses/", "", 1)
            options = {"dialect": "responses"} | options
        super().__init__(model=model, **({"base_url": api_base} | options))

    def endpoint(self, settings: ModelSettings, model: str) -> Endpoint:
        prefix, slash, name = model.partition("/")
        provider = _BY_PREFIX.get(prefix) if slash else None
        if provider is None:
            return super().endpoint(settings, name if slash and prefix in _ANY_SERVER else model)
        if self.base_url or settings.override or settings.scripted:
            key = self.api_key
            if key is None and self.base_url and provider is not OPENAI and provider.key_variable:
                # The code pairs this provider with this address, so its key belongs there.
                key = settings.provider_variables.get(provider.key_variable)
            url = self.base_url and provider.api_at(self.base_url)
            return settings.endpoint_for(name, base_url=url, api_key=key)
        url = settings.url_of(provider)
        if self.api_key or settings.key_for(url) or provider.key_variable is None:
            return settings.endpoint_for(name, base_url=url, api_key=self.api_key)
        if settings.base_url:
            return settings.endpoint_for(name)
        raise ModelNotConfiguredError(
            f"No model is connected: {model} needs a key for {provider.name}.",
            remedy=f"Set {provider.key_variable} in a .env file beside the app.",
        )
