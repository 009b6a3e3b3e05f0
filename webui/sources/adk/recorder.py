"""Writes ADK's events into the log, each with what was seen of its model call or tool calls."""

from collections import defaultdict
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from google.adk.events import Event as AdkEvent
from google.adk.sessions import Session as AdkSession

from webui.experiments.recording import RecordedResult
from webui.log import (
    Entry,
    Event,
    Failure,
    ModelCall,
    Note,
    Notice,
    Observation,
    Retry,
    ToolFinished,
    TurnStarted,
    live_events,
)
from webui.log.classify import classify, reason_for
from webui.log.content import Content, FunctionCall, FunctionResponse, Part, unparsed_arguments
from webui.log.drafts import StreamedText
from webui.log.history import Speaker
from webui.log.notes import NodeFinished, NodeStarted
from webui.log.turns import Turns, next_number
from webui.log.writer import TurnWriter
from webui.runtime.sessions import BaseSessionService, Session
from webui.runtime.tools.results import observe, storable
from webui.sources.imports.adk_events import AdkConverter, is_abort

from .calls import ModelCallWatch, ToolCallWatch
from .translation import added_id, event_json
from .wording import Client, result_text

_BLANK_REPLY = "The model's reply was blank."


class Recorder:
    """Writes one run of an ADK app. `Watcher` gives it the calls, and `Sessions` the events."""

    def __init__(
        self,
        sessions: BaseSessionService,
        session: Session,
        root_name: str,
        show: Callable[[Entry], None],
        delivered: Callable[[], Awaitable[None]],
    ) -> None:
        """`show` hands an entry on, and `delivered` waits until all those have been taken."""
        self._append = partial(sessions.append_entry, session)
        self._session, self._root_name = session, root_name
        self._show, self._delivered = show, delivered
        self._writer = TurnWriter(self._append, show, "")
        """Replaced when the run begins, since ADK chooses the invocation's id."""
        self.model_calls: dict[Speaker, ModelCallWatch] = {}
        self.tool_calls: dict[str | None, ToolCallWatch] = {}
        self.summary_calls: dict[str, ModelCall] = {}
        """These three hold the calls whose events have not come yet."""
        self.replayed: dict[str | None, RecordedResult] = {}
        """The results that came from a recording, by call id."""
        self.clients: dict[str, Client] = {}
        """By agent: who words its requests."""
        self.open_calls: set[str | None] = set()
        """The ids of the calls that a Stop left unanswered in the turn that this run resumes."""
        self.agents_are_done = False
        self._finished_nodes: dict[tuple[str | None, str, str], NodeFinished] = {}
        self._converter = AdkConverter(session.events)
        self._nested_converter = AdkConverter()
        self._instructions = _latest_instructions(session)
        self._drafts: dict[Speaker, StreamedText] = defaultdict(StreamedText)
        self._held_error: Event | None = None
        """ADK reports an exception before it raises it, so the event waits for the traceback."""

    @property
    def session_id(self) -> str:
        return self._session.id

    @property
    def invocation_id(self) -> str:
        return self._writer.invocation_id

    def latest_reply(self, author: str) -> Event | None:
        events = (each for each in reversed(self._session.log) if isinstance(each, Event))
        whole = (e for e in events if not (e.error_code or e.turnscope.cut == "stopped"))
        return next((e for e in whole if e.author == author and e.turnscope.model_call), None)

    def unparsed_arguments(self, call_id: str | None) -> str | None:
        """What the model sent, if our client could not read it. The call then has none."""
        for event in reversed(self._writer.events):
            for part in event.content.parts if event.content else ():
                if part.function_call and part.function_call.id == call_id:
                    return unparsed_arguments(part)
        return None

    def events_of_finished_node(self, node: NodeStarted, speaker: Speaker) -> list[Event] | None:
        """What the node gave in an earlier run of this turn, unless it runs other nodes."""
        earlier = self._finished_nodes.get((speaker.parent_call_id, node.path, node.inputs))
        if earlier is None:
            return None
        paths = [event.node_info.path for event in self._writer.events]
        paths += [path for _, path, _ in self._finished_nodes]
        return None if any(each.startswith(f"{node.path}/") for each in paths) else earlier.events

    def watches(self, session: AdkSession) -> bool:
        return (session.user_id, session.id) == (self._session.user_id, self._session.id)

    async def begin(self, invocation_id: str) -> None:
        if self._writer.started:
            return
        session = self._session
        numbers = {e.invocation_id: e.number for e in session.log if isinstance(e, TurnStarted)}
        earlier = [e for e in live_events(session.events) if e.invocation_id == invocation_id]
        self._writer = TurnWriter(self._append, self._show, invocation_id, earlier)
        self._finished_nodes = {
            (each.parent_call_id, each.path, each.inputs): each
            for each in session.log
            if isinstance(each, NodeFinished) and each.invocation_id == invocation_id
        }
        self.open_calls = _open_calls(session, invocation_id) if earlier else set()
        number = numbers.get(invocation_id) or next_number(session.log)
        await self._writer.begin(self._root_name, number, session.state)

    def stream(self, delta: AdkEvent) -> None:
        pieces = (delta.content.parts if delta.content else None) or ()
        parts = [Part(text=storable(p.text), thought=p.thought) for p in pieces if p.text]
        if parts:
            speaker = Speaker(delta.author, delta.branch)
            content = Content(role="model", parts=parts)
            self._drafts[speaker].add(content)
            self._writer.stream(
                self._new_event(speaker, id=delta.id, content=content, partial=True)
            )

    async def record(self, source: AdkEvent, parent_call_id: str | None = None) -> None:
        await self.begin(source.invocation_id)
        event = self._convert(source, parent_call_id)
        speaker = Speaker(event.author, event.branch, parent_call_id)
        asked = {call.id for call in event.get_function_calls()}
        if asked and asked <= self.open_calls and not self.model_calls[speaker].was_made:
            del self.model_calls[speaker]  # `OpenCallsPlugin` gave this reply, and the log has it.
            return
        if is_abort(event) and event.content and self._holds_a_call():
            # ADK would tell the model that the open calls failed, and never run them on resuming.
            await self._keep_drafts()
            return
        if event.turnscope.observations:
            self._describe_results(event, source)
        elif event.actions.compaction:
            event.turnscope.model_call = self.summary_calls.pop(event.id, None)
        elif is_abort(event):
            await self._keep_drafts()
        elif event.content or event.error_code:
            await self._describe_reply(event, speaker)
        if event.error_code and not event.content:
            await self._keep_tool_exceptions()
            await self._release_error()
            self._held_error = event
            return
        await self._add(event)
        if event.get_function_calls():
            await self._delivered()  # ADK's sync tools hold up the loop.

    async def note(self, note: Note, speaker: Speaker | None = None) -> None:
        if speaker:
            note.author, note.branch, note.parent_call_id = speaker
            if isinstance(note, Retry):
                self._drafts.pop(speaker, None)
        await self._release_error()
        await self._writer.write(note)

    async def note_once(self, notice: Notice, speaker: Speaker) -> None:
        """Logs the notice unless the session already holds it."""
        said = (each.message for each in self._session.log if isinstance(each, Notice))
        if notice.message not in said:
            await self.note(notice, speaker if speaker.author else None)

    async def add_hidden(self, event: Event, speaker: Speaker) -> None:
        """Logs an event of our own, which ADK is never given."""
        event.author, event.branch, event.turnscope.parent_call_id = speaker
        event.turnscope.hidden = True
        await self._add(event)

    async def keep_waiting_call(self, call_id: str) -> None:
        """ADK has no event for a long-running tool that returned nothing. A replay needs one."""
        call = self.tool_calls[call_id]
        await self.note(
            ToolFinished(call_id=call_id, response=self._new_event(call.speaker)), call.speaker
        )

    async def keep_node_result(self, call_id: str, value: Any) -> None:
        """A tool that is a workflow's node answers no model, so ADK has only an output for it."""
        call, value = self.tool_calls.pop(call_id), storable(value)
        asked = FunctionCall(id=call_id, name=call.name, args=call.args)
        result = observe(asked, value, None)
        result.observation.outcome = outcome = classify(value, call.args)
        result.observation.reason = reason_for(outcome, value, call.args)
        await self._add_hidden_result(call, result.observation, result.response)

    async def end(self, error: BaseException | None = None, *, stopped: bool = False) -> None:
        """A run that was refused before it began leaves nothing in the log."""
        if not self._writer.is_open:
            return
        if error:
            await self._keep_failure(error)
        await self._release_error()
        if stopped:
            await self._keep_drafts()
        await self._writer.end("failed" if error else "stopped" if stopped else None)

    def _holds_a_call(self) -> bool:
        holds_a_tool = any(call.is_held for call in self.tool_calls.values())
        return holds_a_tool or any(call.is_held for call in self.model_calls.values())

    def _convert(self, source: AdkEvent, parent_call_id: str | None) -> Event:
        if parent_call_id is None:
            return self._converter.convert(event_json(source))
        event = self._nested_converter.convert(event_json(source))
        self._nested_converter.add(event)
        event.invocation_id = self._writer.invocation_id
        event.turnscope.hidden, event.turnscope.parent_call_id = True, parent_call_id
        event.actions.state_delta = {}  # The tool's own result brings them.
        return event

    def _describe_results(self, event: Event, source: AdkEvent) -> None:
        client = self.clients.get(event.author, self.clients.get(self._root_name))
        observations = event.turnscope.observations or ()
        for observation, result in zip(observations, source.get_function_responses(), strict=True):
            observation.text = storable(result_text(client, result))
            if call := self.tool_calls.pop(result.id, None):
                call.describe(observation)
                if call.replayed:
                    self.replayed[result.id] = call.replayed

    async def _describe_reply(self, event: Event, speaker: Speaker) -> None:
        error = self._attach_call(event, speaker)
        if error and not event.error_code:
            problem = Failure.from_exception(error)
            message = f"A callback answered after {problem.error_type}: {problem.message}"
            await self.note(Notice(code="model_error_recovered", message=message), speaker)
        elif event.turnscope.model_call and not event.error_code and _is_blank(event):
            # ADK lets a streamed reply with nothing in it pass for an answer.
            failure = Failure(error_type="NoAnswerError", message=_BLANK_REPLY)
            event.turnscope.failure = failure
            await self.note(Notice(code="blank_reply", message=_BLANK_REPLY), speaker)

    def _attach_call(self, event: Event, speaker: Speaker) -> Exception | None:
        """Returns the exception that the call ended in."""
        streamed = (self._drafts.pop(speaker, StreamedText()).content() or Content()).text
        if failure := event.turnscope.failure:
            failure.partial_text = None if event.text else storable(streamed) or None
        call = self.model_calls.pop(speaker, None)
        if call is None or not call.was_made:
            return None
        call.finish()
        record = event.turnscope.model_call = call.record
        event.turnscope.cut = event.turnscope.cut or call.details.cut
        call.correct_usage(event)
        if call.reply:
            record.reply = _if_changed(call.reply, event)
        if event.error_code and not event.usage_metadata:
            event.usage_metadata = record.take_failed_usage()
        if record.instruction == self._instructions.get(speaker.author):
            record.instruction = None
        else:
            self._instructions[speaker.author] = record.instruction
        return call.error

    async def _keep_drafts(self) -> None:
        """ADK drops the text of a stopped reply."""
        for speaker, draft in list(self._drafts.items()):
            content = draft.content()
            for part in content.parts if content else ():
                part.text = storable(part.text)  # A key may have come in several pieces.
            event = self._new_event(speaker, content=content)
            event.turnscope.cut = "stopped"
            self._attach_call(event, speaker)
            await self._add(event)

    async def _keep_tool_exceptions(self) -> None:
        """ADK has no result for a tool that raised, since the turn ends there."""
        for call_id, call in list(self.tool_calls.items()):
            if call.error is None:
                continue
            del self.tool_calls[call_id]
            failure = Failure.from_exception(call.error)
            cause = f"{failure.error_type}: {failure.message}"
            text = f"{cause}\n(The model never read this: ADK ends the turn when a tool raises.)"
            observation = Observation(call_id=call_id or call.name, tool=call.name, text=text)
            await self._add_hidden_result(call, observation, {"error": cause})

    async def _add_hidden_result(
        self, call: ToolCallWatch, observation: Observation, response: dict[str, Any]
    ) -> None:
        call.describe(observation)
        result = FunctionResponse(id=observation.call_id, name=call.name, response=response)
        content = Content(role="user", parts=[Part(function_response=result)])
        event = self._new_event(call.speaker, content=content)
        event.turnscope.hidden, event.turnscope.observations = True, [observation]
        await self._add(event)

    async def _keep_failure(self, error: BaseException) -> None:
        failure, held = Failure.from_exception(error), self._held_error
        if held and held.turnscope.failure and _reports(held, failure):
            failure.partial_text = held.turnscope.failure.partial_text
            held.turnscope.failure = failure
            return
        # Only some kinds of root get an event from ADK.
        await self._keep_tool_exceptions()
        culprits = (speaker for speaker, call in self.model_calls.items() if call.error is error)
        speaker = next(culprits, Speaker(self._root_name))
        event = self._new_event(
            speaker._replace(parent_call_id=None),
            error_code=failure.error_type,
            error_message=failure.message,
        )
        event.turnscope.failure = failure
        self._attach_call(event, speaker)
        await self._add(event)

    async def _release_error(self) -> None:
        event, self._held_error = self._held_error, None
        if event:
            await self._add(event)

    async def _add(self, event: Event) -> None:
        await self._release_error()
        await self._writer.write(event)
        if not event.turnscope.hidden:
            self._converter.add(event)

    def _new_event(self, speaker: Speaker, **fields: Any) -> Event:
        fields.setdefault("id", added_id())
        event = Event(
            **fields,
            invocation_id=self._writer.invocation_id,
            author=speaker.author,
            branch=speaker.branch,
        )
        event.turnscope.parent_call_id = speaker.parent_call_id
        return event


