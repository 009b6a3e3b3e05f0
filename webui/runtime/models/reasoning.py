"""Says how much a model should reason, in its provider's own terms."""

from webui.dialects import Json

from ..types import ThinkingConfig, ThinkingLevel
from .providers import DEEPSEEK, GEMINI_PATH, KIMI, QWEN
from .settings import Endpoint

_EFFORTS_BY_BUDGET = ((0, "none"), (1024, "low"), (8192, "medium"))
"""The most tokens for each effort, as Google pairs them. Any more is `high`."""


def reasoning_fields(endpoint: Endpoint, config: ThinkingConfig | None, effort: str | None) -> Json:
    """The agent's `config` wins over `effort`, which is the model's or the settings'."""
    config = config or ThinkingConfig()
    if config.thinking_level is ThinkingLevel.THINKING_LEVEL_UNSPECIFIED:
        config = config.model_copy(update={"thinking_level": None})
    url, own = endpoint.base_url, config.model_dump(mode="json", exclude_none=True)
    if own and url.endswith(GEMINI_PATH):
        level = {"thinking_level": config.thinking_level.lower()} if config.thinking_level else {}
        return {"extra_body": {"google": {"thinking_config": own | level}}}
    effort = _effort_in(config) or effort
    if QWEN.serves(url) and (effort or config.include_thoughts):
        budget = config.thinking_budget or 0
        limit = {"thinking_budget": budget} if budget > 0 else {}
        return {"enable_thinking": effort != "none"} | limit
    if effort == "none" and (DEEPSEEK.serves(url) or KIMI.serves(url)):
        return {"thinking": {"type": "disabled"}}
    return {"reasoning_effort": effort} if effort else {}


def _effort_in(config: ThinkingConfig) -> str | None:
    if config.thinking_level:
        return config.thinking_level.lower()
    budget = config.thinking_budget
    if budget is None or budget < 0:
        return None
    return next((effort for most, effort in _EFFORTS_BY_BUDGET if budget <= most), "high")
