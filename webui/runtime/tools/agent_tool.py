"""An agent that another agent calls like a function."""

import json
from contextlib import aclosing
from typing import Any

from pydantic import BaseModel, ValidationError

from webui.base.errors import ToolError
from webui.log.answers import final_answer, parse_output

from ..context import Context, InvocationContext
from ..nodes import BaseNode
from ..types import Content, FunctionDeclaration
from .base_tool import BaseTool
from .signature import invalid_arguments


class _Request(BaseModel):
    request: str


class AgentTool(BaseTool):
    """The agent sees only the request. Its events are logged under the call, hidden from ADK."""

    def __init__(self, agent: BaseNode, skip_summarization: bool = False) -> None:
        # The agent's own model calls and tools each have a time limit.
        super().__init__(name=agent.name, description=agent.description, timeout=None)
        self.agent = agent
        self.skip_summarization = skip_summarization
        self._input: type[BaseModel] = agent.input_schema or _Request

    def _get_declaration(self) -> FunctionDeclaration:
        declaration = super()._get_declaration()
        declaration.parameters_json_schema = self._input.model_json_schema()
        return declaration

    async def run_async(self, *, args: dict[str, Any], tool_context: Context) -> Any:
        ctx = self._inner_context(args, tool_context)
        async with aclosing(self.agent.run_async(ctx)) as events:
            async for event in events:
                await ctx.publish(event)
        if ctx.is_paused:
            raise ToolError(
                f"{self.name} needed the user's input, but an agent used as a tool cannot pause.",
                remedy="Make it a sub-agent instead.",
            )
        inner_events = ctx.events_after(0)
        for event in inner_events:
            tool_context.state.update(event.actions.state_delta)
            tool_context.actions.artifact_delta.update(event.actions.artifact_delta)
        if self.skip_summarization:
            tool_context.actions.skip_summarization = True
        answer = final_answer(inner_events)
        if answer is None:
            return None
        if answer.text and self.agent.output_schema is not None:
            return parse_output(self.agent.output_schema, answer.text)
        if answer.text:
            return answer.text
        if answer.output is not None:
            return answer.output
        return [response.response for response in answer.get_function_responses()]

    def _inner_context(self, args: dict[str, Any], tool_context: Context) -> InvocationContext:
        try:
            request = self._input.model_validate(args)
        except ValidationError as error:
            raise invalid_arguments(self.name, error) from error
        if isinstance(request, _Request):
            text = request.request
        else:
            text = json.dumps(request.model_dump(mode="json"), ensure_ascii=False)
        return tool_context.get_invocation_context().replace(
            user_content=Content.from_text(text),
            isolation="",
            parent_call_id=tool_context.function_call_id,
            resume_from=0,
        )
