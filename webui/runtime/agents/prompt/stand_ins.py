"""Tells the user where an agent written for Gemini gets something else than it asked for."""

from collections.abc import Iterator

from webui.log import Notice

from ...models import BaseLlm, Gemini, LlmRequest
from ...tools.google_search_tool import GoogleSearchTool

_NOT_SENT = ("safety_settings", "top_k")


def stand_in_notices(request: LlmRequest, llm: BaseLlm) -> Iterator[Notice]:
    if any(isinstance(tool, GoogleSearchTool) for tool in request.tools_dict.values()):
        yield Notice(
            code="search_stand_in",
            message="google_search is Turnscope's web search here, not the one built into Gemini. "
            "The model calls it as a tool, and replies have no grounding_metadata.",
        )
    idle = [name for name in _NOT_SENT if getattr(request.config, name)]
    if isinstance(llm, Gemini) and llm.retry_options:
        given = llm.retry_options.model_dump(exclude_none=True, exclude={"attempts"})
        idle += (f"retry_options.{name}" for name in given)
    if idle:
        yield Notice(
            code="setting_not_applied",
            message=f"Not applied, since only Gemini's own client takes them: {', '.join(idle)}.",
        )
