"""Translates between our runtime's plugin hooks and an `Experiment`, or the user's corrections."""

from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from dataclasses import replace
from functools import partial
from typing import Any

from webui.base.errors import ToolError
from webui.base.plain import plain
from webui.experiments.calls import (
    HeldBack,
    ModelRequest,
    Ran,
    RunTool,
    Substitute,
    Supplied,
    ToolCall,
)
from webui.experiments.experiment import Experiment
from webui.experiments.faults import Fault
from webui.experiments.nodes import held_back_error, held_back_event, repeated
from webui.experiments.recording import RecordedReply, RecordedResult
from webui.insights.flags import Corrections
from webui.log import Event, Notice, Observation, Outcome
from webui.log.history import Speaker
from webui.log.notes import NodeStarted
from webui.runtime.context import Context, InvocationContext
from webui.runtime.models import BaseLlm, LlmRequest, LlmResponse
from webui.runtime.models.call_context import current_call
from webui.runtime.models.sent_forms import sent_forms
from webui.runtime.models.wire import request_body
from webui.runtime.plugins import BasePlugin
from webui.runtime.tools import AgentTool, BaseTool
from webui.runtime.tools.base_tool import DEFAULT_TIMEOUT
from webui.runtime.tools.results import FixedResult

from .late_results import log_when_done

Replies = AsyncGenerator[LlmResponse, None]


def plugins_for(experiment: Experiment, corrections: Corrections) -> list[BasePlugin]:
    plugins: list[BasePlugin] = [_CorrectionPlugin(corrections)] if corrections else []
    if not experiment.is_idle:
        plugins.append(_ExperimentPlugin(experiment))
    return plugins


class _CorrectionPlugin(BasePlugin):
    """What the user has decided for a tool also decides the marker that the model reads."""

    def __init__(self, corrections: Corrections) -> None:
        super().__init__("turnscope_corrections")
        self._corrections = Corrections(each for each in corrections if not each.result)

    def edit_outcome(self, *, observation: Observation, outcome: Outcome) -> Outcome:
        found = self._corrections.find(observation)
        return found.outcome if found else outcome


class _ExperimentPlugin(BasePlugin):
    def __init__(self, experiment: Experiment) -> None:
        super().__init__("turnscope_experiment")
        self._experiment = experiment

    async def on_event_callback(
        self, *, invocation_context: InvocationContext, event: Event
    ) -> None:
        self._experiment.order.saw(event)

    def edit_instruction(self, *, callback_context: Context, instruction: str) -> str:
        changed = self._experiment.changes(_speaker(callback_context)).instruction
        return instruction if changed is None else changed

    def edit_description(self, *, callback_context: Context, tool: str, description: str) -> str:
        changes = self._experiment.changes(_speaker(callback_context))
        return changes.descriptions.get(tool, description)

    def wrap_model(self, *, callback_context: Context, llm: BaseLlm) -> BaseLlm:
        if not self._experiment.is_active:
            return llm
        speaker = _speaker(callback_context)
        return _HookedLlm(model=llm.model, real=llm, experiment=self._experiment, speaker=speaker)

    async def around_tool(
        self, *, tool: BaseTool, tool_args: dict[str, Any], tool_context: Context, run: RunTool
    ) -> Any:
        asked = dict(tool_args)

        def note_edit() -> None:
            if tool_args != asked:
                tool_context.edited_from = plain(asked)

        async def run_tool() -> Any:
            note_edit()  # Afterwards, a change might be the tool's own.
            return await run()

        call = _tool_call(tool, tool_args, tool_context)
        answer = await self._experiment.on_tool_call(call, run_tool)
        if not isinstance(answer, Ran):
            note_edit()
        return await _result_of(answer, tool, tool_context)

    async def instead_of_refusal(
        self, *, tool: BaseTool, tool_args: dict[str, Any], tool_context: Context
    ) -> Any:
        call = replace(_tool_call(tool, tool_args, tool_context), stage="refused")
        return await _result_of(await self._experiment.on_tool_call(call), tool, tool_context)

    async def instead_of_node(
        self, *, node: NodeStarted, node_context: Context
    ) -> list[Event] | None:
        answer = self._experiment.on_node_run(node)
        if isinstance(answer, HeldBack):
            ctx, event = node_context.get_invocation_context(), held_back_event(node)
            event.author, event.branch = ctx.agent.name, ctx.branch
            await ctx.record(event)
            raise held_back_error(node)
        if answer is None:
            return None
        for name, part in answer.artifacts.items():
            await node_context.save_artifact(name, part)
        return [repeated(event) for event in answer.node_events or ()]

    def await_late_result(
        self, *, tool: BaseTool, tool_context: Context, result: Callable[[], Awaitable[Event]]
    ) -> bool:
        log_when_done(tool.name, tool_context, result)
        return True


