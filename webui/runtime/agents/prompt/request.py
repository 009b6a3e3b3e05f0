"""Puts together the request for an agent's next model call."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING

from pydantic import TypeAdapter

from webui.base.concurrency import settle
from webui.log import Event, ModelCall

from ...context import Context
from ...models import LlmRequest
from ...tools import BaseTool
from ...tools.control import SetModelResponseTool
from ...tools.prompt_tool import PromptTool
from ...types import Content, FunctionDeclaration, GenerateContentConfig, Tool
from .history import Render
from .instruction import EXPLAIN_MARKERS, fill_in
from .stand_ins import stand_in_notices

if TYPE_CHECKING:
    from ..llm_agent import LlmAgent


async def build_request(
    agent: LlmAgent, context: Context, tools: dict[str, BaseTool], render: Render | None
) -> tuple[LlmRequest, ModelCall]:
    """Returns the request, and the start of the call's record."""
    ctx = context.get_invocation_context()
    past = agent._history.past(ctx, render, only_this_turn=agent.include_contents == "none")
    config = agent.generate_content_config or GenerateContentConfig()
    model_name = agent.canonical_model.model
    request = LlmRequest(
        model=model_name or None,
        config=config.model_copy(deep=True),
        tools_dict=tools,
        cache_config=ctx.turn.cache_config,
        cache_key=f"{ctx.session.id}/{agent.name}",
        invocation_id=ctx.invocation_id,
        previous_reply=_previous_reply(agent, ctx.session.events),
    )
    if agent.planner:
        request.config.thinking_config = agent.planner.thinking_config.model_copy()
    if past.instruction is None:  # Once a session is enough.
        for notice in stand_in_notices(request, agent.canonical_model):
            await ctx.note(notice)
    request.contents = past.contents
    written = await _add_instruction(request, agent, context)
    request.append_instructions(_standing_orders(agent, tools))
    if tools:
        declarations = [_declaration(tool, context) for tool in tools.values()]
        request.config.tools = [Tool(function_declarations=declarations)]
    elif agent.output_schema is not None:
        request.config.response_mime_type = "application/json"
        request.config.response_schema = agent.output_schema
    changed = None if written == past.instruction else written
    return request, ModelCall(model=model_name, instruction=changed)


def _declaration(tool: BaseTool, context: Context) -> FunctionDeclaration:
    declared, plugins = tool.declaration, context.get_invocation_context().turn.plugins
    written = declared.description or ""
    edited = plugins.edit_description(context, tool.name, written)
    return declared if edited == written else declared.model_copy(update={"description": edited})


async def _add_instruction(request: LlmRequest, agent: LlmAgent, context: Context) -> str:
    """Returns the instruction as it is written, before state is filled in."""
    source = agent.instruction
    written = source if isinstance(source, str) else await settle(source(context))
    written = context.get_invocation_context().turn.plugins.edit_instruction(context, written)
    instruction = await fill_in(written, context) if isinstance(source, str) else written
    static = agent.static_instruction
    if static is not None:
        static = static if isinstance(static, str) else static.text
        written = f"{static}\n\n{written}"
        if instruction:
            position = _latest_user_message(request.contents)
            request.contents.insert(position, Content.from_text(instruction))
    if shared := getattr(agent.root_agent, "global_instruction", ""):
        shared = await (
            fill_in(shared, context) if isinstance(shared, str) else settle(shared(context))
        )
        written = f"{shared}\n\n{written}"
    question = context.user_content.text if context.user_content else ""
    added = [await t.paragraph(question, context) for t in agent.tools if isinstance(t, PromptTool)]
    written = "\n\n".join([written, *filter(None, added)])
    request.append_instructions([shared, instruction if static is None else static, *added])
    return written


def _standing_orders(agent: LlmAgent, tools: dict[str, BaseTool]) -> list[str]:
    orders = [f'You are the agent "{agent.name}". {agent.description}'.strip()]
    if targets := agent.transfer_targets():
        listed = "\n".join(f"- {each.name}: {each.description}" for each in targets)
        orders.append(f"If one of these agents is better placed to answer, transfer:\n{listed}")
    if agent.explain_markers and not all(tool.is_control for tool in tools.values()):
        orders.append(EXPLAIN_MARKERS)
    if SetModelResponseTool.NAME in tools:
        orders.append(f"Give your final answer by calling {SetModelResponseTool.NAME}.")
    elif agent.output_schema is not None:
        # Some providers take no response schema, so the model is told in words as well.
        schema = json.dumps(TypeAdapter(agent.output_schema).json_schema(), ensure_ascii=False)
        orders.append(f"Reply with JSON alone, matching this schema:\n{schema}")
    return orders


def _latest_user_message(contents: Sequence[Content]) -> int:
    for index in reversed(range(len(contents))):
        content = contents[index]
        if content.role != "model" and not any(part.function_response for part in content.parts):
            return index
    return 0


def _previous_reply(agent: LlmAgent, events: Sequence[Event]) -> Event | None:
    for event in reversed(events):
        succeeded = event.turnscope.model_call and not (event.error_code or event.interrupted)
        if succeeded and event.author == agent.name:
            return event
    return None
