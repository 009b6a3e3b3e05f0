"""The messages of a request, from the events of a session."""

from collections.abc import Callable, Iterator, Sequence

from webui.log import Event, live_events

from ...context import InvocationContext
from ...types import Content, FunctionResponse, Part
from .summaries import summaries_in_force
from .transcript import as_context, is_conversation, responses_as_read

Render = Callable[[Event], list[Content]]
"""Words one of an agent's own events, for an agent that does not use native tool calls."""

_STILL_WAITING = {"status": "pending", "detail": "No result has arrived yet."}


def events_in_view(ctx: InvocationContext, *, only_this_turn: bool = False) -> list[Event]:
    """What the agent may know of: nothing rewound, and nothing from a sibling branch."""
    if ctx.isolation is not None:
        opening = Event(author="user", invocation_id=ctx.invocation_id, content=ctx.user_content)
        events = [opening, *ctx.replace(branch=ctx.isolation).events_after(0)]
    elif only_this_turn:
        events = [event for event in ctx.turn.events if not event.turnscope.hidden]
    else:
        events = live_events(ctx.session.events)
    events = in_branch(events, ctx.branch)
    return _own_turn(events, ctx.agent.name) if only_this_turn else events


def _own_turn(events: list[Event], agent: str) -> list[Event]:
    """As in ADK, it begins with the last thing that the user or another agent said."""
    for index in reversed(range(len(events))):
        event = events[index]
        is_transfer = any(call.name == "transfer_to_agent" for call in event.get_function_calls())
        if event.author != agent and event.text and is_conversation(event) and not is_transfer:
            return events[index:]
    return events


def in_branch(events: list[Event], branch: str | None) -> list[Event]:
    if branch is None:
        return events
    return [e for e in events if e.actions.compaction or not _is_sibling(e.branch, branch)]


def _is_sibling(branch: str | None, own: str) -> bool:
    """Whether the two grew from the same parallel agent, and then parted."""
    is_child = False  # A parallel agent adds its own name and its child's; a workflow, a path.
    for theirs, ours in zip(branch.split(".") if branch else (), own.split("."), strict=False):
        if theirs != ours:
            return is_child or ("@" in theirs and "@" in ours)
        is_child ^= "@" not in ours
    return False


def build_contents(
    events: Sequence[Event], ctx: InvocationContext, render: Render | None = None
) -> list[Content]:
    """The result shares objects with the session: copy it before user code may change it."""
    latest = next(filter(is_user_message, reversed(events)), None)
    is_live = latest is not None and latest.invocation_id == ctx.invocation_id
    return assemble(events, ctx, render, question=latest if is_live else None)


def assemble(
    events: Sequence[Event],
    ctx: InvocationContext,
    render: Render | None,
    question: Event | None = None,
) -> list[Content]:
    """If a summary covers `question`, the question is repeated after it."""
    conversation = [event for event in events if is_conversation(event)]
    history = _History(ctx.agent.name, conversation, render)
    remaining = iter(conversation)
    event = next(remaining, None)
    for summary in summaries_in_force(events, ctx.branch):
        covers_question = False
        while event is not None and event.seq <= summary.last_seq:
            history.add(event, covered=event.seq >= summary.first_seq)
            covers_question |= event is question and event.seq >= summary.first_seq
            event = next(remaining, None)
        history.contents.append(summary.content)
        if covers_question and question and question.content:
            history.contents.append(question.content)
    while event is not None:
        history.add(event, covered=False)
        event = next(remaining, None)
    return history.contents


def is_user_message(event: Event) -> bool:
    return event.author == "user" and bool(event.content) and not event.get_function_responses()


class _History:
    """Collects contents so that each tool call stands directly before its latest result.

    So a call with no result is left out, and one whose result comes late moves down to it.
    """

    def __init__(self, agent: str, conversation: Sequence[Event], render: Render | None) -> None:
        self.contents: list[Content] = []
        self._agent = agent
        self._render = render
        self._calls: dict[str | None, Event] = {}
        self._spoken: set[int] = set()
        self._latest_result = dict(self._results(conversation))

    @staticmethod
    def _results(conversation: Sequence[Event]) -> Iterator[tuple[tuple[int, str | None], int]]:
        """For each result: the event and id of its call, and its own event."""
        made_in: dict[str | None, int] = {}
        for event in conversation:
            for part in event.content.parts if event.content else ():
                if part.function_call:
                    made_in[part.function_call.id] = event.seq
                elif (response := part.function_response) and response.id in made_in:
                    yield (made_in[response.id], response.id), event.seq

    def add(self, event: Event, *, covered: bool) -> None:
        assert event.content is not None
        has_calls = has_results = False
        for part in event.content.parts:
            if part.function_call:
                has_calls = True
                self._calls[part.function_call.id] = event
            elif part.function_response:
                has_results = True
        if covered:
            return
        if not self._is_own(event, has_results):
            if event.author == "user" and not has_results:
                self.contents.append(event.content)
            elif context := as_context(event):
                self.contents.append(context)
        elif self._render:
            self.contents += self._render(event)
        elif has_calls:
            self._add_calls(event)
        elif has_results:
            self._add_results(event)
        elif event.text or any(part.text is None for part in event.content.parts):
            self.contents.append(event.content)

    def _is_own(self, event: Event, has_results: bool) -> bool:
        if event.author == "user" and has_results:
            calls = (self._calls.get(each.id) for each in event.get_function_responses())
            return any(call and call.author == self._agent for call in calls)
        return event.author == self._agent

    def _add_calls(self, event: Event) -> None:
        """Only what no result will bring in: calls that still wait, or else the text."""
        calls = event.get_function_calls()
        unanswered = [call for call in calls if (event.seq, call.id) not in self._latest_result]
        if not unanswered:
            return
        waiting = [
            FunctionResponse(id=call.id, name=call.name, response=_STILL_WAITING)
            for call in unanswered
            if call.id in (event.long_running_tool_ids or ())
        ]
        if waiting:
            self._add_exchange(event, waiting)
        elif len(unanswered) == len(calls) and event.text:
            self.contents.append(Content.from_text(event.text, role="model"))

    def _add_results(self, event: Event) -> None:
        groups: dict[int, tuple[Event, list[FunctionResponse]]] = {}
        for response in responses_as_read(event):
            call = self._calls.get(response.id)
            is_latest = call and self._latest_result[call.seq, response.id] == event.seq
            if call and is_latest and call.author == self._agent:
                groups.setdefault(call.seq, (call, []))[1].append(response)
        for call, responses in groups.values():
            self._add_exchange(call, responses, event.content)

    def _add_exchange(
        self, call: Event, responses: list[FunctionResponse], stored: Content | None = None
    ) -> None:
        assert call.content is not None
        ids = [response.id for response in responses]
        # Reasoning goes with every share of the calls, since providers require it; text only once.
        is_first = call.seq not in self._spoken
        self._spoken.add(call.seq)
        parts = [
            part
            for part in call.content.parts
            if (part.function_call.id in ids if part.function_call else is_first or part.thought)
        ]
        is_whole = len(parts) == len(call.content.parts)
        self.contents.append(call.content if is_whole else Content(role="model", parts=parts))
        if stored is None or [part.function_response for part in stored.parts] != responses:
            stored = Content(role="user", parts=[Part(function_response=r) for r in responses])
        self.contents.append(stored)