def _open_calls(session: Session, invocation_id: str) -> set[str | None]:
    """ADK answers every call at a Stop, so any that are open were stopped at a pause."""
    turns = [turn for turn in Turns(session.log) if turn.started.invocation_id == invocation_id]
    was_stopped = turns and turns[-1].runs[-1].outcome == "stopped"
    return {call.id for call in turns[-1].unfinished_calls()} if was_stopped else set()


def _latest_instructions(session: Session) -> dict[str, str | None]:
    events = (entry for entry in session.log if isinstance(entry, Event))
    calls = ((event.author, event.turnscope.model_call) for event in events)
    return {author: call.instruction for author, call in calls if call and call.instruction}


def _if_changed(said: Content, event: Event) -> Content | None:
    """ADK has given the calls their ids since, which is no change."""
    calls = [part.function_call for part in said.parts if part.function_call]
    for call, stored in zip(calls, event.get_function_calls(), strict=False):
        call.id = call.id or stored.id
    return None if said == event.content else said


def _is_blank(event: Event) -> bool:
    parts = event.content.parts if event.content else ()
    # A part with none of our fields holds something of ADK's, such as code to run.
    return not event.text.strip() and all(part.text is not None for part in parts)


def _reports(event: Event, failure: Failure) -> bool:
    same = event.error_code == failure.error_type or event.error_message == failure.message
    return same and not event.turnscope.hidden
