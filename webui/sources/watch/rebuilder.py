"""Rebuilds turns, steps, calls and Observations from a program's successive requests."""

import re
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice, takewhile
from typing import Any

from webui.base.errors import TurnscopeError
from webui.dialects import Message, ModelRequest, parse_body
from webui.log import Event, Note, TurnOutcome
from webui.log.content import Content, FunctionCall, Part
from webui.log.event import new_id

from . import problems
from .api_calls import describe_api_call
from .calls import Call
from .conversation import Conversation, Interruption
from .ending import Ending
from .grouping import find_links, may_be_helper, summarises_a_chat
from .matching import Conversations, Sequel
from .messages import decode_headers
from .prompts import argument_in, labelled_question, opening_of
from .results import ANSWER_TOOLS, HANDOFF, Result, observe, pair, results_event
from .sub_agents import absorb_sub_agents
from .summaries import note_rewrite
from .text_loops import observed_in_message, shared_out
from .tool_runs import ToolRuns
from .tracing import tracing_of
from .turn_queue import AGENT, TurnQueue
from .turns import Step, Turn

_MOST_AGENTS = 20
"""Past this, the instructions hold each user's own data, and tell no agents apart."""
_MOST_LINKED_TURNS = 512
"""A new step is compared with so many of the latest turns, which keeps its cost constant."""


@dataclass(frozen=True, slots=True)
class FirstTurn:
    """What is known of the first turn before any call."""

    message: Content | None = None
    state: dict[str, Any] = field(default_factory=dict)
    conversation: str = field(default_factory=lambda: new_id()[:8])
    author: str = AGENT
    has_past: bool = False
    """True when the log already holds the earlier messages of its first request."""
    follows: bool = False
    """True when the log already holds earlier turns of the same run of the program."""
    arguments: Sequence[str] = ()
    """The program's arguments, one of which may be the question."""


@dataclass(slots=True)
class Placed:
    """A request whose conversation is known, and of which the results are not written yet."""

    call: Call
    conversation: Conversation
    sequel: Sequel | None
    results: list[Result] = field(default_factory=list)
    words: list[Message] = field(default_factory=list)
    """The user's messages that are new."""


