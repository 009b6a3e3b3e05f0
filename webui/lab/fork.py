"""Copies a session up to a turn, replays the turn up to an event, and goes live from there."""

from dataclasses import dataclass, field

from webui.base.errors import SessionBusyError, TurnscopeError
from webui.experiments.faults import Fault
from webui.experiments.in_order import InOrder, branch_order
from webui.experiments.injected import injected_faults
from webui.experiments.isolation import ForkSettings
from webui.experiments.recording import Recorder, Recording, user_replies
from webui.experiments.replay import ReplayPlugin
from webui.experiments.typed_values import typed_result
from webui.hosting.model_choices import settings_for
from webui.hosting.session import HostedSession
from webui.log import Event
from webui.log.classify import classify
from webui.log.content import Content, FunctionCall, Part
from webui.log.turns import Turn, Turns
from webui.runtime.tools.results import observe, storable

from .catalogue import require_experiments
from .rerun import Rerun


@dataclass(frozen=True, kw_only=True, slots=True)
class Change:
    """What differs in a fork. With nothing set, it only asks the model again."""

    message: str | None = None
    """In place of the user's. The whole turn then runs live."""
    results: dict[str, str] = field(default_factory=dict)
    """In place of the event's Observations, by call id. The fork goes live after the event."""
    instructions: dict[str, str] = field(default_factory=dict)
    """By agent."""
    model: str | None = None
    broken: list[Fault] = field(default_factory=list)
    allow_live: bool = False
    """Whether a tool may really run when no result is recorded for its arguments."""
    keep_faults: bool = True
    """Whether the faults injected into the original turn hold after the event too."""


async def fork(original: HostedSession, seq: int, change: Change, label: str) -> Rerun:
    """Starts the fork, in which the event `seq` is the first to happen anew. Await its `finish`."""
    app, store = original.app, original.app.services.store
    await require_experiments(app)
    inherited = ForkSettings.of(await original.require())
    turns = Turns(await store.read(original.store_key))
    turn = turns.holding(seq)
    if turn.ended is None:
        raise SessionBusyError("This turn is still running.", remedy="Wait for it, or stop it.")
    settings = ForkSettings(
        instructions=inherited.instructions | change.instructions,
        model=change.model or inherited.model,
        first_session=inherited.first_session or original.id,
        allow_live=change.allow_live,
        broken=change.broken,
        kept_faults=_lasting_faults(turn) if change.keep_faults else [],
    )
    if settings.model:
        settings_for(app, settings.model).endpoint_for()  # Refuse now what has nowhere to go.

    live_from = _apply_edits(turn, seq, change)
    replay = await _replay(original, turns, turn, live_from, change.keep_faults)
    # A reply at the very event is the one that the user wants to give again.
    replies = [each for each in user_replies(turn) if each.seq != live_from]

    info = await store.fork(
        original.store_key,
        through_seq=turn.started.seq - 1,
        label=label,
        fork_settings=settings.model_dump_json(),
    )
    in_order = InOrder(branch_order(each for each in turn.events if each.seq < live_from))
    plugins = [in_order, *settings.plugins(replay)]
    rerun = Rerun(app.session(original.user_id, info.id), plugins, replies)
    opener = turn.message
    try:
        await rerun.start(
            opener.content if opener else None,
            invocation_id=turn.started.invocation_id if turn.started.resumed else None,
            state_delta=opener.actions.state_delta if opener else None,
        )
    except Exception:
        await rerun.session.delete()
        raise
    app.sessions_changed()
    return rerun


async def _replay(
    original: HostedSession, turns: list[Turn], turn: Turn, live_from: int, keep_faults: bool
) -> ReplayPlugin:
    recorder = Recorder(original.app.services, original.store_key)
    recording = Recording(
        replies=[each for each in await recorder.replies(turn) if each.seq < live_from],
        results=[
            each
            for each in await recorder.results([turn])
            if keep_faults or each.seq < live_from or not each.is_injected
        ],
    )
    # The last one for its arguments wins, and that should be the nearest before this turn.
    at = turns.index(turn)
    others = await recorder.results([*reversed(turns[at + 1 :]), *turns[:at]])
    return ReplayPlugin(recording, spare=[each for each in others if each.is_genuine])


def _lasting_faults(turn: Turn) -> list[Fault]:
    return [fault for fault in injected_faults(turn) if fault.tool and not fault.once]


def _apply_edits(turn: Turn, seq: int, change: Change) -> int:
    """Edits our copy of the turn. Returns the sequence number from which it runs live."""
    event = next((each for each in turn.events if each.seq == seq), None)
    for call_id, text in change.results.items():
        _edit_result(event, call_id, text)
    if change.message is not None:
        _edit_message(turn, change.message)
        return turn.started.seq
    return seq + 1 if change.results else seq


def _edit_message(turn: Turn, text: str) -> None:
    message = turn.message
    if turn.started.resumed or message is None or message.content is None:
        raise TurnscopeError("This turn did not begin with a message that can be edited.")
    attachments = [part for part in message.content.parts if part.text is None]
    if not (text.strip() or attachments):
        raise TurnscopeError("The message is empty.", remedy="Type one.")
    message.content = Content(role="user", parts=[Part(text=text), *attachments])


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
    kept = {"state_delta": old.state_delta, "artifact_delta": old.artifact_delta}
    observations[at] = edited.observation.model_copy(update={"origin": "edited", **kept})
