"""The one reader of steps: folds each turn into a tree of the agents, nodes and spans in it.

A source may describe a step with a `StepStarted`. Our runtime and ADK write none, so their steps
are read from each entry's author, branch, node path and enclosing call, and from checkpoints.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from webui.log import Entry, Event, Paced, Retry, ToolFinished, TurnEnded, TurnStarted
from webui.log.answers import is_answer
from webui.log.notes import ApiCall, NodeFinished, NodeNote, StepStarted
from webui.log.pending import QUESTIONS

MAX_DEPTH = 32
"""Deeper steps are listed side by side at this depth, which bounds the work for one entry."""

_NUMBERED_AGENT = re.compile(r"agent(_\d+)?")
_ROLE = re.compile(
    r"\s*(?:You are (?:an? |the )?|[你您]是(?:一[个位名])?)"
    r"([^\n.,:;!。，：；！]{2,48}?)(?:[\n.,:;!。，：；！]|$| (?:who|that|which|with|for|and) )"
)


@dataclass(eq=False, slots=True)
class Step:
    """One run of an agent, a workflow's node, a conversation or a span. A turn is a root step."""

    seq: int
    """The place in the log of the entry that began it."""
    name: str
    began: float
    ended: float
    """The latest moment that is known of it or of a step inside it."""
    id: str = ""
    """Steps of one conversation or one agent share this."""
    parent: Step | None = field(default=None, repr=False)
    depth: int = 0
    call_id: str | None = None
    """The parent's tool call that it ran inside."""
    tool: str | None = None
    """The name of the tool that `call_id` called."""
    children: list[Step] = field(default_factory=list, repr=False)
    fed_by: list[Step] = field(default_factory=list, repr=False)
    """The earlier steps whose answers are in its prompt, or that transferred the turn to it."""
    role: str | None = None
    """For an agent that has only a number, what its prompt calls it. This is a guess."""
    prompt: str | None = None
    """What is new in its prompt."""
    answer: Event | None = field(default=None, repr=False)
    failure: Event | None = field(default=None, repr=False)
    """Its last error, unless it went on working after that."""
    tools: dict[str, int] = field(default_factory=dict)
    """How often it called each tool."""
    tokens: int = 0
    """Those of the steps inside it are included."""
    has_work: bool = False
    """Whether it said, called or returned anything itself."""
    is_declared: bool = False
    """Whether a `StepStarted` describes it."""
    is_transfer: bool = False
    """Whether another agent handed it the conversation with the user."""
    is_finished: bool = False
    _child_ids: set[str] = field(default_factory=set, repr=False)
    _unfinished: list[Step] = field(default_factory=list, repr=False)

    @property
    def title(self) -> str:
        return self.role or self.name

    @property
    def duration(self) -> float:
        return self.ended - self.began

    @property
    def is_running(self) -> bool:
        """Not every source logs a step's end, but its answer or its failure is one."""
        return not (self.is_finished or self.answer or self.failure)

    @property
    def is_whole_turn(self) -> bool:
        """Whether it is the root, or all that the root does. A view gives it no heading."""
        parent = self.parent
        if parent is None:
            return True
        is_alone = len(parent._child_ids) == 1 and not (parent.has_work or self.call_id)
        return is_alone and parent.is_whole_turn

    @property
    def path(self) -> list[Step]:
        """The steps with headings that lead to this one, outermost first and itself last."""
        return [each for each in self.lineage() if not each.is_whole_turn][::-1]

    @property
    def turn(self) -> Step:
        return self.parent.turn if self.parent else self

    def lineage(self) -> Iterator[Step]:
        """Itself, and then each enclosing step up to the root."""
        step: Step | None = self
        while step:
            yield step
            step = step.parent

    def walk(self) -> Iterator[Step]:
        """Itself and every step inside it, each before its children."""
        yield self
        for child in self.children:
            yield from child.walk()

    def _add_child(self, entry: Entry, name: str, identity: str, call_id: str | None) -> Step:
        parent = self.parent if self.parent and self.depth == MAX_DEPTH else self
        at = entry.timestamp
        child = Step(entry.seq, name, at, at, identity, parent, parent.depth + 1, call_id)
        parent.children.append(child)
        parent._unfinished.append(child)
        parent._child_ids.add(identity)
        return child

    def _finish(self) -> None:
        self.is_finished = True
        while self._unfinished:
            self._unfinished.pop()._finish()

    def _finish_agents(self) -> None:
        """Agents that are not parallel take turns, so the next one's work ends the earlier ones."""
        while self._unfinished and not self._unfinished[-1].call_id:
            self._unfinished.pop()._finish()


