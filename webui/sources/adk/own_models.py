"""The models that an app's code names, and whether they can be reached."""

import os
from collections.abc import AsyncGenerator, Callable

from google.adk.agents import LlmAgent
from google.adk.models import BaseLlm, Gemini
from google.adk.models.llm_request import LlmRequest
from google.adk.models.llm_response import LlmResponse
from google.adk.utils.variant_utils import GoogleLLMVariant, get_google_llm_variant

from webui.base.errors import ModelNotConfiguredError
from webui.runtime.models import ModelSettings, OpenAILlm
from webui.runtime.models.settings import Endpoint, current_settings

from .wording import Client, client_of

Replies = AsyncGenerator[LlmResponse, None]

_GEMINI_KEYS = ("GOOGLE_API_KEY", "GEMINI_API_KEY")


def is_replaced(settings: ModelSettings | None = None) -> bool:
    """Whether the user has put every agent on a model of their choice, and so on our client."""
    settings = settings or current_settings()
    return bool(settings.override or settings.scripted)


class UnresolvedLlm(BaseLlm):
    """A name that ADK has no class for, such as `openai/gpt-5` without litellm."""

    problem: str

    def generate_content_async(self, llm_request: LlmRequest, stream: bool = False) -> Replies:
        raise ValueError(self.problem)


class RelayLlm(BaseLlm):
    """Takes the place of the app's `own` model for one call."""

    own: BaseLlm
    generate: Callable[[LlmRequest, bool], Replies]

    def generate_content_async(self, llm_request: LlmRequest, stream: bool = False) -> Replies:
        return self.generate(llm_request, stream)


def own_model(agent: LlmAgent) -> BaseLlm:
    try:
        llm = agent.canonical_model
    except (ValueError, ImportError) as error:
        return UnresolvedLlm(model=str(agent.model), problem=str(error))
    return llm.own if isinstance(llm, RelayLlm) else llm


def client_for(own: BaseLlm) -> Client:
    """Who words the requests that are meant for this model."""
    return None if is_replaced() else client_of(own)


def lack_of(llm: BaseLlm) -> ModelNotConfiguredError | None:
    """What a call to this model is sure to fail for."""
    if isinstance(llm, UnresolvedLlm):
        problem = f"ADK cannot run the app's model. {' '.join(llm.problem.split())}"
    elif _lacks_gemini_key(llm):
        problem = f"No model is connected: {llm.model} needs GOOGLE_API_KEY or GEMINI_API_KEY."
    else:
        return None
    configured = current_settings().model
    first = "" if configured else "set LLM_BASE_URL and LLM_API_KEY in .env, and "
    return ModelNotConfiguredError(
        problem,
        remedy=f"To run the app on another model, {first}add --model {configured or 'NAME'}. "
        "In the page, pick a model at the top.",
    )


class UnreachableLlm(OpenAILlm):
    """A model that `lack_of` says will fail. Only one chosen in its place can be called."""

    lack: ModelNotConfiguredError

    def endpoint(self, settings: ModelSettings, model: str) -> Endpoint:
        if not is_replaced(settings):
            raise self.lack
        return super().endpoint(settings, model)


def _lacks_gemini_key(llm: BaseLlm) -> bool:
    """A subclass, or a client of the app's own, may have credentials that we cannot see."""
    if type(llm) is not Gemini or llm.client or llm.client_kwargs or llm.base_url:
        return False
    on_vertex = get_google_llm_variant() == GoogleLLMVariant.VERTEX_AI
    has_key = any(os.environ.get(name, "").strip() for name in _GEMINI_KEYS)
    return not (has_key or on_vertex or llm.model.startswith("projects/"))
