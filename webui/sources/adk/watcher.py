"""The plugin through which a turn is watched. Every hook returns None, and so changes nothing."""

import inspect
from contextvars import ContextVar
from typing import Any

from google.adk.agents import BaseAgent, InvocationContext, LlmAgent
from google.adk.agents.callback_context import CallbackContext
from google.adk.events import Event
from google.adk.models.llm_request import LlmRequest
from google.adk.models.llm_response import LlmResponse
from google.adk.plugins import BasePlugin
from google.adk.tools.agent_tool import AgentTool
from google.adk.tools.base_tool import BaseTool
from google.adk.tools.function_tool import FunctionTool
from google.adk.tools.tool_context import ToolContext

from webui.log import Note
from webui.log.details import CacheWrites
from webui.log.history import Speaker
from webui.patches.http_clients import observe_http
from webui.runtime.tools.mcp_tool.mcp_tool import acts_by_hints

from .calls import ModelCallWatch, ToolCallWatch
from .own_models import client_for, own_model
from .recorder import Recorder
from .translation import our_reply
from .wording import text_of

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

    async def before_agent_callback(self, *, agent: BaseAgent, **_: Any) -> None:
        if isinstance(agent, LlmAgent):
            self._recorder.clients[agent.name] = client_for(own_model(agent))

    async def before_model_callback(
        self, *, callback_context: CallbackContext, llm_request: LlmRequest
    ) -> None:
        speaker = self.speaker(callback_context)

        async def report(note: Note) -> None:
            await self._recorder.note(note, speaker)

        client = self._recorder.clients.get(speaker.author)
        call = self._recorder.model_calls[speaker] = ModelCallWatch(llm_request, client, report)
        agent = callback_context.get_invocation_context().agent
        if isinstance(agent, LlmAgent):
            call.record.instruction = _instruction(agent, llm_request)
        observe_http(call)

    async def after_model_callback(
        self, *, callback_context: CallbackContext, llm_response: LlmResponse
    ) -> None:
        if call := self._recorder.model_calls.get(self.speaker(callback_context)):
            if llm_response.partial:
                call.note_token()
            else:
                call.finish()
                usage = llm_response.usage_metadata
                if written := getattr(usage, "cache_creation_input_tokens", None):
                    call.details.cache_writes = CacheWrites(tokens=written)
                call.reply = our_reply(llm_response.content) if llm_response.content else None

    async def on_model_error_callback(
        self, *, callback_context: CallbackContext, llm_request: LlmRequest, error: BaseException
    ) -> None:
        call = self._recorder.model_calls.get(self.speaker(callback_context))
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
            speaker=self.speaker(tool_context),
            is_agent=isinstance(tool, AgentTool),
            acts=_acts(tool),
            actions=tool_context.actions,
        )

    async def after_tool_callback(
        self, *, tool: BaseTool, tool_context: ToolContext, result: Any, **_: Any
    ) -> None:
        call_id = tool_context.function_call_id
        if not (call_id and (call := self._recorder.tool_calls.get(call_id))):
            return
        call.finish()
        if getattr(tool_context.node, "tool", None) is tool:
            await self._recorder.keep_node_result(call_id, result)
        elif tool.is_long_running and not result:
            await self._recorder.keep_waiting_call(call_id)

    async def on_tool_error_callback(
        self, *, tool_context: ToolContext, error: BaseException, **_: Any
    ) -> None:
        call = self._recorder.tool_calls.get(tool_context.function_call_id)
        if call and isinstance(error, Exception):
            call.error = error
            call.finish()

    def speaker(self, context: CallbackContext) -> Speaker:
        return Speaker(
            context.agent_name, context.branch, self._parent_calls.get(context.session.id)
        )


def _acts(tool: BaseTool) -> bool | None:
    """Whether the tool's annotations say that it does something. None if they do not say."""
    if isinstance(tool, FunctionTool):
        return inspect.signature(tool.func).return_annotation in (None, "None") or None
    remote = getattr(tool, "raw_mcp_tool", None)
    return acts_by_hints(remote.annotations) if remote else None


def _instruction(agent: LlmAgent, request: LlmRequest) -> str:
    """Before state is filled in, where the agent has it in that form."""
    if not isinstance(agent.instruction, str):
        return text_of(request.config.system_instruction)
    given = (getattr(agent.root_agent, "global_instruction", ""), agent.static_instruction)
    return "\n\n".join(filter(None, map(text_of, (*given, agent.instruction))))
