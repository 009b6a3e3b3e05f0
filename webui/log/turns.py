"""The one reader of turns: folds a log into its turns, and each turn into its runs."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from webui.base.errors import TurnscopeError

from .content import FunctionCall
from .event import Event
from .history import live_events
from .notes import ApiCall, Entry, ToolFinished, TurnEnded, TurnOutcome, TurnStarted
from .observation import Observation
from .pending import REQUEST_CONFIRMATION, REQUEST_INPUT, is_approval, subject_of


@dataclass(frozen=True, slots=True)
class ToolRun:
    """One tool call with its result. `event` holds the result, and `seq` is its place."""

    seq: int
    event: Event
    call: FunctionCall
    observation: Observation | None
    """None when a long-running tool returned nothing."""
    confirmed: bool | None
    """The user's answer, if they had been asked."""


@dataclass(eq=False, slots=True)
class Run:
    """From one `TurnStarted` to its `TurnEnded`. Each resumption of a turn is another run."""

    started: TurnStarted
    ended: TurnEnded | None = None
    opener: Event | None = None
    """What the user sent: a message, or replies to calls that waited."""
    duration: float = 0
    tokens: int | None = None
    rewound: bool = False
    _has_events: bool = False

    @property
    def number(self) -> int:
        return self.started.number

    @property
    def invocation_id(self) -> str:
        return self.started.invocation_id

    @property
    def outcome(self) -> TurnOutcome | None:
        return self.ended.outcome if self.ended else None

    @property
    def answer_seq(self) -> int | None:
        return self.ended.answer_seq if self.ended else None

    def add(self, entry: Entry) -> None:
        self.duration = max(self.duration, entry.timestamp - self.started.timestamp)
        if isinstance(entry, TurnEnded):
            self.ended = entry
        elif isinstance(entry, Event):
            if entry.author == "user" and entry.content and not self._has_events:
                self.opener = entry
            self._has_events = True
            call = entry.turnscope.model_call
            if (usage := entry.usage_metadata) and not (call and call.origin == "replayed"):
                parts = (usage.prompt_token_count or 0) + (usage.candidates_token_count or 0)
                self.tokens = (self.tokens or 0) + (usage.total_token_count or parts)


@dataclass(eq=False, slots=True)
class Turn:
    """A run, the resumptions that directly follow it, and any summary or late result after them.

    A turn that is resumed after later ones goes on as another `Turn` with the same number.
    """

    runs: list[Run] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)

    @property
    def started(self) -> TurnStarted:
        return self.runs[0].started

    @property
    def ended(self) -> TurnEnded | None:
        """None while the turn runs."""
        return self.runs[-1].ended

    @property
    def rewound(self) -> bool:
        return self.runs[0].rewound

    @property
    def message(self) -> Event | None:
        """None when a turn from further back was resumed with no message."""
        return self.runs[0].opener

    @property
    def events(self) -> list[Event]:
        return [entry for entry in self.entries if isinstance(entry, Event)]

    @property
    def answer(self) -> Event | None:
        seq = self.runs[-1].answer_seq
        return next((event for event in reversed(self.events) if event.seq == seq), None)

    @property
    def observations(self) -> list[Observation]:
        return [run.observation for run in self.tool_runs() if run.observation]

    def unfinished_calls(self) -> list[FunctionCall]:
        """The calls that were due to run and have no result. Their tools may have begun."""
        due: dict[str | None, FunctionCall] = {}
        asked: dict[str | None, FunctionCall] = {}
        for entry in self.entries:
            if isinstance(entry, ToolFinished):
                due.pop(entry.call_id, None)
            if not isinstance(entry, Event):
                continue
            for call in entry.get_function_calls():
                if call.name == REQUEST_CONFIRMATION:
                    asked[call.id] = subject_of(call)
                    due.pop(asked[call.id].id, None)
                elif call.name != REQUEST_INPUT:
                    due[call.id] = call
            for response in entry.get_function_responses():
                due.pop(response.id, None)
                if response.id in asked and is_approval(response.response):
                    due[asked[response.id].id] = asked[response.id]
        return list(due.values())

    def tool_runs(self) -> Iterator[ToolRun]:
        """Each time that a tool ran, or a call was answered in its place."""
        calls = {call.id: call for event in self.events for call in event.get_function_calls()}
        by_agents = [event for event in self.events if event.author != "user"]
        last_answer = {each.id: e.seq for e in by_agents for each in e.get_function_responses()}
        confirmed: dict[str | None, bool] = {}
        for entry in self.entries:
            if isinstance(entry, ToolFinished) and last_answer.get(entry.call_id, 0) < entry.seq:
                observation = next(iter(entry.response.turnscope.observations or ()), None)
                if call := calls.get(entry.call_id):
                    yield ToolRun(
                        entry.seq, entry.response, call, observation, confirmed.get(call.id)
                    )
            elif isinstance(entry, Event) and entry.author == "user":
                for response in entry.get_function_responses():
                    if (asked := calls.get(response.id)) and asked.name == REQUEST_CONFIRMATION:
                        confirmed[subject_of(asked).id] = is_approval(response.response)
            elif isinstance(entry, Event):
                for each in entry.turnscope.observations or ():
                    ran = FunctionCall(id=each.call_id, name=each.tool, args=each.args)
                    call = calls.get(each.call_id, ran)
                    yield ToolRun(entry.seq, entry, call, each, confirmed.get(call.id))


