"""Works out how a run begins: as a new turn or a resumption, and with which agent."""

from dataclasses import dataclass, field

from webui.base.errors import LimitExceededError
from webui.base.limits import MAX_MESSAGE_CHARS, MAX_UPLOAD_BYTES
from webui.log import (
    Entry,
    Event,
    PendingCalls,
    ToolConfirmation,
    TurnStarted,
    live_events,
)
from webui.log.event import new_id
from webui.log.pending import QUESTIONS, REQUEST_CONFIRMATION
from webui.log.turns import entries_to_resume, is_answered, next_number

from ..agents import BaseAgent, LlmAgent
from ..agents.prompt.history import is_user_message
from ..nodes import BaseNode
from ..sessions import Session
from ..types import Content, FunctionCall, Part


@dataclass(kw_only=True)
class Opening:
    invocation_id: str
    number: int
    agent: BaseNode
    message: Content | None
    question: Content | None
    """The message that began the turn."""
    earlier: list[Entry] = field(default_factory=list)
    """The turn's entries so far; empty for a new turn."""
    answered_calls: list[FunctionCall] = field(default_factory=list)
    """The call that each part of `message` responds to."""
    resume_from: int | None = None
    branch: str | None = None


def open_run(
    root: BaseNode,
    session: Session,
    message: Content | None,
    invocation_id: str | None,
    *,
    is_resumable: bool,
) -> Opening | None:
    """None if there is nothing left to do. Raises `ValueError` for a run that makes no sense."""
    if message is None:
        if invocation_id is None:
            raise ValueError("Pass new_message, or the invocation_id of a turn to resume.")
        if not is_resumable and isinstance(root, BaseAgent) and not isinstance(root, LlmAgent):
            raise ValueError(
                "This app is not resumable. Send the message again, or give the App "
                "resumability_config=ResumabilityConfig(is_resumable=True)."
            )
        return _resumption(root, session, invocation_id)
    check_message(message)
    if any(part.function_response for part in message.parts):
        return _response(root, session, message)
    if invocation_id and any(entry.invocation_id == invocation_id for entry in session.log):
        raise ValueError(f"The turn {invocation_id} exists. To start a new one, leave the id out.")
    return Opening(
        invocation_id=invocation_id or f"e-{new_id()}",
        number=next_number(session.log),
        agent=_next_speaker(root, session),
        message=message,
        question=message,
    )


def check_message(message: Content) -> None:
    """Raises `ValueError` for a message that is empty or past a limit."""
    if not isinstance(message, Content):
        raise TypeError("new_message must be a types.Content, such as Content.from_text('Hello').")
    if not message.text.strip() and all(part.text is not None for part in message.parts):
        raise ValueError("The message is empty.")
    if len(message.text) > MAX_MESSAGE_CHARS:
        raise LimitExceededError(
            f"The message has {len(message.text):,} characters; "
            f"the limit is {MAX_MESSAGE_CHARS:,}.",
            remedy="Send the part that matters, or let a tool read the file.",
        )
    if any(p.inline_data and len(p.inline_data.data) > MAX_UPLOAD_BYTES for p in message.parts):
        raise LimitExceededError(
            f"An attachment is larger than the limit of {MAX_UPLOAD_BYTES // 2**20} MB.",
            remedy="Attach a smaller file.",
        )


def _next_speaker(root: BaseNode, session: Session) -> BaseNode:
    """The agent that spoke last, if it can find its way back to the root."""
    if isinstance(root, LlmAgent) and root.sub_agents:
        for event in reversed(live_events(session.events)):
            agent = root.find_agent(event.author) if event.content else None
            if agent and _can_transfer_up(agent, root):
                return agent
    return root


def _can_transfer_up(agent: BaseAgent | None, root: BaseAgent) -> bool:
    while isinstance(agent, LlmAgent) and agent is not root:
        agent = None if agent.disallow_transfer_to_parent else agent.parent_agent
    return agent is root


def _resumption(
    root: BaseNode, session: Session, invocation_id: str, *, even_if_answered: bool = False
) -> Opening | None:
    earlier = entries_to_resume(session.log, invocation_id)
    if is_answered(earlier) and not even_if_answered:
        return None
    events = [entry for entry in earlier if isinstance(entry, Event)]
    start = next((entry for entry in earlier if isinstance(entry, TurnStarted)), None)
    first_agent = start and isinstance(root, BaseAgent) and root.find_agent(start.author)
    return Opening(
        invocation_id=invocation_id,
        number=start.number if start else 1,
        agent=first_agent or root,
        message=None,
        question=next((event.content for event in events if is_user_message(event)), None),
        earlier=earlier,
        resume_from=0,
    )


def _response(root: BaseNode, session: Session, message: Content) -> Opening | None:
    events = live_events(session.events)
    pending = PendingCalls(events)
    answers = [(part, *_call_answered_by(part, events)) for part in message.parts]
    if len({event.invocation_id for _, _, event in answers}) > 1:
        raise ValueError("These function responses belong to different turns. Send them apart.")
    caller = answers[0][2]
    # A second answer to a question changes nothing; a long-running tool may report many times.
    answers = [
        (part, call, event)
        for part, call, event in answers
        if call.id in pending or call.name not in QUESTIONS
    ]
    opening = _resumption(root, session, caller.invocation_id, even_if_answered=bool(answers))
    if opening is None or not answers:
        return opening
    opening.answered_calls = [call for _, call, _ in answers]
    opening.message = Content(role="user", parts=[part for part, _, _ in answers])
    waits = any(
        p.blocks and p.event.invocation_id == caller.invocation_id for p in pending.values()
    )
    if not waits and isinstance(root, BaseAgent):
        # The turn went on without this result, so only the agent that asked has more to say.
        opening.agent = next((node for node in root.walk() if node.name == caller.author), root)
        opening.branch, opening.resume_from = caller.branch, None
    return opening


def _call_answered_by(part: Part, events: list[Event]) -> tuple[FunctionCall, Event]:
    response = part.function_response
    if response is None:
        raise ValueError("A message holds either function responses or text, not both.")
    for event in reversed(events):
        for call in event.get_function_calls():
            if call.id == response.id:
                if call.name == REQUEST_CONFIRMATION:
                    ToolConfirmation.model_validate(response.response)
                return call, event
    raise ValueError(f"No call in this session has the id {response.id!r}.")
