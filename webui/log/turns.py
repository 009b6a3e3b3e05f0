"""Cuts a session's log into the turns that can be run again."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from webui.base.errors import TurnscopeError

from . import Entry, Event, Observation, ToolFinished, TurnEnded, TurnStarted
from .content import FunctionCall
from .pending import REQUEST_CONFIRMATION, REQUEST_INPUT


@dataclass(frozen=True, slots=True)
class ToolRun:
    seq: int
    event: Event
    call: FunctionCall
    observation: Observation | None
    """None when a long-running tool returned nothing."""
    confirmed: bool | None
    """The user's answer, if they had been asked."""


@dataclass(eq=False, slots=True)
class TurnLog:
    """One turn, with the resumptions that directly follow it and the summary made after it."""

    started: TurnStarted
    entries: list[Entry] = field(default_factory=list)
    openers: list[Event] = field(default_factory=list)
    """What the user sent: the message, then the replies to calls that waited."""
    ended: TurnEnded | None = None
    """None while the turn runs."""

    @property
    def events(self) -> list[Event]:
        return [entry for entry in self.entries if isinstance(entry, Event)]

    @property
    def message(self) -> Event | None:
        """None when a turn from further back was resumed with no message."""
        first = self.openers[0] if self.openers else None
        return first if first and first.seq == self.started.seq + 1 else None

    @property
    def answer(self) -> Event | None:
        seq = self.ended.answer_seq if self.ended else None
        return next((event for event in self.events if event.seq == seq), None)

    @property
    def observations(self) -> list[Observation]:
        return [run.observation for run in self.tool_runs() if run.observation]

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
                        confirmed[subject_of(asked).id] = bool(response.response.get("confirmed"))
            elif isinstance(entry, Event):
                for each in entry.turnscope.observations or ():
                    ran = FunctionCall(id=each.call_id, name=each.tool, args=each.args)
                    call = calls.get(each.call_id, ran)
                    yield ToolRun(entry.seq, entry, call, each, confirmed.get(call.id))


def split_turns(log: Iterable[Entry]) -> list[TurnLog]:
    """Entries outside any turn, such as rewinds and edits of the state, are left out."""
    turns: list[TurnLog] = []
    for entry in log:
        if isinstance(entry, TurnStarted):
            if not (turns and _continues(turns[-1], entry)):
                turns.append(TurnLog(entry))
            turns[-1].ended = None
        if turns and (turns[-1].ended is None or _is_summary(entry)):
            _add(turns[-1], entry)
    return turns


def turn_at(turns: Iterable[TurnLog], seq: int) -> TurnLog:
    for turn in turns:
        if turn.started.seq <= seq <= turn.entries[-1].seq:
            return turn
    raise TurnscopeError(
        f"Event #{seq} is not part of a turn.", remedy="Choose a message, a reply or a tool result."
    )


def subject_of(call: FunctionCall) -> FunctionCall:
    """What a waiting call asks about, without the ids that differ from run to run."""
    if call.name == REQUEST_CONFIRMATION:
        return FunctionCall.model_validate(call.args["originalFunctionCall"])
    if call.name == REQUEST_INPUT:
        return FunctionCall(name=call.name, args={"message": call.args.get("message")})
    return call


def _continues(turn: TurnLog, started: TurnStarted) -> bool:
    return started.resumed and started.invocation_id == turn.started.invocation_id


def _is_summary(entry: Entry) -> bool:
    return isinstance(entry, Event) and entry.actions.compaction is not None


def _add(turn: TurnLog, entry: Entry) -> None:
    opens = turn.entries and isinstance(turn.entries[-1], TurnStarted)
    if isinstance(entry, TurnEnded):
        turn.ended = entry
    elif opens and isinstance(entry, Event) and entry.author == "user" and entry.content:
        turn.openers.append(entry)
    turn.entries.append(entry)
