"""Runs a session's last turn again, and says beforehand which tools that may really run."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from webui.base.errors import TurnscopeError
from webui.experiments.compiling import is_forked_turn, question_of
from webui.experiments.controls import Controls
from webui.experiments.faults import find_fault
from webui.experiments.recording import user_replies
from webui.experiments.setup import TurnSetup
from webui.hosting.app_info import AppInfo
from webui.hosting.session import HostedSession
from webui.log import Event, Observation, TurnStarted
from webui.log.content import FunctionCall
from webui.log.nodes import unfinished_nodes
from webui.log.notes import NodeStarted
from webui.log.pending import CONTROL_CALLS, is_approval
from webui.log.turns import Turn, Turns

from .rerun import Rerun


def last_asked(turns: Turns) -> Turn | None:
    """The last turn that began with a message, unless it is rewound."""
    turn = next((turn for turn in reversed(turns) if not turn.started.resumed), None)
    return turn if turn and turn.message and not turn.rewound else None


@dataclass(frozen=True, slots=True)
class LastTurn:
    session: HostedSession
    controls: Controls
    turns: Turns
    last_seq: int
    setup: TurnSetup
    own_turns: list[Turn]
    """In a fork, the turns that it did not copy. Otherwise none."""

    @classmethod
    async def of(cls, session: HostedSession, controls: Controls) -> Self:
        await session.project.require("chat")
        info = await session.require()
        store = session.project.store
        turns = Turns(await store.read(session.store_key, through=info.last_seq, with_keys=True))
        fork_seq = info.last_seq if info.fork_seq is None else info.fork_seq
        own = [turn for turn in turns if turn.started.seq > fork_seq]
        return cls(session, controls, turns, info.last_seq, TurnSetup.of(info), own)

    async def is_outdated(self) -> bool:
        """Whether the session has run or been rewound since it was read."""
        since = await self.session.read(after=self.last_seq)
        return any(isinstance(entry, TurnStarted | Event) for entry in since)

    @property
    def has_unfinished_node(self) -> bool:
        return bool(unfinished_nodes(self.turns[-1].entries))

    def tools_repeated_by_resuming(self) -> list[str]:
        """The names of the tools, and of a workflow's function nodes, that may really run."""
        turn, info = self.turns[-1], self.session.project.info
        calls, nodes = turn.unfinished_calls(), unfinished_nodes(turn.entries)
        if info and info.restarts_nested_agents:
            calls += _calls_of_unfinished_agent_nodes(turn, info)
            restarted = {call.id for call in calls}
            for entry in turn.entries:
                if isinstance(entry, NodeStarted) and entry.parent_call_id in restarted:
                    nodes.append(entry)
                elif isinstance(entry, Event) and entry.turnscope.parent_call_id in restarted:
                    calls += entry.get_function_calls()
                    restarted |= {call.id for call in entry.get_function_calls()}
        return self._that_may_run(turn, calls, nodes)

    def tools_repeated_by_running_again(self) -> list[str]:
        turn = self._asked()
        calls = (call for event in turn.events for call in event.get_function_calls())
        nodes = [entry for entry in turn.entries if isinstance(entry, NodeStarted)]
        return self._that_may_run(turn, calls, nodes)

    async def run_again(self) -> Rerun:
        """Rewinds first, so that the model is not asked twice. A fork's turn keeps its changes."""
        turn = self._asked()
        assert turn.message and turn.message.content
        replies = user_replies(turn) if self._is_forked(turn) else []
        rerun = Rerun(self.session, replies, self.controls)
        await self.session.rewind(turn.started.invocation_id)
        message = turn.message.content.model_copy(deep=True)
        await rerun.start(message, TurnSetup(), state_delta=turn.message.actions.state_delta)
        return rerun

    def _asked(self) -> Turn:
        if turn := last_asked(self.turns):
            return turn
        raise TurnscopeError("This session has no turn to run again.", remedy="Send a message.")

    def _is_forked(self, turn: Turn) -> bool:
        own = self.own_turns
        return turn in own and is_forked_turn(own[: own.index(turn)], question_of(turn))

    def _that_may_run(
        self, turn: Turn, calls: Iterable[FunctionCall], nodes: list[NodeStarted]
    ) -> list[str]:
        """A tool that stepping holds is left out too, since the user is asked when it is due."""
        info = self.session.project.info
        tools = info.tools if info else {}
        faults = list(self.controls.faults)
        if self._is_forked(turn):
            faults += [*self.setup.faults, *self.setup.kept_faults]
            calls = self._not_replayed(turn, calls)
            nodes = [each for each in nodes if self.setup.allow_live and not each.origin]
        lasting = [fault for fault in faults if not fault.once]
        # A toolset may offer tools that the app does not list, so only the log tells a made-up one.
        refused = {each.call_id for each in turn.observations if _was_refused(each)}

        def may_run(call: FunctionCall) -> bool:
            tool = tools.get(call.name)
            is_harmless = tool.agent if tool else call.id in refused
            is_held = tool and self.controls.stops_before(call.name)
            is_broken = find_fault(lasting, call.name, call.args)
            return not (call.name in CONTROL_CALLS or is_harmless or is_held or is_broken)

        names = [*(call.name for call in calls if may_run(call)), *(each.name for each in nodes)]
        return list(dict.fromkeys(names))

    def _not_replayed(self, turn: Turn, calls: Iterable[FunctionCall]) -> list[FunctionCall]:
        stood_in = {e.call_id for e in turn.observations if e.origin in ("replayed", "edited")}
        approved = [each for each in user_replies(turn) if is_approval(each.response)]

        def is_allowed(call: FunctionCall) -> bool:
            is_approved = any((each.to, each.args) == (call.name, call.args) for each in approved)
            return self.setup.allow_live or is_approved

        return [call for call in calls if call.id not in stood_in and is_allowed(call)]


def _calls_of_unfinished_agent_nodes(turn: Turn, info: AppInfo) -> list[FunctionCall]:
    workflows = (each for each in info.root.walk() if each.kind == "workflow")
    names = {node.name for workflow in workflows for node in workflow.children}
    calls: dict[str, list[FunctionCall]] = defaultdict(list)
    for event in turn.events:
        if event.author in names and event.content and not event.turnscope.is_broken_off:
            calls[event.node_info.path] += event.get_function_calls()
            if event.text and event.is_final_response():
                del calls[event.node_info.path]
    return [call for each in calls.values() for call in each]


def _was_refused(observation: Observation) -> bool:
    return observation.outcome == "error" and not (observation.duration or observation.origin)