class Steps:
    """Fold entries in with `add`."""

    def __init__(self, log: Iterable[Entry] = ()) -> None:
        self.turns: list[Step] = []
        """One root for each turn with its resumptions, and one for any entries before the first."""
        self.by_seq: dict[int, Step] = {}
        """The step of each entry. What lies between turns counts to the root before it."""
        self._invocation_id: str | None = None
        self._conversations: dict[str, Step] = {}
        """The latest step of each branch that is only an id."""
        self._agents: dict[tuple[str | None, str, str], Step] = {}
        """The latest step of each agent or node, by enclosing call, node path and name."""
        self._callers: dict[str | None, tuple[Step, Event]] = {}
        self._open_calls: dict[str | None, list[Step]] = {}
        """The calls that have no result yet, each with the steps that run inside it."""
        self._transfers: dict[str, Step] = {}
        self._roles: dict[str, str | None] = {}
        for entry in log:
            self.add(entry)

    def add(self, entry: Entry) -> Step:
        """Returns the entry's step. An entry that only announces a step belongs to that step."""
        if isinstance(entry, TurnStarted) or not self.turns:
            self._start_run(entry)
        root = self.turns[-1]
        if root.is_finished or _concerns_turn(entry):
            step = root
        elif isinstance(entry, StepStarted):
            step = self._declare(entry)
        elif isinstance(entry, ApiCall) and not entry.branch:  # It serves a tool, if one runs.
            step = self._caller(next(reversed(self._open_calls), None))
        elif self._conversations and not (entry.branch or parent_call(entry) or root.has_work):
            step = root
        else:
            step = self._conversation_of(entry) or self._agent_of(entry)
        if not root.is_finished:
            self._take_in(step, entry)
        self.by_seq[entry.seq] = step
        return step

    def _start_run(self, entry: Entry) -> None:
        resumes = isinstance(entry, TurnStarted) and entry.resumed
        if resumes and entry.invocation_id == self._invocation_id:
            self.turns[-1].is_finished = False
        else:
            self.turns.append(Step(entry.seq, entry.author, entry.timestamp, entry.timestamp))
            self._conversations, self._callers, self._open_calls, self._transfers = {}, {}, {}, {}
        self._invocation_id, self._agents = entry.invocation_id, {}

    # Steps whose branch is an id

    def _declare(self, note: StepStarted) -> Step:
        identity = note.branch or str(note.seq)
        fed_by = [self._conversations[each] for each in note.fed_by if each in self._conversations]
        step = self._conversations.get(identity)
        if step is None or step.is_declared or step.has_work:
            if step:
                step._finish()
            step = self._begin_conversation(note, identity, note.parent, note.parent_call_id)
        step.name, step.fed_by, step.is_declared = note.author, fed_by, True
        step.prompt = note.prompt or step.prompt
        self._read_role(step, note.prompt)
        return step

    def _conversation_of(self, entry: Entry) -> Step | None:
        branch, call_id = entry.branch, parent_call(entry)
        known = self._conversations.get(branch or "")
        if not branch or not (known or _is_id(branch)):
            return None
        if known and not known.is_finished:
            return known
        is_aside = isinstance(entry, Event) and entry.turnscope.hidden and _is_work(entry)
        if is_aside and not (known or call_id):  # A tool asked a model while it ran.
            call_id = next(reversed(self._open_calls), None)
        outer = known.parent.id if known and known.parent else None
        step = self._begin_conversation(entry, branch, outer, call_id)
        if known:
            step.name, step.role, step.is_declared = known.name, known.role, known.is_declared
        return step

    def _begin_conversation(
        self, entry: Entry, identity: str, outer: str | None, call_id: str | None
    ) -> Step:
        parent = self._conversations.get(outer or "") or self._caller(call_id)
        step = self._conversations[identity] = parent._add_child(
            entry, entry.author, identity, call_id
        )
        self._enter_call(step, call_id)
        return step

    def _enter_call(self, step: Step, call_id: str | None) -> None:
        self._open_calls.get(call_id, []).append(step)
        if call_id in self._callers:
            calls = self._callers[call_id][1].get_function_calls()
            step.tool = next(each.name for each in calls if each.id == call_id)

    def _caller(self, call_id: str | None) -> Step:
        return self._callers[call_id][0] if call_id in self._callers else self.turns[-1]

    def _read_role(self, step: Step, text: str | None) -> None:
        """A later step is often given only what is new, and so keeps the role of an earlier one."""
        if step.id in self._conversations and _NUMBERED_AGENT.fullmatch(step.name):
            if text and (found := _ROLE.match(text[:200])):
                self._roles[step.name] = found[1].strip()
            step.role = self._roles.get(step.name)

    # Steps of our runtime and of ADK

    def _agent_of(self, entry: Entry) -> Step:
        call_id = parent_call(entry)
        caller = self._callers[call_id][1] if call_id in self._callers else None
        step, root = self._caller(call_id), self.turns[-1]
        ends = isinstance(entry, Event) and entry.actions.end_of_agent
        path = ""
        for node_path, name, is_parallel in _route(entry, caller):
            path = node_path
            if step is root and name == root.name and not call_id:
                continue
            known = self._agents.get((call_id, path, name))
            if known and (ends or not known.is_finished):
                step = known
            elif not ends:
                step = self._begin_agent(entry, step, path, name, is_parallel=is_parallel)
        state = entry.actions.agent_state if isinstance(entry, Event) else None
        if state and isinstance(child := state.get("current_sub_agent"), str):
            return self._begin_agent(entry, step, path, child, is_parallel=False)
        run = str((state or {}).get("finished") or "")
        if run and (node := self._agents.get((call_id, f"{path}/{run}", run.partition("@")[0]))):
            node._finish()
        if ends and step is not root and step.name == entry.author:
            step._finish()
        return step

    def _begin_agent(
        self, entry: Entry, parent: Step, path: str, name: str, *, is_parallel: bool
    ) -> Step:
        call_id = parent_call(entry)
        enters_call = call_id is not None and parent is self._caller(call_id)
        # A note has no node path, so a retry may have begun the node's step under its bare name.
        step = self._agents.get((call_id, "", name)) if path else None
        if step is None or step.has_work or step.is_finished or step.children:
            if not (is_parallel or enters_call):
                parent._finish_agents()
            step = parent._add_child(entry, name, name, call_id if enters_call else None)
        if enters_call:
            self._enter_call(step, call_id)
        if source := self._transfers.get(name):
            step.fed_by, step.is_transfer = [source], True
        self._agents[call_id, path, name] = step
        return step

    # What an entry says of its step

    def _take_in(self, step: Step, entry: Entry) -> None:
        began, ended = span_of(entry)
        usage = entry.usage_metadata if isinstance(entry, Event) else None
        parts = (
            (usage.prompt_token_count or 0) + (usage.candidates_token_count or 0) if usage else 0
        )
        for each in step.lineage():
            each.began, each.ended = min(each.began, began), max(each.ended, ended)
            each.tokens += (usage and usage.total_token_count) or parts
        if isinstance(entry, Event):
            self._take_in_event(step, entry)
        elif isinstance(entry, ToolFinished):
            self._end_call(entry.call_id)
        elif isinstance(entry, NodeFinished | TurnEnded):
            step._finish()

    def _take_in_event(self, step: Step, event: Event) -> None:
        for response in event.get_function_responses():
            self._end_call(response.id)
        if event.author == "user":
            if step.call_id and not step.has_work:
                step.prompt = step.prompt or event.text
            return
        if step.name == "user":  # Its prompt came before anything that names it.
            step.name = event.author
        if call := event.turnscope.model_call:
            self._read_role(step, call.instruction)
        if _is_work(event):
            step.has_work, step.failure = True, None
            step.answer = event if is_answer(event) else None
            if step.parent is None and not (event.branch or event.node_info.path):
                step._finish_agents()
        if event.error_code:
            step.failure = event
        for each in (call for call in event.get_function_calls() if call.name not in QUESTIONS):
            step.tools[each.name] = step.tools.get(each.name, 0) + 1
            self._callers[each.id], self._open_calls[each.id] = (step, event), []
        if event.actions.transfer_to_agent:
            self._transfers[event.actions.transfer_to_agent] = step

    def _end_call(self, call_id: str | None) -> None:
        for step in self._open_calls.pop(call_id, ()):
            step._finish()


