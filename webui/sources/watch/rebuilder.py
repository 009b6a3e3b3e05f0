"""Rebuilds turns, calls and Observations from a program's successive requests."""

import re
from dataclasses import dataclass, field
from typing import Any

from webui.base.errors import TurnscopeError
from webui.log import Event, Note
from webui.log.content import Content, FunctionCall, FunctionResponse, Part
from webui.log.event import new_call_id, new_id

from . import problems
from .conversation import Conversation
from .exchange import Exchange
from .helpers import absorb_helpers
from .history import History, WireMessage
from .matching import Sequel, find_sequel
from .results import HANDOFF, OpenCall, Tamper, observe, pair
from .scribe import AGENT, Scribe
from .summaries import note_rewrite
from .text_loops import Observed, observed_in_message

_MOST_CONVERSATIONS = 256
"""So many can be gone on with. One that has been quiet for longer begins anew."""
_MOST_AGENTS = 20
"""Past this, the instructions hold each user's own data, and tell no agents apart."""


@dataclass(frozen=True, slots=True)
class FirstTurn:
    """What is known of the first turn before any call."""

    message: Content | None = None
    state: dict[str, Any] = field(default_factory=dict)
    conversation: str = field(default_factory=lambda: new_id()[:8])
    author: str = AGENT
    has_past: bool = False
    """True when the log already holds the earlier messages of its first request."""


