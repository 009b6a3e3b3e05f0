"""Puts what an `Experiment` decides in the place of a tool's own run.

ADK's hook before a tool comes too early for that: the agent's own callbacks and the user's
approval follow it, and an exception from it never reaches the app's error callbacks.
"""

import copy
import logging
from collections.abc import Awaitable, Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import partial
from traceback import walk_tb
from typing import Any

from google.adk.plugins import BasePlugin
from google.adk.plugins.plugin_manager import PluginManager
from google.adk.tools.agent_tool import AgentTool
from google.adk.tools.base_tool import BaseTool
from google.adk.tools.tool_context import ToolContext
from google.adk.workflow import Workflow
from google.genai import types

from webui.base.errors import ToolError
from webui.base.plain import plain
from webui.experiments.calls import HeldBack, Ran, RunTool, Substitute, Supplied, ToolCall
from webui.experiments.experiment import Experiment
from webui.experiments.faults import Fault
from webui.experiments.recording import RecordedResult
from webui.log.pending import CONTROL_CALLS
from webui.runtime.tools.base_tool import DEFAULT_TIMEOUT
from webui.runtime.tools.results import storable

from .calls import ToolCallWatch
from .translation import to_adk

_AWAITING_APPROVAL = {"error": "This tool call requires confirmation, please approve or reject."}

_current: ContextVar["DivertedCall | None"] = ContextVar("diverted_call", default=None)


def _is_not_injected(record: logging.LogRecord) -> bool:
    """ADK logs two long tracebacks for a tool that raises. An injected fault is no news."""
    frames = walk_tb(record.exc_info[2] if record.exc_info else None)
    return all(frame.f_code is not Fault.result.__code__ for frame, _ in frames)


for _module in ("runners", "workflow._node_runner"):
    logging.getLogger(f"google_adk.google.adk.{_module}").addFilter(_is_not_injected)


@dataclass(slots=True)
class DivertedCall:
    """One tool call that asks the experiment first, in place of going straight to its tool."""

    tool: BaseTool
    context: ToolContext
    watch: ToolCallWatch
    experiment: Experiment
    our_plugins: Sequence[BasePlugin]
    is_answered: bool = False

    def divert(self) -> None:
        """This must be called in the task that is about to run the tool."""
        run = self.tool.run_async
        if not (isinstance(run, _Detour) and run.tool is self.tool):
            self.tool.run_async = _Detour(self.tool, run)  # type: ignore[method-assign]
        _current.set(self)

    async def answer(self, args: dict[str, Any], run: RunTool) -> Any:
        self.is_answered, asked = True, dict(args)
        if is_sealed(self.tool):
            run = partial(self._run_with_our_plugins, args)

        def note_release() -> None:
            self.watch.restart()
            if args != asked:
                self.watch.edited_from = storable(asked)

        async def run_tool() -> Any:
            note_release()
            return await run()

        self.watch.is_held = True
        answer = await self.experiment.on_tool_call(self._call(args), run_tool)
        if not isinstance(answer, Ran):
            note_release()
        if isinstance(answer, RecordedResult) and await self._asks_no_more(answer, args):
            answer = HeldBack(self.tool.name)
        return await self._result_of(answer)

    async def instead_of_refusal(self, args: dict[str, Any]) -> Any:
        """Returns the user's edit of a call that a callback, or the user, kept from its tool."""
        if self.is_answered or self.context.actions.requested_tool_confirmations:
            return None
        call = replace(self._call(args), stage="refused")
        return await self._result_of(await self.experiment.on_tool_call(call))

    async def _asks_no_more(self, result: RecordedResult, args: dict[str, Any]) -> bool:
        """Replaying the question of `require_confirmation` would hide that it has been removed."""
        rule = getattr(self.tool, "check_require_confirmation", None)
        was_by_rule = result.confirmation is not None and result.response == _AWAITING_APPROVAL
        return bool(was_by_rule and rule and not await rule(args, self.context))

    def _call(self, args: dict[str, Any]) -> ToolCall:
        approval, tool = self.context.tool_confirmation, self.tool
        is_control = tool.name in CONTROL_CALLS
        return ToolCall(
            self.context.agent_name,
            tool.name,
            args,
            kind="agent" if _runs_agents(tool) else "control" if is_control else "tool",
            branch=self.context.branch,
            confirmed=approval.confirmed if approval else None,
        )

    async def _result_of(self, answer: Ran | Substitute | None) -> Any:
        """Returns or raises what ADK expects of a tool, and notes where it came from."""
        if answer is None or isinstance(answer, Ran):
            return answer and answer.value
        watch = self.watch
        watch.error = None  # The substitute also replaces the error of an unknown tool.
        match answer:
            case Supplied(value):
                watch.origin = "edited"
                return value
            case HeldBack() as held:
                watch.origin, watch.injection = "injected", "held_back"
                return {"error": str(held)}  # An exception would end ADK's turn.
            case Fault() as fault:
                watch.origin, watch.injection = "injected", fault.injection
                return fault.result(DEFAULT_TIMEOUT)
            case RecordedResult() as result:
                return await self._repeat(result)

    async def _repeat(self, result: RecordedResult) -> Any:
        context, observation = self.context, result.observation
        self.watch.replayed = result
        for name, part in result.artifacts.items():
            await context.save_artifact(name, to_adk(types.Part, part))
        context.state.update(plain(result.actions.state_delta))  # `plain` makes a deep copy.
        for name in ("transfer_to_agent", "escalate", "skip_summarization"):
            setattr(context.actions, name, getattr(result.actions, name))
        if question := result.confirmation:
            context.request_confirmation(hint=question.hint, payload=question.payload)
        if observation and observation.reason == "raised" and observation.value is None:
            raise ToolError(result.response["error"])
        if observation is None:
            return None
        response = plain(result.response)
        is_wrapped = response.keys() == {"result"} and not isinstance(response["result"], dict)
        return response["result"] if is_wrapped else response

    async def _run_with_our_plugins(self, args: dict[str, Any]) -> Any:
        """Without our plugins, the agent would miss the chosen model and run tools in a replay."""
        tool: Any = copy.copy(self.tool)
        tool.include_plugins = True
        context = copy.copy(self.context)
        context._invocation_context = context._invocation_context.model_copy(
            update={"plugin_manager": PluginManager(list(self.our_plugins))}
        )
        return await type(tool).run_async(tool, args=args, tool_context=context)


@dataclass(frozen=True, slots=True)
class _Detour:
    """One tool's `run_async`. Every call but the diverted one goes straight through."""

    tool: BaseTool
    run: Callable[..., Awaitable[Any]]

    async def __call__(self, *, args: dict[str, Any], tool_context: ToolContext) -> Any:
        run = partial(self.run, args=args, tool_context=tool_context)
        call = diverted_call(tool_context)
        if call and call.tool is self.tool and not call.is_answered:
            return await call.answer(args, run)
        return await run()


def diverted_call(context: ToolContext) -> DivertedCall | None:
    call = _current.get()
    return call if call and call.context is context else None


def is_sealed(tool: BaseTool) -> bool:
    """Whether the tool keeps the app's plugins from its agent."""
    return isinstance(tool, AgentTool) and not tool.include_plugins


def _runs_agents(tool: BaseTool) -> bool:
    return isinstance(tool, AgentTool) or isinstance(getattr(tool, "node", None), Workflow)