def parent_call(entry: Entry) -> str | None:
    """The tool call that the entry happened inside, such as that of an `AgentTool`."""
    return entry.turnscope.parent_call_id if isinstance(entry, Event) else entry.parent_call_id


def span_of(entry: Entry) -> tuple[float, float]:
    """When the work that the entry records began and ended."""
    at = entry.timestamp
    if isinstance(entry, StepStarted):
        return at, max(entry.until or at, at)
    if isinstance(entry, Retry | Paced):
        return at, at + entry.wait
    if isinstance(entry, ApiCall):
        return at - entry.duration, at
    if isinstance(entry, Event):
        call, results = entry.turnscope.model_call, entry.turnscope.observations or ()
        times = [call and call.duration, *(each.duration or each.gap for each in results)]
        return at - max(each or 0 for each in times), at
    return at, at


def _concerns_turn(entry: Entry) -> bool:
    if isinstance(entry, Event):
        is_prompt = entry.turnscope.hidden and entry.branch and _is_id(entry.branch)
        return entry.author == "user" and not is_prompt
    return isinstance(entry, TurnStarted | TurnEnded) or not (entry.author or entry.branch)


def _is_work(event: Event) -> bool:
    return event.author != "user" and (event.content is not None or event.output is not None)


def _is_id(branch: str) -> bool:
    """ADK's branches are paths of names, such as `both.critic` or `flow@1/writer@1`."""
    return "." not in branch and "@" not in branch


def _route(entry: Entry, caller: Event | None) -> Iterator[tuple[str, str, bool]]:
    """The nodes and agents that lead to the entry's author, from the turn or the enclosing call.

    Each has its node path, its name, and whether it may run beside its siblings.
    """
    segments = (entry.branch or "").removeprefix((caller and caller.branch) or "").split(".")
    if isinstance(entry, Event):
        whole_path = entry.node_info.path
    else:
        paths = (each for each in reversed(segments) if "/" in each)
        whole_path = entry.path if isinstance(entry, NodeNote) else next(paths, "")
    own_path = whole_path.removeprefix(caller.node_info.path if caller else "").lstrip("/")
    path, names = whole_path.removesuffix(own_path).rstrip("/"), set()
    for run in filter(None, own_path.split("/")):
        path = f"{path}/{run}".lstrip("/")
        names.add(name := run.partition("@")[0])
        yield path, name, True
    # A parallel agent adds its own name and its child's to the branch.
    for index, name in enumerate(each for each in segments if each and "@" not in each):
        if name not in names:
            names.add(name)
            yield path, name, index % 2 == 1
    if entry.author and entry.author not in names:
        yield path, entry.author, False
