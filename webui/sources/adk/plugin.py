"""Translates between ADK's plugin hooks and an `Experiment`, or the user's choice of model.

Other turns share the app's agents, so a change goes into a copy, which only this run's context
holds. ADK reads an agent's model, instruction and tools from there.
"""

from contextlib import aclosing
from typing import Any

from google.adk.agents import BaseAgent, LlmAgent
from google.adk.agents.callback_context import CallbackContext
from google.adk.models.llm_request import LlmRequest
from google.adk.plugins import BasePlugin
from google.adk.tools.base_tool import BaseTool
from google.adk.tools.google_search_tool import GoogleSearchTool
from google.adk.tools.tool_context import ToolContext

from webui.experiments.experiment import Experiment
from webui.experiments.recording import Recording
from webui.log import Notice

from .model_calls import RelayedCall, needs_relay
from .node_calls import NodePlugin
from .own_models import RelayLlm, Replies, UnresolvedLlm, is_replaced, own_model
from .recorder import Recorder
from .search import SEARCH
from .tool_calls import DivertedCall, diverted_call, is_sealed
from .watcher import Watcher


class ExperimentPlugin(BasePlugin):
    """This plugin comes after the `Watcher`, and fills in the records of calls that it opens."""

    def __init__(self, experiment: Experiment, recorder: Recorder, watcher: Watcher) -> None:
        super().__init__(name="turnscope_experiment")
        self._experiment, self._recorder, self._watcher = experiment, recorder, watcher
        recorded = experiment.replay.unused_replies if experiment.replay else []
        goes_to_our_client = is_replaced() and not isinstance(experiment.setup.replay, Recording)
        self._has_our_search = goes_to_our_client or any(not each.client for each in recorded)
        self._written: dict[str, Any] = {}
        """The agents' own instructions, where the experiment has others."""

    async def before_agent_callback(
        self, *, agent: BaseAgent, callback_context: CallbackContext
    ) -> None:
        if not isinstance(agent, LlmAgent):
            return
        changes: dict[str, Any] = {}
        if isinstance(own := own_model(agent), UnresolvedLlm):
            changes["model"] = own
        searches = any(isinstance(tool, GoogleSearchTool) for tool in agent.tools)
        if searches and self._has_our_search:
            changes["tools"] = [
                SEARCH if isinstance(tool, GoogleSearchTool) else tool for tool in agent.tools
            ]
        elif searches and self._experiment.breaks(SEARCH.name):
            message = "google_search runs inside Gemini, so it can be broken only on another model."
            notice = Notice(code="fault_not_applied", message=message)
            await self._recorder.note(notice, self._watcher.speaker(callback_context))
        if agent.name in self._experiment.setup.instructions:
            self._written[agent.name] = agent.instruction
            changes["instruction"] = self._instruction(callback_context)
        if changes:
            callback_context._invocation_context.agent = agent.model_copy(update=changes)

    async def before_model_callback(
        self, *, callback_context: CallbackContext, llm_request: LlmRequest
    ) -> None:
        """The relay is there only from now until the call begins."""
        ctx, speaker = callback_context._invocation_context, self._watcher.speaker(callback_context)
        if not isinstance(ctx.agent, LlmAgent):
            return
        agent, own = ctx.agent, own_model(ctx.agent)
        if isinstance(agent.model, RelayLlm):  # A callback answered in the last call's place.
            agent = ctx.agent = agent.model_copy(update={"model": own})
        if not needs_relay(own, self._experiment):
            return
        watch = self._recorder.model_calls[speaker]
        call = RelayedCall(own, speaker, watch, self._experiment, self._recorder)

        async def generate(request: LlmRequest, stream: bool) -> Replies:
            ctx.agent = agent
            async with aclosing(call.generate(request, stream)) as responses:
                async for response in responses:
                    if agent.name in self._written:
                        agent.instruction = self._instruction(callback_context)
                    yield response

        relay = RelayLlm(model=own.model, own=own, generate=generate)
        ctx.agent = agent.model_copy(update={"model": relay})

    async def before_tool_callback(
        self, *, tool: BaseTool, tool_args: dict[str, Any], tool_context: ToolContext
    ) -> dict[str, Any] | None:
        if is_sealed(tool) or not self._experiment.is_idle:
            watch = self._recorder.tool_calls[tool_context.function_call_id]
            plugins = tool_context._invocation_context.plugin_manager.plugins
            ours = [
                each
                for each in plugins
                if isinstance(each, Watcher | ExperimentPlugin | NodePlugin)
            ]
            DivertedCall(tool, tool_context, watch, self._experiment, ours).divert()
        if sent := self._recorder.unparsed_arguments(tool_context.function_call_id):
            return {"error": f"The arguments for {tool.name} are not a JSON object: {sent}"}
        return None

    async def after_tool_callback(
        self, *, tool_args: dict[str, Any], tool_context: ToolContext, result: Any, **_: Any
    ) -> Any:
        if (call := diverted_call(tool_context)) is None:
            return None
        if call.watch.replayed:
            return result  # It has been through the app's callbacks once.
        return await call.instead_of_refusal(tool_args)

    async def on_tool_error_callback(
        self, *, tool_args: dict[str, Any], tool_context: ToolContext, **_: Any
    ) -> Any:
        """An unknown tool comes here, and not to the hook after a tool."""
        call = diverted_call(tool_context)
        return await call.instead_of_refusal(tool_args) if call else None

    def _instruction(self, context: CallbackContext) -> Any:
        """The instruction for the agent's next call. It is a template only if the app's was."""
        written = self._written[context.agent_name]
        changed = self._experiment.changes(self._watcher.speaker(context)).instruction
        if changed is None:
            return written
        return changed if isinstance(written, str) else lambda _: changed
