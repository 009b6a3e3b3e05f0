"""Which agents, nodes and tools of the last turn are running, and which have finished."""

from typing import Literal

from webui.hosting.app_info import AgentInfo
from webui.log import Entry, Event, ToolFinished, TurnEnded, TurnOutcome, TurnStarted
from webui.ui.core.view import speaker

from .diagram import Key

State = Literal["running", "finished", "waiting", "unfinished", "failed"]

_AT_END: dict[TurnOutcome, State] = {"answered": "finished", "paused": "waiting"}
"""What becomes of those that were running. After any other ending they are unfinished."""


class NodeStates:
    def __init__(self) -> None:
        self._began: dict[Key, int] = {}
        self._ended: dict[Key, int] = {}
        self._answered: dict[Key, int] = {}
        self._calls: dict[str | None, Key] = {}
        self._outcome: TurnOutcome | None = None

    def add(self, entry: Entry) -> None:
        if isinstance(entry, TurnStarted):
            if not entry.resumed:
                self._began, self._ended, self._answered, self._calls = {}, {}, {}, {}
            self._outcome = None
            self._begin((entry.author, ""), entry.seq)
        elif isinstance(entry, TurnEnded):
            self._outcome = entry.outcome
        elif isinstance(entry, ToolFinished):
            self._end_call(entry.call_id, entry.seq)
        elif isinstance(entry, Event) and not entry.actions.compaction:
            self._add_event(entry)

    def states(self, root: AgentInfo) -> dict[Key, State]:
        """The structure adds what the log lacks: parallel agents begin with their parent."""
        states: dict[Key, State] = {}
        otherwise = _AT_END.get(self._outcome, "unfinished") if self._outcome else "running"

        def mark(key: Key, began: int, ended: int) -> None:
            if began:
                states[key] = "finished" if ended >= began else otherwise

        def visit(node: AgentInfo, began: int, ended: int) -> None:
            key = node.name, ""
            began, ended = max(began, self._began.get(key, 0)), max(ended, self._ended.get(key, 0))
            # Not every source logs an agent's end, but a model's answer is one.
            answered = self._answered.get(key, 0) if node.kind == "llm" else 0
            mark(key, began, max(ended, answered))
            for child in node.children:
                visit(child, began if node.kind == "parallel" else 0, ended)
            for tool in node.tools:
                call = node.name, tool.name
                since, until = self._began.get(call, 0), max(ended, self._ended.get(call, 0))
                if tool.agent:
                    visit(tool.agent, since, until)
                else:
                    mark(call, since, until)

        visit(root, 0, 0)
        return states

    def _add_event(self, event: Event) -> None:
        seq, actions, key = event.seq, event.actions, (speaker(event), "")
        for response in event.get_function_responses():
            if response.id not in actions.requested_tool_confirmations:
                self._end_call(response.id, seq)
        if event.author == "user":
            return
        if actions.end_of_agent:
            self._ended[event.author, ""] = seq
        elif actions.agent_state:
            self._add_checkpoint(actions.agent_state, seq)
        else:
            self._begin(key, seq)
            self._begin((event.author, ""), seq)
        for call in event.get_function_calls():
            self._calls[call.id] = event.author, call.name
            self._began[event.author, call.name] = seq
        if event.text and event.is_final_response() and not (event.interrupted or event.error_code):
            self._answered[event.author, ""] = seq
        if actions.transfer_to_agent:
            self._answered[event.author, ""] = seq
            self._began[actions.transfer_to_agent, ""] = seq

    def _add_checkpoint(self, checkpoint: dict[str, object], seq: int) -> None:
        """A sequence names the child that comes next, and a workflow its nodes as `name@run`."""
        if isinstance(child := checkpoint.get("current_sub_agent"), str):
            self._began[child, ""] = seq
        if isinstance(run := checkpoint.get("finished"), str):
            self._ended[run.partition("@")[0], ""] = seq
        if isinstance(due := checkpoint.get("due"), list):
            for run in due:
                self._begin((str(run).partition("@")[0], ""), seq + 1)

    def _begin(self, key: Key, seq: int) -> None:
        """One that is running already keeps its start."""
        if self._began.get(key, 0) <= max(self._ended.get(key, 0), self._answered.get(key, 0)):
            self._began[key] = seq

    def _end_call(self, call_id: str | None, seq: int) -> None:
        if (key := self._calls.pop(call_id, None)) and key not in self._calls.values():
            self._ended[key] = seq


def at_work(root: AgentInfo, states: dict[Key, State]) -> set[Key]:
    """Those that have begun and not finished, but for the ones that only wait for a child."""
    keys = {key for key, state in states.items() if state != "finished"}
    parents = (n for n in root.walk() if any((child.name, "") in keys for child in n.children))
    return keys - {(node.name, "") for node in parents}