class Rebuilder:
    def __init__(self, scribe: Scribe, first_turn: FirstTurn) -> None:
        self._scribe = scribe
        self._first_turn = first_turn
        self._taken_ids: set[str] = set()
        self._authors: dict[tuple[object, ...], str] = {}
        self.first = Conversation(
            scribe, first_turn.author, self._taken_ids, first_turn.conversation
        )
        """Its turn is open from the start, so that the page has something to follow."""
        self.first.turn = scribe.open(self.first.id)
        self.conversations: list[Conversation] = []
        """The one that was last heard of comes first."""
        if first_turn.message:
            self.first.write(
                Event(author="user", content=first_turn.message, state=first_turn.state)
            )

    def place(self, exchange: Exchange, tamper: Tamper) -> Conversation:
        """Writes what the request adds, and returns the conversation that now waits for a reply."""
        sequel = find_sequel(exchange, [each for each in self.conversations if not each.is_asking])
        if sequel:
            self.conversations.remove(sequel.conversation)
            self.conversations.insert(0, sequel.conversation)
            self._go_on(sequel, exchange, tamper)
        conversation = sequel.conversation if sequel else self._begin(exchange, tamper)
        conversation.ask(exchange, is_retry=bool(sequel and sequel.is_retry))
        return conversation

    def note(self, note: Note) -> None:
        """For what concerns the program as a whole."""
        self._scribe.add_between_turns(note)

    def finish(self, error: TurnscopeError | None, *, stopped: bool) -> None:
        """The program has ended, perhaps with an error of its own."""
        for conversation in reversed(self.conversations):
            conversation.end(stopped=stopped)
        if not self.conversations and self._first_turn.state and not self._first_turn.message:
            self.first.write(Event(author="user", state=self._first_turn.state))
        if error:
            next(iter(self.conversations), self.first).fail(error)
        for turn in self._scribe.queue:
            if turn.outcome is None:
                self._scribe.close_turn(turn, "stopped" if stopped else "interrupted")
        self._scribe.close()

    def _begin(self, exchange: Exchange, tamper: Tamper) -> Conversation:
        history, is_first = exchange.history, not self.conversations
        author = self._author_of(history)
        conversation = (
            self.first if is_first else Conversation(self._scribe, author, self._taken_ids)
        )
        conversation.began = exchange.began
        self.conversations.insert(0, conversation)
        for forgotten in self.conversations[_MOST_CONVERSATIONS:]:
            if not forgotten.is_asking:
                forgotten.end()
                self.conversations.remove(forgotten)

        messages = history.messages
        at = max((i for i, each in enumerate(messages) if each.role == "user"), default=-1)
        earlier = [] if is_first and self._first_turn.has_past else messages[: max(at, 0)]
        past = [each.text for each in earlier if each.role != "assistant"]
        prompt = messages[at].text if at >= 0 else ""
        if is_first and self._first_turn.message:
            past += [prompt] if prompt != self._first_turn.message.text else []
        elif at >= 0 or is_first:
            state = self._first_turn.state if is_first else None
            self._write_words(conversation, WireMessage("user", prompt), state)
        if past:
            # It is not shown again, but the answer's figures may come from it.
            known = Event(author="user", content=Content.from_text("\n".join(past)))
            known.turnscope.hidden = True
            conversation.write(known)
        self._write_unseen_calls(conversation, exchange, messages[at + 1 :], tamper)
        return conversation

    def _write_unseen_calls(
        self,
        conversation: Conversation,
        exchange: Exchange,
        news: list[WireMessage],
        tamper: Tamper,
    ) -> None:
        """A program may come to the proxy in mid-turn, with results of calls that it never saw."""
        if not (results := [each for each in news if each.role == "tool"]):
            return
        names = dict(call for each in news for call in each.calls)
        for result in results:
            call = FunctionCall(id=new_call_id(), name=names.get(result.answers, "tool"))
            conversation.open_calls.append(OpenCall(call, result.answers, exchange.began))
        parts = [Part(function_call=each.call) for each in conversation.open_calls]
        conversation.write(Event(content=Content(role="model", parts=parts)))
        self._write_results(conversation, exchange, results, None, tamper)

    def _go_on(self, sequel: Sequel, exchange: Exchange, tamper: Tamper) -> None:
        conversation, observed = sequel.conversation, sequel.observed
        results = [each for each in sequel.news if each.role == "tool"]
        words = [each for each in sequel.news if each.role == "user"]
        if conversation.waits_in_text and words and not observed:
            observed = observed_in_message(words.pop(0).text)
        if observed:
            results = [WireMessage("tool", observed.text)]
        writer = sequel.summary and sequel.summary.writer
        if writer and writer is not conversation:
            self.conversations.remove(writer)  # It is no helper of the tool that ran meanwhile.
        if conversation.open_calls and results:
            self._write_results(conversation, exchange, results, observed, tamper)
            if words and conversation.takes_call_as_answer:
                conversation.new_turn()
        elif conversation.open_calls and sequel.summary and not words:
            conversation.open_calls = []  # Their results went into the summary.
        elif not sequel.is_retry:
            conversation.new_turn()
        for message in words:
            self._write_words(conversation, message)
        if sequel.is_rewritten:
            note_rewrite(conversation, exchange.history, sequel.summary)

    def _write_words(
        self, conversation: Conversation, message: WireMessage, state: dict[str, Any] | None = None
    ) -> None:
        event = Event(author="user", content=Content.from_text(message.text), state=state)
        conversation.in_view.append((message, event))
        conversation.write(event)

    def _write_results(
        self,
        conversation: Conversation,
        exchange: Exchange,
        results: list[WireMessage],
        observed: Observed | None,
        tamper: Tamper,
    ) -> None:
        pairs, unanswered = pair(conversation.open_calls, results)
        conversation.open_calls = []
        event = Event(content=Content(role="user"))
        assert event.content
        before, now = conversation.history, exchange.history
        is_other_agent = (before.instruction, before.tools) != (now.instruction, now.tools)
        observations = event.turnscope.observations = []
        for waiting, result in pairs:
            if waiting is None:
                continue
            call = waiting.call
            is_handoff = is_other_agent and call.name.startswith(HANDOFF)
            others = [each for each in reversed(self.conversations) if each is not conversation]
            helpers = absorb_helpers(conversation, waiting, result.text, others)
            for helper, _ in helpers:
                self.conversations.remove(helper)
            replacement = tamper(call)
            if replacement and observed:
                conversation.swaps.add_text(exchange, observed, replacement)
            elif replacement:
                conversation.swaps.add_result(exchange, result, replacement)
            observation = observe(call, result, replacement, is_handoff=is_handoff)
            if not replacement and any(is_quoted for _, is_quoted in helpers):
                observation.from_agent = True
            observations.append(observation)
            response = FunctionResponse(
                id=call.id, name=call.name, response={"result": observation.text}
            )
            event.content.parts.append(Part(function_response=response))
            conversation.in_view.append((result, event))
            if observation.outcome is None:
                event.actions.transfer_to_agent = call.name.removeprefix(HANDOFF)
        conversation.write(event)
        conversation.author = event.actions.transfer_to_agent or conversation.author
        if unanswered:
            conversation.write(problems.never_answered([each.call.name for each in unanswered]))

    def _author_of(self, history: History) -> str:
        """Agents are told apart by their tools, and by how their instruction begins."""
        kind = re.sub(r"\d", "", history.instruction[:80])[:40], history.tools
        name = f"{AGENT}_{len(self._authors) + 1}" if self._authors else self._first_turn.author
        if len(self._authors) >= _MOST_AGENTS:
            return self._authors.get(kind, AGENT)
        return self._authors.setdefault(kind, name)