class Turns(list[Turn]):
    """A session's turns, the rewound ones too. Fold entries in with `add`.

    Entries between turns, such as rewinds and edits of the state, belong to none.
    """

    def __init__(self, log: Iterable[Entry] = ()) -> None:
        super().__init__()
        self.runs: list[Run] = []
        self._first_seqs: dict[str, int] = {}
        for entry in log:
            self.add(entry)

    def reopened_by(self, entry: Entry) -> TurnEnded | None:
        """The end that the entry, which was added last, has taken back.

        A watched turn is ended when its program falls quiet, and a further step reopens it.
        """
        if not (isinstance(entry, TurnStarted) and self[-1].started.conversation):
            return None
        return self[-1].runs[-2].ended if len(self[-1].runs) > 1 else None

    @property
    def open_run(self) -> Run | None:
        return self.runs[-1] if self.runs and self.runs[-1].ended is None else None

    def add(self, entry: Entry) -> None:
        if isinstance(entry, TurnStarted):
            self._start(entry)
        if run := self.open_run:
            run.add(entry)
            self[-1].entries.append(entry)
        elif self and _follows_end_of(self[-1], entry):
            self[-1].entries.append(entry)
        if isinstance(entry, Event) and (target := entry.actions.rewind_before_invocation_id):
            for run in self.runs[self._runs_through(self.first_seq(target) - 1) :]:
                run.rewound = True

    def joined(self) -> list[Turn]:
        """The turns, with those of one run of a watched program merged into one."""
        joined: list[Turn] = []
        for turn in self:
            if not (turn.started.follows and joined):
                joined.append(Turn())
            joined[-1].runs += turn.runs
            joined[-1].entries += turn.entries
        return joined

    def joined_at(self, seq: int) -> Turn:
        """The turn that holds the entry, merged with the others of its run of a watched program."""
        started = self.holding(seq).started.seq
        return next(each for each in reversed(self.joined()) if each.started.seq <= started)

    def has_other_calls(self, seq: int) -> bool:
        """Whether a watched program, from this entry's turn on, did more than one conversation."""
        turn, run = self.holding(seq), self.joined_at(seq)
        own = (event for event in turn.events if not event.turnscope.hidden)
        branches = {event.branch for event in own if event.turnscope.model_call}
        has_api_call = any(isinstance(entry, ApiCall) for entry in turn.entries)
        return len(branches) > 1 or has_api_call or run.runs[-1] is not turn.runs[-1]

    def first_seq(self, invocation_id: str) -> int:
        """Where that turn began. It is 0 for one from before the entries that were added."""
        return self._first_seqs.get(invocation_id, 0)

    def run_at(self, seq: int) -> Run | None:
        """The run that the entry is in, or comes after."""
        count = self._runs_through(seq)
        return self.runs[count - 1] if count else None

    def holding(self, seq: int) -> Turn:
        count = bisect_right(self, seq, key=lambda turn: turn.started.seq)
        if count and seq <= self[count - 1].entries[-1].seq:
            return self[count - 1]
        raise TurnscopeError(
            f"Event #{seq} is not part of a turn.",
            remedy="Choose a message, a reply or a tool result.",
        )

    def _runs_through(self, seq: int) -> int:
        return bisect_right(self.runs, seq, key=lambda run: run.started.seq)

    def _start(self, started: TurnStarted) -> None:
        if not started.resumed:
            self._first_seqs[started.invocation_id] = started.seq
        if not (
            started.resumed and self and self[-1].started.invocation_id == started.invocation_id
        ):
            self.append(Turn())
        self.runs.append(Run(started))
        self[-1].runs.append(self.runs[-1])


def next_number(log: Sequence[Entry]) -> int:
    """The number of a new turn. It reads back only to the start of the last one."""
    starts = (each for each in reversed(log) if isinstance(each, TurnStarted) and not each.resumed)
    return next((started.number for started in starts), 0) + 1


def entries_to_resume(log: Iterable[Entry], invocation_id: str | None) -> list[Entry]:
    """What the turn's runs have logged. Raises `ValueError` if it is unknown, or rewound."""
    entries = [entry for entry in live_events(log) if entry.invocation_id == invocation_id]
    if not any(isinstance(entry, Event) for entry in entries):
        raise ValueError(f"The session has no turn {invocation_id} to resume.")
    return entries


def is_answered(entries: Iterable[Entry]) -> bool:
    """Whether the last run among them that ended did so with an answer."""
    return [entry.outcome for entry in entries if isinstance(entry, TurnEnded)][-1:] == ["answered"]


def _follows_end_of(turn: Turn, entry: Entry) -> bool:
    if isinstance(entry, ToolFinished):
        return entry.invocation_id == turn.started.invocation_id
    return isinstance(entry, Event) and entry.actions.compaction is not None
