"""The plugin through which a turn is watched. Every hook returns None, and so changes nothing."""

import inspect
from contextvars import ContextVar
from typing import Any

from google.adk.agents import InvocationContext, LlmAgent
from google.adk.agents.callback_context import CallbackContext
from google.adk.events import Event
from google.adk.models.llm_request import LlmRequest
from google.adk.models.llm_response import LlmResponse
from google.adk.plugins import BasePlugin
from google.adk.tools.agent_tool import AgentTool
from google.adk.tools.base_tool import BaseTool
from google.adk.tools.function_tool import FunctionTool
from google.adk.tools.tool_context import ToolContext

from webui.log import Retry
from webui.log.history import Speaker
from webui.patches import http_clients as wire

from .calls import ModelCallWatch, ToolCallWatch, text_of
from .recorder import Recorder

_running_call: ContextVar[str | None] = ContextVar("running_call", default=None)


class Watcher(BasePlugin):
    def __init__(self, recorder: Recorder) -> None:
        super().__init__(name="turnscope_watcher")
        self._recorder = recorder
        self._parent_calls: dict[str, str | None] = {}
        """An `AgentTool` runs its agent in a session of its own. By that session: the call."""

    async def before_run_callback(self, *, invocation_context: InvocationContext) -> None:
        session = invocation_context.session
        if self._recorder.watches(session):
            await self._recorder.begin(invocation_context.invocation_id)
        else:
            self._parent_calls[session.id] = _running_call.get()

    async def after_run_callback(self, *, invocation_context: InvocationContext) -> None:
        if self._recorder.watches(invocation_context.session):
            self._recorder.agents_are_done = True

    async def on_event_callback(
        self, *, invocation_context: InvocationContext, event: Event
    ) -> None:
        parent_call = self._parent_calls.get(invocation_context.session.id)
        if parent_call and not event.partial:
            await self._recorder.record(event, parent_call)

    async def before_model_callback(
        self, *, callback_context: CallbackContext, llm_request: LlmRequest
    ) -> None:
        speaker = self._speaker(callback_context)

        async def on_retry(retry: Retry) -> None:
            await self._recorder.note(retry, speaker)

        call = self._recorder.model_calls[speaker] = ModelCallWatch(llm_request, on_retry)
        agent = callback_context.get_invocation_context().agent
        if isinstance(agent, LlmAgent):
            self._recorder.models[agent.name] = agent.canonical_model
            call.record.instruction = _instruction(agent, llm_request)
        wire.listen(call)

    async def after_model_callback(
        self, *, callback_context: CallbackContext, llm_response: LlmResponse
    ) -> None:
        if call := self._recorder.model_calls.get(self._speaker(callback_context)):
            if llm_response.partial:
                call.streamed()
            else:
                call.finish()

    async def on_model_error_callback(
        self, *, callback_context: CallbackContext, llm_request: LlmRequest, error: BaseException
    ) -> None:
        call = self._recorder.model_calls.get(self._speaker(callback_context))
        if call and isinstance(error, Exception):  # ADK reports a cancellation here too.
            call.error = error
            call.finish()

    async def before_tool_callback(
        self, *, tool: BaseTool, tool_args: dict[str, Any], tool_context: ToolContext
    ) -> None:
        _running_call.set(tool_context.function_call_id)
        self._recorder.tool_calls[tool_context.function_call_id] = ToolCallWatch(
            name=tool.name,
            args=tool_args,
            speaker=self._speaker(tool_context),
            is_agent=isinstance(tool, AgentTool),
            returns_nothing=_returns_nothing(tool),
        )

    async def after_tool_callback(self, *, tool_context: ToolContext, **_: Any) -> None:
        if call := self._recorder.tool_calls.get(tool_context.function_call_id):
            call.finish()

    async def on_tool_error_callback(
        self, *, tool_context: ToolContext, error: BaseException, **_: Any
    ) -> None:
        call = self._recorder.tool_calls.get(tool_context.function_call_id)
        if call and isinstance(error, Exception):
            call.error = error
            call.finish()

    def _speaker(self, context: CallbackContext) -> Speaker:
        return Speaker(
            context.agent_name, context.branch, self._parent_calls.get(context.session.id)
        )


def _returns_nothing(tool: BaseTool) -> bool:
    if not isinstance(tool, FunctionTool):
        return False
    return inspect.signature(tool.func).return_annotation in (None, "None")


def _instruction(agent: LlmAgent, request: LlmRequest) -> str:
    """Before state is filled in, where the agent has it in that form."""
    if not isinstance(agent.instruction, str):
        return text_of(request.config.system_instruction)
    given = (getattr(agent.root_agent, "global_instruction", ""), agent.static_instruction)
    return "\n\n".join(filter(None, map(text_of, (*given, agent.instruction))))
