"""Models: the interface, and the client for OpenAI-compatible endpoints."""

from webui.base.keys import redact

from .base_llm import BaseLlm
from .google_llm import Gemini
from .lite_llm import LiteLlm
from .llm_request import LlmRequest
from .llm_response import LlmResponse
from .openai_llm import OpenAILlm
from .settings import ModelSettings, current_settings, use_settings

__all__ = [
    "BaseLlm",
    "Gemini",
    "LiteLlm",
    "LlmRequest",
    "LlmResponse",
    "ModelSettings",
    "OpenAILlm",
    "current_settings",
    "redact",
    "use_settings",
]
