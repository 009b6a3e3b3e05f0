"""An agent's `output_key` and `output_schema`, applied to its answer."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from webui.base.errors import UnreadableReplyError
from webui.log import Event, Notice
from webui.log.answers import parse_output
from webui.log.steps import UnreadableStep

from ...context import InvocationContext

if TYPE_CHECKING:
    from ..llm_agent import LlmAgent


async def apply_output(agent: LlmAgent, ctx: InvocationContext, answer: Event) -> None:
    """Raises `UnreadableReplyError`, having marked the answer, if it cannot be stored."""
    value: Any = answer.text
    if agent.output_schema is not None:
        try:
            value = parse_output(agent.output_schema, answer.text)
        except UnreadableReplyError as error:
            if agent.output_key or ctx.isolation is not None:
                answer.turnscope.step = UnreadableStep(problem=error.message)
                raise
            # ADK checks nothing here, and programs may count on the reply getting through.
            await ctx.note(Notice(code="output_schema_mismatch", message=error.message))
    if agent.output_key:
        answer.actions.state_delta[agent.output_key] = value
