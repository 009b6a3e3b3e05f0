"""A plugin that prints each step of a turn."""

from typing import Any

from webui.base.plain import spelt_out
from webui.log import Event

from ..context import Context, InvocationContext
from ..models import LlmRequest, redact
from ..tools import BaseTool
from ..types import Content
from .base_plugin import BasePlugin

_LONGEST_LINE = 300


class LoggingPlugin(BasePlugin):
    def __init__(self, name: str = "logging_plugin") -> None:
        super().__init__(name)

    def _print(self, line: str) -> None:
        line = redact(line)
        line = line if len(line) <= _LONGEST_LINE else line[:_LONGEST_LINE] + "…"
        print(f"[{self.name}] {spelt_out(line)}")

    async def on_user_message_callback(
        self, *, invocation_context: InvocationContext, user_message: Content
    ) -> None:
        self._print(f"user: {user_message.text}")

    async def before_agent_callback(self, *, agent: Any, callback_context: Context) -> None:
        self._print(f"{agent.name} starts")

    async def before_model_callback(
        self, *, callback_context: Context, llm_request: LlmRequest
    ) -> None:
        count = len(llm_request.contents)
        self._print(f"{callback_context.agent_name} asks the model, with {count} message(s)")

    async def before_tool_callback(
        self, *, tool: BaseTool, tool_args: dict[str, Any], tool_context: Context
    ) -> None:
        self._print(f"{tool_context.agent_name} calls {tool.name} with {tool_args}")

    async def on_event_callback(
        self, *, invocation_context: InvocationContext, event: Event
    ) -> None:
        if event.text and not event.partial:
            self._print(f"{event.author}: {event.text}")
        for observation in event.turnscope.observations or ():
            self._print(f"{observation.tool} gives {observation.text}")

    async def after_agent_callback(self, *, agent: Any, callback_context: Context) -> None:
        self._print(f"{agent.name} ends")

    async def on_run_error_callback(
        self, *, invocation_context: InvocationContext, error: Exception
    ) -> None:
        self._print(f"the turn failed with {type(error).__name__}: {error}")