class _HookedLlm(BaseLlm):
    """Passes the calls of an agent, or of the summariser, through the experiment's hook."""

    real: BaseLlm
    experiment: Experiment
    speaker: Speaker

    async def generate_content_async(
        self, llm_request: LlmRequest, stream: bool = False
    ) -> Replies:
        experiment, request, context = self.experiment, llm_request, current_call()
        request.cache_key = request.cache_key and experiment.cache_key(request.cache_key)
        if (temperature := experiment.changes(self.speaker).temperature) is not None:
            request.config.temperature = temperature
        body = partial(request_body, request)
        call = ModelRequest(self.speaker, context.record, body, sent_forms, waits_for_branch=True)
        context.is_held = True
        answer = await experiment.on_model_call(call)
        context.start()
        if isinstance(answer, RecordedReply):
            yield answer.response
            return
        if answer:
            experiment.inject(answer, request, context)
        async with aclosing(self.real.generate_content_async(request, stream)) as responses:
            async for response in responses:
                if answer and not (response.partial or context.record.base_url):
                    message = f"{self.model} is not reached over HTTP, so no fault was injected."
                    await context.report(Notice(code="fault_not_applied", message=message))
                yield response


def _speaker(context: Context) -> Speaker:
    parent_call_id = context.get_invocation_context().parent_call_id
    return Speaker(context.agent_name, context.branch, parent_call_id)


def _tool_call(tool: BaseTool, args: dict[str, Any], context: Context) -> ToolCall:
    approval = context.tool_confirmation
    return ToolCall(
        context.agent_name,
        tool.name,
        args,
        kind="agent" if isinstance(tool, AgentTool) else "control" if tool.is_control else "tool",
        branch=context.branch,
        confirmed=approval.confirmed if approval else None,
    )


async def _result_of(answer: Ran | Substitute | None, tool: BaseTool, context: Context) -> Any:
    """Returns or raises what our runtime expects of a tool, and notes where it came from."""
    match answer:
        case Ran(value):
            return value
        case Supplied(value):
            context.origin = "edited"
            return value
        case HeldBack() as held:
            context.origin, context.injection = "injected", "held_back"
            raise ToolError(str(held))
        case Fault() as fault:
            context.origin, context.injection = "injected", fault.injection
            return fault.result(tool.timeout or DEFAULT_TIMEOUT)
        case RecordedResult() as result:
            return await _repeat(result, context)
    return None


async def _repeat(result: RecordedResult, context: Context) -> FixedResult | None:
    for name, part in result.artifacts.items():
        await context.save_artifact(name, part)
    context.state.update(plain(result.actions.state_delta))  # `plain` makes a deep copy.
    if question := result.confirmation:
        context.request_confirmation(hint=question.hint, payload=question.payload)
    if result.observation is None:
        return None
    observation = result.observation.model_copy(deep=True)
    observation.origin = observation.origin or "replayed"
    observation.repeats = observation.duration = None
    return FixedResult(observation, plain(result.response), result.actions.model_copy(deep=True))
