"""A `TurnSetup` at work: the one hook for a model call, and the one for a tool call."""

from collections.abc import Collection, Iterator
from copy import deepcopy
from functools import partial
from typing import Any, cast

from webui.log.history import Speaker
from webui.log.notes import NodeStarted
from webui.runtime.models import LlmRequest
from webui.runtime.models.call_context import CallContext, ModelFault

from .calls import (
    HeldBack,
    ModelRequest,
    PromptChanges,
    Ran,
    RunTool,
    Substitute,
    Supplied,
    ToolCall,
)
from .controls import Controls, Decision, Outlook, Pause
from .faults import REFUSED_TEMPERATURE, Fault, find_fault, fire_fault
from .in_order import InOrder
from .nodes import node_call
from .recording import RecordedReply, RecordedResult, Recording
from .replay import Replay
from .setup import TurnSetup
from .typed_values import typed_result

_AS_WRITTEN = TurnSetup()


class Experiment:
    """Decides the calls of one turn and of its resumptions: run, hold, break or replay.

    A source applies `changes` to each request, passes each call to `on_model_call` or
    `on_tool_call`, and translates the answer into what its kind of agent expects.
    """

    def __init__(
        self,
        setup: TurnSetup,
        session_id: str,
        *,
        replay: Replay | None = None,
        controls: Controls | None = None,
        tools: Collection[str] = (),
        runs_approved: bool = False,
    ) -> None:
        """Stepping can hold the `tools`. With `runs_approved`, approving a call lets it run."""
        self.setup = setup
        self.replay = replay
        self.order = InOrder(replay.branch_order if replay else ())
        self.faults = list(setup.faults)
        """The set-up's faults that have not been used up."""
        self._kept_faults = list(setup.kept_faults)
        self._arguments = list(setup.arguments)
        self._session_id = session_id
        self._controls = controls or Controls()
        self._is_attended = controls is not None
        self._tools = tools
        self._runs_approved = runs_approved
        self._is_released = False

    @property
    def is_active(self) -> bool:
        """Whether anything could change, hold or answer a call that is made now."""
        controls = self._controls
        return (
            bool(self.replay or controls.stepping or controls.faults) or self.setup != _AS_WRITTEN
        )

    @property
    def is_idle(self) -> bool:
        """True when no call of this turn needs the hooks, whatever the user does meanwhile."""
        changes = self.setup.model_copy(update={"model": None})
        return changes == _AS_WRITTEN and not (self._is_attended or self.replay)

    # Model calls

    def will_replay(self, speaker: Speaker) -> bool:
        """Whether this agent's next call stays away from the live model."""
        return self.replay is not None and self.replay.will_reply(speaker)

    def changes(self, speaker: Speaker) -> PromptChanges:
        """The changes to an agent's next request. In a fork they hold from the fork point on."""
        setup = self.setup
        if not speaker.author or self._is_before_fork_point(speaker):
            return PromptChanges()
        instruction = setup.instructions.get(speaker.author)
        return PromptChanges(setup.model, instruction, setup.descriptions, setup.temperature)

    def cache_key(self, own: str) -> str:
        """A fork's prompts begin as its original's did, so they go to the same cache."""
        return own.replace(self._session_id, self.setup.first_session or self._session_id)

    async def on_model_call(self, call: ModelRequest) -> RecordedReply | Fault | None:
        """Returns what answers or breaks the call, or None to let it go to the model.

        It first holds the call for as long as the user steps. It raises a `ModelError` where the
        recorded call failed, or where an offline recording has no reply left.
        """
        speaker = call.speaker
        is_agent, is_replayed = bool(speaker.author), self.will_replay(speaker)
        if is_agent and not is_replayed and self._stops_before(None):
            await self._pause(Pause(self._session_id, speaker.author, None, call.body()))
        if is_agent and call.waits_for_branch:
            await self.order.wait_until_due(speaker.branch)
        meets_faults = not is_replayed or (
            call.caller_retries and not self._is_before_fork_point(speaker)
        )
        if is_agent and meets_faults and (fault := self._fire(None)):
            return fault
        return self._replay_reply(call) if is_replayed else None

    def inject(self, fault: Fault, request: LlmRequest, context: CallContext) -> None:
        """Hands a fault to our own client, whose retries then meet the faults that are left."""

        def faults(due: Fault | None) -> Iterator[ModelFault]:
            while due:
                yield cast(ModelFault, due.kind)
                due = self._fire(None)

        context.faults = faults(fault)
        if fault.kind == "temperature" and request.config.temperature is None:
            request.config.temperature = REFUSED_TEMPERATURE

    def _is_before_fork_point(self, speaker: Speaker) -> bool:
        return self.will_replay(speaker) and not isinstance(self.setup.replay, Recording)

    def _replay_reply(self, call: ModelRequest) -> RecordedReply:
        assert self.replay
        body, record = call.body(), call.record
        reply = self.replay.reply(call.speaker, body, call.adapted_forms(body))
        record.model, record.scripted, record.origin = reply.model, reply.scripted, "replayed"
        if record.request is None:
            record.request = body | {"model": reply.model}
        return reply

    # Tool calls

    def breaks(self, tool: str) -> bool:
        return any(each.tool == tool for each in (*self.faults, *self._controls.faults))

    async def on_tool_call(
        self, call: ToolCall, run: RunTool | None = None
    ) -> Ran | Substitute | None:
        """Runs the tool with `run`, or returns what takes its place.

        A source that cannot run tools passes no `run`. The answer is None only for a call that
        was refused or has finished, and whose own result stands.
        """
        if call.stage == "finished":
            return self._fire(call.tool, call.args)
        if call.stage == "refused":
            return self._edit_of_refusal(call)
        if run is None:
            return await self._substitute(call, can_hold=False) or HeldBack(call.tool)
        async with self.order.tool_call(call.branch, runs_agent=call.kind == "agent"):
            substitute = await self._substitute(call, can_hold=True)
            if substitute is None:
                return Ran(await run())
            if isinstance(substitute, RecordedResult) and substitute.ran_agent:
                await run()  # The agent's events belong in the log, ahead of the edited result.
            return substitute

    def on_node_run(self, node: NodeStarted) -> RecordedResult | HeldBack | None:
        """Replays or holds back a workflow's function node as a tool. None lets it run.

        A node that runs other nodes is run, like an agent, so that each of them comes by.
        """
        filed_as = node_call(node)
        call = ToolCall(node.author, filed_as.name, filed_as.args)
        if result := self._recorded(call):
            return None if result.ran_agent else result
        return None if self._may_run(call) else HeldBack(node.name)

    async def _substitute(self, call: ToolCall, *, can_hold: bool) -> Substitute | None:
        """None when the tool is to run. What came before the fork point is left as it was."""
        if self.replay and self.replay.is_history(call.tool, call.args, call.confirmed):
            return self._recorded(call)
        self._edit_arguments(call)
        if can_hold and self._holds(call):
            outlook = partial(self._outlook, call)
            pause = Pause(self._session_id, call.agent, call.tool, dict(call.args), outlook)
            decision = await self._pause(pause)
            if decision.args is not None:
                call.change_args(decision.args)
            if decision.result is not None:
                return Supplied(typed_result(decision.result))
        return (
            self._fire(call.tool, call.args)
            or self._recorded(call)
            or fire_fault(self._kept_faults, call.tool, call.args)
            or (None if self._may_run(call) else HeldBack(call.tool))
        )

    def _holds(self, call: ToolCall) -> bool:
        # An agent that is called before the fork point is still running when it is reached.
        leads_to_fork_point = call.is_harmless and self.replay and self.replay.unused_replies
        return (
            call.tool in self._tools and self._stops_before(call.tool) and not leads_to_fork_point
        )

    def _outlook(self, call: ToolCall, args: dict[str, Any]) -> Outlook:
        """Foretells what `_substitute` will do with a held call if the user types no result."""
        if find_fault([*self.faults, *self._controls.faults], call.tool, args):
            return "broken"
        result = self.replay and self.replay.next_result(call.tool, args, call.confirmed)
        if result and not (result.is_genuine and call.is_harmless):
            return "replayed"
        if find_fault(self._kept_faults, call.tool, args):
            return "broken"
        return "runs" if self._may_run(call) else "held_back"

    def _edit_of_refusal(self, call: ToolCall) -> RecordedResult | Fault | None:
        """Only a result that the user has edited replaces that of a call which cannot run."""
        if (result := self._recorded(call)) and not result.is_genuine:
            return result
        fault = find_fault(self.faults, call.tool, call.args)
        is_edit = fault and fault.kind == "text" and fault.once  # A saved test holds edits so.
        return fire_fault(self.faults, call.tool, call.args) if is_edit else None

    def _edit_arguments(self, call: ToolCall) -> None:
        for edit in self._arguments:
            if (edit.tool, edit.args) == (call.tool, call.args):
                self._arguments.remove(edit)
                call.change_args(deepcopy(edit.to))
                return

    def _recorded(self, call: ToolCall) -> RecordedResult | None:
        result = self.replay.result(call.tool, call.args, call.confirmed) if self.replay else None
        return None if result and result.is_genuine and call.is_harmless else result

    def _may_run(self, call: ToolCall) -> bool:
        is_allowed = self.replay is None or self.setup.allow_live
        return is_allowed or call.is_harmless or bool(self._runs_approved and call.confirmed)

    # Faults and stepping, for both kinds of call. The `tool` is None for a model call.

    def _fire(self, tool: str | None, args: dict[str, Any] | None = None) -> Fault | None:
        return fire_fault(self.faults, tool, args) or fire_fault(self._controls.faults, tool, args)

    def _stops_before(self, tool: str | None) -> bool:
        return not self._is_released and self._controls.stops_before(tool)

    async def _pause(self, pause: Pause) -> Decision:
        decision = await self._controls.hold(pause)
        self._is_released |= not decision.stop_again
        return decision
