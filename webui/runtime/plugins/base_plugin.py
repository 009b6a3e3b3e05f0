"""Hooks into every agent, model call and tool call of an app."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any

from webui.log import Event, Observation, Outcome
from webui.log.notes import NodeStarted

from ..context import Context, InvocationContext
from ..models import BaseLlm, LlmRequest, LlmResponse
from ..tools import BaseTool
from ..types import Content

if TYPE_CHECKING:
    from ..agents import BaseAgent


class BasePlugin:
    """Override the hooks that you need.

    Plugins run in the app's order, before an agent's own callbacks. The first to return
    something other than None stops the rest, with the effect that each hook describes.

    A turn calls `on_user_message`, `before_run` and `before_agent`. Each round then calls
    `before_model`, `after_model`, `on_event`, `before_tool`, `after_tool` and `on_event`.
    The turn ends with `after_agent` and `after_run`.
    """

    def __init__(self, name: str) -> None:
        self.name = name

    async def on_user_message_callback(
        self, *, invocation_context: InvocationContext, user_message: Content
    ) -> Content | None:
        """Replaces the message."""

    async def before_run_callback(self, *, invocation_context: InvocationContext) -> Content | None:
        """Answers, and no agent runs."""

    async def before_agent_callback(
        self, *, agent: BaseAgent, callback_context: Context
    ) -> Content | None:
        """Answers in the agent's place."""

    async def before_model_callback(
        self, *, callback_context: Context, llm_request: LlmRequest
    ) -> LlmResponse | None:
        """Replies in the model's place; `after_model_callback` is skipped too."""

    async def after_model_callback(
        self, *, callback_context: Context, llm_response: LlmResponse
    ) -> LlmResponse | None:
        """Replaces the reply."""

    async def on_model_error_callback(
        self, *, callback_context: Context, llm_request: LlmRequest, error: Exception
    ) -> LlmResponse | None:
        """Replies in place of the error, which the log still shows."""

    async def before_tool_callback(
        self, *, tool: BaseTool, tool_args: dict[str, Any], tool_context: Context
    ) -> dict[str, Any] | None:
        """Gives the result, and the tool does not run."""

    async def after_tool_callback(
        self, *, tool: BaseTool, tool_args: dict[str, Any], tool_context: Context, result: Any
    ) -> dict[str, Any] | None:
        """Replaces the result."""

    async def on_tool_error_callback(
        self, *, tool: BaseTool, tool_args: dict[str, Any], tool_context: Context, error: Exception
    ) -> dict[str, Any] | None:
        """Gives a result in place of the `[TOOL_ERROR]`."""

    async def on_event_callback(
        self, *, invocation_context: InvocationContext, event: Event
    ) -> Event | None:
        """Alters the event before it is stored."""

    async def after_agent_callback(
        self, *, agent: BaseAgent, callback_context: Context
    ) -> Content | None:
        """Adds an event."""

    async def after_run_callback(self, *, invocation_context: InvocationContext) -> None:
        """Not called when the turn fails or is stopped."""

    async def on_agent_error_callback(
        self, *, agent: BaseAgent, callback_context: Context, error: Exception
    ) -> None:
        """Is told of the error, which goes on its way."""

    async def on_run_error_callback(
        self, *, invocation_context: InvocationContext, error: Exception
    ) -> None:
        """Is told of the error, which goes on its way."""

    async def close(self) -> None:
        """Called when the Runner closes."""

    # ADK has none of the hooks below. Every plugin's runs, the first plugin's outermost.

    def edit_instruction(self, *, callback_context: Context, instruction: str) -> str:
        """Changes an agent's instruction, before state is filled in."""
        return instruction

    def edit_description(self, *, callback_context: Context, tool: str, description: str) -> str:
        """Changes what the model is told of a tool."""
        return description

    def edit_outcome(self, *, observation: Observation, outcome: Outcome) -> Outcome:
        """Changes which marker the model reads. The log keeps the outcome that the rule gave."""
        return outcome

    def wrap_model(self, *, callback_context: Context, llm: BaseLlm) -> BaseLlm:
        """Chooses the model for one call. For a summary, `agent_name` is empty."""
        return llm

    async def around_tool(
        self,
        *,
        tool: BaseTool,
        tool_args: dict[str, Any],
        tool_context: Context,
        run: Callable[[], Awaitable[Any]],
    ) -> Any:
        """Stands for the tool: what it returns or raises counts as the tool's own."""
        return await run()

    async def instead_of_refusal(
        self, *, tool: BaseTool, tool_args: dict[str, Any], tool_context: Context
    ) -> Any:
        """Replaces the result of a call that never came to `around_tool`, as a rejected one."""

    async def instead_of_node(
        self, *, node: NodeStarted, node_context: Context
    ) -> list[Event] | None:
        """Gives the events of a workflow's function node, which then does not run."""

    def await_late_result(
        self, *, tool: BaseTool, tool_context: Context, result: Callable[[], Awaitable[Event]]
    ) -> bool:
        """A tool runs on though its call was cancelled. True if this plugin awaits `result()`."""
        return False
