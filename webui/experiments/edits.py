"""Puts the user's edits into a copy of the turn that is to be replayed."""

from webui.base.errors import TurnscopeError
from webui.log import Event
from webui.log.classify import classify
from webui.log.content import Content, FunctionCall, Part
from webui.log.turns import Turn
from webui.runtime.tools.results import observe, storable

from .setup import TurnSetup
from .typed_values import typed_result


def apply_edits(turn: Turn, seq: int, setup: TurnSetup) -> int:
    """Edits our copy of the turn. Returns the sequence number from which it runs live."""
    for call_id, text in setup.results.items():
        _edit_result(_event_with(turn, call_id, seq), call_id, text)
    if setup.message is not None:
        _edit_message(turn, setup.message)
        return turn.started.seq
    return seq + 1 if setup.results else seq


def _edit_message(turn: Turn, text: str) -> None:
    message = turn.message
    if turn.started.resumed or message is None or message.content is None:
        raise TurnscopeError("This turn did not begin with a message that can be edited.")
    attachments = [part for part in message.content.parts if part.text is None]
    if not (text.strip() or attachments):
        raise TurnscopeError("The message is empty.", remedy="Type one.")
    message.content = Content(role="user", parts=[Part(text=text), *attachments])


def _event_with(turn: Turn, call_id: str, seq: int) -> Event | None:
    """The event `seq` if it holds a result of the call, or else the last one after it that does."""
    holders = [
        event
        for event in turn.events
        if event.seq >= seq
        and any(each.call_id == call_id for each in event.turnscope.observations or ())
    ]
    return next((event for event in holders if event.seq == seq), holders[-1] if holders else None)


def _edit_result(event: Event | None, call_id: str, text: str) -> None:
    observations = (event.turnscope.observations if event else None) or []
    at = next((i for i, each in enumerate(observations) if each.call_id == call_id), None)
    if event is None or at is None:
        raise TurnscopeError(f"This event holds no result of the call {call_id!r}.")
    old = observations[at]
    value = storable(typed_result(text))
    call = FunctionCall(id=call_id, name=old.tool, args=old.args)
    edited = observe(call, value, classify(value, old.args))
    event.get_function_responses()[at].response = edited.response
    kept = {name: getattr(old, name) for name in ("state_delta", "artifact_delta", "edited_from")}
    observations[at] = edited.observation.model_copy(update={"origin": "edited", **kept})
