"""What an app imports for ADK's `lite_llm` when litellm is missing, so that it can still load."""

from typing import Any

from webui.base.keys import remember_key

from .own_models import UnresolvedLlm


class LiteLlm(UnresolvedLlm):
    def __init__(self, model: str, **options: Any) -> None:
        remember_key(options.get("api_key"))
        problem = f"{model} needs litellm: run `pip install litellm` in Turnscope's environment."
        super().__init__(model=model, problem=problem)
