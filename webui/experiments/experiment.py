"""A `TurnSetup` at work. A source asks it what is to become of each model call and tool call."""

from collections.abc import Collection
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, cast

from webui.log.history import Speaker
from webui.runtime.models.llm_request import ModelFault

from .controls import Controls, Decision, Pause
from .faults import Fault, find_fault, fire_fault
from .in_order import InOrder
from .recording import RecordedResult, Recording
from .replay import Replay
from .setup import TurnSetup
from .typed_values import typed_result


@dataclass(frozen=True, slots=True)
class ToolCall:
    agent: str
    tool: str
    args: dict[str, Any]
    """The user may change them, in place, while the call is held."""
    confirmed: bool | None = None
    """The user's answer, if they have been asked."""
    is_harmless: bool = False
    """True for a tool that only steers, or runs an agent whose own calls each come by."""

    def change_args(self, args: dict[str, Any]) -> None:
        self.args.clear()
        self.args.update(args)


@dataclass(frozen=True, slots=True)
class Supplied:
    """A result that the user typed while the call was held."""

    value: Any


@dataclass(frozen=True, slots=True)
class HeldBack:
    """A call that a replay has no result for, and that the user has not allowed to run."""

    tool: str

    def __str__(self) -> str:
        cause = "no result is recorded for these arguments, and live calls are off"
        return f"{self.tool} was not run: {cause}."


Interception = Fault | RecordedResult | Supplied | HeldBack
"""What takes a tool's place."""


class Experiment:
    """Decides the calls of one turn and of its resumptions: run, hold, break or replay."""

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
        """`tools` are the app's own. With `runs_approved`, approving a call allows it to run."""
        self.setup = setup
        self.replay = replay
        self.order = InOrder(replay.branch_order if replay else ())
        self.faults = list(setup.faults)
        """Those that have not been used up."""
        self._kept_faults = list(setup.kept_faults)
        self._arguments = list(setup.arguments)
        self._session_id = session_id
        self._controls = controls or Controls()
        self._is_attended = controls is not None
        self._tools = tools
        self._runs_approved = runs_approved
        self._is_released = False

    @property
    def is_idle(self) -> bool:
        """True when nothing can come between the app and its calls."""
        changes = self.setup.model_copy(update={"model": None})
        return changes == TurnSetup() and not (self._is_attended or self.replay)

    @property
    def is_stepping(self) -> bool:
        return self._controls.stepping

    @property
    def has_faults(self) -> bool:
        return bool(self.faults or self._controls.faults)

    def will_replay(self, speaker: Speaker) -> bool:
        return self.replay is not None and self.replay.will_reply(speaker)

    def instruction(self, speaker: Speaker, written: str) -> str:
        return self._changes(speaker).instructions.get(speaker.author, written)

    def description(self, speaker: Speaker, tool: str, written: str) -> str:
        return self._changes(speaker).descriptions.get(tool, written)

    def temperature(self, speaker: Speaker) -> float | None:
        """None leaves the agent's own, and always the summariser's."""
        return self._changes(speaker).temperature if speaker.author else None

    def _changes(self, speaker: Speaker) -> TurnSetup:
        """A change to the prompt holds from the fork point on."""
        is_history = self.will_replay(speaker) and not isinstance(self.setup.replay, Recording)
        return TurnSetup() if is_history else self.setup

    def cache_key(self, own: str) -> str:
        """A fork's prompts begin as its original's did, so they go to the same cache."""
        return own.replace(self._session_id, self.setup.first_session or self._session_id)

    def model_fault(self) -> Fault | None:
        """The fault that the next attempt at a model call would meet."""
        return find_fault(self.faults, None) or find_fault(self._controls.faults, None)

    def breaks(self, tool: str) -> bool:
        return any(each.tool == tool for each in (*self.faults, *self._controls.faults))

    def fire_model_fault(self) -> ModelFault | None:
        fault = fire_fault(self.faults, None) or fire_fault(self._controls.faults, None)
        return cast(ModelFault, fault.kind) if fault else None

    def fire_tool_fault(self, tool: str, args: dict[str, Any]) -> Fault | None:
        return fire_fault(self.faults, tool, args) or fire_fault(self._controls.faults, tool, args)

    async def before_model(self, agent: str, request: dict[str, Any]) -> None:
        """Returns when the user lets the call go."""
        await self._pause(agent, None, request)

    async def intercept(self, call: ToolCall) -> Interception | None:
        """None when the tool is to run. What came before the fork point is left as it was."""
        if self.replay and self.replay.is_history(call.tool, call.args, call.confirmed):
            return self._recorded(call)
        self._edit_arguments(call)
        # An agent that is called before the fork point is still running when it is reached.
        leads_to_fork_point = call.is_harmless and self.replay and self.replay.unused_replies
        if call.tool in self._tools and not leads_to_fork_point:
            decision = await self._pause(call.agent, call.tool, dict(call.args))
            if decision.args is not None:
                call.change_args(decision.args)
            if decision.result is not None:
                return Supplied(typed_result(decision.result))
        return (
            fire_fault(self.faults, call.tool, call.args)
            or fire_fault(self._controls.faults, call.tool, call.args)
            or self._recorded(call)
            or fire_fault(self._kept_faults, call.tool, call.args)
            or (None if self._may_run(call) else HeldBack(call.tool))
        )

    def instead_of_refusal(self, call: ToolCall) -> RecordedResult | Fault | None:
        """The user's edit of a call that cannot run: it is rejected, malformed or unknown, say."""
        if (result := self._recorded(call)) and not result.is_genuine:
            return result
        fault = find_fault(self.faults, call.tool, call.args)
        is_edit = fault and fault.kind == "text" and fault.once  # As a saved test holds one.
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

    async def _pause(self, agent: str, tool: str | None, details: dict[str, Any]) -> Decision:
        if self._is_released or not self._controls.stops_before(tool):
            return Decision()
        decision = await self._controls.hold(Pause(self._session_id, agent, tool, details))
        self._is_released |= not decision.stop_again
        return decision