class Rebuilder:
    def __init__(self, queue: TurnQueue, first_turn: FirstTurn, patience: float) -> None:
        """`patience` is the seconds for which an answered turn waits for a further step."""
        self._queue = queue
        self._first_turn = first_turn
        queue.has_begun = first_turn.follows
        self._patience = patience
        self.interruption = Interruption()
        self.conversations = Conversations()
        self.tools: set[str] = set()
        """The tools that the program has offered, or the model has called."""
        self.tool_runs = ToolRuns()
        self.ending: Ending | None = None
        """Set once a program that we started has ended."""
        self._taken_ids: set[str] = set()
        self._names: dict[tuple[object, ...], str] = {}
        self._asking: dict[Call, Conversation] = {}
        self._turns: deque[Turn] = deque()
        """The newest comes first."""
        self._first = self._new_turn(first_turn.conversation)
        """It is open from the start, so that the page has something to follow."""
        self._unasked: Turn | None = self._first
        """A turn that has no step yet. The next new conversation takes it."""
        self._api_failures: dict[object, Turn] = {}
        if first_turn.message:
            self._first.has_message = True
            message = Event(author="user", content=first_turn.message, state=first_turn.state)
            message.branch = first_turn.conversation
            self._first.add(message)

    @property
    def error(self) -> TurnscopeError | None:
        """The latest failure that no retry has made good."""
        failed = (turn for turn in self._turns if turn.errors and turn.writer)
        return next((next(reversed(turn.errors.values())) for turn in failed), None)

    def conversation_of(self, call: Call) -> Conversation | None:
        return self._asking.get(call)

    def note(self, note: Note) -> None:
        """Writes a note that concerns the program as a whole."""
        self._queue.add_between_turns(note)

    def place(self, call: Call) -> Placed:
        """Finds the request's conversation, or begins one. `write_request` has to follow."""
        if sequel := self.conversations.find_sequel(call.asked):
            placed = Placed(call, sequel.conversation, sequel)
            self._pair_results(placed, sequel.news)
        else:
            placed = self._begin(call)
        placed.conversation.is_asking = True
        self._asking[call] = placed.conversation
        return placed

    def write_request(self, placed: Placed) -> None:
        """Writes what the request adds to its conversation, which then waits for the reply."""
        call, conversation, sequel = placed.call, placed.conversation, placed.sequel
        conversation.is_asking = False
        self.conversations.remove(conversation)
        if sequel and sequel.summary and sequel.summary.writer:
            self.conversations.remove(sequel.summary.writer)
        if placed.results:
            self._write_results(placed)
        if sequel:
            self._go_on(placed, sequel)
        conversation.ask(call, is_retry=bool(sequel and sequel.is_retry))
        self.tools.update(call.asked.tool_names)

    def stream(self, call: Call, parts: list[Part]) -> None:
        if conversation := self._asking.get(call):
            conversation.stream(parts)

    def hear(self, call: Call) -> None:
        """Writes the reply, or the failure, of a call that has ended."""
        if conversation := self._asking.get(call):
            winner = self._winner_over(call, conversation) if call.is_abandoned else None
            conversation.hear(call, call.describe(), has_lost_race=winner is not None)
            if winner:
                self._join([winner.turn, conversation.turn])
            del self._asking[call]
        elif (conversation := self._polled_by(call)) is None:
            self._write_api_call(call)
            return
        self.conversations.add(conversation)
        self.tools.update(each.call.name for each in conversation.open_calls)

    def give_up_on(self, call: Call) -> None:
        """Writes a call that could not be interpreted as a row, which fails its turn."""
        turn = self._turn_for_row()
        if conversation := self._asking.pop(call, None):
            turn, conversation.is_asking = conversation.turn, False
        turn.add(describe_api_call(call)[0])
        turn.fail(call.id, problems.unfinished("unread"), AGENT)

    def finish(self, error: TurnscopeError | None, *, was_killed: bool = False) -> None:
        """The program has ended, perhaps with an error of its own; or Turnscope `was_killed`."""
        stopped, first_turn = self.interruption.is_stopping, self._first_turn
        cut_off: TurnOutcome | None = "interrupted" if was_killed else None
        for turn in reversed(self._turns):
            for conversation in turn.conversations:
                if self.ending and not stopped:
                    self.ending.settle_calls(conversation)
                conversation.end("stopped" if stopped else cut_off)
        if not self._first.has_message and first_turn.state:
            self._first.add(Event(author="user", state=first_turn.state))
        asked = [turn for turn in self._turns if turn.steps]
        last = max(asked, key=lambda turn: turn.last_active, default=self._first)
        if self._unasked and asked and self._queue.is_waiting(self._unasked):
            last.merge(self._unasked)
        if stopped and not asked:
            last.outcome = "stopped"
        if error:
            last.fail(error, error, last.steps[-1].conversation.author if asked else AGENT)
        elif self.ending and not stopped:
            self.ending.check_answer(last)
        self._queue.close()

    # A new conversation, or a new step of one

    def _begin(self, call: Call) -> Placed:
        history, first_turn = call.asked, self._first_turn
        is_first, messages = not self._first.steps and not self._names, history.messages
        conversation = Conversation(self._queue, self.interruption, "", self._taken_ids, history)
        if self._unasked:
            conversation.id = self._unasked.conversation
        at = max((i for i, each in enumerate(messages) if each.role == "user"), default=-1)
        message = messages[at] if at >= 0 else Message("user", "")
        step = self._new_step(call, conversation, message)
        step.question = labelled_question(message.text) or message.text
        unheard = at + 1
        if not (is_first and first_turn.has_past):
            # The model has not yet answered the results that come after its last message.
            replies = (i for i, each in enumerate(messages) if each.role == "assistant")
            unheard = min(unheard, max(replies, default=at) + 1)
            step.past = [
                each.text
                for i, each in enumerate(messages[: max(at, 0)])
                if each.role != "assistant" and (each.role != "tool" or i < unheard)
            ]
        if is_first and first_turn.message:
            step.question = first_turn.message.text
        elif is_first:
            step.question = argument_in(message.text, first_turn.arguments) or step.question
        self._add_step(step, message)
        placed = Placed(call, conversation, None)
        self._pair_results(placed, messages[unheard:])
        return placed

    def _new_step(self, call: Call, conversation: Conversation, message: Message) -> Step:
        history, prompt = call.asked, message.text
        kind = (*_kind(history), opening_of(prompt))
        step = Step(conversation, kind, history.instruction, prompt, prompt, call.began)
        step.media = _media_of(message)
        step.tracing = tracing_of(call.spans, decode_headers(call.request.headers))
        return step

    def _add_step(self, step: Step, message: Message, since: float = 0) -> None:
        """Puts the step into the turn that it serves, or else into a new one."""
        conversation = step.conversation
        latest = islice(self._turns, _MOST_LINKED_TURNS)
        links = find_links(step, latest, since)
        links = [each for each in links if not summarises_a_chat(step, each.turn)]
        step.fed_by = [earlier for each in links for earlier in each.fed_by]
        turns = sorted((each.turn for each in links), key=lambda each: each.began)
        home = _home_among(turns) if turns else None
        unasked, self._unasked = self._unasked, None
        if home and not may_be_helper(step, home):
            turn = home
            for other in [*turns, *filter(None, [unasked])]:
                if other is not home and self._queue.is_waiting(other):
                    home.merge(other)
                elif other is unasked:
                    other.is_over = True
        else:
            turn = unasked or self._new_turn(conversation.id)
            turn.conversation = turn.conversation if turn.writer else conversation.id
            if home:
                home.likely_steps.append(turn)
        if not conversation.step_count:
            # Within a turn, a template tells agents apart that have no instruction.
            by_template = turn.steps and not step.instruction and step.kind != turn.steps[0].kind
            numbered = self._name_of(step.kind if by_template else step.kind[:-1])
            conversation.author = step.tracing.agent or numbered
        elif turn.conversation != conversation.turn.conversation:
            step.past = [m.text for m in conversation.history.messages if m.role != "assistant"]
        conversation.step, conversation.step_count = step, conversation.step_count + 1
        turn.add_step(step, self._first_turn.state if turn is self._first else None)
        opening = [each for each in step.opening if isinstance(each, Event)]
        conversation.in_view += [(message, event) for event in opening[:1]]

    def _new_turn(self, conversation: str) -> Turn:
        self._turns.appendleft(Turn(self._queue, conversation, self._patience))
        return self._turns[0]

    def _name_of(self, kind: tuple[object, ...]) -> str:
        name = f"{AGENT}_{len(self._names) + 1}" if self._names else self._first_turn.author
        if len(self._names) >= _MOST_AGENTS:
            return self._names.get(kind, AGENT)
        return self._names.setdefault(kind, name)

    def _go_on(self, placed: Placed, sequel: Sequel) -> None:
        conversation, words = placed.conversation, placed.words
        if conversation.open_calls and sequel.summary and not words:
            conversation.open_calls = []  # Their results went into the summary.
        is_same_step = sequel.is_retry or conversation.unfinished == "paused" or not words
        if placed.results and not conversation.takes_call_as_answer:
            is_same_step = True
        if not is_same_step:
            turn, since = conversation.turn, conversation.step.answered or conversation.step.began
            conversation.end()
            message = words.pop(0)
            self._add_step(self._new_step(placed.call, conversation, message), message, since)
            turn.is_over = conversation.turn is not turn
        elif conversation.open_calls and not sequel.is_retry:
            conversation.end()
        for message in words:
            parts = [Part(text=message.text), *_media_of(message)]
            event = Event(author="user", content=Content(role="user", parts=parts))
            conversation.in_view.append((message, event))
            conversation.write(event)
        if sequel.is_rewritten:
            note_rewrite(conversation, placed.call.asked, sequel.summary)

    def _winner_over(self, call: Call, loser: Conversation) -> Conversation | None:
        """The conversation on the same question whose reply made the program drop this call."""
        rivals = (
            each
            for turn in islice(self._turns, _MOST_LINKED_TURNS)
            for each in turn.conversations
            if each is not loser and (turn is loser.turn or each.step.text == loser.step.text)
        )
        return next((each for each in rivals if call.was_dropped_for(each.heard_at)), None)

    def _join(self, turns: list[Turn]) -> None:
        home = _home_among(turns)
        for other in turns:
            if other is not home and self._queue.is_waiting(other):
                home.merge(other)

    # Tools' results

    def _pair_results(self, placed: Placed, news: Sequence[Message]) -> None:
        conversation = placed.conversation
        observed = placed.sequel.observed if placed.sequel else None
        results = [each for each in news if each.role == "tool"]
        placed.words = [each for each in news if each.role == "user"]
        if placed.words and not (observed or results):
            in_message = observed_in_message(placed.words[0].text)
            if conversation.takes_as_result(in_message):
                observed, placed.words = in_message, placed.words[1:]
        if observed:
            conversation.open_calls = conversation.open_calls or [
                conversation.open_late(call, None, conversation.step.answered)
                for call in conversation.possible_calls
            ]
            shares = shared_out(observed, len(conversation.open_calls))
            for due, share in zip(conversation.open_calls, shares, strict=True):
                placed.results.append(Result(due, Message("tool", share.text), share))
            return
        paired = pair(conversation.open_calls, results)
        for waiting, message in zip(paired, results, strict=True):
            if waiting is None and (call := _unseen_call(placed.call.asked, message)):
                waiting = conversation.open_late(call, message.call_id, placed.call.began)
            if waiting:
                placed.results.append(Result(waiting, message))

    def _write_results(self, placed: Placed) -> None:
        conversation, results = placed.conversation, placed.results
        answered = [each.waiting for each in results]
        unanswered = [each for each in conversation.open_calls if each not in answered]
        conversation.open_calls = []
        before, now = conversation.history, placed.call.asked
        is_other_agent = (before.instruction, before.tool_names) != (
            now.instruction,
            now.tool_names,
        )
        observations, next_agent = [], None
        for result in results:
            name = result.waiting.call.name
            is_handoff = is_other_agent and name.startswith(HANDOFF)
            waiting, text = result.waiting, result.message.text
            result.run = self.tool_runs.take(waiting.call, conversation.asked_at, text)
            observations.append(observation := observe(result, is_handoff=is_handoff))
            if not (result.run or result.replacement) and placed.call.began > waiting.at:
                observation.gap = placed.call.began - waiting.at
            if self._absorb(placed, result) and not result.replacement:
                observation.from_agent = True
            if is_handoff and observation.outcome is None:
                next_agent = name.removeprefix(HANDOFF)
        media = (part for result in results for part in _media_of(result.message))
        event = results_event(observations, media)
        event.timestamp, event.actions.transfer_to_agent = placed.call.began, next_agent
        conversation.in_view += [(each.message, event) for each in results]
        conversation.write(event)
        conversation.author = next_agent or conversation.author
        if unanswered:
            conversation.write(problems.never_answered([each.call.name for each in unanswered]))

    def _absorb(self, placed: Placed, result: Result) -> bool:
        """Takes in what ran inside the tool. Returns whether the result is an agent's word."""
        summary = placed.sequel.summary if placed.sequel else None
        summariser = summary.writer.turn if summary and summary.writer else None
        # Requests are read a little late, so the turns are only roughly in order of time.
        later = takewhile(lambda turn: turn.began >= result.waiting.at - 1, self._turns)
        turns = [t for t in later if t.began >= result.waiting.at and t is not summariser][::-1]
        absorbed, is_from_agent = absorb_sub_agents(
            placed.conversation, result.waiting, result.message.text, turns
        )
        for conversation in absorbed:
            self.conversations.remove(conversation)
        return is_from_agent

    # Calls that ask no model for a reply

    def _polled_by(self, call: Call) -> Conversation | None:
        """Hands the conversation its queued reply, if this call has fetched that."""
        conversation = self.conversations.named(call.polled_id) if call.polled_id else None
        if not (conversation and conversation.unfinished == "queued" and call.status == 200):
            return None
        if call.reply.state == "queued":
            return None
        self.conversations.remove(conversation)
        record, conversation.unfinished = call.record, None
        record.model, record.duration = conversation.history.model, (call.ended or 0) - call.began
        conversation.hear(call, record)
        return conversation

    def _write_api_call(self, call: Call) -> None:
        note, error = describe_api_call(call)
        cause = note.method, note.url, hash(call.request.body)
        if earlier := self._api_failures.pop(cause, None):
            for turn in (earlier, *self._turns) if cause not in earlier.unconfirmed else [earlier]:
                turn.unconfirmed.pop(cause, None)
        turn = self._turn_for_row()
        note.author = AGENT
        turn.add(note)
        self._queue.tell(note)
        if error and not (call.is_abandoned and self.interruption.is_stopping):
            turn.unconfirmed[cause], self._api_failures[cause] = error, turn

    def _turn_for_row(self) -> Turn:
        """Such a call serves a tool that is running, or else the question that comes next."""
        latest = islice(self._turns, _MOST_LINKED_TURNS)
        if busy := next((turn for turn in latest if turn.is_busy), None):
            return busy
        if self._unasked is None:
            self._unasked = self._new_turn(new_id()[:8])
            self._unasked.held_until = self._unasked.began + self._patience
        return self._unasked


def _home_among(turns: list[Turn]) -> Turn:
    """A turn that is in the log already cannot be moved, so the others go into it."""
    return next((each for each in reversed(turns) if each.writer), turns[0])


def _kind(history: ModelRequest) -> tuple[object, ...]:
    """Agents are told apart by their tools, and by how their instruction begins."""
    return re.sub(r"\d", "", history.instruction[:80])[:40], history.tool_names


def _media_of(message: Message) -> list[Part]:
    return [part for each in message.media if (part := each.part())]


def _unseen_call(history: ModelRequest, result: Message) -> FunctionCall | None:
    """The call behind a result, when its reply was unread or came before the recording began."""
    replies = (each for each in reversed(history.messages) if each.role == "assistant")
    calls = next((each.calls for each in replies if each.calls), ())
    known = [each for each in calls if each.id == result.call_id] or calls
    name = result.name or (known[0].name if known else "tool")
    if name.startswith(ANSWER_TOOLS):
        return None
    try:
        return FunctionCall(
            name=name, args=parse_body(known[0].arguments.encode()) if known else {}
        )
    except ValueError:
        return FunctionCall(name=name)
