"""Adapts an `Experiment`, and the user's corrections to flags, to the hooks of our runtime."""

from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from typing import Any

from webui.base.errors import ToolError
from webui.base.plain import plain
from webui.experiments.experiment import Experiment, HeldBack, Interception, Supplied, ToolCall
from webui.experiments.faults import REFUSED_TEMPERATURE, Fault
from webui.experiments.recording import RecordedResult
from webui.log import Event, Notice, Observation, Outcome
from webui.log.corrections import Corrections
from webui.log.history import Speaker
from webui.runtime.context import Context, InvocationContext
from webui.runtime.models import BaseLlm, LlmRequest, LlmResponse
from webui.runtime.models.llm_request import ModelFault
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
        plugins.append(_Plugin(experiment))
    return plugins


class _CorrectionPlugin(BasePlugin):
    """What the user has decided for a tool also decides the marker that the model reads."""

    def __init__(self, corrections: Corrections) -> None:
        super().__init__("turnscope_corrections")
        self._corrections = Corrections(each for each in corrections if not each.result)

    def edit_outcome(self, *, observation: Observation, outcome: Outcome) -> Outcome:
        found = self._corrections.find(observation)
        return found.outcome if found else outcome


class _Plugin(BasePlugin):
    def __init__(self, experiment: Experiment) -> None:
        super().__init__("turnscope_experiment")
        self._experiment = experiment

    async def on_event_callback(
        self, *, invocation_context: InvocationContext, event: Event
    ) -> None:
        self._experiment.order.saw(event)

    def edit_instruction(self, *, callback_context: Context, instruction: str) -> str:
        return self._experiment.instruction(_speaker(callback_context), instruction)

    def edit_description(self, *, callback_context: Context, tool: str, description: str) -> str:
        return self._experiment.description(_speaker(callback_context), tool, description)

    def wrap_model(self, *, callback_context: Context, llm: BaseLlm) -> BaseLlm:
        experiment = self._experiment
        is_tuned = experiment.setup.first_session or experiment.setup.temperature is not None
        if not (experiment.replay or experiment.model_fault() or is_tuned):
            return llm
        return _Model(
            model=llm.model, real=llm, experiment=experiment, speaker=_speaker(callback_context)
        )

    async def around_tool(
        self,
        *,
        tool: BaseTool,
        tool_args: dict[str, Any],
        tool_context: Context,
        run: Callable[[], Awaitable[Any]],
    ) -> Any:
        order, branch = self._experiment.order, tool_context.branch
        await order.wait_until_due(branch)
        if isinstance(tool, AgentTool):
            result = await self._answer(tool, tool_args, tool_context, run)
            await order.wait_until_due(branch)  # Its own events have come between.
            return result
        with order.in_tool(branch):
            return await self._answer(tool, tool_args, tool_context, run)

    async def instead_of_refusal(
        self, *, tool: BaseTool, tool_args: dict[str, Any], tool_context: Context
    ) -> Any:
        edit = self._experiment.instead_of_refusal(_call(tool, tool_args, tool_context))
        return await _stand_in(edit, tool, tool_context) if edit else None

    def await_late_result(
        self, *, tool: BaseTool, tool_context: Context, result: Callable[[], Awaitable[Event]]
    ) -> bool:
        log_when_done(tool.name, tool_context, result)
        return True

    async def _answer(
        self,
        tool: BaseTool,
        args: dict[str, Any],
        context: Context,
        run: Callable[[], Awaitable[Any]],
    ) -> Any:
        asked = dict(args)
        interception = await self._experiment.intercept(_call(tool, args, context))
        if args != asked:
            context.edited_from = plain(asked)
        if interception is None:
            return await run()
        if isinstance(interception, RecordedResult) and interception.ran_agent:
            await run()  # For the sake of its events, which the edited result follows.
        return await _stand_in(interception, tool, context)

    @property
    def before_model_callback(self) -> Callable[..., Awaitable[Any]]:  # type: ignore[override]
        """A hook here has each request copied, so there is one only while the user steps."""
        return self._pause if self._experiment.is_stepping else super().before_model_callback

    async def _pause(self, *, callback_context: Context, llm_request: LlmRequest) -> None:
        """Not in `wrap_model`, where the pause would count towards the call's duration."""
        if not self._experiment.will_replay(speaker := _speaker(callback_context)):
            await self._experiment.before_model(speaker.author, request_body(llm_request))


class _Model(BaseLlm):
    """Comes between an agent, or the summariser, and its model."""

    real: BaseLlm
    experiment: Experiment
    speaker: Speaker

    async def generate_content_async(
        self, llm_request: LlmRequest, stream: bool = False
    ) -> Replies:
        experiment, speaker, request = self.experiment, self.speaker, llm_request
        is_agent = bool(speaker.author)
        if is_agent:
            await experiment.order.wait_until_due(speaker.branch)
            request.cache_key = request.cache_key and experiment.cache_key(request.cache_key)
        if (temperature := experiment.temperature(speaker)) is not None:
            request.config.temperature = temperature
        fault = experiment.model_fault() if is_agent else None
        if fault and fault.kind == "temperature" and request.config.temperature is None:
            request.config.temperature = REFUSED_TEMPERATURE
        if experiment.replay and experiment.will_replay(speaker):
            body, call = request_body(request), request.call
            reply = experiment.replay.reply(speaker, body, sent_forms(body))
            call.model, call.scripted, call.origin = reply.model, reply.scripted, "replayed"
            call.request = body | {"model": reply.model}
            yield reply.response
            return
        is_unasked = fault is not None

        def next_fault() -> ModelFault | None:
            nonlocal is_unasked
            is_unasked = False
            return experiment.fire_model_fault()

        request.fault = next_fault if fault else None
        async with aclosing(self.real.generate_content_async(request, stream)) as responses:
            async for response in responses:
                if is_unasked and not response.partial:
                    message = f"{self.model} is not reached over HTTP, so no fault was injected."
                    await request.report(Notice(code="fault_not_applied", message=message))
                yield response


def _speaker(context: Context) -> Speaker:
    parent_call_id = context.get_invocation_context().parent_call_id
    return Speaker(context.agent_name, context.branch, parent_call_id)


def _call(tool: BaseTool, args: dict[str, Any], context: Context) -> ToolCall:
    approval = context.tool_confirmation
    return ToolCall(
        context.agent_name,
        tool.name,
        args,
        confirmed=approval.confirmed if approval else None,
        is_harmless=tool.is_control or isinstance(tool, AgentTool),
    )


async def _stand_in(interception: Interception, tool: BaseTool, context: Context) -> Any:
    match interception:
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
